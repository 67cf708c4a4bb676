// How to keep a bucket's data.
import type { Assessment } from '../../impact/assessment.js';
import { otherHolders } from '../../impact/sharing.js';
import { holderOf } from '../../model/holder.js';
import { DELETE_GUIDE } from '../../model/names.js';
import { bucketIdOf, type Bucket, type Guarded, type Named } from '../../model/objects.js';
import { guardedFinalizers } from '../../model/relations.js';
import {
  deleteCommand,
  describeCommand,
  releaseCommand,
  remedy,
  retainCommand,
  type Remedy,
} from '../../model/remedy.js';
import { policyNameOf, type BucketType } from '../../model/resource-type.js';
import { waited } from '../../model/state.js';
import { formatDuration } from '../../model/time.js';
import { show } from '../../text/line.js';
import { capitalize } from '../../text/printable.js';
import type { Context } from '../request.js';
import { saveDataRemedies } from './storage.js';

/** As in "deletionPolicy: Retain". */
export const retainSetting = (type: BucketType): string => `${policyNameOf(type)}: Retain`;

export function retainRemedy(bucket: Named<BucketType>, goal = 'To keep the data'): Remedy {
  const say = `${goal}, set ${retainSetting(bucket.type)} (in Git too, if it is managed there):`;
  return remedy(say, retainCommand(bucket));
}

/** For a bucket that is not the object of the message. */
export function retainOtherRemedy(bucket: Named<BucketType>): Remedy {
  return remedy(`To keep the data, switch ${show(bucket)} to Retain:`, retainCommand(bucket));
}

/** For a Retain bucket, whose data no delete reaches. Nobody is led to data that another object holds. */
export function reallyDeleteRemedies(bucket: Bucket, context: Context): Remedy[] {
  const isShared = context.view.lastKnown(() => otherHolders(holderOf(bucket, context), context).length > 0);
  return isShared || bucketIdOf(bucket) === '' ? [] : [REALLY_DELETE];
}

export const REALLY_DELETE = remedy(`To delete the data, see ${DELETE_GUIDE}.`);

export function patience(object: Guarded, { policy, now }: Context): string {
  const left = policy.maxTeardownWait - waited(object, now);
  return left > 0 ? `If it is still there in ${formatDuration(left + 999)}` : 'If it stays';
}

/**
 * A controller lets its own record of a bucket go only together with that bucket.
 * `owner` is the bucket, if it is known, so that no step is offered twice.
 */
export function releaseRecordRemedy(
  bucket: Named<BucketType>,
  owner: Bucket | undefined,
  context: Context,
): Remedy {
  if (owner?.terminating && guardedFinalizers(owner).length === 0) {
    const say = `${capitalize(owner.type.words.operator)} is done with ${show(owner)}, which waits only for other finalizers. Once it has gone, this is an ordinary bucket. To see them:`;
    return remedy(say, describeCommand(owner));
  }
  if (owner?.terminating && owner.policy === 'Retain') {
    const say = `The data is kept: ${show(owner)} is Retain and is being deleted, and this object goes with it. ${patience(owner, context)}, finish that ${owner.type.kind} yourself:`;
    return remedy(say, releaseCommand(owner));
  }
  if (owner?.terminating) return retainOtherRemedy(bucket);
  if (owner?.policy === 'Retain')
    return remedy(`To keep the data, delete ${show(bucket)}, which is Retain:`, deleteCommand(bucket));
  const say = `To keep the data, switch ${show(bucket)} to Retain and delete it:`;
  return remedy(say, retainCommand(bucket), deleteCommand(bucket));
}

export function keepDataRemedies(bucket: Bucket, assessment: Assessment, context: Context): Remedy[] {
  const { owner, recordOf, clusterUnreachable, needsRelease } = assessment;
  const first = saveDataRemedies(assessment.storageGoing);
  if (clusterUnreachable) return first;
  if (recordOf) return [...first, releaseRecordRemedy(recordOf, owner, context)];
  if (bucket.policy !== 'Delete') return first;
  const isLost = assessment.storageGoing?.fate === 'destroyed';
  const retain = retainRemedy(
    bucket,
    isLost ? 'To let the object go without emptying the bucket' : undefined,
  );
  if (needsRelease) retain.run.push(releaseCommand(bucket));
  return [...first, retain];
}
