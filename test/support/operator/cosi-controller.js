// The stand-in for the COSI controller. It runs as its own service account.
import * as o from '../objects.js';
import { addFinalizer, annotation, holds, isTerminating, release, setStatus, write } from './common.js';
import { KEY_REVOKED } from './cosi-driver.js';

export const bucketClass = (name, spec) => ({
  apiVersion: 'objectstorage.k8s.io/v1alpha2',
  kind: 'BucketClass',
  metadata: { name },
  spec,
});

export async function reconcileClaim(claim, { cosi }) {
  const { namespace, name, uid } = claim.metadata;
  const bucket = await cosi.get(o.cosiBucket(namespace, `bc-${uid}`));
  if (isTerminating(claim)) {
    if (bucket && annotation(bucket, o.CLAIM_DELETED) === undefined) {
      await write(cosi, bucket, { metadata: { annotations: { [o.CLAIM_DELETED]: '' } } });
    }
    if (bucket?.spec.deletionPolicy !== 'Delete') return release(cosi, claim, o.COSI_FINALIZER);
    return isTerminating(bucket) || cosi.delete(bucket);
  }
  if (claim.status?.boundBucketName) return;
  if (!holds(claim, o.COSI_FINALIZER)) await addFinalizer(cosi, claim, o.COSI_FINALIZER);
  const { spec } = await cosi.get(bucketClass(claim.spec.bucketClassName));
  const bucketClaimRef = { namespace, name, uid };
  if (!bucket)
    await cosi.create(
      o.cosiBucket(namespace, `bc-${uid}`, o.asWritten, { spec: { ...spec, bucketClaimRef } }),
    );
  await setStatus(cosi, claim, { readyToUse: true, boundBucketName: `bc-${uid}` });
}

export async function reconcileAccess(access, { cosi }) {
  if (isTerminating(access))
    return annotation(access, KEY_REVOKED) === undefined || release(cosi, access, o.COSI_FINALIZER);
  if (access.status?.accessedBuckets) return;
  const [{ bucketClaimName }] = access.spec.bucketClaims;
  const bucketName = (await cosi.get(o.claim(access.metadata.namespace, bucketClaimName)))?.status
    ?.boundBucketName;
  const bucket = bucketName && (await cosi.get(o.cosiBucket('', bucketName)));
  if (!bucket?.status?.bucketID) return;
  if (!holds(access, o.COSI_FINALIZER)) await addFinalizer(cosi, access, o.COSI_FINALIZER);
  await setStatus(cosi, access, {
    readyToUse: false,
    driverName: o.DRIVER,
    parameters: bucket.spec.parameters,
    accessedBuckets: [{ bucketName, bucketID: bucket.status.bucketID, bucketClaimName }],
  });
}
