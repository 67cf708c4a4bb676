// The undo window. Kubernetes cannot undelete a claim, but the purge that follows it can be made to wait.
import { holderBehind, type Holder } from '../model/holder.js';
import type { Bucket, Claim, Resource } from '../model/objects.js';
import { isCovered } from '../model/relations.js';
import { waited } from '../model/state.js';
import type { World } from '../model/view.js';
import { confirmsPurge } from './confirmation.js';
import { policyFor } from './home.js';
import type { Protection } from './protections.js';
import { keeperOf } from './sharing.js';

/** The one that lasts longest comes first. */
export const HOLD_CAUSES = ['shared', 'unconfirmed', 'delay'] as const;

export interface PurgeHold {
  cause: (typeof HOLD_CAUSES)[number];
  bucket: Bucket;
  /** The claim whose deletion would end in the purge, if it is known. */
  claim: Claim | undefined;
  /** The live holder of the same bucket that has not agreed. */
  keeper: Resource | undefined;
  /** What to rescue: the claim, or its namespace if that is going too. */
  deleted: Resource;
  protections: Protection[];
  /** What is left of `purgeDelay`, in milliseconds. */
  left: number;
}

/** Whether the purge comes after a write of a controller's that can be refused. */
export const canBeHeld = ({ object, purges }: Holder): boolean =>
  object.type.claimPath !== undefined && object.type.isLocked(object) && purges;

/** That write is still to come. Where it is the object's DELETE, a terminating object is past it. */
export const awaitsPurge = (holder: Holder): boolean =>
  (!holder.object.terminating || holder.object.type.purgeFollows !== undefined) && canBeHeld(holder);

/** The deleted claim that the controller is at work on. */
export function deletedClaimOf({ claim, strayClaims }: Holder): Claim | undefined {
  return [claim, ...strayClaims].find((one) => one?.terminating);
}

/** Until the purge, a label still protects an object that is terminating. */
function protectionsAtPurge(holder: Holder, deleted: Claim | undefined, world: World): Protection[] {
  const { claim, primary } = holder;
  const isAgreed = (part: Resource): boolean => confirmsPurge(part, deleted, world);
  const parts = claim ? [claim, primary] : [primary];
  const labelled = parts.filter((part) => part.labelled && !isAgreed(part));
  const byDefault = labelled.length === 0 && !parts.some(isAgreed);
  return (byDefault ? [claim ?? primary] : labelled).map((object) => ({
    object,
    byDefault,
    local: policyFor(object, world),
    purged: primary,
  }));
}

/** Why the bucket may not be purged now, if its controller tried. */
export function purgeHoldOf(holder: Holder, world: World & { now: number }): PurgeHold | undefined {
  const { primary: bucket, claim } = holder;
  const deleted = deletedClaimOf(holder);
  const keeper = deleted && claim && !claim.terminating ? claim : keeperOf(holder, world);
  const protections = protectionsAtPurge(holder, deleted, world);
  const timed = deleted ?? claim;
  const left = timed ? Math.max(0, policyFor(bucket, world).purgeDelay - waited(timed, world.now)) : 0;
  const applies = { shared: keeper !== undefined, unconfirmed: protections.length > 0, delay: left > 0 };
  const cause = HOLD_CAUSES.find((one) => applies[one]);
  if (!cause) return undefined;
  const home = timed && world.view.lastKnown(() => world.view.namespace(timed.namespace));
  return {
    cause,
    bucket,
    claim: timed,
    deleted: home?.terminating ? home : (timed ?? bucket),
    keeper,
    protections,
    left,
  };
}

/** The hold on a purge that a deleted claim has set going. Only the mode `enforce` holds anything. */
export function currentHoldOf(holder: Holder, world: World & { now: number }): PurgeHold | undefined {
  const { object } = holder;
  const isWaiting = object.type.claimPath && object.policy === 'Delete' && deletedClaimOf(holder);
  const hold = isWaiting && awaitsPurge(holder) ? purgeHoldOf(holder, world) : undefined;
  return hold && policyFor(hold.keeper ?? object, world).mode === 'enforce' ? hold : undefined;
}

export function heldPurges(world: World & { now: number }): PurgeHold[] {
  const { view } = world;
  const holders = view.types
    .flatMap((type) => (type.role === 'claim' && type.mayPurge?.(world.policy) ? view.list(type) : []))
    .flatMap((claim) => (claim.terminating && isCovered(claim, world) && holderBehind(claim, world)) || []);
  const byBucket = new Map(holders.map((holder) => [holder.object, holder]));
  return [...byBucket.values()].flatMap((holder) => currentHoldOf(holder, world) ?? []);
}
