// What `rescue` would do, for the commands that offer it.
import { messageOf } from '../../model/errors.js';
import type { Bucket, Ref } from '../../model/objects.js';
import { remedy, type Remedy } from '../../model/remedy.js';
import type { Leftover } from '../../records/leftover.js';
import { printable } from '../../text/printable.js';
import { recordedIn } from './leftovers.js';
import { planFrom } from './plan.js';
import { lacksRights } from './preflight.js';
import { RescueForbidden, RescueRefused, type Rescuer, type RescueSubject } from './refusal.js';
import { prepareRescue } from './rescue.js';

export interface RescueObstacle {
  /** The first says why the rescue would stop. */
  remedies: Remedy[];
  needsRights: boolean;
}

/** Runs all the checks of `rescue`, dry runs included, and changes nothing. Undefined if it would go ahead. */
export async function rescueObstacle(
  subject: RescueSubject,
  rescuer: Rescuer,
  to?: Ref,
): Promise<RescueObstacle | undefined> {
  try {
    await prepareRescue(subject, rescuer, { to });
    return undefined;
  } catch (error) {
    const why = remedy(`A rescue would stop now: ${printable(messageOf(error))}`);
    return {
      remedies: [why, ...(error instanceof RescueRefused ? error.remedies : [])],
      needsRights: error instanceof RescueForbidden || lacksRights(error),
    };
  }
}

/** The bucket object that a rescue would end with. Throws RescueRefused unless the record is of a bucket with an ID. */
export const rescuedBucket = (leftover: Leftover): Bucket => planFrom(...recordedIn(leftover)).bucket;
