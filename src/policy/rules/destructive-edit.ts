// Protects the buckets on a storage cluster from an edit that loses their data with no delete.
import { isConfirmed } from '../../impact/confirmation.js';
import { stakesOn } from '../../impact/stakes.js';
import { storageBehind } from '../../impact/storage.js';
import { and, or, quote } from '../../model/cel.js';
import type { Named } from '../../model/objects.js';
import { remedy } from '../../model/remedy.js';
import type { StorageCluster } from '../../model/storage.js';
import { line, listOf, show, type Line } from '../../text/line.js';
import type { Few } from '../advice/first-few.js';
import { liftRemedies } from '../advice/lift.js';
import { causeOf, refusedUnchecked } from '../advice/not-checked.js';
import { firstAtStake } from '../advice/storage.js';
import { ifSetting, NOT_BY_CONTROLLER } from '../conditions/terms.js';
import { refuse, warn, type Finding } from '../finding.js';
import type { Context, Update } from '../request.js';
import type { Rule } from '../rule.js';

export const destructiveEdit: Rule<Update> = {
  id: 'DestructiveEdit',
  terms(type) {
    if (type.role !== 'cluster') return undefined;
    const edits = and(
      NOT_BY_CONTROLLER,
      or(...(type.destructiveEdits ?? []).map(({ mayBeMade }) => mayBeMade)),
    );
    return {
      failOpen: edits,
      failClosedEverywhere: ifSetting('anyTwoPerson', edits),
      // An annotation raises no generation, and clusters are few.
      unusual: `request.kind.kind == ${quote(type.kind)}`,
    };
  },
  judge({ stored, next, byController }, context) {
    if (byController || stored.role !== 'cluster' || next.role !== 'cluster') return undefined;
    const [edit, ...others] = (stored.type.destructiveEdits ?? []).filter(
      ({ isMade, isPassedOn }) => (stored.ownsStorage || isPassedOn) && isMade(stored, next),
    );
    if (!edit) return undefined;
    const does = line`${edit.does}${others.length > 0 ? ', among other such edits' : ''}`;
    // A gateway's label says nothing for the cluster that has the data.
    const { view } = context;
    const behind =
      !stored.ownsStorage && stored.connectsTo && view.get(storageBehind(stored.connectsTo, view));
    return behind
      ? judgeEdit(behind, behind, line`${does}, through ${stored}`, context)
      : judgeEdit(stored, next, does, context);
  },
};

function headlineOf(cluster: StorageCluster, edit: Line, { items, more }: Few<Named>): Line {
  const atStake = items.length > 0 ? line` At stake: ${listOf(items, more)}.` : [];
  return line`${cluster} may hold data, and this ${edit}.${atStake}`;
}

function judgeEdit(
  stored: StorageCluster,
  next: StorageCluster,
  edit: Line,
  context: Context,
): Finding | undefined {
  const { view } = context;
  const { value: stakes, stale } = view.checking(() => stakesOn(stored, context));
  const { data, protectedBuckets, local } = stakes;
  // Its buckets may be among what cannot be read, or in another repository.
  if (data.length === 0 && !stale && !view.isPartial) return undefined;

  const about = firstAtStake(protectedBuckets.length > 0 ? protectedBuckets : data);
  const headline = headlineOf(stored, edit, about);
  const isProtected = stored.protected || protectedBuckets.length > 0;
  if (stale && !isProtected && local.unprotect === 'two-person' && !isConfirmed(next, context, local))
    return refusedUnchecked(stored, stale, context);
  if (!isProtected || isConfirmed(next, context, local))
    return { ...warn('DestructiveEdit', headline), about, cause: stale && causeOf(stale) };
  const finding = refuse(
    'DestructiveEdit',
    headline,
    `${show(protectedBuckets[0] ?? stored)} is protected, and neither a finalizer nor Retain saves data from such an edit.`,
    [
      remedy('To keep the data, leave that out of this change, or copy the data elsewhere over S3 first.'),
      ...liftRemedies(
        [{ object: stored, byDefault: true, local }],
        'To confirm the edit',
        ' and apply it again',
      ),
    ],
  );
  return { ...finding, mode: local.mode, about };
}
