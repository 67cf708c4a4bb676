// A storage cluster's place among those that connect to it, and what becomes of its storage.
import type { Holder } from '../model/holder.js';
import { objectKey, type Named, type Resource } from '../model/objects.js';
import type { ClusterType } from '../model/resource-type.js';
import type { StorageCluster, Volume, Workload } from '../model/storage.js';
import type { View } from '../model/view.js';

/** `kept`: its volumes stay, but nothing serves them. `drained`: other sites keep the data. */
export type StorageFate = 'destroyed' | 'kept' | 'drained';

/** Storage that is on its way out, under the name of its cluster. That cluster may have gone already. */
export interface StorageEnding extends Named<ClusterType> {
  fate: Exclude<StorageFate, 'drained'>;
  volumes: Volume[];
}

/** The cluster, and every one that connects to it, at any depth. */
export function servedBy(cluster: Named<ClusterType>, view: View): Named<ClusterType>[] {
  const found = new Map([[objectKey(cluster), cluster]]);
  for (const next of found.values())
    for (const other of view.referrers(next, 'cluster')) found.set(objectKey(other), other);
  return [...found.values()];
}

/** The cluster that has the data of this one's buckets: itself, or the last that it connects to. */
export function storageBehind(cluster: Named<ClusterType>, view: View): Named<ClusterType> {
  const seen = new Set<StorageCluster>();
  let last = cluster;
  for (let next; (next = view.get(last))?.connectsTo && !next.ownsStorage && !seen.has(next); seen.add(next))
    last = next.connectsTo;
  return last;
}

export const volumesIn = (namespace: string, view: View): Volume[] =>
  view.types.flatMap((type) => (type.role === 'volume' ? view.list(type, namespace) : []));

export const volumesOf = ({ namespace, name }: Named<ClusterType>, view: View): Volume[] =>
  volumesIn(namespace, view).filter(({ cluster }) => cluster?.name === name);

export const workloadsOf = ({ namespace, name }: Named<ClusterType>, view: View): Workload[] =>
  view.types
    .flatMap((type) => (type.role === 'workload' ? view.list(type, namespace) : []))
    .filter(({ cluster }) => cluster?.name === name);

/** Kubernetes goes by a workload's retention policy, which follows the cluster's only once the operator has acted. */
export const takesVolumes = (cluster: StorageCluster, view: View): boolean =>
  cluster.deletesVolumes ||
  view.lastKnown(() => workloadsOf(cluster, view)).some(({ deletesVolumes }) => deletesVolumes);

/** For a cluster that owns storage, and goes with `root`. */
export function storageFate(cluster: StorageCluster, root: Resource, view: View): StorageFate {
  if (cluster.drains) return 'drained';
  return root.role === 'namespace' || cluster.isEphemeral || takesVolumes(cluster, view)
    ? 'destroyed'
    : 'kept';
}

/** Undefined while the data of that cluster's buckets has a place to stay. */
export function storageEnding(used: Named<ClusterType>, view: View): StorageEnding | undefined {
  const { type, namespace, name } = storageBehind(used, view);
  const cluster = view.get({ type, namespace, name });
  if (cluster && (cluster.drains || !cluster.ownsStorage)) return undefined;
  const volumes = volumesOf({ type, namespace, name }, view);
  if (!cluster && volumes.length === 0) return undefined;
  if (view.namespace(namespace)?.terminating === true || volumes.some(({ terminating }) => terminating))
    return { type, namespace, name, volumes, fate: 'destroyed' };
  if (cluster && !cluster.terminating) return undefined;
  const isLost = cluster !== undefined && storageFate(cluster, cluster, view) === 'destroyed';
  return { type, namespace, name, volumes, fate: isLost ? 'destroyed' : 'kept' };
}

/** Only advice depends on it, so the last that is known will do. */
export const storageEndingOf = (holder: Holder, view: View): StorageEnding | undefined =>
  view.lastKnown(() => holder.cluster && storageEnding(holder.cluster, view));
