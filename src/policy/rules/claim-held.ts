// Protects a bucket from losing its claim. A controller cannot finish a bucket whose claim has gone, even with Retain.
import { assess } from '../../impact/assessment.js';
import { and } from '../../model/cel.js';
import { bucketOfClaim, holderOf, isStray } from '../../model/holder.js';
import { droppedFinalizers } from '../../model/relations.js';
import { line } from '../../text/line.js';
import { causeOf, letThroughUnchecked } from '../advice/not-checked.js';
import { claimRemedies } from '../advice/ways-out.js';
import { dropsFinalizer, NOT_BY_CONTROLLER, whileCovered } from '../conditions/terms.js';
import { refuse } from '../finding.js';
import type { Update } from '../request.js';
import type { Rule } from '../rule.js';

export const claimHeld: Rule<Update> = {
  id: 'ClaimHeld',
  terms: (type) => whileCovered(type, and(type.role === 'claim', NOT_BY_CONTROLLER, dropsFinalizer(type))),
  judge({ stored, next, byController }, context) {
    if (byController || stored.role !== 'claim' || droppedFinalizers(stored, next).length === 0)
      return undefined;
    const { value: bucket, stale } = context.view.checking(() => bucketOfClaim(stored, context.view));
    if (!bucket) return stale && letThroughUnchecked(stored, causeOf(stale));
    if (isStray(stored, holderOf(bucket, context))) return undefined;
    return refuse(
      'ClaimHeld',
      line`${stored} keeps its finalizer for as long as ${bucket} exists.`,
      `Without its claim, ${bucket.type.words.operator} could never finish that ${bucket.type.kind}, and its data would be stranded.`,
      claimRemedies(stored, bucket, assess(bucket, context), context),
    );
  },
};
