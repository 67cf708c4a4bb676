// Which keys open which buckets, and the buckets that a delete leaves with none.
import { holderOf } from '../model/holder.js';
import { objectKey, type Access, type Bucket, type Named, type Resource } from '../model/objects.js';
import type { ClusterType } from '../model/resource-type.js';
import type { View, World } from '../model/view.js';
import { protectionsOf, type Protection } from './protections.js';
import { bucketsOn } from './stakes.js';
import { servedBy, storageBehind } from './storage.js';

/** A bucket that is protected or Blocked, and loses every key that opens it. */
export interface LockOut {
  bucket: Bucket;
  keys: Access[];
  /** Empty for a Blocked bucket. */
  protections: Protection[];
}

/** Tells which of these keys open a bucket, at a cost that does not grow with their number. */
function keyring(keys: Access[]): (bucket: Bucket) => Access[] {
  const byGrant = new Map<string, Access[]>();
  for (const key of keys)
    for (const grant of key.terminating ? [] : (key.grants ?? []))
      if (!byGrant.get(grant)?.push(key)) byGrant.set(grant, [key]);
  const type = keys[0]?.type;
  return (bucket) => [...new Set(type?.grantsTo?.(bucket).flatMap((grant) => byGrant.get(grant) ?? []))];
}

const keysOn = (storage: Named<ClusterType>, view: View): Access[] =>
  servedBy(storage, view).flatMap((served) => view.referrers(served, 'access'));

export function bucketsOpenedBy(key: Access, view: View): Bucket[] {
  const opening = keyring([key]);
  const buckets = key.cluster ? bucketsOn(storageBehind(key.cluster, view), view) : [];
  return buckets.filter((bucket) => opening(bucket).length > 0);
}

/** Tells which live keys open a bucket on that storage. */
export const keyringOf = (storage: Named<ClusterType>, view: View): ((bucket: Bucket) => Access[]) =>
  keyring(keysOn(storage, view));

/** A claim's bucket is also opened by the accesses that were made for that claim. */
function hasOwnAccess(bucket: Bucket, isLeft: (access: Access) => boolean, world: World): boolean {
  const { claim, name } = holderOf(bucket, world).primary;
  return world.view.types
    .flatMap((type) => (claim && type.role === 'access' ? world.view.list(type, claim.namespace) : []))
    .some((access) => isLeft(access) && access.buckets.some((used) => used.name === name));
}

/** `going` is all that the delete takes. A bucket among them needs no key. */
export function lockOuts(going: Resource[], world: World): LockOut[] {
  const { view } = world;
  const keys = going.filter((object): object is Access => object.role === 'access' && !!object.cluster);
  if (keys.length === 0) return [];
  const goingKeys = new Set(going.map(objectKey));
  const isLeft = (access: Access): boolean => !access.terminating && !goingKeys.has(objectKey(access));
  const byStorage = new Map<string, { storage: Named<ClusterType>; keys: Access[] }>();
  for (const key of keys) {
    const storage = key.cluster && storageBehind(key.cluster, view);
    if (storage && !byStorage.get(objectKey(storage))?.keys.push(key))
      byStorage.set(objectKey(storage), { storage, keys: [key] });
  }
  return [...byStorage.values()].flatMap(({ storage, keys: lost }) => {
    const [lostKeys, otherKeys] = [keyring(lost), keyring(keysOn(storage, view).filter(isLeft))];
    return bucketsOn(storage, view).flatMap((bucket) => {
      const last = goingKeys.has(objectKey(bucket)) ? [] : lostKeys(bucket);
      if (last.length === 0 || otherKeys(bucket).length > 0) return [];
      const protections = protectionsOf(bucket, world);
      const { primary } = holderOf(bucket, world);
      const matters = protections.length > 0 || (primary.terminating && holderOf(primary, world).isBlocked);
      return matters && !hasOwnAccess(bucket, isLeft, world) ? { bucket, keys: last, protections } : [];
    });
  });
}
