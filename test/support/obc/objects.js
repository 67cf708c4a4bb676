// Minimal valid ObjectBucketClaims, ObjectBuckets and their classes. The changes in ../objects.js apply to these too.
import { merge, review } from '../objects.js';

const API = 'objectbucket.io/v1alpha1';
export const FINALIZER = 'objectbucket.io/finalizer';

/** Each has the form of an entry of `obcProvisioners`. */
export const ROOK = {
  name: 'rook-ceph.ceph.rook.io/bucket',
  controller: 'system:serviceaccount:rook-ceph:rook-ceph-system',
};
export const NOOBAA = {
  name: 'openshift-storage.noobaa.io/obc',
  controller: 'system:serviceaccount:openshift-storage:noobaa',
};
export const UNLISTED = { name: 'example.com/other', controller: 'system:serviceaccount:other:provisioner' };
export const LISTED = [ROOK, NOOBAA];

export const STORE = { objectStoreName: 'main', objectStoreNamespace: 'rook-ceph' };

export const provisionedBy = ({ name }) => ({
  metadata: { labels: { 'bucket-provisioner': name.replace('/', '-') } },
});

export const storageClass = (name, ...changes) =>
  merge(
    {
      apiVersion: 'storage.k8s.io/v1',
      kind: 'StorageClass',
      metadata: { name },
      provisioner: ROOK.name,
      parameters: STORE,
    },
    ...changes,
  );

/** As someone writes it. */
export const newClaim = (namespace, name, ...changes) =>
  merge(
    {
      apiVersion: API,
      kind: 'ObjectBucketClaim',
      metadata: { namespace, name },
      spec: { storageClassName: 'standard' },
    },
    ...changes,
  );

/** Bound, to a bucket named NAMESPACE.NAME. */
export const claim = (namespace, name, ...changes) =>
  newClaim(
    namespace,
    name,
    provisionedBy(ROOK),
    {
      metadata: { finalizers: [FINALIZER] },
      spec: { bucketName: `${namespace}.${name}` },
      status: { phase: 'Bound' },
    },
    ...changes,
  );

/** The ObjectBucket of that claim. */
export const bucket = (namespace, name, ...changes) =>
  merge(
    {
      apiVersion: API,
      kind: 'ObjectBucket',
      metadata: { name: `obc-${namespace}-${name}`, finalizers: [FINALIZER] },
      spec: {
        storageClassName: 'standard',
        reclaimPolicy: 'Delete',
        claimRef: { namespace, name },
        endpoint: { bucketName: `${namespace}.${name}` },
        additionalState: STORE,
      },
      status: { phase: 'Bound' },
    },
    provisionedBy(ROOK),
    ...changes,
  );

export const retain = { spec: { reclaimPolicy: 'Retain' } };
export const released = { status: { phase: 'Released' } };
export const confirmed = { metadata: { labels: { 'bucket-guard/protect': 'false' } } };
/** As NooBaa's CRD stores it. */
export const pruned = { spec: { claimRef: { namespace: null, name: null } } };
export const onClass = (storageClassName) => ({ spec: { storageClassName } });
export const naming = (bucketName) => ({ spec: { bucketName } });

/** The write that comes just before the purge. */
export const releasing = (stored, user = ROOK.controller) =>
  review('UPDATE', stored, merge(stored, released), { user, subResource: 'status' });
