// Protects buckets from going with their claim, namespace, cluster or CRD. A cascade is judged here, at its
// root, because refusing the controllers that carry it out would wedge it half-way.
// Reads: the protection, the count and the policy of all that the delete takes down.
import { dataAtStake, dependentsOf, retainedBy } from '../../inventory/cascade.js';
import type { StaleRead } from '../../inventory/view.js';
import { and, or, type Cel } from '../../model/cel.js';
import { objectKey } from '../../model/objects.js';
import { isContainer, type ResourceType } from '../../model/resource-type.js';
import { isGarbageCollector } from '../../model/users.js';
import { LIVE, NOT_BY_CASCADE, NOT_BY_CLEANUP } from '../conditions/terms.js';
import { ifSetting } from '../conditions/values.js';
import type { Finding } from '../finding.js';
import { policyFor } from '../home.js';
import { FirstFew } from '../../messages/first-few.js';
import { causeOf, letThroughUnchecked, refusedUnchecked } from '../../messages/not-checked.js';
import { MODES, type Mode } from '../../model/policy.js';
import { hasDefaultProtection, protectionsOf, type Protection } from '../protections.js';
import { isRootDelete, type Context, type Delete } from '../request.js';
import type { Rule } from '../rule.js';
import { notEmpty, REFUSABLE_BY_COUNT, refusalOfFull, type FullBucket } from './not-empty.js';
import { deleteProtected, underDefault } from './protection.js';
import { retainedUnder, type KeptBucket } from './what-remains.js';

function takesOthers(type: ResourceType): boolean {
  return type.role === 'bucket' ? type.claimPath !== undefined : type.role !== 'access';
}

function closedFor(type: ResourceType): Cel {
  const { role, hasSidecars = false } = type;
  if (role === 'namespace') return underDefault(type);
  return (
    (role === 'bucket' || role === 'claim') && or(!hasSidecars && REFUSABLE_BY_COUNT, underDefault(type))
  );
}

function closedEverywhereFor({ role }: ResourceType): Cel {
  // Kubernetes sends no review for the objects that go with a CRD, so nothing later could stop it.
  if (role === 'definition') return and(LIVE, NOT_BY_CLEANUP);
  // The operator's deletes of a cluster's buckets are not refused for the default, in any namespace.
  return ifSetting('anyProtects', role === 'cluster', LIVE, NOT_BY_CASCADE);
}

export const takesDown: Rule<Delete> = {
  terms: (type) =>
    takesOthers(type)
      ? {
          failClosed: closedFor(type),
          failClosedEverywhere: closedEverywhereFor(type),
          failOpen: and(LIVE, NOT_BY_CASCADE),
        }
      : undefined,
  judge(change, context) {
    const { stored: root } = change;
    if (!isRootDelete(change) || !takesOthers(root.type)) return undefined;
    const { value, stale } = context.view.checking(() => survey(change, context));
    const { protections, full, kept } = value;
    // Each bucket is judged by its own namespace's mode, and the strictest comes first.
    const refusals = MODES.flatMap((mode) => {
      const [protectedOnes, fullOnes] = [protections.get(mode), full.get(mode)];
      if (protectedOnes) return [deleteProtected(root, protectedOnes)];
      return fullOnes ? [notEmpty(change, fullOnes, mode, context)] : [];
    });
    const advised = full.get(undefined);
    return [
      ...refusals,
      ...(advised && protections.size === 0 ? [notEmpty(change, advised, undefined, context)] : []),
      ...(kept.items.length > 0 && root.role !== 'bucket' ? [retainedUnder(root, kept)] : []),
      ...(stale ? [unchecked(change, stale, context)] : []),
    ];
  },
};

/** Refused for the delete of a cluster, and for any that an outage would refuse. */
function unchecked({ stored, user }: Delete, stale: StaleRead, context: Context): Finding {
  const { protectByDefault, nonEmptyDelete } = policyFor(stored, context);
  const needsCertainty =
    stored.role === 'namespace'
      ? protectByDefault && !stored.optedOut
      : isContainer(stored) ||
        (nonEmptyDelete === 'deny' && !stored.type.hasSidecars) ||
        (hasDefaultProtection(stored, context) && !stored.optedOut);
  return needsCertainty && !isGarbageCollector(user)
    ? refusedUnchecked(stored, stale, context)
    : letThroughUnchecked(stored, causeOf(stale));
}

interface Survey {
  protections: Map<Mode, FirstFew<Protection>>;
  /** By the mode in which each refuses the delete, or undefined for those that only warn. */
  full: Map<Mode | undefined, FirstFew<FullBucket>>;
  kept: FirstFew<KeptBucket>;
}

function few<Key, Item>(groups: Map<Key, FirstFew<Item>>, key: Key): FirstFew<Item> {
  const group = groups.get(key) ?? new FirstFew<Item>();
  groups.set(key, group);
  return group;
}

function survey(change: Delete, context: Context): Survey {
  const { view, policy } = context;
  const found: Survey = { protections: new Map(), full: new Map(), kept: new FirstFew() };
  for (const dependent of dependentsOf(change.stored, view, policy)) {
    const { object, via, storageLostWith } = dependent;
    // What goes with a claim or a bucket has that one's protection, but an access has its own.
    for (const protection of via && object.role !== 'access' ? [] : protectionsOf(object, context)) {
      few(found.protections, protection.local.mode).add(objectKey(protection.object), protection);
    }
    const bucket = dataAtStake(dependent, view);
    const retained = bucket ? undefined : retainedBy(dependent, view, policy);
    if (retained) found.kept.add(objectKey(retained), { bucket: retained, storageLostWith });
    if (!bucket) continue;
    // A bucket and its shadow are named once.
    const key = objectKey(bucket.ownerName ?? bucket.object);
    few(found.full, refusalOfFull(bucket.object, change, context)).add(
      key,
      { bucket, storageLostWith },
      !!storageLostWith,
    );
  }
  return found;
}
