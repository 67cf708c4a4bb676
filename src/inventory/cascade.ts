// What a delete takes down with it.
import type { Coverage } from '../model/drivers.js';
import type { Access, Bucket, Claim, StorageCluster, Resource } from '../model/objects.js';
import { isCovered } from '../model/relations.js';
import { accessesOf, isOurs } from './drivers.js';
import { LogicalBucket } from './logical-bucket.js';
import type { ClusterView } from './view.js';

export interface Dependent {
  object: Bucket | Claim | Access | StorageCluster;
  /** The claim or bucket that it goes with, if it is not reached directly. */
  via?: Resource;
  /** The cluster that takes the storage with it, so that Retain does not save the data. */
  storageLostWith?: StorageCluster;
}

/** A bucket is among its own dependents. A shadow may come twice: by itself, and with its bucket. */
export function dependentsOf(root: Resource, view: ClusterView, coverage: Coverage): Dependent[] {
  const deleted = deletedWith(root, view).filter(
    (object) => (object.role === 'claim' && object.protected) || isOurs(object, view, coverage),
  );
  const direct = bucketsOn(
    deleted.filter((object) => object.role === 'cluster'),
    view,
  );
  for (const object of deleted) {
    const isLeaf =
      object.role !== 'namespace' &&
      object.role !== 'definition' &&
      !(object === root && object.role === 'cluster');
    if (isLeaf && !direct.has(object)) direct.set(object, { object });
  }
  const dependents = [...direct.values()];
  for (const { object } of direct.values()) dependents.push(...followersOf(object, view, coverage));
  return dependents;
}

/** What Kubernetes itself deletes. */
function deletedWith(root: Resource, view: ClusterView): Resource[] {
  if (root.role === 'definition') return root.defines.flatMap((type) => view.list(type));
  if (root.role !== 'namespace') return [root];
  return view.types.filter((type) => type.namespaced).flatMap((type) => view.list(type, root.name));
}

/** The buckets of these clusters, and of every cluster that connects to one, at any depth. */
function bucketsOn(roots: StorageCluster[], view: ClusterView): Map<Resource, Dependent> {
  const found = new Map<Resource, Dependent>();
  const visited = new Set<Resource>();
  // Those with storage first, so that a handle which is reached twice is known to lose its data.
  for (const root of roots.toSorted((a, b) => Number(b.ownsStorage) - Number(a.ownsStorage))) {
    const storageLostWith = root.ownsStorage ? root : undefined;
    const queue = [root];
    for (const next of queue) {
      if (visited.has(next)) continue;
      visited.add(next);
      for (const object of view.referrers(next)) {
        if (object.role === 'cluster') queue.push(object);
        else if (object.role === 'bucket') found.set(object, { object, storageLostWith });
      }
    }
  }
  return found;
}

/** What the controllers delete after it: a claim's bucket, and a bucket's shadow or accesses. */
function followersOf(object: Dependent['object'], view: ClusterView, coverage: Coverage): Dependent[] {
  if (object.role === 'claim') {
    const bucket = LogicalBucket.ofClaim(object, view)?.object;
    if (!bucket || !isCovered(bucket, coverage) || !(bucket.policy === 'Delete' || bucket.type.hasSidecars))
      return [];
    return [{ object: bucket, via: object }, ...followersOf(bucket, view, coverage)];
  }
  if (object.role !== 'bucket' || !object.type.claimPath) return [];
  if (object.type.hasSidecars)
    return accessesOf(object, view).map((access) => ({ object: access, via: object }));
  const { shadow } = new LogicalBucket(object, view);
  return shadow ? [{ object: shadow, via: object }] : [];
}

/** The bucket, if it holds data that this delete puts at stake. A shadow leaves that to the bucket that it goes with. */
export function dataAtStake(
  { object, via, storageLostWith }: Dependent,
  view: ClusterView,
): LogicalBucket | undefined {
  if (object.role !== 'bucket' || via?.role === 'bucket') return undefined;
  const bucket = new LogicalBucket(object, view);
  return (object.policy === 'Delete' || storageLostWith) && bucket.holdsData ? bucket : undefined;
}

/** The Retain bucket that it is, or that it is the claim of. */
export function retainedBy({ object }: Dependent, view: ClusterView, coverage: Coverage): Bucket | undefined {
  const bucket = object.role === 'claim' ? LogicalBucket.ofClaim(object, view)?.object : object;
  const isKept = bucket?.role === 'bucket' && bucket.policy === 'Retain' && isCovered(bucket, coverage);
  return isKept && !new LogicalBucket(bucket, view).ownerName ? bucket : undefined;
}
