// Some edits lose nothing, but let a later delete take the volumes unrefused. Under two-person, one user may not make them.
import { isConfirmed } from '../../impact/confirmation.js';
import { stakesOn } from '../../impact/stakes.js';
import { UNPROTECT_VERB } from '../../model/names.js';
import { refKey, type Named, type Resource } from '../../model/objects.js';
import type { ClusterType } from '../../model/resource-type.js';
import { isKubernetes, STATEFUL_SET_CONTROLLER } from '../../model/users.js';
import { line } from '../../text/line.js';
import { refusedUnchecked } from '../advice/not-checked.js';
import { unlessUnauthorized } from '../authority.js';
import { ifSetting, NOT_BY_CONTROLLER } from '../conditions/terms.js';
import type { Update } from '../request.js';
import type { Rule } from '../rule.js';

const isChanged = (was: Named | undefined, is: Named | undefined): boolean =>
  was !== undefined && refKey(was) !== (is && refKey(is));

/** The storage cluster whose volumes the edit would leave unguarded. */
function storageHiddenBy(stored: Resource, next: Resource): Named<ClusterType> | undefined {
  if (stored.role === 'cluster' && next.role === 'cluster') {
    // Under Drain the loss of a volume is only a warning, and a gateway has none to lose.
    const disowns = stored.ownsStorage && (!next.ownsStorage || (next.drains && !stored.drains));
    return disowns || isChanged(stored.connectsTo, next.connectsTo) ? stored : undefined;
  }
  if (!('goesWith' in stored) || !('goesWith' in next)) return undefined;
  // The guard finds a volume by its labels, and never refuses the garbage collector on one.
  const isTied = next.goesWith.some((tie) => !stored.goesWith.includes(tie));
  return isTied || isChanged(stored.cluster, next.cluster) ? stored.cluster : undefined;
}

export const storageHidden: Rule<Update> = {
  id: 'a cluster gives up its volumes',
  terms: (type) => ({
    failClosedEverywhere:
      type.role === 'cluster' && ifSetting('anyTwoPerson', NOT_BY_CONTROLLER, type.roleMayChange ?? false),
  }),
  judge({ stored, next, user, byController }, context) {
    const isExempt =
      byController ||
      (isKubernetes(user) && stored.role !== 'cluster') ||
      user.username === STATEFUL_SET_CONTROLLER;
    const storage = isExempt ? undefined : storageHiddenBy(stored, next);
    if (!storage) return undefined;
    const { view } = context;
    const { value: stakes, stale } = view.checking(() => stakesOn(storage, context));
    const { protectedBuckets, local } = stakes;
    if (local.unprotect !== 'two-person') return undefined;
    const cluster = view.get(storage) ?? stored;
    if ([stored, cluster].some((object) => isConfirmed(object, context, local))) return undefined;
    if (protectedBuckets.length === 0) return stale && refusedUnchecked(stored, stale, context);
    const refusal = line`${stored} has protected buckets on its volumes, and after this change nothing would refuse the loss of those. That takes a holder of the verb ${UNPROTECT_VERB}`;
    // An approver may not patch a StatefulSet.
    const approveOn = [stored.role === 'workload' ? cluster : stored];
    const lifting = { object: stored, user, local, approveOn, liftedBy: approveOn };
    return unlessUnauthorized('UnprotectNotAuthorized', refusal, lifting, context);
  },
};
