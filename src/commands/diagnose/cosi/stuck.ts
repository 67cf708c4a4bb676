// Why a COSI v1alpha1 object stays, where that depends on its claim or its Bucket.
import { assess, type Assessment } from '../../../impact/assessment.js';
import { holderOf } from '../../../model/holder.js';
import type { Access, Bucket, Claim, Guarded, Resource } from '../../../model/objects.js';
import { guardedFinalizers, isCovered } from '../../../model/relations.js';
import { describeCommand, releaseCommand, type Remedy } from '../../../model/remedy.js';
import type { State } from '../../../model/state.js';
import { purgeStake } from '../../../policy/advice/purge.js';
import { waysOut } from '../../../policy/advice/ways-out.js';
import type { Context } from '../../../policy/request.js';
import { bucketBehind } from '../../../providers/cosi-v1alpha1/relatives.js';
import { show } from '../../../text/line.js';
import { absenceOf, namespaceNamed } from '../presence.js';
import { isV1alpha1 } from './api.js';

export interface Stuck {
  state: State;
  /** In a few words. */
  step: string;
  remedies: Remedy[];
}

function cannotTell(object: Claim | Access): Stuck {
  const say =
    'Its Bucket could not be read, so this command cannot tell what holds it. Ask someone who may read Buckets. To see what it names:';
  const remedies = [{ say, run: [describeCommand(object)] }];
  return { state: 'Pending', step: 'ask someone who may read its Bucket', remedies };
}

export function isStuckClaim(object: Resource, { view, policy }: Context): object is Claim {
  if (object.role !== 'claim' || !isV1alpha1(object.type) || !object.terminating) return false;
  return guardedFinalizers(object).length > 0 && isCovered(object, { view, policy });
}

export function stuckClaim(claim: Claim, context: Context): Stuck {
  const { view, policy } = context;
  const { value: bucket, stale } = view.checking(() => bucketBehind(claim, view));
  if (!bucket) {
    const say =
      'It has no Bucket any more, so no sidecar will release it, and no data depends on it. To release it:';
    const remedies = [{ say, run: [releaseCommand(claim)] }];
    return stale
      ? cannotTell(claim)
      : { state: 'Releasing', step: 'remove its finalizer: its Bucket has gone', remedies };
  }
  const held = `It keeps its finalizer for as long as ${show(bucket)} exists.`;
  const assessment = assess(bucket, context);
  const late = `${held} The COSI controller has yet to delete that: see whether it runs.`;
  const says = bucket.terminating
    ? [held]
    : [
        late,
        ...(holderOf(bucket, context).purges
          ? [`All data would then be destroyed in ${show(bucket)}. ${purgeStake(undefined)}`]
          : []),
      ];
  return {
    state: 'Held',
    step: `finish ${show(bucket)} first`,
    remedies: [...says.map((say) => ({ say, run: [] })), ...waysOut(bucket, assessment, context)],
  };
}

function withoutClaim(bucket: Bucket, assessment: Assessment, context: Context): Stuck {
  const { state } = assessment;
  if (state === 'Blocked') {
    const step = 'switch it to Retain, then remove its finalizers: its claim has gone';
    return { state, step, remedies: waysOut(bucket, { ...assessment, claimGone: true }, context) };
  }
  const wedged = { say: "Its claim has gone, so the driver's sidecar cannot finish it.", run: [] };
  return {
    state,
    step: 'remove its finalizers: its claim has gone',
    remedies: [wedged, ...waysOut(bucket, assessment, context)],
  };
}

function stuckBucket(bucket: Bucket, assessment: Assessment, context: Context): Stuck | undefined {
  if (bucket.claim && absenceOf(bucket.claim, context.view) === 'gone')
    return withoutClaim(bucket, assessment, context);
  if (assessment.state !== 'Blocked') return undefined;
  const step = holderOf(bucket, context).purges
    ? 'switch it to Retain at once: its driver purges, so it may be too late'
    : 'empty it with credentials from outside COSI, or switch it to Retain';
  return { state: 'Blocked', step, remedies: waysOut(bucket, assessment, context) };
}

function stuckAccess(access: Access, assessment: Assessment, context: Context): Stuck | undefined {
  if (assessment.state !== 'Releasing') return undefined;
  const { view } = context;
  const isOrphaned =
    !assessment.stale ||
    (access.claim && absenceOf(access.claim, view) === 'gone') ||
    absenceOf(namespaceNamed(access.namespace), view) !== undefined;
  if (!isOrphaned) return cannotTell(access);
  const step = 'remove its finalizer: its sidecar may never finish it';
  return { state: 'Releasing', step, remedies: waysOut(access, assessment, context) };
}

/** Undefined where the advice for any object in its state is right. */
export function stuckGuarded(object: Guarded, assessment: Assessment, context: Context): Stuck | undefined {
  if (!isV1alpha1(object.type) || !object.terminating || guardedFinalizers(object).length === 0)
    return undefined;
  return object.role === 'bucket'
    ? stuckBucket(object, assessment, context)
    : stuckAccess(object, assessment, context);
}
