// The stand-in for garage-operator's COSI driver. It runs as the operator.
import * as o from '../objects.js';
import {
  addFinalizer,
  annotation,
  connect,
  countRetry,
  deleteBucket,
  Failure,
  holds,
  isTerminating,
  release,
  setStatus,
} from './common.js';
import { forgetShadow, SHADOW_ID } from './garage-operator.js';

export const KEY_REVOKED = 'objectstorage.k8s.io/sidecar-cleanup-finished';

const reporting = (reconcile) => async (object, world) => {
  try {
    await reconcile(object, world);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    await setStatus(world.api, object, o.cosiError(error.message).status);
  }
};

async function garageFor({ clusterNamespace, clusterRef }, world) {
  const garage = await connect(world, clusterNamespace, clusterRef);
  if (!garage) throw new Failure(`no cluster: GarageCluster.garage.rajsingh.info "${clusterRef}" not found`);
  return garage;
}

export const reconcileCosiBucket = reporting(async (bucket, world) => {
  const { api } = world;
  const { name } = bucket.metadata;
  const id = bucket.status?.bucketID;
  if (!isTerminating(bucket)) return id || provisionBucket(bucket, world);
  if (!holds(bucket, o.DRIVER_FINALIZER)) return;

  const shadow = await api.get(o.shadow(name));
  if (bucket.spec.deletionPolicy === 'Retain') {
    return shadow ? forgetShadow(api, shadow) : release(api, bucket, o.DRIVER_FINALIZER);
  }
  if (id && !(await deleteBucket(await garageFor(bucket.spec.parameters, world), id))) {
    await countRetry(api, bucket);
    throw new Failure(`bucket "${name}" is not empty`);
  }
  if (shadow) await release(api, shadow, o.BUCKET_FINALIZER).then(() => api.delete(shadow));
  await release(api, bucket, o.DRIVER_FINALIZER);
});

async function provisionBucket(bucket, world) {
  const { api } = world;
  const { name } = bucket.metadata;
  const { clusterNamespace, clusterRef } = bucket.spec.parameters;
  if (!holds(bucket, o.DRIVER_FINALIZER)) await addFinalizer(api, bucket, o.DRIVER_FINALIZER);
  const { id } = await (
    await garageFor(bucket.spec.parameters, world)
  ).admin('CreateBucket', { globalAlias: name });
  const spec = { clusterRef: { namespace: clusterNamespace, name: clusterRef }, globalAlias: name };
  await api.create(o.shadow(name, o.asWritten, { spec, metadata: { annotations: { [SHADOW_ID]: id } } }));
  await setStatus(api, bucket, { readyToUse: true, bucketID: id, error: null });
}

export const reconcileKey = reporting(async (access, world) => {
  const { api } = world;
  const { accessedBuckets: [used] = [], accountID, parameters } = access.status ?? {};
  if (!used) return;
  if (!isTerminating(access)) return accountID || grantKey(access, used, world);
  if (!holds(access, o.DRIVER_FINALIZER)) return;

  const bucket = await api.get(o.cosiBucket('', used.bucketName));
  const isGoing = bucket && (isTerminating(bucket) || annotation(bucket, o.CLAIM_DELETED) !== undefined);
  if (isGoing && bucket.spec.deletionPolicy === 'Delete' && holds(bucket, o.DRIVER_FINALIZER)) {
    await countRetry(api, access);
    throw new Failure(o.waitingFor(used.bucketName));
  }
  await (await garageFor(parameters, world)).admin(`DeleteKey?id=${accountID}`).catch((error) => {
    if (error.status !== 404) throw error;
  });
  await release(api, access, o.DRIVER_FINALIZER, { annotations: { [KEY_REVOKED]: '' } });
});

async function grantKey(access, { bucketID: bucketId }, world) {
  const { api } = world;
  if (!holds(access, o.DRIVER_FINALIZER)) await addFinalizer(api, access, o.DRIVER_FINALIZER);
  const { admin } = await garageFor(access.status.parameters, world);
  const { accessKeyId, secretAccessKey } = await admin('CreateKey', { name: access.metadata.name });
  await admin('AllowBucketKey', { bucketId, accessKeyId, permissions: { read: true, write: true } });
  const metadata = {
    namespace: access.metadata.namespace,
    name: access.spec.bucketClaims[0].accessSecretName,
  };
  await api.create({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata,
    stringData: { accessKeyId, secretAccessKey },
  });
  await setStatus(api, access, { readyToUse: true, accountID: accessKeyId, error: null });
}
