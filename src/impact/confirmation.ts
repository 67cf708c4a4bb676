// Whether a loss has been confirmed on an object: by the label `false`, or by an approval that is live.
import type { Resource } from '../model/objects.js';
import type { NamespacePolicy } from '../model/policy.js';
import { parseTimestamp } from '../model/time.js';
import { isGarbageCollector, isNamespaceController } from '../model/users.js';
import type { World } from '../model/view.js';
import { policyFor } from './home.js';

/** How far the clocks of two replicas, or of a replica and a laptop, may differ. */
export const CLOCK_SKEW_MS = 60_000;

/** When the object's approval lapses, or undefined if the guard never stamped one. */
export function approvalEnds({ approval }: Resource, { policy }: World): number | undefined {
  const given = approval?.why && approval.by ? parseTimestamp(approval.at) : undefined;
  return given === undefined ? undefined : given + policy.approvalLasts;
}

/** An approval that was live when the object's deletion began stays good. */
export function hasLiveApproval(object: Resource, world: World): boolean {
  const ends = approvalEnds(object, world);
  if (ends === undefined) return false;
  const { now = Date.now(), policy } = world;
  const hasBegun = ends - policy.approvalLasts <= now + CLOCK_SKEW_MS;
  return hasBegun && Math.min(now, parseTimestamp(object.deletedAt) ?? now) < ends;
}

/** The garbage collector acts for whoever deleted an owner, and that may be the approver. */
function isSecondPerson(object: Resource, { requester, view }: World): boolean {
  if (!requester) return true;
  if (!isGarbageCollector(requester)) return requester.username !== object.approval?.by;
  // Where every built-in controller has one name, only this shows the namespace controller at work.
  return isNamespaceController(requester) && view.namespace(object.namespace)?.terminating === true;
}

/** `local` is the policy that governs the loss, where that is not the one of the object's own namespace. */
export function isApproved(object: Resource, world: World, local?: NamespacePolicy): boolean {
  if (!object.approval || !hasLiveApproval(object, world)) return false;
  return (local ?? policyFor(object, world)).unprotect !== 'two-person' || isSecondPerson(object, world);
}

export const isConfirmed = (object: Resource, world: World, local?: NamespacePolicy): boolean =>
  object.optedOut || isApproved(object, world, local);

/**
 * Whether the object confirms the purge that follows the deletion of a claim. An approval that was live then stays good.
 * Under two-person a later one is not enough, because the guard cannot tell whether its giver deleted the claim.
 */
export function confirmsPurge(object: Resource, deleted: Resource | undefined, world: World): boolean {
  if (object.optedOut) return true;
  const deletedAt = parseTimestamp(deleted?.deletedAt ?? '');
  const givenAt = parseTimestamp(object.approval?.at ?? '') ?? Infinity;
  if (
    deletedAt !== undefined &&
    givenAt <= deletedAt &&
    hasLiveApproval(object, { ...world, now: deletedAt })
  )
    return true;
  return policyFor(object, world).unprotect !== 'two-person' && hasLiveApproval(object, world);
}

/** Its own label protects it, and no approval lifts that. */
export const isLabelProtected = (object: Resource, world: World): boolean =>
  object.protected && !isApproved(object, world);
