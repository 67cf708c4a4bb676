// The ways out of each state. Denials, `status` and `explain` all give this same advice.
import type { Assessment } from '../../impact/assessment.js';
import { protectionsOf } from '../../impact/protections.js';
import { holderOf } from '../../model/holder.js';
import { DELETE_GUIDE, FORCE_VERB, REASON_PLACEHOLDER, UNPROTECT_VERB } from '../../model/names.js';
import { bucketIdOf, type Bucket, type Claim, type Guarded } from '../../model/objects.js';
import { deleteCommand, describeCommand, releaseCommand, remedy, type Remedy } from '../../model/remedy.js';
import { show } from '../../text/line.js';
import { capitalize } from '../../text/printable.js';
import type { Context } from '../request.js';
import { holdRemedies } from './held-purge.js';
import { keepDataRemedies, patience, retainOtherRemedy } from './keep.js';
import { askToUnprotect, liftCommand } from './lift.js';
import { saveDataRemedies } from './storage.js';
import { undoRemedies } from './undo.js';

/** Both come from the object, so each is shown only if it has the shape that the storage gives it. */
const plain = (text: string | undefined): string | undefined =>
  text && /^\w[\w.-]{0,127}$/.test(text) ? text : undefined;

/** What to say in place of advice to empty a bucket, where that would be wrong. */
export function whyNotEmptied(
  object: Guarded,
  { keeper, cutOff }: Pick<Assessment, 'keeper' | 'cutOff'>,
): Remedy | undefined {
  const { operator, storage, bucket } = object.type.words;
  if (keeper)
    return remedy(
      `Leave the data as it is: ${show(keeper)} holds the same ${bucket}, and keeps or protects it.`,
    );
  if (!cutOff) return undefined;
  return remedy(
    `${capitalize(operator)} cannot use ${storage} now, so nothing done over S3 will finish this deletion.`,
  );
}

function destroyRemedy(bucket: Guarded, assessment: Assessment, context: Context): Remedy {
  const { operator, storage, newKey } = bucket.type.words;
  if (assessment.claimGone && !assessment.keeper)
    return remedy(
      `Its claim has gone, so ${operator} cannot finish it. To delete the data, first run the commands above. Then delete the bucket in ${storage}, as ${DELETE_GUIDE} shows.`,
    );
  if (assessment.purges && !assessment.claimGone)
    return remedy(`The data is purged as soon as ${operator} gets to it. Retain may come too late.`);
  const whyNot = whyNotEmptied(bucket, assessment);
  if (whyNot) return whyNot;
  const [name, id] = [plain(assessment.alias), plain(bucketIdOf(bucket))];
  const which = name ? ` (its alias is ${name})` : id ? ` (its ID is ${id})` : '';
  const say = `To delete the data: empty the bucket over S3${which}, as ${DELETE_GUIDE} shows. The deletion then finishes by itself.`;
  if (id === undefined || bucket.role !== 'bucket') return remedy(say);
  const key = context.view.lastKnown(() => newKey(id, holderOf(bucket, context), context));
  return remedy(`${say} ${key.say}`, ...key.run);
}

function heldRemedies(access: Guarded, assessment: Assessment): Remedy[] {
  const { heldBy } = assessment;
  if (heldBy.length === 0)
    return [remedy('To see which Bucket must be emptied or retained:', describeCommand(access))];
  const say = `To delete the data: empty the bucket over S3 with this access's key, as ${DELETE_GUIDE} shows. Both deletions then finish by themselves.`;
  return [...heldBy.slice(0, 3).map(retainOtherRemedy), whyNotEmptied(access, assessment) ?? remedy(say)];
}

function removeRemedy(object: Guarded | Claim, context: Context): Remedy {
  const protections = protectionsOf(object, context);
  const guarded = protections.find(({ local }) => local.unprotect !== 'anyone');
  if (guarded) {
    const lead = `To remove it, someone who holds the verb ${UNPROTECT_VERB} has to lift its protection first.`;
    return askToUnprotect(guarded.object, lead);
  }
  const purged = protections.find((protection) => protection.purged)?.purged;
  const goal = purged ? `To destroy all data in ${show(purged)}` : `To remove ${show(object)}`;
  return remedy(
    `${goal}, ${protections.length > 0 ? 'lift its protection, ' : ''}delete it and let ${object.type.words.operator} clean up:`,
    ...protections.map(liftCommand),
    deleteCommand(object),
  );
}

function releaseRemedies(object: Guarded, assessment: Assessment): Remedy[] {
  const stripped = object.role === 'access' ? object.type.words.stripped : undefined;
  if (object.role !== 'access' || !stripped)
    return [...saveDataRemedies(assessment.storageGoing), releaseRemedy(object, assessment)];
  const say = `${stripped.works} If it stays, release it, which records its key:`;
  return [remedy(say, releaseCommand(object)), stripped.revoke(object.keyId)];
}

function releaseRemedy(object: Guarded, { claimGone, storageGoing }: Assessment): Remedy {
  const { operator } = object.type.words;
  if (object.role === 'access')
    return remedy(
      `Its claim or its namespace is going, so ${operator} may never finish it, nor take its finalizer off the access's Secret. To release the access, and record its key:`,
      releaseCommand(object),
    );
  const kept = storageGoing ? 'The data stays for as long as its storage does.' : 'The data is kept.';
  const fate = object.policy === 'Retain' || bucketIdOf(object) !== '' ? kept : 'It never got a bucket.';
  const when = claimGone
    ? `Its claim has gone, so ${operator} cannot finish it. To release it:`
    : `If ${operator} does not release it, run:`;
  return remedy(`${fate} ${when}`, releaseCommand(object));
}

/** For a claim that waits for its bucket. */
export function claimRemedies(
  claim: Claim,
  bucket: Bucket,
  assessment: Assessment,
  context: Context,
): Remedy[] {
  if (!claim.terminating && !assessment.ownWaysOut)
    return [...keepDataRemedies(bucket, assessment, context), removeRemedy(claim, context)];
  if (assessment.hold ?? assessment.ownWaysOut) return waysOut(bucket, assessment, context);
  const after = remedy(`Once ${show(bucket)} has gone, you may remove the finalizer of this claim.`);
  const wake = wakeRemedyFor(claim, bucket, context);
  if (!wake) return [...waysOut(bucket, assessment, context), after];
  const byHand = remedy(`If that does not help, delete ${show(bucket)} yourself:`, deleteCommand(bucket));
  return [...keepDataRemedies(bucket, assessment, context), wake, byHand, after];
}

/** For a terminating claim. A controller that wakes is of no use while protection refuses its delete. */
export function wakeRemedyFor(claim: Claim, bucket: Bucket, context: Context): Remedy | undefined {
  if (bucket.terminating || protectionsOf(bucket, context).length > 0) return undefined;
  return claim.type.wake?.(claim);
}

export function forceRemedy(object: Guarded): Remedy {
  const again = object.forceNote === '' ? '' : ' The reason has to differ from the one that the object has.';
  return remedy(
    `To force the teardown, you need the verb ${FORCE_VERB}. Your name and your reason are recorded.${again} This command is refused until you put a reason in place of ${REASON_PLACEHOLDER}:`,
    { do: 'force', object },
  );
}

/** The way that keeps the data comes first. Forcing is added by the two callers that may mention it. */
export function waysOut(object: Guarded, assessment: Assessment, context: Context): Remedy[] {
  const { hold, ownWaysOut } = assessment;
  return hold ? holdRemedies(hold) : (ownWaysOut?.remedies ?? waysOutOfState(object, assessment, context));
}

function waysOutOfState(object: Guarded, assessment: Assessment, context: Context): Remedy[] {
  const { operator } = object.type.words;
  const keep = object.role === 'access' ? [] : keepDataRemedies(object, assessment, context);
  switch (assessment.state) {
    case 'Live':
      return assessment.recordOf ? keep : [...keep, removeRemedy(object, context)];
    case 'Releasing':
      return releaseRemedies(object, assessment);
    case 'Blocked':
      return [
        ...keep,
        ...(object.role === 'bucket' ? undoRemedies(object, context) : []),
        destroyRemedy(object, assessment, context),
      ];
    case 'Held':
      return heldRemedies(object, assessment);
    case 'Stalled':
      return keep;
    case 'Pending': {
      const say = `Give ${operator} time. ${patience(object, context)}, it counts as stalled, and trying this again will show a way out. To see its progress:`;
      return [...keep, remedy(say, describeCommand(object))];
    }
  }
}
