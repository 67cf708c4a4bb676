// A guarded object's state in a few words, and the ways out of it.
import type { KubeApi } from '../../cluster/api.js';
import type { Assessment } from '../../impact/assessment.js';
import type { Spelling } from '../../messages/commands.js';
import type { Guarded, Named } from '../../model/objects.js';
import type { Command, Remedy } from '../../model/remedy.js';
import { forceRemedy, waysOut } from '../../policy/advice/ways-out.js';
import type { Context, Setting } from '../../policy/request.js';
import { show } from '../../text/line.js';
import { formatUsage } from '../../text/usage.js';
import type { RetainObstacle } from './retain-trial.js';

/** What advice needs of a command's connection. */
export interface Asker {
  api: KubeApi;
  setting: Setting;
  spelling: Spelling;
}

export interface Section {
  title: string;
  remedies: Remedy[];
}

export interface Advice {
  deleting?: { headline: string; messages: string[] };
  sections: Section[];
  /** The last section's bucket, if `rescue` would take it. */
  rescuable?: Named;
  next: Command[];
}

/** How many objects of a tree get advice of their own. */
export const ADVISED = 3;

const UNCOUNTED: Remedy = {
  say: 'It may hold data that no count shows. Forcing would leave that behind, so use Retain first.',
  run: [],
};

const UNREACHABLE: Remedy = {
  say: "The operator refuses Retain, because its cluster's namespace is terminating or gone. Any data stays in the storage, and a Leftover will track it.",
  run: [],
};

function canRetain(object: Guarded): boolean {
  return object.role === 'bucket' && object.policy === 'Delete';
}

export function adviceFor(object: Guarded, assessment: Assessment, context: Context): Remedy[] {
  const remedies = waysOut(object, assessment, context);
  if (assessment.state !== 'Stalled') return remedies;
  if (assessment.clusterUnreachable) return [UNREACHABLE, ...remedies, forceRemedy(object)];
  return [...(canRetain(object) ? [UNCOUNTED] : []), ...remedies, forceRemedy(object)];
}

/** The commands of the first way that has any, after those that clear its obstacle. None if nothing clears it. */
export function firstCommands(remedies: Remedy[], obstacle?: RetainObstacle): Command[] {
  const first = remedies.find(({ run }) => run.length > 0)?.run ?? [];
  if (!obstacle || obstacle.cause === 'lasting') return first;
  const mend = firstCommands(obstacle.remedies);
  return obstacle.cause === 'grant' && mend.length > 0 ? [...mend, ...first] : mend;
}

/** The facts behind its state. */
export function factsOf(object: Guarded, { state, stall, usage, recordOf, stale }: Assessment): string {
  const policy = object.role === 'bucket' && object.policy === 'Retain' ? 'Retain' : 'Delete';
  const refused = state === 'Blocked' ? 'not empty' : '';
  const count = object.role === 'bucket' && !object.type.count ? 'contents unknown' : refused;
  const facts = [
    object.role === 'bucket' && (recordOf ? 'shadow' : policy),
    usage ? formatUsage(usage) : count,
    stall,
    stale && 'not confirmed',
  ];
  return facts.filter(Boolean).join(', ');
}

function retainStep({ recordOf, storageGoing }: Assessment, obstacle?: RetainObstacle): string {
  const retain = recordOf
    ? `switch its ${recordOf.type.words.title} to Retain and delete that`
    : 'switch it to Retain';
  return [storageGoing && 'copy the data out', obstacle?.step, retain].filter(Boolean).join(', then ');
}

function stalledStep(
  object: Guarded,
  { stall, clusterUnreachable, storageGoing }: Assessment,
  retain: string,
): string {
  const force = `force the teardown (${stall ?? ''})`;
  if (clusterUnreachable)
    return `${storageGoing ? 'copy the data out, then ' : ''}${force}; a Leftover will track its data`;
  return canRetain(object) ? `it may hold data: ${retain}, or else ${force}` : force;
}

export function nextStep(object: Guarded, assessment: Assessment, obstacle?: RetainObstacle): string {
  const { state, heldBy, cutOff } = assessment;
  const retain = retainStep(assessment, obstacle);
  switch (state) {
    case 'Blocked':
      return cutOff ? retain : `empty it, or ${retain}`;
    case 'Held':
      return `finish ${heldBy[0] ? show(heldBy[0]) : 'its Bucket'} first`;
    case 'Stalled':
      return stalledStep(object, assessment, retain);
    default:
      return state === 'Live' ? '' : `wait for ${object.type.words.operator}`;
  }
}
