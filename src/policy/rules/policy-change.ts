// Protects the decision to keep data: deletionPolicy moves only from Delete to Retain, for everyone.
// Reads: spec.deletionPolicy, before and after.
import { and, not } from '../../model/cel.js';
import { isPurged } from '../../model/drivers.js';
import type { Bucket } from '../../model/objects.js';
import { capitalize } from '../../text/printable.js';
import { policyChanged, policyOf, SPEC_CHANGED } from '../conditions/terms.js';
import { refuse, type Finding, type Remedy } from '../finding.js';
import { kubectl } from '../../messages/commands.js';
import { line } from '../../messages/line.js';
import { retained } from '../../messages/notices.js';
import { retainedLate } from '../../messages/purge.js';
import { retainRemedy } from '../../messages/remedies.js';
import type { Update } from '../request.js';
import type { Rule } from '../rule.js';

const KEEP_RETAIN: Remedy[] = [
  { say: "Put deletionPolicy: Retain in Git or in the chart's values, and apply again.", run: [] },
  { say: 'With Helm, upgrade with Retain set; a rollback to before the switch is refused.', run: [] },
];

const writtenOn = (bucket: Bucket): string => bucket.writtenPolicy ?? bucket.policy;

export const policyChange: Rule<Update> = {
  terms(type) {
    if (type.role !== 'bucket') return undefined;
    const wasDelete = `${policyOf(type, 'oldObject')} == 'Delete'`;
    const isRetain = `${policyOf(type, 'object')} == 'Retain'`;
    const isAllowed = and(type.defaultPolicy === 'Retain' || wasDelete, isRetain);
    return {
      failClosed: and(SPEC_CHANGED, policyChanged(type), not(isAllowed)),
      failOpen: and(SPEC_CHANGED, wasDelete, isRetain),
    };
  },
  judge({ stored, next, byController }, { policy }) {
    if (stored.role !== 'bucket' || next.role !== 'bucket' || writtenOn(stored) === writtenOn(next))
      return undefined;
    if (writtenOn(next) === 'Retain') {
      if (stored.policy === 'Retain') return undefined;
      if (stored.policy === 'Delete')
        return stored.terminating && stored.type.isLocked(stored) && isPurged(stored, policy)
          ? retainedLate(stored)
          : retained(stored);
    }
    return policyLocked(stored, byController);
  },
};

function policyLocked(stored: Bucket, byController: boolean): Finding {
  const { bucket, operator, policyRewritten } = stored.type.words;
  const isLenient = stored.type.defaultPolicy === 'Retain';
  const omitted = isLenient ? '' : ' An omitted field means Delete.';
  if (stored.policy === 'Retain') {
    return refuse(
      'PolicyLocked',
      line`${stored} has ${writtenOn(stored) === 'Retain' ? 'deletionPolicy:' : 'a deletionPolicy that acts as'} Retain, which cannot be switched back.${omitted}`,
      `With Delete, removing this object would destroy the ${bucket} that someone chose to keep.`,
      byController && policyRewritten ? [{ say: policyRewritten, run: [] }, ...KEEP_RETAIN] : KEEP_RETAIN,
    );
  }
  const look = { say: 'Send the stored value. To see it:', run: [`${kubectl('get', stored)} -o yaml`] };
  return refuse(
    'PolicyLocked',
    line`${stored} may change its deletionPolicy only from Delete to Retain.${omitted}`,
    isLenient
      ? `${capitalize(operator)} takes any other value for Retain, and would strand the data without a word.`
      : `${capitalize(operator)} cannot finish a deletion with any other value.`,
    [stored.policy === 'Delete' ? retainRemedy(stored) : look],
  );
}
