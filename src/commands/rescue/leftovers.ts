// Finding the Leftovers of an object that has gone, and what each says of its bucket.
import { hasStatus, type KubeApi } from '../../cluster/api.js';
import type { Adopter, Remains } from '../../model/adopter.js';
import { recordAt, textAt } from '../../model/json.js';
import type { Named, Ref } from '../../model/objects.js';
import { remedy, type Remedy } from '../../model/remedy.js';
import { adopterOf } from '../../providers/index.js';
import { leftoverPath, readLeftover, type Leftover } from '../../records/leftover.js';
import { listLeftovers } from '../../records/list.js';
import { typeOf } from '../../records/subject.js';
import { count, printable, showName } from '../../text/printable.js';
import type { Past } from './plan.js';
import { LIST_LEFTOVERS, quoted, rescueCommand, RescueForbidden, RescueRefused } from './refusal.js';

const LISTED = 10;

export const MAY_NOT_READ =
  'you may not read Leftovers. Ask a cluster admin to run this, or to let you get and list leftovers.bucket-guard.internal';

export const isReleased = ({ phase }: Leftover): boolean => phase !== 'Adopted';

export async function leftoverNamed(name: string, api: KubeApi): Promise<Leftover> {
  const stored = await api.find(leftoverPath(name)).catch((error: unknown) => {
    throw hasStatus(error, 403) ? new RescueForbidden(MAY_NOT_READ) : error;
  });
  if (!stored) throw new RescueRefused('not found', LIST_LEFTOVERS);
  return readLeftover(stored);
}

/** Newest first. Undefined if the user may not read them. */
export async function leftoversOf(target: Named, api: KubeApi): Promise<Leftover[] | undefined> {
  const isTarget = (ref: Partial<Ref> | undefined): boolean =>
    ref?.name === target.name && (target.namespace === '' || ref.namespace === target.namespace);
  const matches = (leftover: Leftover): boolean =>
    target.type.role === 'claim'
      ? isTarget(leftover.spec.claim) && typeOf(leftover) === target.type.bucketType()
      : isTarget(leftover.spec.object) && typeOf(leftover) === target.type;
  try {
    return ((await listLeftovers(api)) ?? []).filter(matches);
  } catch (error) {
    if (hasStatus(error, 403)) return undefined;
    throw error;
  }
}

/** A command for each, with what tells them apart. */
export function choices(leftovers: Leftover[], flags?: string[]): Remedy[] {
  const listed = leftovers.slice(0, LISTED).map(({ name, spec }) => {
    const objects = spec.objectCount === undefined ? 'no count' : count(spec.objectCount, 'object');
    const facts = `Released ${spec.releasedAt}, ${objects}, ID ${spec.bucketId ?? spec.keyId ?? 'unknown'}:`;
    return remedy(printable(facts), rescueCommand({ leftover: name }, flags));
  });
  return leftovers.length > LISTED ? [...listed, LIST_LEFTOVERS] : listed;
}

/** Of the stored manifest, only the name, labels, annotations and spec are taken: anyone who may write one chose the rest. */
export function recordedIn(leftover: Leftover): [Past, Remains] {
  const { object, claim, bucketId, manifest, cluster, alias, driver } = leftover.spec;
  const adopter = adopterFor(leftover);
  if (!bucketId)
    throw new RescueRefused(
      `its Leftover has no bucket ID. If ${adopter.listing} shows the bucket: ${adopter.type.words.readopt}`,
    );
  const { claimType } = adopter;
  // Data that cannot get a claim again takes its claim's name.
  const was = (claimType ? undefined : claim) ?? object;
  const own = {
    name: textAt(manifest, 'metadata', 'name') || was.name,
    namespace: textAt(manifest, 'metadata', 'namespace') || (was.namespace ?? 'default'),
  };
  const known = {
    kind: adopter.kinds.find(({ kind }) => kind === manifest?.kind)?.kind ?? adopter.type.kind,
    metadata: { ...recordAt(manifest, 'metadata'), ...own },
    spec: recordAt(manifest, 'spec'),
  };
  const oldClaim = claimType && claim && { ...claim, type: claimType, bucketName: object.name };
  const home = claimType ? (claim ?? { namespace: '', name: '' }) : own;
  return [
    { origin: 'leftover', adopter, oldClaim, owners: {}, notes: notesOn(leftover) },
    { bucketId, home, manifests: [known], found: [], cluster, alias, driver },
  ];
}

function adopterFor(leftover: Leftover): Adopter {
  const { object, keyId } = leftover.spec;
  const type = typeOf(leftover);
  const adopter = adopterOf(type);
  if (!type || !adopter)
    throw new RescueRefused(
      `this version cannot re-adopt a ${showName(`${object.kind} of ${object.apiVersion}`)}`,
    );
  if (type.role !== 'bucket') {
    throw new RescueRefused(
      `it left a key, which holds no data and cannot be re-adopted. For new credentials, create a new ${type.kind}`,
      ...(keyId ? [remedy('The old key may still work.'), adopter.revokeRemedy(keyId)] : []),
    );
  }
  return adopter;
}

function notesOn(leftover: Leftover): string[] {
  const notes = [`This goes by the Leftover ${showName(leftover.name)}.`];
  const { omitted = [] } = leftover.spec;
  if (omitted.length > 0)
    notes.push(`It had no room for ${quoted(omitted.join(', '))}, so apply your manifest afterwards.`);
  if (!isReleased(leftover))
    notes.push('It has been adopted once since, and may have been deleted with that object.');
  return notes;
}
