// Protects a bucket from changes to the controller's own record of it, such as Garage's shadow of a COSI Bucket.
// Retain on a record leaves it stuck, and deleting one destroys an empty bucket even when its owner says Retain.
import { and, or } from '../../model/cel.js';
import { holderOf } from '../../model/holder.js';
import type { Bucket, Named } from '../../model/objects.js';
import { remedy, type Remedy } from '../../model/remedy.js';
import type { BucketType } from '../../model/resource-type.js';
import { isGarbageCollector } from '../../model/users.js';
import { line } from '../../text/line.js';
import { releaseRecordRemedy, retainOtherRemedy } from '../advice/keep.js';
import { refusedUnchecked } from '../advice/not-checked.js';
import {
  isControllerRecord,
  LIVE,
  NOT_BY_CLEANUP,
  NOT_BY_CONTROLLER,
  policyChanged,
} from '../conditions/terms.js';
import { refuse, type Finding } from '../finding.js';
import { isRootDelete, type Context, type Delete, type Update } from '../request.js';
import type { Rule } from '../rule.js';

function unlessOrphaned(
  record: Bucket,
  context: Context,
  stake: string,
  remedyFor: typeof releaseRecordRemedy,
): Finding | undefined {
  const { view } = context;
  const holder = holderOf(record, context);
  const { value: primary, stale } = view.checking(() => holder.primary);
  const owner = primary === record ? undefined : primary;
  if (!owner && stale && !view.offline) return refusedUnchecked(record, stale, context);
  const { recordOf } = holder;
  if (!recordOf) return undefined;
  const headline = line`${record} is ${record.type.words.operator}'s own record of ${recordOf}. Change that ${recordOf.type.words.title} instead.`;
  return refuse('ShadowManaged', headline, stake, [remedyFor(recordOf, owner, context)]);
}

function keepRemedy(bucket: Named<BucketType>, owner: Bucket | undefined): Remedy {
  if (owner?.policy !== 'Retain') return retainOtherRemedy(bucket);
  return remedy(
    `That ${owner.type.kind} is Retain, so the data is already kept. Leave this object as it is.`,
  );
}

export const recordEdited: Rule<Update> = {
  id: 'ShadowManaged',
  terms(type) {
    const record = type.role === 'bucket' ? type.cel.record : undefined;
    if (type.role !== 'bucket' || !record) return undefined;
    return {
      failClosed: and(NOT_BY_CONTROLLER, record.is, or(policyChanged(type), record.marksChanged)),
      unusual: record.mayBe,
    };
  },
  judge({ stored, next, byController }, context) {
    if (byController || stored.role !== 'bucket' || next.role !== 'bucket' || !stored.recordOf)
      return undefined;
    if (next.policy === stored.policy && next.recordOf?.name === stored.recordOf.name) return undefined;
    const stake =
      'Changing its policy, or the label and annotation that mark it, would leave its deletion stuck.';
    return unlessOrphaned(stored, context, stake, stored.terminating ? releaseRecordRemedy : keepRemedy);
  },
};

export const recordDeleted: Rule<Delete> = {
  id: 'ShadowManaged',
  terms: (type) => ({ failClosed: and(LIVE, NOT_BY_CLEANUP, isControllerRecord(type)) }),
  judge(change, context) {
    const { stored, user } = change;
    if (!isRootDelete(change) || isGarbageCollector(user) || stored.role !== 'bucket' || !stored.recordOf)
      return undefined;
    const stake = `Deleting it would destroy the ${stored.type.words.bucket} once that is empty, even if the ${stored.recordOf.type.kind} says Retain.`;
    return unlessOrphaned(stored, context, stake, releaseRecordRemedy);
  },
};
