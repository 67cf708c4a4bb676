// Protects a bucket from losing its claim. A sidecar cannot finish a bucket whose claim has gone, even with Retain.
// Reads: the claim's finalizer before and after, and its bucket.
import { bucketBehind } from '../../inventory/drivers.js';
import { and } from '../../model/cel.js';
import { droppedFinalizers } from '../../model/relations.js';
import { assess } from '../assessment.js';
import { dropsFinalizer, NOT_BY_CONTROLLER } from '../conditions/terms.js';
import { refuse } from '../finding.js';
import { line } from '../../messages/line.js';
import { causeOf, letThroughUnchecked } from '../../messages/not-checked.js';
import { claimRemedies } from '../../messages/remedies.js';
import type { Update } from '../request.js';
import type { Rule } from '../rule.js';

export const claimHeld: Rule<Update> = {
  // The request does not show the driver, and an outage must not stall another driver's sidecar.
  terms: (type) => ({ failOpen: and(type.role === 'claim', dropsFinalizer(type), NOT_BY_CONTROLLER) }),
  judge({ stored, next, byController }, context) {
    if (byController || stored.role !== 'claim' || droppedFinalizers(stored, next).length === 0)
      return undefined;
    const { value: bucket, stale } = context.view.checking(() => bucketBehind(stored, context.view));
    if (!bucket) return stale && letThroughUnchecked(stored, causeOf(stale));
    return refuse(
      'ClaimHeld',
      line`${stored} keeps its finalizer for as long as ${bucket} exists.`,
      `Without its claim, ${bucket.type.words.operator} could never finish that ${bucket.type.kind}, and its data would be stranded.`,
      claimRemedies(stored, bucket, assess(bucket, context), context),
    );
  },
};
