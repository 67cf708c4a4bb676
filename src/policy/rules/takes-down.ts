// Protects buckets from going with their claim, namespace, GarageCluster or CRD. A cascade is judged
// here, at its root, because refusing the controllers that carry it out would wedge it half-way.
// Reads: the protect label and the count of all that the delete takes down.
import { cosiBucketNamed, objectKey, type Resource } from '../../model/objects.js';
import { walkCascade, type Taken } from '../cascade.js';
import type { Finding } from '../finding.js';
import { FirstFew } from '../messages/first-few.js';
import { notChecked } from '../messages/notices.js';
import type { Context, Delete, Rule } from '../request.js';
import { notEmpty } from './not-empty.js';
import { deleteProtected } from './protection.js';

export const takesDown: Rule<Delete> = (change, context) =>
  change.stored.kind === 'GarageBucket' || change.stored.kind === 'BucketAccess'
    ? undefined
    : judge(change, context);

async function judge(change: Delete, context: Context): Promise<Finding[]> {
  const protectors = new FirstFew<Resource>();
  const full = new FirstFew<Taken>();
  const failure = await walkCascade(change.stored, context, (page) => {
    for (const taken of page) {
      for (const protector of taken.protectors) protectors.add(objectKey(protector), protector);
      // A COSI Bucket and its shadow are one bucket.
      const bucket = taken.ownerName === undefined ? taken.object : cosiBucketNamed(taken.ownerName);
      if (taken.full) full.add(objectKey(bucket), taken, taken.losesStorage);
    }
    return protectors.items.length > 0;
  });
  if (protectors.items.length > 0) return [deleteProtected(change.stored, protectors.items, protectors.more)];
  return [
    ...(full.items.length > 0 ? [notEmpty(change, full, context)] : []),
    ...(failure === undefined ? [] : [notChecked(change.stored, failure)]),
  ];
}
