// The PVCs and StatefulSets of Garage's storage nodes. The operator labels them, in their cluster's namespace.
import { listAt, textAt, type Json } from '../../model/json.js';
import type { Named } from '../../model/objects.js';
import type { ClusterType, Coverage, VolumeType, WorkloadType } from '../../model/resource-type.js';
import { clusterNamed } from './cluster.js';
import { CLUSTER_LABEL, GARAGE_GROUP } from './operator.js';

// A gateway's have the tier `gateway`, and hold only its identity.
const TIER = `${GARAGE_GROUP}/tier`;

function clusterOf(object: Json, namespace: string): Named<ClusterType> | undefined {
  const label = (key: string): string => textAt(object, 'metadata', 'labels', key);
  const name = label(CLUSTER_LABEL);
  return label(TIER) === 'storage' && name !== '' ? clusterNamed({ name }, namespace) : undefined;
}

const ownersOf = (object: Json): string[] =>
  listAt(object, 'metadata', 'ownerReferences').map((owner) => textAt(owner, 'uid'));

const deletesVolumes = (object: Json, when: string): boolean =>
  textAt(object, 'spec', 'persistentVolumeClaimRetentionPolicy', when) === 'Delete';

const OF_STORAGE_NODE = {
  versions: ['v1'],
  namespaced: true,
  finalizers: [],
  labels: { [TIER]: 'storage' },
  coverage: ({ cluster }: { cluster: unknown }): Coverage => (cluster ? 'full' : 'none'),
} as const;

export const GARAGE_VOLUME: VolumeType = {
  ...OF_STORAGE_NODE,
  role: 'volume',
  kind: 'PersistentVolumeClaim',
  group: '',
  plural: 'persistentvolumeclaims',
  shortNames: ['pvc'],
  read: (object, namespace) => ({
    cluster: clusterOf(object, namespace),
    goesWith: ownersOf(object),
    // Whoever makes the claim may write anything there.
    boundTo: /^[a-z0-9][a-z0-9.-]{0,252}$/.exec(textAt(object, 'spec', 'volumeName'))?.[0] ?? '',
  }),
};

export const GARAGE_WORKLOAD: WorkloadType = {
  ...OF_STORAGE_NODE,
  role: 'workload',
  kind: 'StatefulSet',
  group: 'apps',
  plural: 'statefulsets',
  shortNames: ['sts'],
  read: (object, namespace) => ({
    cluster: clusterOf(object, namespace),
    goesWith: [
      ...ownersOf(object),
      ...['whenDeleted', 'whenScaled'].filter((when) => deletesVolumes(object, when)),
    ],
    deletesVolumes: deletesVolumes(object, 'whenDeleted'),
  }),
};
