// Under Drain the loss of a volume is only a warning. So under two-person, one user may not switch a cluster to it.
import { stakesOn } from '../../impact/stakes.js';
import { line } from '../../text/line.js';
import { unlessUnauthorized } from '../authority.js';
import { ifSetting, NOT_BY_CONTROLLER } from '../conditions/terms.js';
import type { Update } from '../request.js';
import type { Rule } from '../rule.js';

export const switchedToDrain: Rule<Update> = {
  id: 'a cluster is switched to Drain',
  terms: (type) => ({
    failClosedEverywhere:
      type.role === 'cluster' && ifSetting('anyTwoPerson', NOT_BY_CONTROLLER, type.drainMayChange ?? false),
  }),
  judge({ stored, next, user, byController }, context) {
    if (byController || stored.role !== 'cluster' || next.role !== 'cluster') return undefined;
    if (stored.drains || !next.drains || !stored.ownsStorage || stored.optedOut) return undefined;
    const { protectedBuckets, local } = stakesOn(stored, context);
    if (local.unprotect !== 'two-person' || protectedBuckets.length === 0) return undefined;
    const refusal = line`${stored} has protected buckets, and with ${stored.type.words.drains} nothing guards its volumes. That takes a holder of the verb unprotect`;
    return unlessUnauthorized('UnprotectNotAuthorized', refusal, { object: stored, user, local }, context);
  },
};
