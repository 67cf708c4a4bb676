// Protects a bucket from edits to its shadow. Retain on a shadow leaves it stuck, and deleting one destroys
// the storage's bucket, if that is empty, even when the shadow's owner says Retain.
// Reads: what marks the shadow, its policy, and whether its owner still exists.
import { LogicalBucket } from '../../inventory/logical-bucket.js';
import { and, or } from '../../model/cel.js';
import type { Bucket, Named } from '../../model/objects.js';
import { isGarbageCollector } from '../../model/users.js';
import { LIVE, NOT_BY_CLEANUP, NOT_BY_CONTROLLER, policyChanged } from '../conditions/terms.js';
import { refuse, type Finding, type Remedy } from '../finding.js';
import { line } from '../../messages/line.js';
import { refusedUnchecked } from '../../messages/not-checked.js';
import { releaseShadowRemedy, retainOwnerRemedy } from '../../messages/remedies.js';
import { isRootDelete, type Context, type Delete, type Update } from '../request.js';
import type { Rule } from '../rule.js';

function unlessOrphaned(
  shadow: Bucket,
  context: Context,
  stake: string,
  remedy: typeof releaseShadowRemedy,
): Finding | undefined {
  const { view } = context;
  const bucket = new LogicalBucket(shadow, view);
  const { value: owner, stale } = view.checking(() => bucket.owner);
  if (!owner && stale && !view.offline) return refusedUnchecked(shadow, stale, context);
  const { ownerName } = bucket;
  if (!ownerName) return undefined;
  const { title } = ownerName.type.words;
  const headline = line`${shadow} is ${shadow.type.words.operator}'s own record of ${ownerName}. Change that ${title} instead.`;
  return refuse('ShadowManaged', headline, stake, [remedy(ownerName, owner, context)]);
}

function keepRemedy(ownerName: Named, owner: Bucket | undefined): Remedy {
  if (owner?.policy !== 'Retain') return retainOwnerRemedy(ownerName);
  return {
    say: `That ${owner.type.kind} is Retain, so the data is already kept. Leave this object as it is.`,
    run: [],
  };
}

export const shadowEdited: Rule<Update> = {
  terms: (type) =>
    type.role === 'bucket'
      ? {
          failClosed: and(
            type.cel.isShadow,
            NOT_BY_CONTROLLER,
            or(policyChanged(type), type.cel.shadowMarksChanged),
          ),
        }
      : undefined,
  judge({ stored, next, byController }, context) {
    if (byController || stored.role !== 'bucket' || next.role !== 'bucket' || !stored.shadowOf)
      return undefined;
    if (next.policy === stored.policy && next.shadowOf?.name === stored.shadowOf.name) return undefined;
    const stake =
      'Changing its policy, or the label and annotation that mark it, would leave its deletion stuck.';
    return unlessOrphaned(stored, context, stake, stored.terminating ? releaseShadowRemedy : keepRemedy);
  },
};

export const shadowDeleted: Rule<Delete> = {
  terms: (type) => ({ failClosed: type.role === 'bucket' && and(type.cel.isShadow, LIVE, NOT_BY_CLEANUP) }),
  judge(change, context) {
    const { stored, user } = change;
    if (!isRootDelete(change) || isGarbageCollector(user) || stored.role !== 'bucket' || !stored.shadowOf)
      return undefined;
    const stake = `Deleting it would destroy the ${stored.type.words.bucket} once that is empty, even if the ${stored.shadowOf.type.kind} says Retain.`;
    return unlessOrphaned(stored, context, stake, releaseShadowRemedy);
  },
};
