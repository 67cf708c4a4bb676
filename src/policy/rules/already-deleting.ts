// Protects people from believing that a terminating bucket is fine: a pipeline that applies over it
// reports success, and the bucket then vanishes as soon as it is empty.
// Reads: deletionTimestamp, the finalizers, the policy and the state.
import { LogicalBucket } from '../../inventory/logical-bucket.js';
import { and, not } from '../../model/cel.js';
import { isPurged } from '../../model/drivers.js';
import type { Resource } from '../../model/objects.js';
import { isGuarded } from '../../model/resource-type.js';
import { isKubernetes } from '../../model/users.js';
import { assess } from '../assessment.js';
import { BY_PERSON, NOT_BY_CLEANUP, ON_SUBRESOURCE, TERMINATING } from '../conditions/terms.js';
import { warn } from '../finding.js';
import { line } from '../../messages/line.js';
import { heldHeadline, notEmptyHeadline, untilReleased } from '../../messages/notices.js';
import type { Delete, Update } from '../request.js';
import type { Rule } from '../rule.js';

function sameFinalizers(stored: Resource, next: Resource): boolean {
  const before = new Set(stored.finalizers);
  return before.size === new Set(next.finalizers).size && next.finalizers.every((f) => before.has(f));
}

export const writtenWhileDeleting: Rule<Update> = {
  terms: ({ role }) => ({ failOpen: and(role === 'bucket', TERMINATING, BY_PERSON, not(ON_SUBRESOURCE)) }),
  judge({ stored, next, user, byController, subResource }, { view, policy }) {
    if (byController || isKubernetes(user) || subResource !== '' || !stored.terminating) return undefined;
    if (stored.role !== 'bucket' || next.role !== 'bucket') return undefined;
    if (
      stored.policy !== next.policy ||
      stored.writtenPolicy !== next.writtenPolicy ||
      !sameFinalizers(stored, next)
    )
      return undefined;
    const { words } = stored.type;
    const { ownerName } = new LogicalBucket(stored, view);
    const where = ownerName ? ` on its ${ownerName.type.words.title}` : '';
    const when = isPurged(stored, policy) ? 'and all that it holds' : 'once that is empty';
    const fate =
      stored.policy === 'Delete'
        ? `It goes, with its ${words.bucket}, ${when}. To keep the data, set deletionPolicy: Retain${where}.`
        : `Its data stays in ${words.storage}, but this object will go.`;
    return warn(
      'AlreadyDeleting',
      line`${stored} is being deleted, and writing it does not undo that. ${fate}`,
    );
  },
};

export const deletedAgain: Rule<Delete> = {
  terms: (type) => ({
    failOpen: and(
      isGuarded(type),
      !(type.hasSidecars && type.role === 'access'),
      TERMINATING,
      NOT_BY_CLEANUP,
    ),
  }),
  judge({ stored }, context) {
    if (!stored.terminating || !isGuarded(stored)) return undefined;
    const assessment = assess(stored, context);
    if (assessment.state === 'Held') return warn('AccessHeld', heldHeadline(stored, assessment));
    if (assessment.state !== 'Blocked') return undefined;
    const headline = notEmptyHeadline(stored, assessment.usage);
    if (isPurged(stored, context.policy))
      return warn('BucketBlocked', line`${headline} Its driver is about to destroy that data.`);
    return warn('BucketBlocked', line`${headline} It stays until ${untilReleased(assessment)}.`);
  },
};
