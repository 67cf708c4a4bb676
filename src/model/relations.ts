// How objects belong together. A name alone never binds two of them: names get reused.
import { GARAGE_COSI_FINALIZER, kindDefinedBy, KINDS } from './kinds.js';
import {
  refKey,
  type BucketAccess,
  type BucketClaim,
  type CosiBucket,
  type GarageBucket,
  type Resource,
} from './objects.js';

export function isOurs(object: Resource, cosiDrivers: readonly string[]): boolean {
  if (object.kind === 'Bucket' || object.kind === 'BucketAccess') return cosiDrivers.includes(object.driver);
  return object.kind !== 'CustomResourceDefinition' || kindDefinedBy(object.name) !== undefined;
}

export function guardedFinalizers(object: Resource): string[] {
  return KINDS[object.kind].finalizers.filter((finalizer) => object.finalizers.includes(finalizer));
}

export function droppedFinalizers(stored: Resource, next: Resource): string[] {
  return guardedFinalizers(stored).filter((finalizer) => !next.finalizers.includes(finalizer));
}

export function isBound(claim: BucketClaim, bucket: CosiBucket): boolean {
  const sameClaim = claim.uid === '' || bucket.claim.uid === '' || claim.uid === bucket.claim.uid;
  return sameClaim && refKey(bucket.claim) === refKey(claim);
}

/** Anyone can make a GarageBucket with a shadow's marks, but only the operator gives it the ID. */
export function isShadowOf(shadow: GarageBucket, bucket: CosiBucket): boolean {
  return shadow.shadowOf === bucket.name && bucket.bucketId !== '' && shadow.bucketId === bucket.bucketId;
}

/** Whether the operator keeps the access's key alive, so that the bucket can still be emptied. */
export function holdsAccess(bucket: CosiBucket, access: BucketAccess): boolean {
  return (
    bucket.policy === 'Delete' &&
    (bucket.terminating || bucket.claimDeleted) &&
    bucket.finalizers.includes(GARAGE_COSI_FINALIZER) &&
    bucket.claim.namespace === access.namespace &&
    access.buckets.some(
      ({ name, bucketId, claimName }) =>
        name === bucket.name && bucketId === bucket.bucketId && claimName === bucket.claim.name,
    )
  );
}

/** The operator would not notice if the bucket were emptied. A COSI bucket's errors are on its `owner`. */
export function isCutOff(object: Resource, owner: CosiBucket | undefined): boolean {
  return ('report' in object && object.report.cutOff) || owner?.report.cutOff === true;
}
