// The bounded way out: a Stalled object may lose its finalizer to a person who says why and holds the verb.
// Reads: the force-teardown annotation before and after, and a SubjectAccessReview.
import { messageOf } from '../../model/errors.js';
import { resourceName } from '../../model/kinds.js';
import { FORCE_VERB } from '../../model/names.js';
import { bucketIdOf, type Guarded } from '../../model/objects.js';
import { droppedFinalizers } from '../../model/relations.js';
import { waited, type Stall } from '../../model/state.js';
import { formatDuration } from '../../model/time.js';
import { refuse, warn, type Finding, type Way } from '../finding.js';
import { namespaceFlag } from '../messages/commands.js';
import { line } from '../messages/line.js';
import { printable, shellWord, showName } from '../messages/text.js';
import { forceWay, waysOut } from '../messages/ways.js';
import type { Context, Update } from '../request.js';
import type { Standing } from '../standing.js';

const WHY_STALLED: Record<Stall, string> = {
  permanent: 'the operator reports an error that no retry clears',
  unauthorized: "the operator's Garage credential is refused or gone",
  timed_out: 'the operator has not finished in time',
};

export function leftBehind(object: Guarded): string {
  const what = object.kind === 'BucketAccess' ? 'its key working' : 'its bucket';
  return `Removing its finalizer may leave ${what} in Garage with nothing tracking it.`;
}

/** "bucket ID" or "key ID": what to look for in Garage after a forced teardown. */
export function leftover(object: Guarded): string {
  const [what, id] = object.kind === 'BucketAccess' ? ['key', object.keyId] : ['bucket', bucketIdOf(object)];
  return id === '' ? `its ${what}` : `${what} ${printable(id.slice(0, 128))}`;
}

export async function stalledTeardown(
  object: Guarded,
  standing: Standing & { stall: Stall },
  { next, user }: Update,
  context: Context,
): Promise<Finding> {
  const { stall } = standing;
  const ways = waysOut(object, standing, context);
  const time = waited(object, context.now);
  if (next.forceNote === '' || next.forceNote === object.forceNote) {
    const headline = line`${object} is stalled after ${formatDuration(time)} (${stall}): ${WHY_STALLED[stall]}.`;
    const restore = {
      say: 'To have it cleaned up, restore that credential. The operator retries by itself.',
      run: [],
    };
    if (stall === 'unauthorized') ways.push(restore);
    return refuse('TeardownStalled', headline, leftBehind(object), [...ways, forceWay(object)]);
  }

  let granted: boolean;
  try {
    // Without the look-up it may really be Blocked or Held, and those are never forced.
    if (standing.failure !== undefined) throw new Error(standing.failure);
    granted = await context.cluster.mayForce(user, object);
  } catch (error) {
    const headline = line`${object} cannot be forced now: the guard could not ask the API server whether that is allowed.`;
    const retry = { say: "Try again in a moment. The guard's log has the cause.", run: [] };
    return {
      ...refuse('ForceNotAuthorized', headline, leftBehind(object), [...ways, retry]),
      cause: messageOf(error),
    };
  }
  if (!granted) {
    const headline = line`${object} may be forced only by someone who holds the verb ${FORCE_VERB} on it, and you do not.`;
    return refuse('ForceNotAuthorized', headline, leftBehind(object), [...ways, askWay(object)]);
  }
  const headline = line`${object} may leave ${leftover(object)} in Garage. Its teardown is forced (${stall}): look for it there.`;
  const finalizers = droppedFinalizers(object, next);
  const teardown = { object, finalizers, stall, waited: time, who: user.username, why: next.forceNote };
  return { ...warn('TeardownForced', headline), teardown };
}

function askWay(object: Guarded): Way {
  const target = shellWord(`${resourceName(object.kind)}/${showName(object.name)}`);
  return {
    say: 'To force it, ask an administrator to bind the ClusterRole bucket-guard-force-teardown to you. To see whether you have it:',
    run: [`kubectl${namespaceFlag(object)} auth can-i ${FORCE_VERB} ${target}`],
  };
}
