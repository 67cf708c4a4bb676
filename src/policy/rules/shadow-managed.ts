// Protects a COSI Bucket from edits to its shadow. Retain on a shadow leaves it stuck, and deleting one
// destroys an empty Garage bucket even when the COSI Bucket says Retain.
// Reads: the shadow's marks and policy, and whether its Bucket still exists.
import { cosiBucketNamed, type CosiBucket, type GarageBucket } from '../../model/objects.js';
import { isGarbageCollector } from '../../model/users.js';
import { refuse, type Finding, type Way } from '../finding.js';
import { line } from '../messages/line.js';
import { releaseShadowWay, retainCosiWay } from '../messages/ways.js';
import type { Context, Delete, Rule, Update } from '../request.js';
import { standingOf } from '../standing.js';

async function unlessOrphaned(
  shadow: GarageBucket,
  context: Context,
  stake: string,
  way: typeof releaseShadowWay,
): Promise<Finding | undefined> {
  const { ownerName, owner } = await standingOf(shadow, context, true);
  if (ownerName === undefined) return undefined;
  const headline = line`${shadow} is the operator's own record of COSI ${cosiBucketNamed(ownerName)}. Change that Bucket instead.`;
  return refuse('ShadowManaged', headline, stake, [way(ownerName, owner, context)]);
}

function keepWay(bucketName: string, owner: CosiBucket | undefined): Way {
  if (owner?.policy !== 'Retain') return retainCosiWay(cosiBucketNamed(bucketName));
  return { say: 'That Bucket is Retain, so the data is already kept. Leave this object as it is.', run: [] };
}

export const shadowEdited: Rule<Update> = ({ stored, next, byController }, context) => {
  if (byController || stored.kind !== 'GarageBucket' || next.kind !== 'GarageBucket') return undefined;
  if (stored.shadowOf === undefined) return undefined;
  if (next.policy === stored.policy && next.shadowOf === stored.shadowOf) return undefined;
  const stake =
    'Changing its policy, or the label and annotation that mark it, would leave its deletion stuck.';
  const way = stored.terminating ? releaseShadowWay : keepWay;
  return unlessOrphaned(stored, context, stake, way);
};

export const shadowDeleted: Rule<Delete> = ({ stored, user }, context) => {
  if (stored.kind !== 'GarageBucket' || stored.shadowOf === undefined || isGarbageCollector(user)) {
    return undefined;
  }
  const stake =
    'Deleting it would destroy the Garage bucket once that is empty, even if the Bucket says Retain.';
  return unlessOrphaned(stored, context, stake, releaseShadowWay);
};
