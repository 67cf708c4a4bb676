// Whose provisioner an object is, and which other claim a new one would collide with.
import { holderOf } from '../../model/holder.js';
import { refKey, type Bucket, type Claim, type StorageClass } from '../../model/objects.js';
import type { Collision, Coverage } from '../../model/resource-type.js';
import type { View, World } from '../../model/view.js';
import { isMadeFor } from './holder.js';
import { asLabel, entriesFor, isListed } from './provisioners.js';
import { mayBeOneStore } from './storage-class.js';
import { FINALIZER } from './ways-out.js';

const classOf = ({ storageClass }: Claim, view: View) => storageClass && view.get(storageClass);

/** Without the finalizer, another's claim goes before the controller hears of it. */
export function bucketOf(claim: Claim, view: View): Bucket | undefined {
  const bucket = view.get(claim.bucket);
  return bucket && (claim.finalizers.includes(FINALIZER) || isMadeFor(bucket, claim)) ? bucket : undefined;
}

/** A tenant can edit a claim's label and class, so the ObjectBucket is asked first. Undefined if nothing tells. */
function provisionerOf(object: Bucket | Claim, view: View): string | undefined {
  if (object.role === 'bucket') return object.driver;
  return view.get(object.bucket)?.driver ?? (object.driver || classOf(object, view)?.driver);
}

export function coverage(object: Bucket | Claim, { view, policy }: World): Coverage {
  if (policy.obcProvisioners.length > 0) {
    const provisioner = provisionerOf(object, view);
    if (provisioner === undefined || isListed(provisioner, policy)) return 'full';
  }
  // An unlisted controller deletes a Released ObjectBucket last, when nothing is left to protect.
  const isLabelled = object.protected && !(object.role === 'bucket' && object.released);
  return isLabelled || object.probe ? 'label' : 'none';
}

/** The controller goes by the class in the claim, so it may be another than the one that made the ObjectBucket. */
export function isOwnController(username: string, object: Bucket | Claim, { view, policy }: World): boolean {
  if (!policy.obcProvisioners.some(({ controller }) => controller === username)) return false;
  const runs = (provisioner: string | undefined): boolean =>
    provisioner === undefined ||
    entriesFor(policy, provisioner).some(({ controller }) => controller === username);
  return (
    runs(provisionerOf(object, view)) ||
    (object.role === 'claim' && runs(classOf(object, view)?.driver ?? ''))
  );
}

function sameObjectBucket(claim: Claim, view: View): Collision | undefined {
  const other = view.referrers(claim.bucket, 'claim').find((one) => refKey(one) !== refKey(claim));
  if (other) return { over: 'object', other };
  const left = view.get(claim.bucket);
  return left?.claim && refKey(left.claim) !== refKey(claim) ? { over: 'object', other: left } : undefined;
}

/** Whether the class is known to be for another object store than that. */
function isElsewhere(
  own: StorageClass | undefined,
  provisioner: string | undefined,
  store: string | undefined,
): boolean {
  if (own?.driver && provisioner && asLabel(own.driver) !== asLabel(provisioner)) return true;
  return !mayBeOneStore(own?.store, store);
}

/** Whether the other claim has, or is about to get, the bucket that this one names. */
function holdsWanted(other: Claim, claim: Claim, world: World): boolean {
  const { view } = world;
  const bucket = bucketOf(other, view);
  if ((bucket?.bucketId ?? other.wantedId) !== claim.wantedId) return false;
  const [own, theirs] = [classOf(claim, view), classOf(other, view)];
  if (isElsewhere(own, provisionerOf(other, view), (bucket ?? theirs)?.store)) return false;
  // A bucket's guests lose nothing to an owner that keeps it. A rescue tries its claim before it creates that class.
  if (theirs?.existingBucket && own?.policy !== 'Delete') return false;
  return !other.terminating || (bucket !== undefined && holderOf(bucket, world).purges);
}

function sameBucket(claim: Claim, world: World): Collision | undefined {
  const { view } = world;
  if (!claim.wantedId || classOf(claim, view)?.existingBucket) return undefined;
  if (bucketOf(claim, view)?.bucketId === claim.wantedId) return undefined;
  const other = view
    .list(claim.type)
    .find((one) => refKey(one) !== refKey(claim) && holdsWanted(one, claim, world));
  return other && { over: 'bucket', other };
}

export function collisionOf(claim: Claim, isNew: boolean, world: World): Collision | undefined {
  return (isNew ? sameObjectBucket(claim, world.view) : undefined) ?? sameBucket(claim, world);
}
