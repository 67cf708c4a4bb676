// Says so when the guard cannot tell what a delete would do, and refuses it where nothing later could stop the harm.
import { isConfirmed } from '../../impact/confirmation.js';
import { standsUnderBuckets } from '../../impact/governance.js';
import { policyFor } from '../../impact/home.js';
import { hasDefaultProtection } from '../../impact/protections.js';
import type { Resource } from '../../model/objects.js';
import { bucketTypeOf, isContainer } from '../../model/resource-type.js';
import { isGarbageCollector } from '../../model/users.js';
import { causeOf, letThroughUnchecked, refusedUnchecked } from '../advice/not-checked.js';
import { ROOT_DELETE } from '../conditions/terms.js';
import type { Context, Delete } from '../request.js';
import { atTheRoot, type Rule } from '../rule.js';

/** The delete of a storage cluster, and any that an outage would refuse. */
function needsCertainty(root: Resource, context: Context): boolean {
  const { protectByDefault, nonEmptyDelete, unprotect } = policyFor(root, context);
  if (unprotect === 'two-person' && !root.optedOut) return true;
  if (root.role === 'namespace') return protectByDefault && !isConfirmed(root, context);
  const isCounted = bucketTypeOf(root.type)?.count !== undefined;
  return (
    isContainer(root) ||
    (nonEmptyDelete === 'deny' && isCounted) ||
    (hasDefaultProtection(root, context) && !isConfirmed(root, context))
  );
}

/** Only under two-person is it a reason to refuse that the buckets on a volume, or behind a key, cannot be read. */
const needsAllStakes = (root: Resource, context: Context): boolean =>
  standsUnderBuckets(root.type) &&
  policyFor(root, context).unprotect === 'two-person' &&
  !isConfirmed(root, context);

export const unseen: Rule<Delete> = {
  id: 'every delete that starts a deletion',
  // Only the cluster shows what a delete reaches. This one term sends them all, for every rule that judges an impact.
  terms: () => ({ failOpen: ROOT_DELETE }),
  judge: atTheRoot(({ root, unseen: stale, unseenHolders }, { user }, context) => {
    // A controller's record is refused to people by its own rule, and is the last of its holder to go.
    if (root.role === 'bucket' && root.recordOf && stale) return undefined;
    if (stale && needsCertainty(root, context) && !isGarbageCollector(user))
      return refusedUnchecked(root, stale, context);
    if (unseenHolders && needsAllStakes(root, context) && !isGarbageCollector(user))
      return refusedUnchecked(root, unseenHolders, context);
    // A server with no cluster never knows of other holders, and does not say so at every delete of a bucket.
    const missed = stale ?? (context.view.offline && bucketTypeOf(root.type) ? undefined : unseenHolders);
    return missed && letThroughUnchecked(root, causeOf(missed));
  }),
};
