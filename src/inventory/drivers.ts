// Whose a claim or an access is, where only its bucket names the driver.
import { sidecarDrivers, type Coverage } from '../model/drivers.js';
import type { Access, Bucket, Claim, Named, Resource } from '../model/objects.js';
import { isBound, isCovered } from '../model/relations.js';
import { LogicalBucket } from './logical-bucket.js';
import type { ClusterView } from './view.js';

export function hidesDriver(object: Resource): object is Claim | Access {
  return object.type.hasSidecars === true && object.driver === undefined;
}

export function bucketBehind(object: Claim | Access, view: ClusterView): Bucket | undefined {
  const boundTo = (claim: Named): Bucket[] =>
    view.referrers(claim).filter((other) => other.role === 'bucket');
  if (object.role === 'claim') {
    return (
      LogicalBucket.ofClaim(object, view)?.object ?? boundTo(object).find((bucket) => isBound(object, bucket))
    );
  }
  if (!object.claim) return undefined;
  const claim = view.get(object.claim);
  return claim ? bucketBehind(claim, view) : boundTo(object.claim)[0];
}

/** Like `isCovered`, but it looks for the driver. With no bucket to ask, any listed driver may be the one. */
export function isOurs(object: Resource, view: ClusterView, coverage: Coverage): boolean {
  if (!hidesDriver(object)) return isCovered(object, coverage);
  if (sidecarDrivers(coverage).length === 0) return false;
  const bucket = bucketBehind(object, view);
  return !bucket || isCovered(bucket, coverage);
}

export function isOwnSidecar(
  username: string,
  object: Resource,
  view: ClusterView,
  coverage: Coverage,
): boolean {
  const runs = (driver?: string): boolean =>
    sidecarDrivers(coverage, driver).some(({ sidecar }) => sidecar === username);
  if (!object.type.hasSidecars || !runs()) return false;
  return runs((hidesDriver(object) ? bucketBehind(object, view) : object)?.driver);
}

/** No sidecar will finish it: that takes its claim and its bucket, and a Secret that goes with the namespace. */
export function isOrphaned(access: Access, view: ClusterView): boolean {
  if (!access.claim) return false;
  const claim = view.get(access.claim);
  return !claim || !bucketBehind(claim, view) || view.namespace(access.namespace)?.terminating === true;
}

/** The accesses that a sidecar deletes before it deletes the bucket. */
export function accessesOf({ claim }: Bucket, view: ClusterView): Access[] {
  if (!claim?.type.hasSidecars || claim.namespace === '') return [];
  return view.types
    .flatMap((type) => (type.role === 'access' && type.hasSidecars ? view.list(type, claim.namespace) : []))
    .filter((access) => access.claim?.name === claim.name);
}
