// What the rescue of one bucket lets go, and what it creates.
import type { Adopter, AdoptingKind, Remains } from '../../model/adopter.js';
import { at, recordAt, textAt, type Json } from '../../model/json.js';
import { withKeptMetadata } from '../../model/kept-metadata.js';
import { refKey, type Bucket, type Claim, type Named, type Ref } from '../../model/objects.js';
import { readObject } from '../../model/read.js';
import type { BucketType, ClaimType } from '../../model/resource-type.js';
import { showName } from '../../text/printable.js';

/** What is known of the objects that had the bucket. */
export interface Past {
  /** `collision`: an object that was created again, and fails because this bucket is in its way. */
  origin: 'object' | 'file' | 'leftover' | 'collision';
  adopter: Adopter;
  /** The object that has to go first, if it has not yet. */
  old?: Named<BucketType> & { uid: string; policy?: string };
  /** The claim that the bucket had, and the name by which that knew the bucket. */
  oldClaim?: Named<ClaimType> & { bucketName: string };
  /** The managedFields of the old objects. */
  owners: { bucket?: unknown[]; claim?: unknown[] };
  /** Where the plan is kept while the old object goes. */
  file?: string;
  notes: string[];
}

/** An object that the rescue creates. */
export interface Part extends Ref {
  kind: AdoptingKind;
  manifest: Json;
  /** Undefined for an object that the others only need, such as a class. */
  type: BucketType | ClaimType | undefined;
}

export interface RescuePlan extends Past {
  parts: Part[];
  /** The bucket object that it ends with. Its `adoptedId` is the bucket's ID. */
  bucket: Bucket;
  /** The last part, which people manage. */
  home: Part;
  /** The fields of that part's spec that belong in Git from now on. */
  pinned: string[];
}

export function planOf(past: Past, manifests: Json[], bucketId: string, driver?: string): RescuePlan {
  const { type, claimType, kinds } = past.adopter;
  const parts = manifests.map((manifest): Part => {
    const kind = kinds.find((known) => known.kind === manifest.kind);
    if (!kind) throw new Error(`no rescue creates a ${String(manifest.kind)}`);
    return {
      kind,
      manifest: withKeptMetadata(manifest),
      type: [type, claimType].find((known) => known?.kind === kind.kind),
      namespace: textAt(manifest, 'metadata', 'namespace'),
      name: textAt(manifest, 'metadata', 'name'),
    };
  });
  const home = parts.at(-1);
  if (!home) throw new Error('a rescue has no manifest');
  const own = parts.find((part) => part.type === type);
  const bucket = own ? readObject(type, own.manifest) : madeFor(home, type, bucketId, driver);
  return { ...past, parts, home, bucket, pinned: [...home.kind.binding] };
}

/** The bucket object that a controller will make for the claim. */
function madeFor(home: Part, type: BucketType, adoptedId: string, driver?: string): Bucket {
  const claim = factsOf(home, home.manifest) as Claim;
  const blank = readObject(type, { metadata: { name: claim.bucket.name } });
  return { ...blank, adoptedId, driver, claim, policy: 'Retain' };
}

/** Has the adopter fill in the plan. */
export function planFrom(past: Past, remains: Remains): RescuePlan {
  const { manifests, notes } = past.adopter.manifests(remains);
  return planOf({ ...past, notes: [...past.notes, ...notes] }, manifests, remains.bucketId, remains.driver);
}

export function factsOf({ type }: Part, object: Json): Bucket | Claim | undefined {
  return type && readObject(type, object);
}

export const showPart = (part: Part): string => `${part.kind.kind} ${showName(refKey(part))}`;

export function specOf({ manifest }: Part, fields: readonly string[]): Json {
  const spec = recordAt(manifest, 'spec');
  return Object.fromEntries(fields.map((field) => [field, at(spec, field)]));
}
