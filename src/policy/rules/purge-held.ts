// Holds a purge by refusing the one controller write that comes just before it. The controller retries, and
// Retain or a confirmation ends the wait.
import { policyFor } from '../../impact/home.js';
import type { BucketImpact } from '../../impact/impact.js';
import { canBeHeld, currentHoldOf, deletedClaimOf, purgeHoldOf } from '../../impact/purge-hold.js';
import { and, calledBy, field, quote } from '../../model/cel.js';
import { holderOf } from '../../model/holder.js';
import type { Bucket } from '../../model/objects.js';
import { deleteCommand, remedy } from '../../model/remedy.js';
import type { BucketType, ResourceType } from '../../model/resource-type.js';
import { isGarbageCollector } from '../../model/users.js';
import { line, listOf, show } from '../../text/line.js';
import { firstFew, strictestOf } from '../advice/first-few.js';
import { holdHeadline, holdRemedies, timeLeft } from '../advice/held-purge.js';
import { undoEndings } from '../advice/undo.js';
import { refusedUnchecked } from '../advice/not-checked.js';
import { retainFirstRemedy } from '../advice/purge.js';
import { ifSetting, LIVE, mayBeListed, mayPurge, ON_SUBRESOURCE, ROOT_DELETE } from '../conditions/terms.js';
import { refuse, warn, type Finding } from '../finding.js';
import type { Context, Delete, Update } from '../request.js';
import { atTheRoot, type Rule } from '../rule.js';

const isPurgedByDelete = (type: ResourceType): type is BucketType =>
  type.role === 'bucket' && type.claimPath !== undefined && !type.purgeFollows;

function judgePurge(bucket: Bucket, context: Context): Finding | undefined {
  const { view } = context;
  const holder = holderOf(bucket, context);
  const purging = view.aside(() => canBeHeld(holder));
  if (!purging.value && !purging.stale) return undefined;
  const { value: hold, stale } = view.checking(() => purgeHoldOf(holder, context));
  if (stale && (!hold || view.offline)) return refusedUnchecked(bucket, stale, context);
  if (!hold) return undefined;
  const stake = `After this write, ${bucket.type.words.operator} would destroy all data in the bucket. It will try again.`;
  const finding = refuse('PurgeHeld', holdHeadline(hold), stake, holdRemedies(hold));
  return { ...finding, mode: policyFor(hold.keeper ?? bucket, context).mode };
}

export const purgeAnnounced: Rule<Update> = {
  id: 'PurgeHeld',
  onStatus: true,
  terms(type) {
    const status = type.role === 'bucket' ? type.purgeFollows : undefined;
    if (!status) return undefined;
    const announces = and(ON_SUBRESOURCE, `${field('object', status.path)} == ${quote(status.value)}`);
    return {
      failClosedEverywhere: and(announces, mayPurge(type, 'oldObject')),
      unusual: and(mayBeListed(type), announces),
      subresources: ['status'],
    };
  },
  // Whoever writes it: a controller whose name the policy has wrong purges all the same.
  judge: ({ stored, next, subResource }, context) =>
    subResource === 'status' && stored.role === 'bucket' && next.role === 'bucket' && next.released
      ? judgePurge(stored, context)
      : undefined,
};

export const purgeStarted: Rule<Delete> = {
  id: 'PurgeHeld',
  terms: (type) => ({
    failClosedEverywhere: and(
      isPurgedByDelete(type),
      LIVE,
      calledBy('controller'),
      mayPurge(type, 'oldObject'),
    ),
  }),
  judge: ({ stored, byController }, context) =>
    byController && stored.role === 'bucket' && !stored.terminating && isPurgedByDelete(stored.type)
      ? judgePurge(stored, context)
      : undefined,
};

const delayOf = ({ holder, fate }: BucketImpact, context: Context): number =>
  fate === 'destroyed' && canBeHeld(holder) ? policyFor(holder.primary, context).purgeDelay : 0;

/** The window opens with the claim's deletion, so a delete that goes past the claim would have none. */
export const delaySkipped: Rule<Delete> = {
  id: 'PurgeHeld',
  terms: (type) => ({
    failClosed: ifSetting('delaysPurge', isPurgedByDelete(type), ROOT_DELETE, mayPurge(type, 'oldObject')),
  }),
  judge: atTheRoot(({ root, buckets, unseen }, { user }, context) => {
    const direct = buckets.filter((one) => isPurgedByDelete(one.reached.type) && delayOf(one, context) > 0);
    if (direct.length > 0 && unseen) return refusedUnchecked(root, unseen, context);
    const isOver = ({ holder }: BucketImpact): boolean =>
      isGarbageCollector(user) && deletedClaimOf(holder) !== undefined && !currentHoldOf(holder, context);
    const claimed = direct.filter((one) => one.holder.claim && !isOver(one));
    const strictest = strictestOf(claimed, ({ holder }) => policyFor(holder.primary, context).mode);
    if (!strictest) return undefined;
    const { items, more } = firstFew(strictest.items, ({ holder }) => holder.primary);
    const claims = items.flatMap(({ holder }) => holder.claim ?? []);
    const finding = refuse(
      'PurgeHeld',
      line`${root} cannot go before ${listOf(claims, more)}: the purge would come at once, with no undo window.`,
      'The policy holds every purge for a time after its claim is deleted (purgeDelay).',
      [
        retainFirstRemedy(items.map(({ holder }) => holder.primary)),
        remedy(
          `To destroy the data, delete ${claims.map((claim) => show(claim)).join(', ')} and wait for the window to pass:`,
          ...claims.map(deleteCommand),
        ),
      ],
    );
    return { ...finding, mode: strictest.mode };
  }),
};

export const windowOpened: Rule<Delete> = {
  id: 'PurgeHeld',
  terms: () => undefined,
  judge: atTheRoot(({ root, buckets }, _change, context) => {
    const delayed = buckets.filter(
      (one) =>
        one.reached.role === 'claim' &&
        !one.reached.terminating &&
        delayOf(one, context) > 0 &&
        policyFor(one.holder.primary, context).mode === 'enforce',
    );
    const [first, ...others] = firstFew(delayed, ({ reached }) => reached).items;
    if (!first) return undefined;
    const isNamespace = root.role === 'namespace';
    const delay = timeLeft(delayOf(first, context));
    // A CRD takes the claims of every namespace, and each namespace has its own delay, or none.
    const headline =
      isNamespace || root.role === 'claim'
        ? line`${root} is deleted. Its ${others.length > 0 ? 'buckets are' : 'data is'} purged in ${delay}.`
        : line`${root} is deleted. Only a purge with a purgeDelay waits: ${delay} for ${first.reached}.`;
    return warn('PurgeHeld', headline, undoEndings(isNamespace ? root : first.reached));
  }),
};
