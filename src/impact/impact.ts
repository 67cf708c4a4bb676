// The one answer to what a delete would do. The server, `check`, `explain`, `audit` and the gauges judge or print it.
import { holderBehind, type Fate, type Holder } from '../model/holder.js';
import { objectKey, type Bucket, type Resource } from '../model/objects.js';
import { isCovered } from '../model/relations.js';
import type { StorageCluster } from '../model/storage.js';
import type { StaleRead, World } from '../model/view.js';
import { dependentsOf, type Dependent } from './cascade.js';
import { lockOuts, type LockOut } from './keys.js';
import { protectionsOf, type Protection } from './protections.js';
import { keeperOf } from './sharing.js';
import { storageFate, type StorageFate } from './storage.js';
import { volumeLosses, type VolumeLoss } from './volumes.js';

export interface BucketImpact {
  holder: Holder;
  /** The part of the holder that the delete reaches first. */
  reached: Resource;
  fate: Fate;
  /** What becomes of its storage, if the cluster that owns that goes too. */
  storageFate: StorageFate | undefined;
  /** That cluster, unless other sites keep the data. Nothing serves the bucket after it, Retain or not. */
  storageLostWith: StorageCluster | undefined;
  /** Another live holder that keeps or protects the bucket which this one would destroy. */
  keeper: Bucket | undefined;
}

export interface Impact {
  root: Resource;
  /** Every object that goes. */
  objects: Dependent[];
  /** Each holder that the delete reaches, once. */
  buckets: BucketImpact[];
  /** What protects any of those objects. One may come several times. */
  protections: Protection[];
  /** For each storage cluster, the volumes that go while data may be on them. */
  volumeLosses: VolumeLoss[];
  lockOuts: LockOut[];
  /** What could not be read, so that the delete may reach more than this, or do worse. */
  unseen: StaleRead | undefined;
  /** What could not be read of other holders, volumes and keys. That can hide a loss, but never refuses a delete. */
  unseenHolders: StaleRead | undefined;
}

export function impactOfDelete(root: Resource, world: World): Impact {
  const { value: reach, stale: unseen } = world.view.checking(() => reachOf(root, world));
  const { value: beneath, stale: unseenHolders } = world.view.aside(() => {
    for (const bucket of reach.buckets)
      if (mayDestroy(bucket.holder.fate)) bucket.keeper = keeperOf(bucket.holder, world);
    const going = reach.objects.map(({ object }) => object);
    return { volumeLosses: volumeLosses(root, world), lockOuts: lockOuts(going, world) };
  });
  return { root, ...reach, ...beneath, unseen, unseenHolders };
}

/** Now, or as soon as the bucket is empty. */
export const mayDestroy = (fate: Fate): boolean => fate !== 'kept' && fate !== 'stranded';

function reachOf(root: Resource, world: World): Pick<Impact, 'objects' | 'buckets' | 'protections'> {
  const objects = dependentsOf(root, world);
  const protections: Protection[] = [];
  const buckets = new Map<string, BucketImpact>();
  const clusters = new Set(objects.flatMap(({ storage }) => storage ?? []));
  const fates = new Map([...clusters].map((cluster) => [cluster, storageFate(cluster, root, world.view)]));
  for (const { object, via, storage } of objects) {
    // What goes with a claim or a bucket is a part of the same holder, but an access has its own protection.
    if (via && object.role !== 'access') continue;
    protections.push(...protectionsOf(object, world));
    const holder = holderBehind(object, world);
    if (!holder || !isCovered(holder.object, world)) continue;
    const bucket = impactOn(holder, object, storage, storage && fates.get(storage));
    const key = objectKey(holder.recordOf ?? holder.object);
    const earlier = buckets.get(key);
    if (!earlier || gravityOf(bucket) > gravityOf(earlier)) buckets.set(key, bucket);
  }
  return { objects, buckets: [...buckets.values()], protections };
}

function impactOn(
  holder: Holder,
  reached: Resource,
  storage: StorageCluster | undefined,
  ofStorage: StorageFate | undefined,
): BucketImpact {
  return {
    holder,
    reached,
    fate: ofStorage === 'destroyed' ? 'destroyed' : holder.fate,
    storageFate: ofStorage,
    storageLostWith: ofStorage === 'drained' ? undefined : storage,
    keeper: undefined,
  };
}

/** A delete may reach two parts of one holder, and the worse road counts. */
const gravityOf = ({ fate, storageLostWith }: BucketImpact): number =>
  Number(mayDestroy(fate)) + Number(storageLostWith !== undefined);
