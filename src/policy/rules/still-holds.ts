// Protects buckets from being stranded by finishing off what they live in. Objects left in a namespace
// or CRD that is gone cannot even be patched.
// Reads: the container's own finalizer before and after, and the guarded finalizers of all under it.
import { isContainerKind } from '../../model/kinds.js';
import { isGuarded, objectKey, type Guarded, type Resource } from '../../model/objects.js';
import { droppedFinalizers, guardedFinalizers } from '../../model/relations.js';
import { isKubernetes } from '../../model/users.js';
import { walkCascade } from '../cascade.js';
import { refuse, type Finding, type Way } from '../finding.js';
import { releaseCommand } from '../messages/commands.js';
import { FirstFew } from '../messages/first-few.js';
import { line, listOf, show } from '../messages/line.js';
import { notChecked } from '../messages/notices.js';
import { waysOut } from '../messages/ways.js';
import type { Context, Rule, Update } from '../request.js';
import { standingOf } from '../standing.js';

export const stillHolds: Rule<Update> = ({ stored, next, user, byController }, context) => {
  if (byController || isKubernetes(user) || !isContainerKind(stored.kind)) return undefined;
  if (!stored.terminating || droppedFinalizers(stored, next).length === 0) return undefined;
  return judge(stored, context);
};

async function judge(container: Resource, context: Context): Promise<Finding | undefined> {
  const holders = new FirstFew<Guarded>();
  const failure = await walkCascade(container, context, (taken) => {
    for (const { object } of taken) {
      if (isGuarded(object) && guardedFinalizers(object).length > 0) holders.add(objectKey(object), object);
    }
    // A few more look-ups are worth it to name them all, but not a pass over thousands.
    return holders.more;
  });
  const [first] = holders.items;
  if (!first) return failure === undefined ? undefined : notChecked(container, failure);
  const names = holders.items.map((holder) => [holder]);
  return refuse(
    'StillHoldsBuckets',
    line`${container} still holds ${listOf(names, holders.more)}.`,
    'Finishing it by hand would strand them, with their data and keys left in Garage. It goes when they have gone.',
    [{ say: `Start with ${show(first)}.`, run: [] }, ...(await waysFor(first, context))],
  );
}

async function waysFor(object: Guarded, context: Context): Promise<Way[]> {
  const standing = await standingOf(object, context);
  const ways = waysOut(object, standing, context);
  if (ways.length > 0) return ways;
  return [
    {
      say: 'Its cleanup is stalled. Ask to release it, and the answer shows the way out:',
      run: [releaseCommand(object)],
    },
  ];
}
