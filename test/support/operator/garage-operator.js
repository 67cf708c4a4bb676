// The stand-in for garage-operator's GarageCluster and GarageBucket controllers.
import * as o from '../objects.js';
import {
  addFinalizer,
  annotation,
  clusterOf,
  connect,
  countRetry,
  deleteBucket,
  Failure,
  holds,
  isTerminating,
  release,
  setStatus,
  write,
} from './common.js';

export const SHADOW_RETAINED = 'garage.rajsingh.info/cosi-retain';
export const SHADOW_ID = 'garage.rajsingh.info/cosi-bucket-id';

/** The cluster and all whose `connectTo` leads to it, each as "namespace,name". */
function connectedTo({ metadata }, clusters) {
  const found = new Set([`${metadata.namespace},${metadata.name}`]);
  for (const key of found) {
    for (const { spec, metadata: referrer } of clusters) {
      const ref = spec.connectTo?.clusterRef;
      if (ref && !ref.kubeConfigSecretRef && `${ref.namespace ?? referrer.namespace},${ref.name}` === key)
        found.add(`${referrer.namespace},${referrer.name}`);
    }
  }
  return found;
}

export async function reconcileCluster(cluster, { api, buckets, peers }) {
  if (!isTerminating(cluster))
    return holds(cluster, o.CLUSTER_FINALIZER) || addFinalizer(api, cluster, o.CLUSTER_FINALIZER);
  const going = connectedTo(cluster, peers);
  const own = buckets.filter((bucket) => going.has(`${clusterOf(bucket)}`));
  for (const bucket of own) if (!isTerminating(bucket)) await api.delete(bucket);
  if (own.length === 0) await release(api, cluster, o.CLUSTER_FINALIZER);
}

export async function reconcileGarageBucket(bucket, world) {
  try {
    await (isTerminating(bucket) ? finalize : provision)(bucket, world);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    await setStatus(world.api, bucket, o.failing(error.message).status);
  }
}

/** From v0.9.1, an adoption from another namespace needs a grant with that scope. */
async function isFenced(bucket, { api, fencesAdoptions }) {
  const [[home], { namespace }] = [clusterOf(bucket), bucket.metadata];
  if (!fencesAdoptions || !bucket.spec.bucketId || home === namespace) return false;
  const allows = ({ spec: { from, to } }) =>
    from.some((source) => source.namespace === namespace) &&
    to?.some(({ bucketScope }) => bucketScope === 'Cluster');
  return !(await api.list(o.grant(home, namespace))).some(allows);
}

async function provision(bucket, world) {
  const { api } = world;
  const { metadata, spec } = bucket;
  const garage = await connect(world, ...clusterOf(bucket));
  if (!garage || isTerminating(garage.cluster)) return;
  if (!holds(bucket, o.BUCKET_FINALIZER)) {
    const { apiVersion, kind, metadata: owner } = garage.cluster;
    const ownerReferences =
      owner.namespace === metadata.namespace ? [{ apiVersion, kind, name: owner.name, uid: owner.uid }] : [];
    await addFinalizer(api, bucket, o.BUCKET_FINALIZER, { ownerReferences });
  }
  if (await isFenced(bucket, world)) {
    const conditions = [
      o.condition('Ready', 'False', 'BucketScopeDenied', 'the grant does not cover this bucket'),
    ];
    return setStatus(api, bucket, { conditions });
  }
  const id = spec.bucketId ?? bucket.status?.bucketId ?? annotation(bucket, SHADOW_ID);
  const info = await (id ? garage.admin(`GetBucketInfo?id=${id}`) : create(bucket, garage));
  await setStatus(api, bucket, {
    bucketId: info.id,
    size: `${info.bytes} B`,
    quotaUsage: { objectCount: info.objects || null, sizeBytes: info.bytes || null },
    conditions: [o.condition('Ready', 'True', 'BucketReady', 'ready')],
  });
}

function create({ metadata, spec }, garage) {
  const globalAlias = spec.globalAlias ?? metadata.name;
  return garage.admin('CreateBucket', { globalAlias }).catch(async (error) => {
    if (error.status !== 409) throw error;
    const { id } = await garage.admin(`GetBucketInfo?globalAlias=${globalAlias}`);
    throw new Failure(o.aliasTaken(globalAlias, id));
  });
}

async function finalize(bucket, world) {
  if (!holds(bucket, o.BUCKET_FINALIZER)) return;
  const { api } = world;
  const done = () => release(api, bucket, o.BUCKET_FINALIZER);
  if (annotation(bucket, SHADOW_RETAINED) || (await isFenced(bucket, world))) return done();
  // Retain on a shadow leaves it stuck.
  if (bucket.spec.deletionPolicy === 'Retain')
    return bucket.metadata.labels?.[o.SHADOW_LABEL] ? undefined : done();
  const garage = bucket.status?.bucketId && (await connect(world, ...clusterOf(bucket)));
  if (!garage || (await deleteBucket(garage, bucket.status.bucketId))) return done();

  await countRetry(api, bucket);
  const message = `bucket "${bucket.metadata.name}" is not empty`;
  await setStatus(api, bucket, {
    conditions: [
      o.condition('Ready', 'False', 'BucketNotEmpty', message),
      o.condition('DeletionBlocked', 'True', 'BucketNotEmpty', message),
    ],
  });
}

export async function forgetShadow(api, shadow) {
  if (!annotation(shadow, SHADOW_RETAINED))
    await write(api, shadow, { metadata: { annotations: { [SHADOW_RETAINED]: 'true' } } });
  await api.delete(shadow);
}
