// What a rescue is going to do, and how it says that it will not.
import type { Adopter } from '../../model/adopter.js';
import { UserError } from '../../model/errors.js';
import { recordAt, type Json } from '../../model/json.js';
import { PROTECT_LABEL } from '../../model/names.js';
import { GUARD_NAME } from '../../model/names.js';
import type { Bucket, Named, Ref } from '../../model/objects.js';
import { readObject } from '../../model/read.js';
import { namespaceFlag } from '../../messages/commands.js';
import { printable, shellWord, shorten, showName } from '../../text/printable.js';

/** An object, which may have gone, or a Leftover. A namespaced object with no namespace is looked for in all. */
export type Subject = Named | { leftover: string };

export interface ClaimPlan {
  manifest: Json;
  /** The claim that the old bucket had, and the name by which it knew that. */
  from: Ref & { bucketName: string };
  managedFields: unknown[];
}

export interface Plan {
  origin: 'terminating' | 'file' | 'leftover' | 'collision';
  adopter: Adopter;
  bucketId: string;
  manifest: Json;
  /** The object that has to go first, if it has not yet. */
  old?: Ref & { uid: string };
  /** Who owned which field of the old object. */
  managedFields: unknown[];
  /** Where the plan is kept while the old object goes. */
  file?: string;
  /** The fields of the spec that had to be spelt out for its new name. */
  pinned?: Json;
  /** Created once the bucket is ready. */
  claim?: ClaimPlan;
  /** Why the data may be gone even if every step succeeds. */
  caution?: string;
  notes: string[];
}

/** Its lines after the first are the remedy: commands, and sentences that lead to them. */
export class RescueRefused extends UserError {}

export const ELSEWHERE = '--to NAMESPACE/NAME';

/** The object that the plan ends with. */
export function destinationOf({ adopter, manifest }: Plan): Bucket {
  return readObject(adopter.type, manifest);
}

/** Adds the claim that the plan's bucket names, if it names one. `old` is the claim that it had. */
export function withClaim(plan: Plan, past: Omit<ClaimPlan, 'manifest'>, old: Json = {}): Plan {
  const { claims } = plan.adopter;
  if (!claims || !destinationOf(plan).claim?.name) return plan;
  return { ...plan, claim: { ...past, manifest: claims.manifest(plan.manifest, old) } };
}

/** A file or a Leftover may still hold the label that lifted protection for the delete being undone. */
export function withoutOptOut(manifest: Json): Json {
  const { [PROTECT_LABEL]: protect, ...labels } = recordAt(manifest, 'metadata', 'labels');
  if (protect !== 'false') return manifest;
  return { ...manifest, metadata: { ...recordAt(manifest, 'metadata'), labels } };
}

export function bound(adopter: Adopter, manifest: Json, bucketId: string): Json {
  return { ...manifest, spec: { ...recordAt(manifest, 'spec'), ...adopter.binding(bucketId) } };
}

export function rescueCommand(subject: Subject, flags = '', verb = 'rescue'): string {
  const [kind, name] =
    'leftover' in subject ? ['leftover', subject.leftover] : [subject.type.kind, subject.name];
  const scope = 'leftover' in subject ? '' : namespaceFlag(subject);
  return `${GUARD_NAME} ${verb} ${shellWord(`${kind.toLowerCase()}/${showName(name)}`)}${scope} ${flags}`.trimEnd();
}

/** Someone else's error, on one line. A wrapped error ends with its cause, so the cut is in the middle. */
export function quoted(error: string): string {
  return shorten(printable(error.replace(/\s+/g, ' ').trim()), 900);
}
