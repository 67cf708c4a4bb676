// Why an object is stuck, and the ways out that would work now. `status` gives the short form, and `explain` the long.
import { assess, type Assessment } from '../../impact/assessment.js';
import { currentHoldOf, type PurgeHold } from '../../impact/purge-hold.js';
import { bucketOfClaim, holderBehind, holderOf } from '../../model/holder.js';
import type { Claim, Guarded, Resource } from '../../model/objects.js';
import { guardedFinalizers } from '../../model/relations.js';
import {
  describeCommand,
  releaseCommands,
  remedy,
  retainCommand,
  retainedBy,
  showCommand,
  type Command,
  type Remedy,
} from '../../model/remedy.js';
import { isContainer, isGuarded, type ResourceType } from '../../model/resource-type.js';
import { waited, type Stall, type State } from '../../model/state.js';
import { absenceOf, type View } from '../../model/view.js';
import { holdHeadline, holdRemedies, holdSummary } from '../../policy/advice/held-purge.js';
import { claimRemedies, forceRemedy, wakeRemedyFor, waysOut } from '../../policy/advice/ways-out.js';
import { withContext } from '../../policy/evaluate.js';
import type { Context } from '../../policy/request.js';
import { inFull, show } from '../../text/line.js';
import { showName, someOf } from '../../text/printable.js';
import type { Connection } from '../connection.js';
import { canRetain, nextStep } from './next-step.js';
import { remarkOn } from './providers.js';
import { retainObstacles, type RetainObstacle } from './retain-trial.js';

export interface Diagnosis {
  object: Resource;
  state: State | 'Failed';
  stall?: Stall;
  /** What to do, in a few words. */
  step: string;
  remedies: Remedy[];
  /** The commands of that step. */
  next: Command[];
  /** The object whose deletion has to finish first. The remedies after the first are that object's. */
  waitsFor?: Resource;
  hold?: PurgeHold;
}

type Assessed = Omit<Diagnosis, 'object' | 'next'> & { next?: Command[] };

/** `explain` offers a rescue only after it has tried one. */
const tried = (remedies: Remedy[]): Remedy[] => remedies.filter(({ isRescue }) => !isRescue);

/** The commands of the first way out that has any. */
export const firstCommands = (remedies: Remedy[]): Command[] =>
  remedies.find(({ run }) => run.length > 0)?.run ?? [];

/** A bucket, a claim or an access whose finalizers the guard keeps. */
export const hasDiagnosis = (type: ResourceType): boolean => !isContainer(type) && type.finalizers.length > 0;

function cannotTell(object: Resource): Assessed {
  const say =
    'Its bucket could not be read, so this command cannot tell what holds it. Ask someone who may read buckets. To see what it names:';
  return {
    state: 'Pending',
    step: 'ask someone who may read its bucket',
    remedies: [remedy(say, describeCommand(object))],
  };
}

function otherFinalizers(object: Resource): Assessed {
  const names = someOf(object.finalizers.map(showName)) || 'its own controller';
  const [step, say] =
    object.finalizers.join() === 'foregroundDeletion'
      ? [
          'wait for the garbage collector to delete the objects that it owns',
          'Only foregroundDeletion is left. The garbage collector removes that once the objects that this one owns have gone.',
        ]
      : [`wait for ${names}`, `It waits for ${names}, which the guard does not cover.`];
  return { state: 'Pending', step, remedies: [remedy(`${say} To see the object:`, showCommand(object))] };
}

/** The hold on the purge of a claim's bucket, or of the bucket itself. */
function holdBehind(object: Resource, context: Context): PurgeHold | undefined {
  const holder = holderBehind(object, context);
  const { value, stale } = context.view.aside(() => holder && currentHoldOf(holder, context));
  return stale ? undefined : value;
}

function ofHeldPurge(hold: PurgeHold): Assessed {
  const step = `${hold.keeper ? 'let it go and keep the data' : 'rescue it to keep the data'}: ${holdSummary(hold)}`;
  return { state: 'Held', step, remedies: [remedy(inFull(holdHeadline(hold))), ...holdRemedies(hold)], hold };
}

function ofClaim(claim: Claim, context: Context): Assessed {
  const { value: bucket, stale } = context.view.checking(() => bucketOfClaim(claim, context.view));
  if (bucket) {
    const held = remedy(`It keeps its finalizer for as long as ${show(bucket)} exists.`);
    const assessment = assess(bucket, context);
    const remedies = [held, ...tried(claimRemedies(claim, bucket, assessment, context))];
    if (assessment.ownWaysOut && !bucket.terminating)
      return { state: 'Pending', step: assessment.ownWaysOut.step, remedies };
    const wake = claim.terminating ? wakeRemedyFor(claim, bucket, context) : undefined;
    if (wake) {
      const step = `edit it to wake its controller, which has not deleted ${show(bucket)}`;
      const keep = canRetain(bucket) ? [retainCommand(bucket)] : [];
      return { state: 'Held', step, remedies, next: [...keep, ...wake.run] };
    }
    return { state: 'Held', step: `finish ${show(bucket)} first`, remedies, waitsFor: bucket };
  }
  if (stale) return cannotTell(claim);
  const { kind, words } = claim.type.bucketType();
  const say = `It has no ${kind} any more, so no data depends on it, and ${words.operator} may never release it. To release it:`;
  return {
    state: 'Releasing',
    step: `remove its finalizer: its ${kind} has gone`,
    remedies: [remedy(say, ...releaseCommands(claim))],
  };
}

/** An access looks orphaned to someone who cannot read its bucket. Its claim or its namespace may settle that. */
function mayBeUnread(object: Guarded, { isOrphaned, stale }: Assessment, view: View): boolean {
  if (object.role !== 'access' || !isOrphaned || !stale) return false;
  const { claim, namespace } = object;
  return (
    !(claim && absenceOf(() => view.get(claim), view) === 'gone') &&
    !absenceOf(() => view.namespace(namespace), view)
  );
}

function stalledRemedies(object: Guarded, { clusterUnreachable }: Assessment, keep: Remedy[]): Remedy[] {
  const why = clusterUnreachable
    ? "The operator refuses Retain, because its cluster's namespace is terminating or gone. Any data stays in the storage, and a Leftover will track it."
    : canRetain(object) &&
      'It may hold data that no count shows. Forcing would leave that behind, so use Retain first.';
  return [...(why ? [remedy(why)] : []), ...keep, forceRemedy(object)];
}

/** Someone who is confined to a namespace cannot see a copy of the bucket in another. */
function unseenHolders(object: Guarded, context: Context): Remedy[] {
  if (object.role !== 'bucket' || !context.view.aside(() => context.view.withSameId(object)).stale) return [];
  const say = `This command could not read every ${object.type.kind}, so it cannot tell whether another one keeps the same data. Have a cluster admin run it before you delete any data.`;
  return [remedy(say)];
}

/** A key may be stripped at any time, but that leaves it working. So it is not the next step while its operator may act. */
const isBeingRevoked = (object: Guarded, { view, policy, now }: Context): boolean =>
  object.role === 'access' &&
  object.type.words.stripped !== undefined &&
  waited(object, now) <= policy.maxTeardownWait &&
  !view.lastKnown(() => view.namespace(object.namespace))?.terminating;

function ofGuarded(object: Guarded, obstacle: RetainObstacle | undefined, context: Context): Assessed {
  const assessment = assess(object, context);
  const { state, stall } = assessment;
  if (guardedFinalizers(object).length === 0) return { ...otherFinalizers(object), state, stall };
  if (mayBeUnread(object, assessment, context.view)) return cannotTell(object);
  // The rules ask only while a bucket would be destroyed, since every question makes a request wait.
  assessment.claimGone = object.role === 'bucket' && holderOf(object, context).claimGone;
  const ways = tried(waysOut(object, assessment, context));
  if (state === 'Blocked' && !assessment.keeper) ways.push(...unseenHolders(object, context));
  const remedies = state === 'Stalled' ? stalledRemedies(object, assessment, ways) : ways;
  const next = isBeingRevoked(object, context) ? [describeCommand(object)] : undefined;
  const step = assessment.ownWaysOut?.step ?? nextStep(object, assessment, obstacle?.step);
  return { state, stall, step, remedies, next };
}

function behindObstacle(
  { remedies, next = firstCommands(remedies) }: Assessed,
  obstacle: RetainObstacle | undefined,
): Pick<Diagnosis, 'remedies' | 'next'> {
  if (!obstacle) return { remedies, next };
  if (obstacle.cause === 'lasting') {
    const others = remedies.filter(({ run }) => !run.some(retainedBy));
    return { remedies: [...obstacle.remedies.slice(0, 1), ...others], next: firstCommands(others) };
  }
  const then = obstacle.cause === 'mendable' ? next : [];
  return {
    remedies: [...obstacle.remedies, remedy('Once that is mended:'), ...remedies],
    next: [...firstCommands(obstacle.remedies), ...then],
  };
}

/** For a bucket, a claim or an access. */
export function diagnose(object: Resource, context: Context, obstacle?: RetainObstacle): Diagnosis {
  const remark = remarkOn(object, context);
  const hold = holdBehind(object, context);
  let found: Assessed;
  if (remark?.failure) found = { state: 'Failed', step: remark.failure, remedies: [] };
  else if (hold) found = ofHeldPurge(hold);
  else if (isGuarded(object)) found = ofGuarded(object, obstacle, context);
  else if (object.role === 'claim' && guardedFinalizers(object).length > 0) found = ofClaim(object, context);
  else found = otherFinalizers(object);
  if (remark)
    found = {
      ...found,
      step: `${found.step} (${remark.text})`,
      remedies: [...(remark.remedies ?? []), ...found.remedies],
    };
  return { object, ...found, ...behindObstacle(found, obstacle) };
}

export async function diagnoseAll(objects: Resource[], connection: Connection): Promise<Diagnosis[]> {
  const stuck = objects.filter((object) => guardedFinalizers(object).length > 0);
  const obstacles = await retainObstacles(stuck, connection);
  return withContext(connection.setting, (context) =>
    objects.map((object) => diagnose(object, context, obstacles.get(object))),
  );
}
