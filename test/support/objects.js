// Minimal valid objects, and the small changes that put them into each state.
import { createHash } from 'node:crypto';

export const OPERATOR = 'system:serviceaccount:garage-operator-system:garage-operator';
export const COSI_CONTROLLER =
  'system:serviceaccount:container-object-storage-system:container-object-storage-controller-sa';
export const GARBAGE_COLLECTOR = 'system:serviceaccount:kube-system:generic-garbage-collector';
export const NAMESPACE_CONTROLLER = 'system:serviceaccount:kube-system:namespace-controller';
export const OPERATOR_NAMESPACE = 'garage-operator-system';

export const DRIVER = 'garage.rajsingh.info';
export const BUCKET_FINALIZER = 'garagebucket.garage.rajsingh.info/finalizer';
export const CLUSTER_FINALIZER = 'garagecluster.garage.rajsingh.info/finalizer';
export const KEY_FINALIZER = 'garagekey.garage.rajsingh.info/finalizer';
export const DRIVER_FINALIZER = 'garage.rajsingh.info/cosi-protection';
export const COSI_FINALIZER = 'objectstorage.k8s.io/protection';
export const SHADOW_LABEL = 'garage.rajsingh.info/cosi-managed';
export const SHADOW_OWNER = 'garage.rajsingh.info/cosi-reservation-owner';
export const CLAIM_DELETED = 'objectstorage.k8.io/bucketclaim-being-deleted';

const GARAGE = 'garage.rajsingh.info/v1beta1';
const ADMIN_TOKEN = { name: 'garage-admin', key: 'admin-token' };
const COSI = 'objectstorage.k8s.io/v1alpha2';

export const idOf = (name) => createHash('sha256').update(name).digest('hex');
export const shadowNameOf = (bucketName) => `cosi-${idOf(bucketName).slice(0, 16)}`;

const isMap = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);

const copy = (value) => (typeof value === 'object' && value !== null ? structuredClone(value) : value);

/** Applies JSON merge patches to a copy. */
export function merge(object, ...patches) {
  return patches.reduce((result, patch) => {
    if (!isMap(patch)) return copy(patch);
    const merged = isMap(result) ? result : {};
    for (const [key, value] of Object.entries(patch)) {
      if (value === null) delete merged[key];
      else merged[key] = merge(merged[key], value);
    }
    return merged;
  }, copy(object));
}

export const garageBucket = (namespace, name, ...changes) =>
  merge(
    {
      apiVersion: GARAGE,
      kind: 'GarageBucket',
      metadata: { namespace, name, finalizers: [BUCKET_FINALIZER] },
      spec: { clusterRef: { name: 'garage' }, deletionPolicy: 'Delete' },
      status: { bucketId: idOf(name) },
    },
    ...changes,
  );

/** Bound to the claim of the same name in that namespace. */
export const cosiBucket = (namespace, name, ...changes) =>
  merge(
    {
      apiVersion: COSI,
      kind: 'Bucket',
      metadata: { name, finalizers: [DRIVER_FINALIZER] },
      spec: { driverName: DRIVER, deletionPolicy: 'Delete', bucketClaimRef: { namespace, name } },
      status: { readyToUse: true, bucketID: idOf(name) },
    },
    ...changes,
  );

export const shadowMarks = (bucketName) => ({
  metadata: { labels: { [SHADOW_LABEL]: 'true' }, annotations: { [SHADOW_OWNER]: bucketName } },
});

export const shadow = (bucketName, ...changes) =>
  garageBucket(
    OPERATOR_NAMESPACE,
    shadowNameOf(bucketName),
    shadowMarks(bucketName),
    { status: { bucketId: idOf(bucketName) } },
    ...changes,
  );

export const claim = (namespace, name, ...changes) =>
  merge(
    {
      apiVersion: COSI,
      kind: 'BucketClaim',
      metadata: { namespace, name },
      spec: { bucketClassName: 'garage' },
      status: { readyToUse: true, boundBucketName: name },
    },
    ...changes,
  );

/** Uses the claim and the Bucket of the same name. */
export const access = (namespace, name, ...changes) =>
  merge(
    {
      apiVersion: COSI,
      kind: 'BucketAccess',
      metadata: { namespace, name, finalizers: [COSI_FINALIZER, DRIVER_FINALIZER] },
      spec: {
        bucketAccessClassName: 'garage',
        protocol: 'S3',
        bucketClaims: [{ bucketClaimName: name, accessMode: 'ReadWrite', accessSecretName: name }],
      },
      status: {
        readyToUse: true,
        driverName: DRIVER,
        accountID: `GK${idOf(name).slice(0, 24)}`,
        accessedBuckets: [{ bucketName: name, bucketID: idOf(name), bucketClaimName: name }],
      },
    },
    ...changes,
  );

export const garageCluster = (namespace, name, ...changes) =>
  merge(
    {
      apiVersion: 'garage.rajsingh.info/v1beta2',
      kind: 'GarageCluster',
      metadata: { namespace, name, finalizers: [CLUSTER_FINALIZER] },
      spec: { storage: { replicas: 1 }, admin: { adminTokenSecretRef: ADMIN_TOKEN } },
    },
    ...changes,
  );

/** Makes a cluster a management handle, which owns no storage. `clusterRef` is the cluster that it connects to. */
export const handle = (clusterRef) => ({
  spec: { storage: null, connectTo: { adminTokenSecretRef: ADMIN_TOKEN, ...(clusterRef && { clusterRef }) } },
});

export const usingCluster = (namespace, name = 'garage') => ({ spec: { clusterRef: { namespace, name } } });

/** Lets the GarageBuckets of `from` use the clusters of `namespace`. */
export const grant = (namespace, from) => ({
  apiVersion: GARAGE,
  kind: 'GarageReferenceGrant',
  metadata: { namespace, name: `from-${from}` },
  spec: { from: [{ kind: 'GarageBucket', namespace: from }] },
});

export const garageKey = (namespace, name, ...changes) =>
  merge(
    {
      apiVersion: GARAGE,
      kind: 'GarageKey',
      metadata: { namespace, name, finalizers: [KEY_FINALIZER] },
      spec: { clusterRef: { name: 'garage' } },
      status: { accessKeyId: `GK${idOf(name).slice(0, 24)}` },
    },
    ...changes,
  );

export const namespace = (name, ...changes) =>
  merge(
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name }, spec: { finalizers: ['kubernetes'] } },
    ...changes,
  );

export const crd = (name, ...changes) =>
  merge(
    { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition', metadata: { name } },
    ...changes,
  );

/** What a person writes: no status and no finalizers. */
export const asWritten = { status: null, metadata: { finalizers: null } };

export const retain = { spec: { deletionPolicy: 'Retain' } };
export const toDelete = { spec: { deletionPolicy: 'Delete' } };
export const noPolicy = { spec: { deletionPolicy: null } };
export const stripped = { metadata: { finalizers: null } };
export const protect = { metadata: { labels: { 'bucket-guard/protect': 'true' } } };
export const unprotect = { metadata: { labels: { 'bucket-guard/protect': null } } };
export const full = { status: { size: '4.0 GiB', quotaUsage: { objectCount: 259, sizeBytes: 2 ** 32 } } };
export const forced = (why = 'Garage was decommissioned') => ({
  metadata: { annotations: { 'bucket-guard/force-teardown': why } },
});
/** As the guard would have stamped it, that long ago. */
export const approvedBy = (user, ago = 0) => ({
  metadata: {
    annotations: {
      'bucket-guard/approve': 'it is not needed',
      'bucket-guard/approved-by': user,
      'bucket-guard/approved-at': new Date(Date.now() - ago).toISOString().replace(/\.\d+/, ''),
    },
  },
});
export const deletedAgo = (ms) => ({
  metadata: { deletionTimestamp: new Date(Date.now() - ms).toISOString() },
});
export const terminating = deletedAgo(0);
export const overdue = deletedAgo(2 * 3_600_000);

export const condition = (type, status, reason, message) => ({
  type,
  status,
  reason,
  message,
  lastTransitionTime: '2026-01-01T00:00:00Z',
});
export const failing = (message) => ({
  status: { conditions: [condition('Ready', 'False', 'ReconcileFailed', message)] },
});
export const cosiError = (message) => ({ status: { readyToUse: false, error: { message } } });

export const refusedByGarage = {
  status: { conditions: [condition('DeletionBlocked', 'True', 'BucketNotEmpty', 'bucket "x" is not empty')] },
};
export const TOKEN_GONE = 'no client: admin token secret: Secret "garage-admin" not found';
export const CLUSTER_GONE = 'cleanup: GarageCluster.garage.rajsingh.info "garage" not found';
export const aliasTaken = (alias, id) =>
  `the alias "${alias}" is already owned by untracked Garage bucket ${id}; set spec.bucketId to adopt it`;
export const waitingFor = (name) => `deletion is waiting for Bucket "${name}": it is not empty`;

/** The group, version and plural of an object's resource. */
export function resourceOf({ apiVersion, kind }) {
  const [version, group = ''] = apiVersion.split('/').reverse();
  const lower = kind.toLowerCase();
  return {
    group,
    version,
    resource: lower.endsWith('s') ? `${lower}es` : lower.replace(/(?<!e)y$/, 'ie') + 's',
  };
}

export function review(operation, oldObject, object, { user = 'alice', ...rest } = {}) {
  const subject = oldObject ?? object;
  const { group, version, resource } = resourceOf(subject);
  return {
    apiVersion: 'admission.k8s.io/v1',
    kind: 'AdmissionReview',
    request: {
      uid: 'review-1',
      kind: { group, version, kind: subject.kind },
      resource: { group, version, resource },
      name: subject.metadata.name,
      namespace: subject.metadata.namespace,
      operation,
      userInfo: { username: user, groups: ['system:authenticated'] },
      object: object ?? null,
      oldObject: oldObject ?? null,
      dryRun: false,
      ...rest,
    },
  };
}

export const creating = (object, options) => review('CREATE', null, object, options);
export const updating = (object, change, options) => review('UPDATE', object, merge(object, change), options);
export const deleting = (object, options) => review('DELETE', object, null, options);
