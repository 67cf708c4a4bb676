// How a claim, its Bucket and its accesses belong together. Only the Bucket names the driver.
import { Holder, isBound } from '../../model/holder.js';
import type { Access, Bucket, Claim, Named, Resource } from '../../model/objects.js';
import type { Coverage } from '../../model/resource-type.js';
import { absenceOf, type View, type World } from '../../model/view.js';
import { sidecarDrivers } from './drivers.js';

export class SidecarHolder extends Holder {
  override get purges(): boolean {
    const { policy, driver } = this.object;
    return policy === 'Delete' && sidecarDrivers(this.world.policy, driver).some(({ purges }) => purges);
  }

  override get claimGone(): boolean {
    const [{ claim }, { view }] = [this.object, this.world];
    return absenceOf(() => claim && view.get(claim), view) === 'gone';
  }
}

const bucketsNaming = (claim: Named, view: View): Bucket[] => view.referrers(claim, 'bucket');

export function bucketBehind(object: Claim | Access, view: View): Bucket | undefined {
  if (object.role === 'access') {
    const claim = object.claim && view.get(object.claim);
    if (claim) return bucketBehind(claim, view);
    return object.claim && bucketsNaming(object.claim, view)[0];
  }
  const named = view.get(object.bucket);
  // The controller deletes the Bucket in a claim's status, even one that has been bound to another claim since.
  const isInStatus = object.names?.at(-1)?.name !== '';
  if (named && (isInStatus || isBound(object, named))) return named;
  return bucketsNaming(object, view).find((bucket) => isBound(object, bucket));
}

/** With no Bucket to ask, any listed driver may be the one. */
export function coverageByBucket(object: Claim | Access, { view, policy }: World): Coverage {
  const isClaim = object.role === 'claim';
  if (sidecarDrivers(policy).length === 0)
    return isClaim && (object.protected || object.probe) ? 'label' : 'none';
  const bucket = bucketBehind(object, view);
  if (!bucket || sidecarDrivers(policy, bucket.driver).length > 0) return 'full';
  return isClaim ? 'label' : 'none';
}

export function isOwnSidecar(username: string, object: Resource, { view, policy }: World): boolean {
  const runs = (driver?: string): boolean =>
    sidecarDrivers(policy, driver).some(({ sidecar }) => sidecar === username);
  if (!runs()) return false;
  return runs(
    (object.role === 'claim' || object.role === 'access' ? bucketBehind(object, view) : object)?.driver,
  );
}

/** A sidecar needs its claim and its Bucket, and a Secret that goes with the namespace. */
export function isOrphaned(access: Access, view: View): boolean {
  const claim = access.claim && view.get(access.claim);
  return !claim || !bucketBehind(claim, view) || view.namespace(access.namespace)?.terminating === true;
}

/** The accesses that a sidecar deletes before it deletes the bucket. */
export function accessesOf({ claim }: Bucket, view: View): Access[] {
  if (!claim || claim.namespace === '') return [];
  return view.referrers(claim, 'access');
}
