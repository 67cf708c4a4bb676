// Protects buckets from being stranded by finishing off what they live in. Objects left in a namespace
// or CRD that is gone cannot even be patched.
import { assess } from '../../impact/assessment.js';
import { dependentsOf } from '../../impact/cascade.js';
import { policyFor } from '../../impact/home.js';
import { and } from '../../model/cel.js';
import type { Guarded, Resource } from '../../model/objects.js';
import { droppedFinalizers, guardedFinalizers } from '../../model/relations.js';
import { releaseCommand, type Remedy } from '../../model/remedy.js';
import { isContainer, isGuarded, type Role } from '../../model/resource-type.js';
import { isKubernetes } from '../../model/users.js';
import { line, listOf, show } from '../../text/line.js';
import { firstFew, strictestOf } from '../advice/first-few.js';
import { refusedUnchecked } from '../advice/not-checked.js';
import { saveDataRemedies } from '../advice/storage.js';
import { waysOut } from '../advice/ways-out.js';
import { BY_PERSON, TERMINATING } from '../conditions/terms.js';
import { refuse, type Finding } from '../finding.js';
import type { Context, Update } from '../request.js';
import type { Rule } from '../rule.js';

// Unlike any other status, a CRD's can change its finalizers.
const FINALIZED_THROUGH: Partial<Record<Role, string[]>> = {
  namespace: ['finalize'],
  definition: ['', 'status'],
};

export const stillHolds: Rule<Update> = {
  id: 'StillHoldsBuckets',
  terms: ({ role }) => ({ failOpen: and(TERMINATING, BY_PERSON), subresources: FINALIZED_THROUGH[role] }),
  judge({ stored, next, user, byController }, context) {
    if (byController || isKubernetes(user) || !isContainer(stored)) return undefined;
    if (!stored.terminating || droppedFinalizers(stored, next).length === 0) return undefined;
    return judgeContents(stored, context);
  },
};

function judgeContents(container: Resource, context: Context): Finding | undefined {
  const { value: dependents, stale } = context.view.checking(() => dependentsOf(container, context));
  const all = dependents
    .map(({ object }) => object)
    .filter((object): object is Guarded => isGuarded(object) && guardedFinalizers(object).length > 0);
  const strictest = strictestOf(all, (object) => policyFor(object, context).mode);
  const holders = firstFew(strictest?.items ?? [], (object) => object);
  const [first] = holders.items;
  if (!first) return stale && refusedUnchecked(container, stale, context);
  const finding = refuse(
    'StillHoldsBuckets',
    line`${container} still holds ${listOf(holders.items, holders.more)}.`,
    `Removing its finalizer would strand those objects, and leave their data and keys in ${first.type.words.storage}. It goes by itself once they have gone.`,
    [{ say: `Start with ${show(first)}.`, run: [] }, ...waysFor(first, context)],
  );
  return { ...finding, mode: strictest?.mode, about: holders };
}

function waysFor(object: Guarded, context: Context): Remedy[] {
  const assessment = assess(object, context);
  const remedies = waysOut(object, assessment, context);
  // Saving the storage ends no deletion.
  if (remedies.length > saveDataRemedies(assessment.storageGoing).length) return remedies;
  const say =
    'Its cleanup is stalled. The guard will refuse this command, and that denial shows the way out:';
  return [...remedies, { say, run: [releaseCommand(object)] }];
}
