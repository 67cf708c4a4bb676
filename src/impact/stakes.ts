// The data that stands on a storage cluster, and whose policy speaks for it.
import { holderOf } from '../model/holder.js';
import type { Bucket, Named } from '../model/objects.js';
import { policyIn, strictestPolicy, type NamespacePolicy } from '../model/policy.js';
import type { ClusterType } from '../model/resource-type.js';
import type { LeftoverFacts } from '../model/storage.js';
import type { View, World } from '../model/view.js';
import { policyFor } from './home.js';
import { protectionsOf } from './protections.js';
import { servedBy } from './storage.js';

export interface Stakes {
  /** The buckets, and the Released Leftovers, that may hold data. */
  data: (Bucket | LeftoverFacts)[];
  protectedBuckets: Bucket[];
  /** The strictest settings among the storage's namespace and those of that data. */
  local: NamespacePolicy;
}

export const bucketsOn = (cluster: Named<ClusterType>, view: View): Bucket[] =>
  servedBy(cluster, view).flatMap((served) => view.referrers(served, 'bucket'));

export function stakesOn(cluster: Named<ClusterType>, world: World): Stakes {
  const { view, policy } = world;
  const buckets = bucketsOn(cluster, view);
  // The count lags, and protection never depends on it. A Leftover's count stopped when its object went.
  const protectedBuckets = buckets.filter((bucket) => protectionsOf(bucket, world).length > 0);
  // Nothing in a manifest shows that its bucket is empty.
  const mayHoldData = (bucket: Bucket): boolean =>
    view.isPartial || holderOf(bucket, world).contents !== 'empty';
  const leftovers = servedBy(cluster, view).flatMap((served) => view.referrers(served, 'leftover'));
  const data = [...new Set([...protectedBuckets, ...buckets.filter(mayHoldData), ...leftovers])];
  const locals = data.map((item) =>
    item.role === 'bucket' ? policyFor(item, world) : policyIn(policy, item.home),
  );
  const local = strictestPolicy(policyIn(policy, cluster.namespace), locals);
  return { data, protectedBuckets, local };
}
