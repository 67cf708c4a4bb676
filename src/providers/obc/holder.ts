// A claim and its ObjectBucket. The controller finds that by the claim's name alone, and so does the guard:
// NooBaa's CRD prunes claimRef, and two claims can come to one name.
import { Holder, type OwnWaysOut } from '../../model/holder.js';
import { refKey, type Bucket, type Claim, type StorageClass } from '../../model/objects.js';
import { absenceOf } from '../../model/view.js';
import { mayBeOneStore } from './storage-class.js';
import { whileClaimTerminates, whileOnlyBucketTerminates } from './ways-out.js';

/** Whether the ObjectBucket was made for this claim, or for an earlier one with the same name and bucket. */
export function isMadeFor(bucket: Bucket, claim: Claim): boolean {
  const hasItsBucket = claim.wantedId === bucket.bucketId;
  const named = bucket.claim;
  if (!named) return hasItsBucket || claim.wantedId === '';
  return refKey(named) === refKey(claim) && (hasItsBucket || [claim.uid, ''].includes(named.uid));
}

export class ObjectBucketHolder extends Holder {
  private get claims(): Claim[] {
    return this.world.view.referrers(this.object, 'claim');
  }

  private get storageClass(): StorageClass | undefined {
    const named = this.object.storageClass;
    return named && this.world.view.get(named);
  }

  /** Its class names an existing bucket, to which the controller only ever revokes access. */
  private get isBrownfield(): boolean {
    return Boolean(this.storageClass?.existingBucket);
  }

  override get claim(): Claim | undefined {
    const own = this.claims.filter((claim) => isMadeFor(this.object, claim));
    return own.find(({ wantedId }) => wantedId !== '') ?? own[0];
  }

  override get strayClaims(): Claim[] {
    const { claim } = this;
    return this.claims.filter((other) => other !== claim && other.finalizers.length > 0);
  }

  override isBoundTo(claim: Claim): boolean {
    const own = this.claim;
    return own ? refKey(own) === refKey(claim) : isMadeFor(this.object, claim);
  }

  override get home(): string {
    return this.object.claim?.namespace ?? (this.claim ?? this.claims[0])?.namespace ?? '';
  }

  override get keepsData(): boolean {
    return this.object.policy === 'Retain' || this.isBrownfield;
  }

  override get isGuest(): boolean {
    return this.object.policy === 'Delete' && this.isBrownfield;
  }

  /** A missing class only puts the purge off until a class of that name is back. */
  override get purges(): boolean {
    return !this.keepsData;
  }

  /** Deleting the ObjectBucket starts nothing: only its claim wakes the controller. */
  override get isPurgeUnderWay(): boolean {
    return this.object.released === true;
  }

  /** Rook would make it again from its class, which may say Delete, and NooBaa's controller would crash. */
  override get isReleasable(): boolean {
    return super.isReleasable && this.claim?.terminating !== false;
  }

  override get claimGone(): boolean {
    return absenceOf(() => this.claims[0], this.world.view) === 'gone';
  }

  override get needsRelease(): boolean {
    return this.object.terminating && !this.claim?.terminating;
  }

  override get ownWaysOut(): OwnWaysOut | undefined {
    const { object, claim } = this;
    if (!claim) return undefined;
    if (!claim.terminating) return object.terminating ? whileOnlyBucketTerminates(this, claim) : undefined;
    const named = claim.storageClass;
    const isClassGone = absenceOf(() => named && this.world.view.get(named), this.world.view) === 'gone';
    return whileClaimTerminates(this, claim, isClassGone ? named : undefined);
  }

  /** A brownfield claim is a guest in the bucket, and has no say in its end unless someone gave it one. */
  override mayShareWith(other: Holder): boolean {
    const hasSay = !other.isGuest || other.object.protected || other.claim?.protected === true;
    return hasSay && mayBeOneStore(this.object.store, other.object.store);
  }
}
