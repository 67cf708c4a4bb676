// The controller drops an event that arrives while it works on the claim, and never looks again by itself.
import { WAKE_LABEL } from '../../model/names.js';
import type { Named } from '../../model/objects.js';
import { remedy, type Remedy } from '../../model/remedy.js';

/** `revision` makes the edit differ from an earlier one, since a write that changes nothing is no event. */
export function wakeRemedy(claim: Named, revision: string): Remedy {
  return remedy(
    'The COSI controller has not deleted the Bucket yet, and it sometimes misses the deletion of a claim. Any edit of the claim wakes it, and the deletion then goes on:',
    { do: 'patch', object: claim, patch: { metadata: { labels: { [WAKE_LABEL]: revision } } } },
  );
}
