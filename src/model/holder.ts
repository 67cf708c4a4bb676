// A bucket is its storage and its ID. A holder is what keeps it in Kubernetes: one object, or several that count as
// one, such as a claim and the object that it is bound to. A bucket may have several holders.
import {
  bucketIdOf,
  homeNamespace,
  refKey,
  type Bucket,
  type Claim,
  type Named,
  type Resource,
  type Usage,
} from './objects.js';
import type { Remedy } from './remedy.js';
import type { BucketType, ClusterType } from './resource-type.js';
import type { View, World } from './view.js';

/**
 * What a delete does to a bucket. `blocked`: the storage refuses while it holds data, and destroys it once it is empty.
 * `stranded`: the object goes, against its own policy, and leaves the data untracked.
 */
export type Fate = 'destroyed' | 'blocked' | 'kept' | 'stranded' | 'unknown';

/** `unknown`: its count is not current. `uncounted`: its API has no count. */
export type Contents = 'empty' | 'data' | 'unknown' | 'uncounted';

export interface OwnWaysOut {
  /** The first of them, in a few words. */
  step: string;
  remedies: Remedy[];
}

/**
 * The questions that a provider answers about a bucket. These are the answers for an API that reports nothing.
 * Each looks up what it needs when it is asked, so that a request waits only for the resources that it reads.
 */
export class Holder {
  constructor(
    /** The object by which it was reached. */
    readonly object: Bucket,
    protected readonly world: World,
  ) {}

  /** The bucket that the object is only a controller's record of, unless that is known to have gone. */
  get recordOf(): Named<BucketType> | undefined {
    return undefined;
  }

  /** The object whose policy people set. */
  get primary(): Bucket {
    return this.object;
  }

  /** The controller's own record of the primary object, where it keeps one. */
  get record(): Bucket | undefined {
    return undefined;
  }

  get claim(): Claim | undefined {
    const { primary } = this;
    const claim = primary.claim && this.world.view.get(primary.claim);
    return claim && isBound(claim, primary) ? claim : undefined;
  }

  /** Other claims than its own whose deletion reaches it. */
  get strayClaims(): Claim[] {
    return [];
  }

  isBoundTo(claim: Claim): boolean {
    return isBound(claim, this.primary);
  }

  /** Where people look for it. A bucket with no namespace is found beside its claim. */
  get home(): string {
    return homeNamespace(this.object);
  }

  get usage(): Usage | undefined {
    return this.object.usage;
  }

  get alias(): string | undefined {
    return this.object.alias;
  }

  get contents(): Contents {
    return 'uncounted';
  }

  /** Deleting the object leaves the bucket in its storage, by choice. */
  get keepsData(): boolean {
    return this.object.policy === 'Retain';
  }

  /** It only has access to a bucket that something else keeps track of. */
  get isGuest(): boolean {
    return false;
  }

  /** Deleting the object destroys the bucket even if it holds data. */
  get purges(): boolean {
    return false;
  }

  /** If it purges: its controller may have begun, so that nothing is sure to stop it. */
  get isPurgeUnderWay(): boolean {
    return this.primary.terminating;
  }

  /** If the object is deleted, and its storage stays. */
  get fate(): Fate {
    if (this.keepsData) return 'kept';
    if (this.object.policy !== 'Delete') return 'unknown';
    return this.purges || this.contents === 'empty' ? 'destroyed' : 'blocked';
  }

  /** For a terminating object: its data holds the deletion up. */
  get isBlocked(): boolean {
    return !this.keepsData && bucketIdOf(this.object) !== '';
  }

  /** For a terminating object: its controller would only drop the finalizer, so anyone may. */
  get isReleasable(): boolean {
    return !this.isBlocked;
  }

  /** Its controller would not release it even with Retain, so a person has to. */
  get needsRelease(): boolean {
    return this.claimGone;
  }

  /** Its controller needs a claim that has gone, and so will never finish its deletion. */
  get claimGone(): boolean {
    return false;
  }

  /** Its controller can neither delete it nor accept Retain, because its storage cluster's namespace is going or gone. */
  get clusterUnreachable(): boolean {
    return false;
  }

  /** The ways out of a deletion that waits for a reason of its API's own. */
  get ownWaysOut(): OwnWaysOut | undefined {
    return undefined;
  }

  /** What its controller needs before it accepts Retain. Unless that `isMissing`, it may well be there. */
  get retainNeeds(): { remedy: Remedy; isMissing: boolean } | undefined {
    return undefined;
  }

  /** Its controller would not notice if it were emptied. */
  get cutOff(): boolean {
    return false;
  }

  /** The storage cluster that it names, in an API that has them. */
  get cluster(): Named<ClusterType> | undefined {
    return (this.object.cluster ? this.object : this.record)?.cluster;
  }

  /** Whether another holder of the same ID may have the same bucket, and not a copy in other storage. */
  mayShareWith(other: Holder): boolean {
    return other.fate !== 'stranded';
  }
}

export function holderOf(bucket: Bucket, world: World): Holder {
  return bucket.type.holderOf?.(bucket, world) ?? new Holder(bucket, world);
}

export function homeOf(object: Resource, world: World): string {
  return object.role === 'bucket' ? holderOf(object, world).home : homeNamespace(object);
}

/** The bucket with the claim that its holder finds, where its API has claims and the object itself names none. */
export function withClaim(bucket: Bucket, world: World): Bucket {
  const found = bucket.type.claimPath && !bucket.claim && holderOf(bucket, world).claim;
  if (!found) return bucket;
  const { type, namespace, name, uid } = found;
  return { ...bucket, claim: { type, namespace, name, uid } };
}

/** A name alone never binds two objects: names get reused. */
export function isBound(claim: Claim, bucket: Bucket): boolean {
  if (!bucket.claim) return false;
  const sameClaim = claim.uid === '' || bucket.claim.uid === '' || claim.uid === bucket.claim.uid;
  return sameClaim && refKey(bucket.claim) === refKey(claim);
}

/** The claim reaches a bucket that is not its own, and so tracks no data. */
export const isStray = (claim: Claim, { strayClaims }: Holder): boolean =>
  strayClaims.some((stray) => refKey(stray) === refKey(claim));

/** The bucket that deleting the claim reaches. */
export function bucketOfClaim(claim: Claim, view: View): Bucket | undefined {
  if (claim.type.bucketOf) return claim.type.bucketOf(claim, view);
  const bucket = view.get(claim.bucket);
  return bucket && isBound(claim, bucket) ? bucket : undefined;
}

/** The holder that a bucket's object or a claim is a part of. */
export function holderBehind(object: Resource, world: World): Holder | undefined {
  const bucket = object.role === 'claim' ? bucketOfClaim(object, world.view) : object;
  return bucket?.role === 'bucket' ? holderOf(bucket, world) : undefined;
}
