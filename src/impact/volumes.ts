// The volumes that a delete takes, and the data that is lost with them.
import { objectKey, type Named, type Resource } from '../model/objects.js';
import { type ClusterType } from '../model/resource-type.js';
import type { Volume } from '../model/storage.js';
import type { View, World } from '../model/view.js';
import { isConfirmed } from './confirmation.js';
import { stakesOn, type Stakes } from './stakes.js';
import { takesVolumes, volumesIn, volumesOf } from './storage.js';

export interface VolumeLoss extends Stakes {
  /** It may have gone, and left its volumes. */
  cluster: Named<ClusterType>;
  /** As far as they are known. A workload's are among them. */
  volumes: Volume[];
  /** Other sites keep the data. */
  isDrained: boolean;
  /** On the cluster, or on the object that is deleted. */
  isConfirmed: boolean;
  /** Where to ask for an approval: an approver may patch neither CRDs nor StatefulSets. */
  approveOn: Resource | undefined;
}

/** The storage clusters of which deleting `root` takes any volume. */
function losingVolumes(root: Resource, view: View): Named<ClusterType>[] {
  switch (root.role) {
    case 'volume':
    case 'workload':
      return root.cluster && (root.role === 'volume' || root.deletesVolumes) ? [root.cluster] : [];
    case 'cluster':
      return takesVolumes(root, view) ? [root] : [];
    case 'definition':
      return root.takesNodesOf.flatMap((type) => view.list(type)).filter((one) => takesVolumes(one, view));
    case 'namespace':
      return withVolumesIn(root.name, view);
    default:
      return [];
  }
}

function withVolumesIn(namespace: string, view: View): Named<ClusterType>[] {
  const { value: volumes, stale } = view.checking(() => volumesIn(namespace, view));
  const areUnseen = stale !== undefined || view.isPartial;
  const clusters = view.types
    .flatMap((type) => (type.role === 'cluster' ? view.list(type, namespace) : []))
    .filter(({ deletesVolumes, claimsVolumes }) => deletesVolumes || (areUnseen && claimsVolumes));
  const all = [...volumes.flatMap(({ cluster }) => cluster ?? []), ...clusters];
  return [...new Map(all.map((cluster) => [objectKey(cluster), cluster])).values()];
}

export function volumeLosses(root: Resource, world: World): VolumeLoss[] {
  const { view } = world;
  return losingVolumes(root, view).flatMap((named) => {
    // They go with their namespace whatever this delete does, and that was judged when it began.
    if (root.role !== 'namespace' && view.namespace(named.namespace)?.terminating) return [];
    const stakes = stakesOn(named, world);
    // Manifests may lack the buckets, but they show a cluster that has its volumes deleted.
    if (stakes.data.length === 0 && !(view.isPartial && root.role === 'cluster')) return [];
    const cluster = root.role === 'cluster' ? root : view.get(named);
    return {
      ...stakes,
      approveOn: root.role === 'definition' || root.role === 'workload' ? cluster : root,
      cluster: named,
      volumes: root.role === 'volume' ? [root] : view.lastKnown(() => volumesOf(named, view)),
      isDrained: cluster?.drains === true,
      isConfirmed: [root, cluster].some((object) => object && isConfirmed(object, world, stakes.local)),
    };
  });
}
