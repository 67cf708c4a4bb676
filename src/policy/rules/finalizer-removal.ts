// Protects data and keys from being stranded by a stripped finalizer. Controllers are never judged:
// the operator removes its finalizer while its own status still says that the bucket is blocked.
// Reads: the guarded finalizers before and after, and the stored object's state.
import { isGuarded, type Guarded } from '../../model/objects.js';
import { droppedFinalizers } from '../../model/relations.js';
import { waited } from '../../model/state.js';
import { formatDuration } from '../../model/time.js';
import { refuse, type Finding } from '../finding.js';
import { line } from '../messages/line.js';
import { blockedHeadline, heldHeadline, retained } from '../messages/notices.js';
import { waysOut } from '../messages/ways.js';
import type { Context, Rule, Update } from '../request.js';
import { standingOf } from '../standing.js';
import { leftBehind, stalledTeardown } from './forced-teardown.js';

export const finalizerRemoval: Rule<Update> = (change, context) => {
  const { stored, next, byController } = change;
  if (byController || !isGuarded(stored) || droppedFinalizers(stored, next).length === 0) return undefined;
  return judge(stored, change, context);
};

async function judge(object: Guarded, change: Update, context: Context): Promise<Finding> {
  const standing = await standingOf(object, context);
  if (standing.stall) return stalledTeardown(object, { ...standing, stall: standing.stall }, change, context);
  if (standing.state === 'Releasing' && object.kind === 'GarageBucket') return retained(object);

  const ways = waysOut(object, standing, context);
  if (standing.state === 'Blocked') {
    const stake = 'Removing its finalizer would leave that data in Garage with nothing tracking it.';
    return refuse('BucketBlocked', blockedHeadline(object, standing), stake, ways);
  }
  if (standing.state === 'Held') {
    const stake = 'Removing its finalizer would leave that key working in Garage with nothing tracking it.';
    return refuse('AccessHeld', heldHeadline(object, standing), stake, ways);
  }
  const headline = object.terminating
    ? line`${object} has been terminating for ${formatDuration(waited(object, context.now))}, and the operator has not finished cleaning up.`
    : line`${object} is not being deleted, and needs its finalizer for when it is.`;
  return refuse('CleanupPending', headline, leftBehind(object), ways);
}
