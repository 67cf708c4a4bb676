// Protects buckets from being stranded by finishing off what they live in. Objects left in a namespace
// or CRD that is gone cannot even be patched.
// Reads: the container's own finalizer before and after, and the guarded finalizers of all under it.
import { dependentsOf } from '../../inventory/cascade.js';
import { and } from '../../model/cel.js';
import { objectKey, type Guarded, type Resource } from '../../model/objects.js';
import { droppedFinalizers, guardedFinalizers } from '../../model/relations.js';
import { isContainer, isGuarded, type Role } from '../../model/resource-type.js';
import { isKubernetes } from '../../model/users.js';
import { assess } from '../assessment.js';
import { BY_PERSON, dropsFinalizer, TERMINATING } from '../conditions/terms.js';
import { refuse, type Finding, type Remedy } from '../finding.js';
import { policyFor } from '../home.js';
import { releaseCommand } from '../../messages/commands.js';
import { FirstFew } from '../../messages/first-few.js';
import { line, listOf, show } from '../../messages/line.js';
import { refusedUnchecked } from '../../messages/not-checked.js';
import { waysOut } from '../../messages/remedies.js';
import { MODES } from '../../model/policy.js';
import type { Context, Update } from '../request.js';
import type { Rule } from '../rule.js';

// Unlike any other status, a CRD's can change its finalizers.
const FINALIZED_THROUGH: Partial<Record<Role, string[]>> = {
  namespace: ['finalize'],
  definition: ['', 'status'],
};

export const stillHolds: Rule<Update> = {
  terms: (type) => ({
    failOpen: and(isContainer(type), TERMINATING, BY_PERSON, dropsFinalizer(type)),
    subresources: FINALIZED_THROUGH[type.role],
  }),
  judge({ stored, next, user, byController }, context) {
    if (byController || isKubernetes(user) || !isContainer(stored)) return undefined;
    if (!stored.terminating || droppedFinalizers(stored, next).length === 0) return undefined;
    return judgeContents(stored, context);
  },
};

function judgeContents(container: Resource, context: Context): Finding | undefined {
  const { view, policy } = context;
  const { value: dependents, stale } = view.checking(() => dependentsOf(container, view, policy));
  const all = dependents
    .map(({ object }) => object)
    .filter((object): object is Guarded => isGuarded(object) && guardedFinalizers(object).length > 0);
  // Each is judged by its own namespace's mode, and the strictest decides.
  const mode = MODES.find((candidate) => all.some((object) => policyFor(object, context).mode === candidate));
  const holders = new FirstFew<Guarded>();
  for (const object of all)
    if (policyFor(object, context).mode === mode) holders.add(objectKey(object), object);
  const [first] = holders.items;
  if (!first) return stale && refusedUnchecked(container, stale, context);
  const names = holders.items.map((holder) => [holder]);
  const finding = refuse(
    'StillHoldsBuckets',
    line`${container} still holds ${listOf(names, holders.more)}.`,
    `Finishing it by hand would strand them, with their data and keys left in ${first.type.words.storage}. It goes when they have gone.`,
    [{ say: `Start with ${show(first)}.`, run: [] }, ...waysFor(first, context)],
  );
  return { ...finding, mode, about: { items: holders.items, more: holders.more } };
}

function waysFor(object: Guarded, context: Context): Remedy[] {
  const remedies = waysOut(object, assess(object, context), context);
  if (remedies.length > 0) return remedies;
  const say = 'Its cleanup is stalled. Ask to release it, and the answer shows the way out:';
  return [{ say, run: [releaseCommand(object)] }];
}
