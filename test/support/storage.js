// What a GarageCluster stands on, as its operator makes it, and the edits that lose data.
import { idOf, merge } from './objects.js';

const PREFIX = 'garage.rajsingh.info/';

export const ofNode = (tier, cluster = 'garage') => ({
  metadata: {
    labels: { [`${PREFIX}cluster`]: cluster, [`${PREFIX}node`]: 'garage-0', [`${PREFIX}tier`]: tier },
  },
});
export const someoneElses = { metadata: { labels: null } };

export const volume = (namespace, name, ...changes) =>
  merge(
    {
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      metadata: { namespace, name },
      spec: {
        accessModes: ['ReadWriteOnce'],
        resources: { requests: { storage: '1Gi' } },
        volumeName: `pv-${idOf(`${namespace}/${name}`).slice(0, 8)}`,
      },
    },
    ofNode('storage'),
    ...changes,
  );

export const persistentVolume = ({ spec }) => ({
  apiVersion: 'v1',
  kind: 'PersistentVolume',
  metadata: { name: spec.volumeName },
  spec: {
    accessModes: spec.accessModes,
    capacity: spec.resources.requests,
    csi: { driver: 'disks.example.com', volumeHandle: spec.volumeName },
    persistentVolumeReclaimPolicy: 'Delete',
  },
});

export const statefulSet = (namespace, name, ...changes) =>
  merge(
    {
      apiVersion: 'apps/v1',
      kind: 'StatefulSet',
      metadata: { namespace, name },
      spec: {
        selector: { matchLabels: { app: 'garage' } },
        template: {
          metadata: { labels: { app: 'garage' } },
          spec: { containers: [{ name: 'garage', image: 'garage' }] },
        },
      },
    },
    ofNode('storage'),
    ...changes,
  );

export const leftover = (namespace, name, ...changes) =>
  merge(
    {
      apiVersion: 'bucket-guard.internal/v1alpha1',
      kind: 'Leftover',
      metadata: { name: `${namespace}.${name}` },
      spec: {
        cause: 'Retained',
        object: {
          apiVersion: 'garage.rajsingh.info/v1beta1',
          kind: 'GarageBucket',
          namespace,
          name,
          uid: name,
        },
        bucketId: idOf(name),
        cluster: { namespace, name: 'garage' },
        releasedAt: '2026-01-01T00:00:00Z',
      },
      status: { phase: 'Released' },
    },
    ...changes,
  );

export const confirmed = { metadata: { labels: { 'bucket-guard/protect': 'false' } } };
/** For a StatefulSet. */
export const withItsVolumes = { spec: { persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Delete' } } };
export const retention = (policy) => ({ spec: { storage: { pvcRetentionPolicy: policy } } });
export const deletesVolumes = retention({ whenDeleted: 'Delete' });
export const drains = { spec: { deletionPolicy: 'Drain' } };
export const opening = (name) => ({ spec: { bucketPermissions: [{ bucketRef: { name }, read: true }] } });

export const annotated = (values) => ({
  metadata: {
    annotations: Object.fromEntries(Object.entries(values).map(([key, value]) => [PREFIX + key, value])),
  },
});

export const DESTRUCTIVE_EDITS = {
  'a change of database engine': { spec: { database: { engine: 'sqlite' } } },
  'whenDeleted: Delete': deletesVolumes,
  'whenScaled: Delete': retention({ whenScaled: 'Delete' }),
  'a lower replication factor': { spec: { replication: { factor: 1 } } },
  'purge-blocks': annotated({ 'purge-blocks': idOf('block') }),
  'purge-cluster-layout': annotated({ 'purge-cluster-layout': 'factor=1' }),
  'allow-missing-data with skip-dead-nodes': annotated({
    'allow-missing-data': 'true',
    'skip-dead-nodes': 'true',
  }),
};
