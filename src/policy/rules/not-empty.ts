// Protects against deleting a bucket that holds data. The count lags, so by default this is only advice.
// Reads: the policy and the last reported object count.
import { objectKey, type Resource } from '../../model/objects.js';
import { isCutOff } from '../../model/relations.js';
import { isGarbageCollector } from '../../model/users.js';
import { takenGarageBucket, type Taken } from '../cascade.js';
import { refuse, warn, type Finding, type Way } from '../finding.js';
import { deleteCommand, retainCommand } from '../messages/commands.js';
import { line, listOf, show, type Line } from '../messages/line.js';
import { untilReleased } from '../messages/notices.js';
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
  const cutOff = items.some(({ object, owner }) => isCutOff(object, owner));
  // Refusing the garbage collector would wedge a cascade that was already allowed at its root.
  if (context.policy.nonEmptyDelete === 'warn' || isGarbageCollector(user)) {
    if (!itself) return warn('BucketNotEmpty', headline);
    const until = untilReleased({ ownerName: itself.ownerName, cutOff });
    return warn('BucketNotEmpty', line`${headline} It will stay Terminating until ${until}.`);
  }
  const stake = items.some((taken) => taken.losesStorage)
    ? 'A GarageCluster takes its storage and keys with it, even from Retain buckets.'
    : 'This cluster refuses to delete buckets that hold data (nonEmptyDelete: deny).';
  const ways = itself ? [retainWay(root)] : items.map((taken) => keepWay(taken, context));
  if (!cutOff) {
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
  const shadowWay = ownerName === undefined ? undefined : releaseShadowWay(ownerName, owner, context);
  const run =
    shadowWay?.run ?? ('policy' in object && object.policy === 'Delete' ? [retainCommand(object)] : []);
  if (!losesStorage)
    return shadowWay ?? { say: `To keep the data of ${show(object)}, switch it to Retain:`, run };
  if (!shadowWay && !object.terminating) run.push(deleteCommand(object));
  const then = run.length === 0 ? 'wait for it to go.' : 'release it:';
  return {
    say: `To keep the data of ${show(object)}, copy it elsewhere over S3, and only then ${then}`,
    run,
  };
}
