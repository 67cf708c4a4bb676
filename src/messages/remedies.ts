// The ways out of each state. Denials, `status` and `explain` all give this same advice.
import { isPurged } from '../model/drivers.js';
import { UNPROTECT_VERB } from '../model/names.js';
import { bucketIdOf, type Bucket, type Claim, type Guarded, type Named } from '../model/objects.js';
import { guardedFinalizers } from '../model/relations.js';
import { waited } from '../model/state.js';
import { formatDuration } from '../model/time.js';
import { capitalize } from '../text/printable.js';
import type { Assessment } from '../policy/assessment.js';
import type { Remedy } from '../policy/finding.js';
import { protectionsOf } from '../policy/protections.js';
import type { Context } from '../policy/request.js';
import {
  canICommand,
  deleteCommand,
  liftCommand,
  forceCommand,
  kubectl,
  releaseCommand,
  retainCommand,
} from './commands.js';
import { show } from './line.js';
import { PURGE_UNDER_WAY } from './purge.js';

export function retainRemedy(bucket: Named): Remedy {
  return {
    say: 'To keep the data, set deletionPolicy: Retain in Git if it is managed there, and run:',
    run: [retainCommand(bucket)],
  };
}

export function retainOwnerRemedy(bucket: Named): Remedy {
  return { say: `To keep the data, switch ${show(bucket)} to Retain:`, run: [retainCommand(bucket)] };
}

/**
 * Retain on a shadow leaves it stuck: the operator lets it go only together with its owner.
 * `owner` is given if it is known, so that no step is offered twice.
 */
export function releaseShadowRemedy(bucket: Named, owner: Bucket | undefined, context: Context): Remedy {
  if (owner?.terminating && guardedFinalizers(owner).length === 0) {
    const say = `${capitalize(owner.type.words.operator)} is done with ${show(owner)}, which waits only for other finalizers. Once it has gone, this is an ordinary bucket. To see them:`;
    return { say, run: [kubectl('describe', owner)] };
  }
  if (owner?.terminating && owner.policy === 'Retain') {
    const say = `The data is kept: ${show(owner)} is Retain and is being deleted, and its shadow goes with it. ${patience(owner, context)}, finish that ${owner.type.kind} yourself:`;
    return { say, run: [releaseCommand(owner)] };
  }
  if (owner?.terminating) return retainOwnerRemedy(bucket);
  if (owner?.policy === 'Retain') {
    return {
      say: `To keep the data, delete ${show(bucket)}, which is Retain:`,
      run: [deleteCommand(bucket)],
    };
  }
  return {
    say: `To keep the data, switch ${show(bucket)} to Retain and delete it:`,
    run: [retainCommand(bucket), deleteCommand(bucket)],
  };
}

/** Retain keeps a bucket in its storage, which is no help when the storage goes. */
function copyFirst({ storageGoing }: Assessment): Remedy[] {
  if (!storageGoing) return [];
  const say = `First copy the data elsewhere over S3: ${show(storageGoing)} is being deleted, and takes its storage with it once its buckets have gone, Retain or not.`;
  return [{ say, run: [] }];
}

export function keepDataRemedies(bucket: Bucket, assessment: Assessment, context: Context): Remedy[] {
  const { owner, ownerName, clusterUnreachable } = assessment;
  if (clusterUnreachable) return copyFirst(assessment);
  if (ownerName) return [...copyFirst(assessment), releaseShadowRemedy(ownerName, owner, context)];
  if (bucket.policy !== 'Delete') return [];
  const remedy = retainRemedy(bucket);
  // The operator never releases what was once a shadow, so a person has to.
  // Nor does a sidecar release a bucket whose claim has gone.
  if ((bucket.shadowOf ?? assessment.claimGone) && bucket.terminating)
    remedy.run.push(releaseCommand(bucket));
  return [...copyFirst(assessment), remedy];
}

/** Both come from the object, so each is shown only if it has the shape that the storage gives it. */
const plain = (text: string | undefined): string | undefined =>
  text && /^\w[\w.-]{0,127}$/.test(text) ? text : undefined;

function emptyBucketRemedy(bucket: Guarded, { alias, cutOff, claimGone }: Assessment): Remedy {
  if (claimGone) {
    const { operator, storage } = bucket.type.words;
    return {
      say: `Its claim has gone, so ${operator} cannot finish it. To delete the data, do the same, and then delete the bucket in ${storage}.`,
      run: [],
    };
  }
  const [name, id] = [plain(alias), plain(bucketIdOf(bucket))];
  const which = name ? ` (its alias is ${name})` : id ? ` (its ID is ${id})` : '';
  const remedy = emptying(
    bucket,
    cutOff,
    `To delete the data: empty the bucket over S3${which}. The deletion then finishes by itself.`,
  );
  if (cutOff || !id) return remedy;
  const { say, run } = bucket.type.words.newKey(id);
  return { say: `${remedy.say} ${say}`, run };
}

function patience(object: Guarded, { policy, now }: Context): string {
  const left = policy.maxTeardownWait - waited(object, now);
  return left > 0 ? `If it is still there in ${formatDuration(left + 999)}` : 'If it stays';
}

function emptying(object: Guarded, cutOff: boolean, say: string): Remedy {
  const { operator, storage } = object.type.words;
  const unseen = `${capitalize(operator)} cannot use ${storage} now, so nothing done over S3 will finish this deletion.`;
  return { say: cutOff ? unseen : say, run: [] };
}

function heldRemedies(access: Guarded, { heldBy, cutOff }: Assessment): Remedy[] {
  const look = {
    say: 'To see which Bucket must be emptied or retained:',
    run: [kubectl('describe', access)],
  };
  if (heldBy.length === 0) return [look];
  const say = `To delete the data: empty the bucket over S3 with this access's key. Both deletions then finish by themselves.`;
  return [...heldBy.slice(0, 3).map(retainOwnerRemedy), emptying(access, cutOff, say)];
}

/** It offers no command that lifts the protection, since that is not the reader's to run. */
export function askToUnprotect(object: Named, lead: string): Remedy {
  return {
    say: `${lead} Ask the team that runs the guard: they bind the ClusterRole bucket-guard-unprotect. To see whether you hold it:`,
    run: [canICommand(UNPROTECT_VERB, object)],
  };
}

function removeRemedy(object: Guarded | Claim, context: Context): Remedy {
  const protections = protectionsOf(object, context);
  const guarded = protections.find(({ local }) => local.unprotect === 'authorized');
  if (guarded)
    return askToUnprotect(
      guarded.object,
      `To remove it, someone who holds the verb ${UNPROTECT_VERB} has to lift its protection first.`,
    );
  const purged = protections.find((protection) => protection.purged)?.purged;
  const goal = purged
    ? `To destroy all data in ${show(purged)}`
    : `To remove ${object.type.hasSidecars ? show(object) : 'it'}`;
  return {
    say: `${goal}, ${protections.length > 0 ? 'lift its protection, ' : ''}delete it and let ${object.type.words.operator} clean up:`,
    run: [...protections.map(liftCommand), deleteCommand(object)],
  };
}

function releaseRemedy(object: Guarded): Remedy {
  const { operator } = object.type.words;
  const run = [releaseCommand(object)];
  if (object.role === 'access')
    return {
      say: `Its claim or its namespace is going, so ${operator} may never finish it, nor take its finalizer off the access's Secret. To release the access, and record its key:`,
      run,
    };
  const fate = object.policy === 'Retain' ? 'The data is kept.' : 'It never got a bucket.';
  return { say: `${fate} If ${operator} does not release it, run:`, run };
}

/** For a claim that waits for its bucket. */
export function claimRemedies(
  claim: Claim,
  bucket: Bucket,
  assessment: Assessment,
  context: Context,
): Remedy[] {
  if (!claim.terminating)
    return [...keepDataRemedies(bucket, assessment, context), removeRemedy(claim, context)];
  const after = {
    say: `If this claim stays once ${show(bucket)} has gone, remove its finalizer then.`,
    run: [],
  };
  return [...waysOut(bucket, assessment, context), after];
}

export function forceRemedy(object: Guarded): Remedy {
  return {
    say: 'To force the teardown, which is recorded and needs the verb force-teardown, put your own reason in this command:',
    run: [forceCommand(object)],
  };
}

/** The way that keeps the data comes first. Forcing is added by the two callers that may mention it. */
export function waysOut(object: Guarded, assessment: Assessment, context: Context): Remedy[] {
  const { operator } = object.type.words;
  const keep = object.role === 'access' ? [] : keepDataRemedies(object, assessment, context);
  switch (assessment.state) {
    case 'Live':
      return assessment.ownerName ? keep : [...keep, removeRemedy(object, context)];
    case 'Releasing':
      return [releaseRemedy(object)];
    case 'Blocked':
      return [
        ...keep,
        isPurged(object, context.policy) && !assessment.claimGone
          ? PURGE_UNDER_WAY
          : emptyBucketRemedy(object, assessment),
      ];
    case 'Held':
      return heldRemedies(object, assessment);
    case 'Stalled':
      return keep;
    case 'Pending': {
      const say = `Give ${operator} time. ${patience(object, context)}, try again and you will be shown a way out. To see its progress:`;
      return [...keep, { say, run: [kubectl('describe', object)] }];
    }
  }
}
