// The bounded way out: a Stalled object may lose its finalizer to a person who says why and holds the verb.
import type { Assessment } from '../../impact/assessment.js';
import { FORCE_VERB } from '../../model/names.js';
import { bucketIdOf, type Guarded } from '../../model/objects.js';
import { droppedFinalizers } from '../../model/relations.js';
import type { Remedy } from '../../model/remedy.js';
import type { Words } from '../../model/resource-type.js';
import { waited, type Stall } from '../../model/state.js';
import { formatDuration } from '../../model/time.js';
import { line } from '../../text/line.js';
import { capitalize, printable } from '../../text/printable.js';
import { formatUsage } from '../../text/usage.js';
import { causeOf } from '../advice/not-checked.js';
import { forceRemedy, waysOut } from '../advice/ways-out.js';
import { refuse, warn, type Finding } from '../finding.js';
import type { Context, Update } from '../request.js';

const WHY_STALLED: Record<Stall, (words: Words) => string> = {
  permanent: ({ operator }) => `${operator} reports an error that no retry clears`,
  unauthorized: ({ operator, storage }) => `${operator}'s ${storage} credential is refused or gone`,
  timed_out: ({ operator }) => `${operator} has not finished in time`,
};

function whyStalled(
  object: Guarded,
  { stall, clusterUnreachable, usage }: Assessment & { stall: Stall },
): string {
  if (!clusterUnreachable) return WHY_STALLED[stall](object.type.words);
  const holds = usage
    ? `it holds data (${formatUsage(usage)} when last reported)`
    : object.report.notEmpty
      ? 'it holds data'
      : 'it may hold data';
  return `${holds}, and its cluster's namespace is terminating or gone`;
}

function stalledStake(object: Guarded, { clusterUnreachable }: Assessment): string {
  const { operator, storage } = object.type.words;
  if (clusterUnreachable) {
    return `${capitalize(operator)} can no longer delete it, and refuses to switch it to Retain. Forcing leaves the data in ${storage}, and records it: kubectl get leftovers`;
  }
  const isDelete = object.role === 'bucket' && object.policy === 'Delete';
  return `${isDelete ? 'It may hold data that no count shows. ' : ''}${leftBehind(object)}`;
}

export function leftBehind(object: Guarded): string {
  const what = object.role === 'access' ? 'its key working' : 'its bucket';
  return `Removing its finalizer may leave ${what} in ${object.type.words.storage} with nothing tracking it.`;
}

/** "bucket ID" or "key ID": what to look for in the storage after a forced teardown. */
export function remainsOf(object: Guarded): string {
  const [what, id] = object.role === 'access' ? ['key', object.keyId] : ['bucket', bucketIdOf(object)];
  return id === '' ? `its ${what}` : `${what} ${printable(id.slice(0, 128))}`;
}

export function stalledTeardown(
  object: Guarded,
  assessment: Assessment & { stall: Stall },
  { next, user }: Update,
  context: Context,
): Finding {
  const { stall, stale } = assessment;
  const { words } = object.type;
  const remedies = waysOut(object, assessment, context);
  const time = waited(object, context.now);
  if (next.forceNote === '' || next.forceNote === object.forceNote) {
    const headline = line`${object} is stalled after ${formatDuration(time)} (${stall}): ${whyStalled(object, assessment)}.`;
    const restore = {
      say: `To have it cleaned up, restore that credential, and ${words.operator} retries by itself.`,
      run: [],
    };
    if (stall === 'unauthorized') remedies.push(restore);
    return refuse('TeardownStalled', headline, stalledStake(object, assessment), [
      ...remedies,
      forceRemedy(object),
    ]);
  }

  // With its relatives in doubt it may really be Blocked or Held, and those are never forced.
  const granted = stale ? new Error(causeOf(stale)) : context.view.may(user, FORCE_VERB, object);
  if (granted instanceof Error) {
    const headline = line`${object} cannot be forced now: the guard could not ask the API server whether that is allowed.`;
    const retry = { say: "Try again in a moment. The guard's log has the cause.", run: [] };
    return {
      ...refuse('ForceNotAuthorized', headline, leftBehind(object), [...remedies, retry]),
      cause: granted.message,
    };
  }
  if (!granted) {
    const headline = line`${object} may be forced only by someone who holds the verb ${FORCE_VERB} on it, and you do not.`;
    return refuse('ForceNotAuthorized', headline, leftBehind(object), [...remedies, askRemedy(object)]);
  }
  const headline = line`${object} may leave ${remainsOf(object)} in ${words.storage}. Its teardown is forced (${stall}): kubectl get leftovers`;
  const finalizers = droppedFinalizers(object, next);
  const teardown = { object, finalizers, stall, waited: time, who: user.username, why: next.forceNote };
  return { ...warn('TeardownForced', headline), teardown };
}

function askRemedy(object: Guarded): Remedy {
  return {
    say: 'To force it, ask an administrator to bind the ClusterRole bucket-guard-force-teardown to you. To see whether you have it:',
    run: [{ do: 'can-i', verb: FORCE_VERB, object }],
  };
}
