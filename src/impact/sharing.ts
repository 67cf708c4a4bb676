// Who else holds a bucket, however its ID got there: by adoption, or in a status that a restore wrote.
import { holderOf, type Holder } from '../model/holder.js';
import { objectKey, type Bucket } from '../model/objects.js';
import { isCovered } from '../model/relations.js';
import type { World } from '../model/view.js';
import { protectionsOf } from './protections.js';

const keyOf = (holder: Holder): string => objectKey(holder.recordOf ?? holder.object);

/** The other live holders of the same bucket, each once. */
export function otherHolders(holder: Holder, world: World): Holder[] {
  const { object } = holder;
  const namesakes = world.view
    .withSameId(object)
    .filter(
      ({ type, namespace, name }) =>
        type !== object.type || namespace !== object.namespace || name !== object.name,
    );
  if (namesakes.length === 0) return [];
  const others = new Map<string, Holder>();
  for (const bucket of namesakes) {
    const other = holderOf(holderOf(bucket, world).primary, world);
    const isLive = !other.object.terminating && isCovered(other.object, world);
    if (isLive && keyOf(other) !== keyOf(holder) && holder.mayShareWith(other))
      others.set(keyOf(other), other);
  }
  return [...others].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, other]) => other);
}

/** Another live holder that keeps or protects the bucket, and so has not agreed to its end. */
export function keeperOf(holder: Holder, world: World): Bucket | undefined {
  return otherHolders(holder, world).find(
    (other) => other.keepsData || protectionsOf(other.object, world).length > 0,
  )?.object;
}

/** The object as the holder of the bucket that its spec names, whatever ID its status still has. */
export const asAdopter = (bucket: Bucket, world: World): Holder =>
  holderOf({ ...bucket, bucketId: '' }, world);
