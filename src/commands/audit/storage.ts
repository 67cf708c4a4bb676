// What a bucket stands on, as `audit` lists it. The fields are its JSON output, so they are only ever added.
import { isConfirmed } from '../../impact/confirmation.js';
import { keyringOf } from '../../impact/keys.js';
import { storageBehind, storageEnding, volumesOf, workloadsOf } from '../../impact/storage.js';
import type { Holder } from '../../model/holder.js';
import { objectKey, type Access, type Bucket, type Named } from '../../model/objects.js';
import type { ClusterType } from '../../model/resource-type.js';
import { forecastDelete } from '../../policy/on-delete.js';
import type { Context } from '../../policy/request.js';
import { liveApprovals, type ApprovalItem } from './approvals.js';

interface StorageFacts {
  cluster: string;
  /** Set if the storage is on its way out already: `destroyed`, or `kept` where its PVCs stay. */
  ending: string | undefined;
  /** What deleting one of its PVCs would come to. Null if it has none, or if that could not be read. */
  onVolumeDelete: 'refused' | 'allowed' | null;
  /** Where a label `false`, or a live approval, confirms the loss: the cluster, its namespace, PVCs and StatefulSets. */
  confirmedOn: string[];
  /** The live approvals on those, and on the keys that open the bucket. */
  approvals: ApprovalItem[];
}

export interface StorageItem extends StorageFacts {
  /** The live keys that open the bucket, of those that the caller may list. */
  keys: string[];
}

function factsOf(cluster: Named<ClusterType>, context: Context): StorageFacts {
  const { view } = context;
  const { value: volumes } = view.aside(() => volumesOf(cluster, view).filter((one) => !one.terminating));
  const { value: others } = view.aside(() => [
    view.get(cluster),
    view.namespace(cluster.namespace),
    ...workloadsOf(cluster, view),
  ]);
  const confirmed = [...others, ...volumes]
    .filter((object) => object !== undefined)
    .filter((object) => isConfirmed(object, context));
  const weakest = volumes.find((volume) => confirmed.includes(volume)) ?? volumes[0];
  const forecast = weakest && view.aside(() => forecastDelete(weakest, context)).value;
  const unrefused = forecast && !forecast.impact.unseenHolders ? 'allowed' : null;
  return {
    cluster: objectKey(cluster),
    ending: view.lastKnown(() => storageEnding(cluster, view))?.fate,
    onVolumeDelete: forecast?.isRefused ? 'refused' : unrefused,
    confirmedOn: confirmed.map(objectKey),
    approvals: liveApprovals(confirmed, context),
  };
}

/** Many buckets share one storage cluster, which is looked at once. Undefined for a bucket that has none. */
export function storageReader(context: Context): (holder: Holder) => StorageItem | undefined {
  const { view } = context;
  const known = new Map<string, [StorageFacts, (bucket: Bucket) => Access[]]>();
  return (holder) =>
    view.aside(() => {
      if (!holder.cluster) return undefined;
      const cluster = storageBehind(holder.cluster, view);
      const [facts, keysOf] = known.get(objectKey(cluster)) ?? [
        factsOf(cluster, context),
        keyringOf(cluster, view),
      ];
      known.set(objectKey(cluster), [facts, keysOf]);
      const keys = keysOf(holder.record ?? holder.object);
      const approvals = [...facts.approvals, ...liveApprovals(keys, context)];
      return { ...facts, approvals, keys: keys.map(objectKey) };
    }).value;
}
