// Protects against deleting a bucket that holds data. The count lags, so by default this is only advice.
// Reads: the policy and the last reported object count.
import { dataAtStake, type Dependent } from '../../inventory/cascade.js';
import type { LogicalBucket } from '../../inventory/logical-bucket.js';
import { and } from '../../model/cel.js';
import { objectKey, type Bucket, type Resource } from '../../model/objects.js';
import { guardedFinalizers } from '../../model/relations.js';
import { isGarbageCollector } from '../../model/users.js';
import { formatUsage } from '../../text/usage.js';
import { LIVE, NOT_BY_CASCADE, NOT_BY_CLEANUP } from '../conditions/terms.js';
import { ifSetting } from '../conditions/values.js';
import { refuse, warn, type Finding, type Remedy } from '../finding.js';
import { policyFor } from '../home.js';
import { deleteCommand, releaseCommand, retainCommand } from '../../messages/commands.js';
import { line, listOf, show, type Line } from '../../messages/line.js';
import { notEmptyHeadline, untilReleased } from '../../messages/notices.js';
import { releaseShadowRemedy, retainRemedy } from '../../messages/remedies.js';
import type { Mode } from '../../model/policy.js';
import { isRootDelete, type Context, type Delete } from '../request.js';
import type { Rule } from '../rule.js';
import { credentialsNote } from './protection.js';

export interface FullBucket extends Pick<Dependent, 'storageLostWith'> {
  bucket: LogicalBucket;
}

/** With nonEmptyDelete: deny, the count may refuse a delete, and that may be another object's count. */
export const REFUSABLE_BY_COUNT = ifSetting('deniesNonEmpty', LIVE, NOT_BY_CLEANUP);

/** A bucket that can have a claim is judged with its relatives, as a cascade. */
export const fullBucketDeleted: Rule<Delete> = {
  terms: (type) =>
    type.role === 'bucket' && !type.claimPath
      ? { failClosed: REFUSABLE_BY_COUNT, failOpen: and(type.cel.reportsObjects, LIVE, NOT_BY_CASCADE) }
      : undefined,
  judge(change, context) {
    const { stored } = change;
    if (!isRootDelete(change) || stored.role !== 'bucket' || stored.type.claimPath) return undefined;
    const bucket = dataAtStake({ object: stored }, context.view);
    // A bucket that can be neither emptied nor retained must at least be deletable.
    const refusal = bucket && refusalOfFull(stored, change, context);
    return (
      bucket &&
      notEmpty(
        change,
        { items: [{ bucket }], more: false },
        refusal && !bucket.clusterUnreachable ? refusal : undefined,
        context,
      )
    );
  },
};

/** The mode in which a full bucket refuses this delete, or undefined if it only warns. */
export function refusalOfFull(bucket: Bucket, { user }: Delete, context: Context): Mode | undefined {
  const { nonEmptyDelete, mode } = policyFor(bucket, context);
  // Refusing the garbage collector would wedge a cascade that was already allowed at its root.
  return nonEmptyDelete === 'deny' && !isGarbageCollector(user) ? mode : undefined;
}

export function notEmpty(
  { stored: root }: Delete,
  { items, more }: { items: FullBucket[]; more: boolean },
  refusesIn: Mode | undefined,
  context: Context,
): Finding {
  const itself = items.find(({ bucket }) => objectKey(bucket.object) === objectKey(root))?.bucket;
  const headline = itself ? notEmptyHeadline(itself.object, itself.usage) : takesDown(root, items, more);
  const cutOff = items.some(({ bucket }) => bucket.cutOff);
  const about = itself ? undefined : { items: items.map(({ bucket }) => bucket.object), more };
  if (!refusesIn) {
    if (!itself || itself.clusterUnreachable) return { ...warn('BucketNotEmpty', headline), about };
    return warn('BucketNotEmpty', line`${headline} It will stay Terminating until ${untilReleased(itself)}.`);
  }
  const storage = items.find((item) => item.storageLostWith)?.storageLostWith;
  const stake = storage
    ? `A ${storage.type.kind} takes its storage and keys with it, even from Retain buckets.`
    : 'The policy refuses to delete buckets that hold data (nonEmptyDelete: deny).';
  const remedies = itself ? [retainRemedy(root)] : items.map((item) => keepRemedy(item, context));
  if (!cutOff) {
    remedies.push({
      say: 'To delete the data: empty it over S3, and wait for the count to follow: 5 minutes, or far longer before garage-operator v0.8.0.',
      run: [],
    });
  }
  return {
    ...refuse('BucketNotEmpty', headline, stake, [...remedies, { say: 'Then delete again.', run: [] }]),
    mode: refusesIn,
    about,
  };
}

function takesDown(root: Resource, items: FullBucket[], more: boolean): Line {
  const names = items.map(
    ({ bucket: { object, usage } }) => line`${object} (${usage ? formatUsage(usage) : 'not empty'})`,
  );
  // The note comes before the list, which is what gets cut if a warning runs long.
  const note = credentialsNote(root) === '' ? '' : ', and the credentials go too';
  return line`${root} takes down buckets that hold data${note}: ${listOf(names, more)}.`;
}

function keepRemedy({ bucket, storageLostWith }: FullBucket, context: Context): Remedy {
  const { object, ownerName, owner } = bucket;
  const shadowRemedy = ownerName && releaseShadowRemedy(ownerName, owner, context);
  const run = shadowRemedy?.run ?? keepCommands(object, storageLostWith !== undefined);
  if (!storageLostWith)
    return shadowRemedy ?? { say: `To keep the data of ${show(object)}, switch it to Retain:`, run };
  const then = run.length === 0 ? 'wait for it to go.' : 'release it:';
  return {
    say: `To keep the data of ${show(object)}, copy it elsewhere over S3, and only then ${then}`,
    run,
  };
}

/** For a bucket that has no owner. `mustGo`: it keeps the delete refused for as long as it exists. */
function keepCommands(bucket: Bucket, mustGo: boolean): string[] {
  const run = bucket.policy === 'Delete' ? [retainCommand(bucket)] : [];
  if (mustGo && !bucket.terminating) run.push(deleteCommand(bucket));
  // The operator never releases what was once a shadow, so a person has to.
  const isStuck = bucket.shadowOf && (mustGo || bucket.terminating) && guardedFinalizers(bucket).length > 0;
  return isStuck ? [...run, releaseCommand(bucket)] : run;
}
