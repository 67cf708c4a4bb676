// A plan from each thing that can tell of a bucket: its objects or its Leftover.
import type { KubeApi } from '../../cluster/api.js';
import { consult } from '../../inventory/view.js';
import type { Adopter } from '../../model/adopter.js';
import { holderOf, withClaim } from '../../model/holder.js';
import { textAt, type Json } from '../../model/json.js';
import { bucketIdOf, type Bucket } from '../../model/objects.js';
import { readObject } from '../../model/read.js';
import type { BucketType } from '../../model/resource-type.js';
import type { Leftover } from '../../records/leftover.js';
import { recordedIn } from './leftovers.js';
import { planFrom, type Past, type RescuePlan } from './plan.js';
import type { Rescuer } from './refusal.js';
import { fieldOwners, listAll, stored } from './writes.js';

/** The old claim as it is stored, if it still names the old bucket. */
async function storedClaim({ oldClaim }: Pick<Past, 'oldClaim'>, api: KubeApi): Promise<Json[]> {
  const claim = await stored(api, oldClaim);
  return oldClaim && claim && readObject(oldClaim.type, claim).bucket.name === oldClaim.bucketName
    ? [claim]
    : [];
}

export function readBucket(
  type: BucketType,
  object: Json,
  { setting: { source, policy } }: Rescuer,
): Promise<Bucket> {
  return consult(source, (view) => withClaim(readObject(type, object), { view, policy }));
}

/** For a bucket that is going. With `collidingId`, for one that stays and is bound to that bucket. */
export async function fromObject(
  bucket: Bucket,
  object: Json,
  adopter: Adopter,
  { api, setting: { source, policy } }: Rescuer,
  collidingId?: string,
): Promise<RescuePlan> {
  const isOwn = bucket.type === adopter.type;
  const record = isOwn
    ? undefined
    : await consult(source, (view) => holderOf(bucket, { view, policy }).record);
  const manifest = bucket.type.adoption(bucket, object, record);
  const oldClaim = bucket.claim && { ...bucket.claim, bucketName: bucket.name };
  const claims = isOwn ? await storedClaim({ oldClaim }, api) : [];
  const owners = isOwn ? { bucket: fieldOwners(object), claim: fieldOwners(claims[0]) } : {};
  const past: Past = collidingId
    ? { origin: 'collision', adopter, owners: {}, notes: [] }
    : { origin: 'object', adopter, old: bucket, oldClaim, owners, notes: [] };
  const { namespace, name } = bucket.claim ?? bucket;
  return planFrom(past, {
    bucketId: collidingId ?? bucketIdOf(bucket),
    home: { namespace, name },
    manifests: [manifest, ...claims],
    found: await listAll(api, adopter.reads),
    driver: bucket.driver,
  });
}

/** The ID of the bucket that an object which was created again collides with. */
export function collisionOf(bucket: Bucket, adopter: Adopter): string | undefined {
  const isUnbound = !bucket.terminating && bucketIdOf(bucket) === '' && bucket.type === adopter.type;
  return isUnbound ? adopter.collidesWith?.(bucket.report.lastError) : undefined;
}

export async function fromLeftover(leftover: Leftover, api: KubeApi): Promise<RescuePlan> {
  const [past, remains] = recordedIn(leftover);
  // The Leftover has no record of the claim's labels, but the claim itself may still be there.
  const claims = await storedClaim(past, api);
  const plan = planFrom(
    { ...past, owners: { claim: fieldOwners(claims[0]) } },
    {
      ...remains,
      manifests: [...claims, ...remains.manifests],
      found: await listAll(api, past.adopter.reads),
    },
  );
  if (
    past.oldClaim &&
    claims.length === 0 &&
    textAt(remains.manifests[0], 'kind') !== past.oldClaim.type.kind
  )
    plan.notes.push("The claim's labels and annotations are not in it.");
  return plan;
}
