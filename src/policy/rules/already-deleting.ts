// Protects people from believing that a terminating bucket is fine: a pipeline that applies over it
// reports success, and the bucket then vanishes as soon as it is empty.
// Reads: deletionTimestamp, the finalizers, the policy and the state.
import { isBucket, isGuarded, type Guarded } from '../../model/objects.js';
import { isKubernetes } from '../../model/users.js';
import { warn, type Finding } from '../finding.js';
import { line } from '../messages/line.js';
import { blockedHeadline, heldHeadline, untilReleased } from '../messages/notices.js';
import type { Context, Delete, Rule, Update } from '../request.js';
import { standingOf } from '../standing.js';

export const writtenWhileDeleting: Rule<Update> = ({ stored, next, user, byController, subResource }) => {
  if (byController || isKubernetes(user) || subResource !== '' || !stored.terminating) return undefined;
  if (!isBucket(stored) || !isBucket(next) || stored.policy !== next.policy) return undefined;
  const before = new Set(stored.finalizers);
  if (before.size !== new Set(next.finalizers).size || !next.finalizers.every((f) => before.has(f))) {
    return undefined;
  }
  const where = stored.kind === 'GarageBucket' && stored.shadowOf !== undefined ? ' on its COSI Bucket' : '';
  const fate =
    stored.policy === 'Delete'
      ? `It goes, with its Garage bucket, once that is empty. To keep the data, set deletionPolicy: Retain${where}.`
      : 'Its data stays in Garage, but this object will go.';
  return warn(
    'AlreadyDeleting',
    line`${stored} is being deleted, and writing it does not undo that. ${fate}`,
  );
};

export const deletedAgain: Rule<Delete> = ({ stored }, context) =>
  isGuarded(stored) ? whyItStays(stored, context) : undefined;

async function whyItStays(object: Guarded, context: Context): Promise<Finding | undefined> {
  const standing = await standingOf(object, context);
  if (standing.state === 'Held') return warn('AccessHeld', heldHeadline(object, standing));
  if (standing.state !== 'Blocked') return undefined;
  return warn(
    'BucketBlocked',
    line`${blockedHeadline(object, standing)} It stays until ${untilReleased(standing)}.`,
  );
}
