// Finding the Leftover of an object that has gone, and making a plan of it.
import { hasStatus, type KubeApi } from '../../cluster/api.js';
import { spell } from '../../messages/commands.js';
import type { Adopter } from '../../model/adopter.js';
import { recordAt, textAt, type Json } from '../../model/json.js';
import type { Named, Ref } from '../../model/objects.js';
import { apiVersionOf, type ResourceType } from '../../model/resource-type.js';
import { adopterOf } from '../../providers/index.js';
import { leftoverPath, readLeftover, type Leftover, type LeftoverSpec } from '../../records/leftover.js';
import { listLeftovers } from '../../records/list.js';
import { bucketKeyIn, typeOf } from '../../records/subject.js';
import { printable, showName } from '../../text/printable.js';
import {
  bound,
  ELSEWHERE,
  rescueCommand,
  RescueRefused,
  withClaim,
  withoutOptOut,
  type Plan,
} from './plan.js';

const LISTED = 10;
const NO_CLAIM: Ref = { namespace: '', name: '' };

export const MAY_NOT_READ =
  'you may not read Leftovers. Ask a cluster admin to run this, or to let you get and list leftovers.bucket-guard.internal';

export async function leftoverNamed(name: string, api: KubeApi): Promise<Leftover> {
  const stored = await api.find(leftoverPath(name)).catch((error: unknown) => {
    throw hasStatus(error, 403) ? new RescueRefused(MAY_NOT_READ) : error;
  });
  if (!stored) throw new RescueRefused('not found. To list them:\nkubectl get leftovers');
  return readLeftover(stored);
}

/** Newest first. Undefined if the user may not read them. */
export async function leftoversOf(target: Named, api: KubeApi): Promise<Leftover[] | undefined> {
  const isTarget = (ref: Partial<Ref> | undefined): boolean =>
    ref?.name === target.name && (target.namespace === '' || ref.namespace === target.namespace);
  const matches = (leftover: Leftover): boolean =>
    target.type.role === 'claim'
      ? isTarget(leftover.spec.claim) && adopterOf(typeOf(leftover)) === adopterOf(target.type)
      : isTarget(leftover.spec.object) && typeOf(leftover) === target.type;
  try {
    return ((await listLeftovers(api)) ?? []).filter(matches);
  } catch (error) {
    if (hasStatus(error, 403)) return undefined;
    throw error;
  }
}

export const isReleased = ({ phase }: Leftover): boolean => phase !== 'Adopted';

/** A command for each, with what tells them apart. */
export function choices(leftovers: Leftover[], flags = ''): string {
  const lines = leftovers.slice(0, LISTED).map(({ name, spec }) => {
    const count = spec.objectCount === undefined ? 'no count' : `${spec.objectCount} objects`;
    const facts = `Released ${spec.releasedAt}, ${count}, ID ${spec.bucketId ?? spec.keyId ?? 'unknown'}:`;
    return `${printable(facts)}\n${rescueCommand({ leftover: name }, flags)}`;
  });
  return [...lines, ...(leftovers.length > LISTED ? ['For the rest:\nkubectl get leftovers'] : [])].join(
    '\n',
  );
}

function keyRefusal({ spec }: Leftover, type: ResourceType): RescueRefused {
  const remedy = spec.keyId ? adopterOf(type)?.revokeRemedy(spec.keyId) : undefined;
  const commands = remedy?.run.map((command) => spell(command)).join('\n');
  const revoke = commands
    ? `. The old key may still work. To revoke it:\n${commands}`
    : remedy
      ? `. ${remedy.say}`
      : '';
  return new RescueRefused(
    `it left a key, which holds no data and cannot be re-adopted. For new credentials, create a new ${type.kind}${revoke}`,
  );
}

/** Of the stored manifest, only the name, labels, annotations and spec are taken: anyone who may write one chose the rest. */
export function planFromLeftover(leftover: Leftover): Plan {
  const { spec } = leftover;
  const type = typeOf(leftover);
  if (type?.role === 'access') throw keyRefusal(leftover, type);
  const adopter = adopterOf(type);
  if (!adopter)
    throw new RescueRefused(
      `this version cannot re-adopt a ${showName(`${spec.object.kind} of ${spec.object.apiVersion}`)}`,
    );
  if (!spec.bucketId) {
    throw new RescueRefused(
      `its Leftover has no bucket ID. If ${adopter.listing} shows the bucket: ${adopter.type.words.readopt}`,
    );
  }
  const manifest = placed(spec, adopter);
  const adopted = 'It has been adopted once since, and may have been deleted with that object.';
  const plan: Plan = {
    origin: 'leftover',
    adopter,
    bucketId: spec.bucketId,
    manifest: bound(adopter, withoutOptOut(manifest), spec.bucketId),
    managedFields: [],
    notes: [
      `This goes by the Leftover ${showName(leftover.name)}.`,
      ...(isReleased(leftover) ? [] : [adopted]),
    ],
  };
  const from = { ...(spec.claim ?? NO_CLAIM), bucketName: spec.object.name };
  return withClaim(plan, { from, managedFields: [] });
}

function placed(spec: LeftoverSpec, adopter: Adopter): Json {
  const stored = recordAt(spec.manifest, 'metadata');
  // Data that cannot get a claim again takes its claim's name.
  const was = (adopter.claims ? undefined : spec.claim) ?? spec.object;
  const home = {
    name: textAt(stored, 'name') || was.name,
    namespace: textAt(stored, 'namespace') || (was.namespace ?? 'default'),
  };
  const manifest = {
    apiVersion: apiVersionOf(adopter.type),
    kind: adopter.type.kind,
    metadata: { ...home, labels: stored.labels, annotations: stored.annotations },
    spec: recordAt(spec.manifest, 'spec'),
  };
  return adopter.place(manifest, adopter.claims ? (spec.claim ?? NO_CLAIM) : home, spec).manifest;
}

/** Undefined if there is no Leftover at all. */
export function planFromReleased(all: Leftover[]): Plan | undefined {
  const released = all.filter(isReleased);
  const [newest] = released;
  if (new Set(released.map(bucketKeyIn)).size > 1)
    throw new RescueRefused(
      `several objects of that name left different buckets. Pick one.\n${choices(released)}`,
    );
  if (newest) return planFromLeftover(newest);
  if (all.length === 0) return undefined;
  throw new RescueRefused(
    `its data has been adopted already. If that object has gone too, name the Leftover.\n${choices(all)}`,
  );
}

/** For after "it is not being deleted". */
export async function earlier(target: Named, api: KubeApi): Promise<string> {
  const released = (await leftoversOf(target, api))?.filter(isReleased) ?? [];
  if (released.length === 0) return '';
  return `. An earlier object of that name left data behind.\n${choices(released, ELSEWHERE)}`;
}
