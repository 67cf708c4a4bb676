// Protects against deleting a bucket that holds data. The count lags, so by default this is only advice.
// Reads: the policy and the last reported object count.
import { objectKey, type Resource } from '../../model/objects.js';
import { isGarbageCollector } from '../../model/users.js';
import { takenGarageBucket, type Taken } from '../cascade.js';
import { refuse, warn, type Finding, type Way } from '../finding.js';
import { deleteCommand, retainCommand } from '../messages/commands.js';
import { line, listOf, show, type Line } from '../messages/line.js';
import { evidence, formatUsage } from '../messages/text.js';
import { releaseShadowWay, retainWay } from '../messages/ways.js';
import type { Context, Delete, Rule } from '../request.js';
import { credentialsNote } from './protection.js';

export const fullBucketDeleted: Rule<Delete> = (change, context) => {
  if (change.stored.kind !== 'GarageBucket') return undefined;
  const taken = takenGarageBucket(change.stored);
  return taken.full ? notEmpty(change, { items: [taken], more: false }, context) : undefined;
};

export function notEmpty(
  { stored: root, user }: Delete,
  { items, more }: { items: Taken[]; more: boolean },
  context: Context,
): Finding {
  const itself = items.find(({ object }) => objectKey(object) === objectKey(root));
  const headline = itself
    ? line`${root} is not empty ${evidence(itself.usage)}.`
    : takesDown(root, items, more);
  // Refusing the garbage collector would wedge a cascade that was already allowed at its root.
  if (context.policy.nonEmptyDelete === 'warn' || isGarbageCollector(user)) {
    const stays =
      ' It will stay Terminating until it is emptied over S3 or switched to deletionPolicy: Retain.';
    return warn('BucketNotEmpty', itself ? line`${headline}${stays}` : headline);
  }
  const stake = items.some((taken) => taken.losesStorage)
    ? 'A GarageCluster takes its storage and keys with it, even from Retain buckets: copy out what you need first.'
    : 'This cluster refuses to delete buckets that hold data (nonEmptyDelete: deny).';
  const ways = itself ? [retainWay(root)] : items.map((taken) => keepWay(taken, context));
  if (!items.some(({ object }) => object.kind !== 'BucketClaim' && object.report.cutOff)) {
    ways.push({
      say: 'To delete the data: empty it over S3, and wait up to 5 minutes for the count to follow.',
      run: [],
    });
  }
  return refuse('BucketNotEmpty', headline, stake, [...ways, { say: 'Then delete again.', run: [] }]);
}

function takesDown(root: Resource, items: Taken[], more: boolean): Line {
  const names = items.map(({ object, usage }) => line`${object} (${usage ? formatUsage(usage) : 'Blocked'})`);
  // The note comes before the list, which is what gets cut if a warning runs long.
  const note = credentialsNote(root) === '' ? '' : ', and the credentials go too';
  return line`${root} takes down buckets that hold data${note}: ${listOf(names, more)}.`;
}

function keepWay({ object, ownerName, owner, losesStorage }: Taken, context: Context): Way {
  if (ownerName !== undefined) return releaseShadowWay(ownerName, owner, context);
  const run = 'policy' in object && object.policy === 'Delete' ? [retainCommand(object)] : [];
  if (losesStorage && !object.terminating) run.push(deleteCommand(object));
  if (run.length === 0) return { say: `Wait for ${show(object)} to go.`, run };
  return { say: `To let ${show(object)} go and leave its data in Garage:`, run };
}
