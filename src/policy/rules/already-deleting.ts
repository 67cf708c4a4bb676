// Protects people from believing that a terminating bucket is fine: a pipeline that applies over it
// reports success, and the bucket then vanishes as soon as it is empty.
import { assess } from '../../impact/assessment.js';
import { and } from '../../model/cel.js';
import { holderOf } from '../../model/holder.js';
import type { Resource } from '../../model/objects.js';
import { isGuarded } from '../../model/resource-type.js';
import { isKubernetes } from '../../model/users.js';
import { line } from '../../text/line.js';
import { retainSetting } from '../advice/keep.js';
import { heldHeadline, notEmptyHeadline, untilReleased } from '../advice/notices.js';
import { undoEndingsFor } from '../advice/undo.js';
import { BY_PERSON, NOT_BY_CLEANUP, TERMINATING } from '../conditions/terms.js';
import { warn } from '../finding.js';
import type { Delete, Update } from '../request.js';
import type { Rule } from '../rule.js';

function sameFinalizers(stored: Resource, next: Resource): boolean {
  const before = new Set(stored.finalizers);
  return before.size === new Set(next.finalizers).size && next.finalizers.every((f) => before.has(f));
}

export const writtenWhileDeleting: Rule<Update> = {
  id: 'AlreadyDeleting',
  terms: () => ({ failOpen: and(TERMINATING, BY_PERSON) }),
  judge({ stored, next, user, byController, subResource }, context) {
    if (byController || isKubernetes(user) || subResource !== '' || !stored.terminating) return undefined;
    if (stored.role !== 'bucket' || next.role !== 'bucket') return undefined;
    if (
      stored.policy !== next.policy ||
      stored.writtenPolicy !== next.writtenPolicy ||
      !sameFinalizers(stored, next)
    )
      return undefined;
    const { words } = stored.type;
    const { recordOf, purges, keepsData } = holderOf(stored, context);
    const where = recordOf ? ` on its ${recordOf.type.words.title}` : '';
    const when = purges ? 'goes with all that it holds' : 'goes once it is empty';
    const fate = !keepsData
      ? `Its ${words.bucket} ${when}. To keep it, set ${retainSetting(stored.type)}${where}.`
      : `Its data stays in ${words.storage}, but this object will go.`;
    return warn(
      'AlreadyDeleting',
      line`${stored} is being deleted, and writing it does not undo that. ${fate}`,
      undoEndingsFor(stored, context),
    );
  },
};

export const deletedAgain: Rule<Delete> = {
  id: 'BucketBlocked, AccessHeld',
  terms: () => ({ failOpen: and(TERMINATING, NOT_BY_CLEANUP) }),
  judge({ stored }, context) {
    if (!stored.terminating || !isGuarded(stored)) return undefined;
    const assessment = assess(stored, context);
    if (assessment.state === 'Held') return warn('AccessHeld', heldHeadline(stored, assessment));
    if (assessment.state !== 'Blocked' || stored.role !== 'bucket') return undefined;
    const headline = notEmptyHeadline(stored, assessment);
    if (assessment.purges && !holderOf(stored, context).isPurgeUnderWay)
      return warn(
        'BucketBlocked',
        line`${headline} It is purged when its claim goes, unless it has ${retainSetting(stored.type)}.`,
      );
    const undo = undoEndingsFor(stored, context);
    if (assessment.purges)
      return warn('BucketBlocked', line`${headline} That data is about to be purged.`, undo);
    return warn(
      'BucketBlocked',
      line`${headline} It stays until ${untilReleased(stored, assessment)}.`,
      undo,
    );
  },
};
