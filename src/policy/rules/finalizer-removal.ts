// Protects data and keys from being stranded by a stripped finalizer. Controllers are never judged:
// the operator removes its finalizer while its own status still says that the bucket is blocked.
import { assess } from '../../impact/assessment.js';
import { and } from '../../model/cel.js';
import type { Guarded } from '../../model/objects.js';
import { droppedFinalizers } from '../../model/relations.js';
import { isGuarded } from '../../model/resource-type.js';
import { waited } from '../../model/state.js';
import { formatDuration } from '../../model/time.js';
import { line } from '../../text/line.js';
import { causeOf, letThroughUnchecked } from '../advice/not-checked.js';
import { heldHeadline, notEmptyHeadline, orphaned, retained } from '../advice/notices.js';
import { waysOut } from '../advice/ways-out.js';
import { dropsFinalizer, NOT_BY_CONTROLLER, whileCovered } from '../conditions/terms.js';
import { refuse, type Finding } from '../finding.js';
import type { Context, Update } from '../request.js';
import type { Rule } from '../rule.js';
import { leftBehind, stalledTeardown } from './forced-teardown.js';

export const finalizerRemoval: Rule<Update> = {
  id: 'a guarded finalizer is removed',
  terms: (type) => whileCovered(type, and(isGuarded(type), NOT_BY_CONTROLLER, dropsFinalizer(type))),
  judge(change, context) {
    const { stored, next, byController } = change;
    if (byController || !isGuarded(stored) || droppedFinalizers(stored, next).length === 0) return undefined;
    const isTakenOver =
      stored.role === 'access' &&
      stored.terminating &&
      stored.type.isTakenOverBy?.(change.user.username, context.policy);
    return isTakenOver
      ? orphaned(stored, "another driver's controller finished it")
      : judgeByState(stored, change, context);
  },
};

function judgeByState(object: Guarded, change: Update, context: Context): Finding | undefined {
  const assessment = assess(object, context);
  const { state, stall } = assessment;
  if (stall) return stalledTeardown(object, { ...assessment, stall }, change, context);
  if (object.role === 'access' && assessment.isOrphaned) {
    return assessment.stale ? letThroughUnchecked(object, causeOf(assessment.stale)) : orphaned(object);
  }
  if (state === 'Releasing' && object.role === 'bucket')
    return object.policy === 'Retain' ? retained(object) : undefined;

  const { storage, operator } = object.type.words;
  const remedies = waysOut(object, assessment, context);
  if (state === 'Blocked') {
    const stake = `Removing its finalizer would leave that data in ${storage} with nothing tracking it.`;
    return refuse('BucketBlocked', notEmptyHeadline(object, assessment), stake, remedies);
  }
  if (state === 'Held') {
    const stake = `Removing its finalizer would leave that key working in ${storage} with nothing tracking it.`;
    return refuse('AccessHeld', heldHeadline(object, assessment), stake, remedies);
  }
  const headline = object.terminating
    ? line`${object} has been terminating for ${formatDuration(waited(object, context.now))}, and ${operator} has not finished cleaning up.`
    : line`${object} is not being deleted, and needs its finalizer for when it is.`;
  return refuse('CleanupPending', headline, leftBehind(object), remedies);
}
