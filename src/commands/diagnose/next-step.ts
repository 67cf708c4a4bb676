// What to do about a terminating object, in a few words.
import type { Assessment } from '../../impact/assessment.js';
import type { Guarded } from '../../model/objects.js';
import { show } from '../../text/line.js';

export const canRetain = (object: Guarded): boolean => object.role === 'bucket' && object.policy === 'Delete';

/** What still saves the data of a bucket whose storage is going. */
function saveStep({ storageGoing }: Assessment): string | undefined {
  if (!storageGoing) return undefined;
  return storageGoing.fate === 'destroyed' && storageGoing.volumes.length > 0
    ? 'set Retain on its PersistentVolumes, and copy the data out'
    : 'copy the data out';
}

function blockedStep({ claimGone, purges, cutOff, keeper }: Assessment, retain: string): string {
  if (claimGone) return `${retain}, then remove its finalizers: its claim has gone`;
  if (purges) return `${retain} at once: the purge may have begun`;
  return cutOff || keeper ? retain : `empty it, or ${retain}`;
}

function stalledStep(object: Guarded, assessment: Assessment, retain: string): string {
  const { stall, clusterUnreachable, storageGoing } = assessment;
  const force = `force the teardown (${stall ?? ''})`;
  if (clusterUnreachable)
    return `${storageGoing ? `${saveStep(assessment) ?? ''}, then ` : ''}${force}; a Leftover will track its data`;
  return canRetain(object) ? `it may hold data: ${retain}, or else ${force}` : force;
}

/** `first` is what has to happen before the object can be changed. */
export function nextStep(object: Guarded, assessment: Assessment, first: string | undefined): string {
  const { state, heldBy, recordOf, claimGone, isOrphaned } = assessment;
  const { operator } = object.type.words;
  const inOrder = (...steps: (string | undefined)[]): string => steps.filter(Boolean).join(', then ');
  const switchIt = recordOf
    ? `switch its ${recordOf.type.words.title} to Retain and delete that`
    : 'switch it to Retain';
  const retain = inOrder(saveStep(assessment), first, switchIt);
  if (state === 'Blocked') return blockedStep(assessment, retain);
  if (state === 'Held') return `finish ${heldBy[0] ? show(heldBy[0]) : 'its bucket'} first`;
  if (state === 'Stalled') return stalledStep(object, assessment, retain);
  if (claimGone) return inOrder(first, 'remove its finalizers: its claim has gone');
  if (object.role === 'access' && object.type.words.stripped)
    return `wait for ${operator}, or remove its finalizer and revoke its key by hand`;
  return inOrder(
    saveStep(assessment),
    first,
    isOrphaned ? `remove its finalizer: ${operator} may never finish it` : `wait for ${operator}`,
  );
}
