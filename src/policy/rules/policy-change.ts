// Protects the decision to keep data: a bucket's policy moves only from Delete to Retain, for everyone.
import { and, not } from '../../model/cel.js';
import { holderOf } from '../../model/holder.js';
import type { Bucket } from '../../model/objects.js';
import { remedy, showCommand, type Remedy } from '../../model/remedy.js';
import { policyNameOf, type BucketType } from '../../model/resource-type.js';
import { line } from '../../text/line.js';
import { capitalize } from '../../text/printable.js';
import { reallyDeleteRemedies, retainRemedy, retainSetting } from '../advice/keep.js';
import { retained } from '../advice/notices.js';
import { retainedLate } from '../advice/purge.js';
import { becomesRetain, policyChanged } from '../conditions/terms.js';
import { refuse, type Finding } from '../finding.js';
import type { Context, Update } from '../request.js';
import type { Rule } from '../rule.js';

const keepRetain = (type: BucketType): Remedy[] => [
  remedy(`Put ${retainSetting(type)} in Git or in the chart's values, and apply again.`),
  remedy('With Helm, upgrade with Retain set. A rollback to a revision that had Delete is refused.'),
];

const writtenOn = (bucket: Bucket): string => bucket.writtenPolicy ?? bucket.policy;

export const policyChange: Rule<Update> = {
  id: 'PolicyLocked',
  terms(type) {
    if (type.role !== 'bucket') return undefined;
    return {
      failClosed: and(policyChanged(type), not(becomesRetain(type))),
      failOpen: policyChanged(type),
    };
  },
  judge({ stored, next, byController }, context) {
    if (stored.role !== 'bucket' || next.role !== 'bucket' || writtenOn(stored) === writtenOn(next))
      return undefined;
    if (writtenOn(next) === 'Retain') {
      if (stored.policy === 'Retain') return undefined;
      const holder = holderOf(stored, context);
      const isLate = stored.type.isLocked(stored) && holder.isPurgeUnderWay && holder.purges;
      if (stored.policy === 'Delete') return isLate ? retainedLate(stored) : retained(stored);
    }
    return policyLocked(stored, byController, context);
  },
};

function policyLocked(stored: Bucket, byController: boolean, context: Context): Finding {
  const { bucket, operator, policyRewritten } = stored.type.words;
  const { isLenient, fallback } = stored.type.policy;
  const name = policyNameOf(stored.type);
  const omitted = fallback === 'Delete' ? ' An omitted field means Delete.' : '';
  if (stored.policy === 'Retain') {
    return refuse(
      'PolicyLocked',
      line`${stored} has ${writtenOn(stored) === 'Retain' ? `${name}:` : `a ${name} that acts as`} Retain, which cannot be switched back.${omitted}`,
      `With Delete, removing this object would destroy the ${bucket} that someone chose to keep.`,
      [
        ...(byController && policyRewritten ? [remedy(policyRewritten)] : []),
        ...keepRetain(stored.type),
        ...(byController ? [] : reallyDeleteRemedies(stored, context)),
      ],
    );
  }
  const look = {
    say: 'Set the field to the value that is stored. To see that value:',
    run: [showCommand(stored)],
  };
  return refuse(
    'PolicyLocked',
    line`${stored} may change its ${name} only from Delete to Retain.${omitted}`,
    isLenient
      ? `${capitalize(operator)} takes any other value for Retain, and would strand the data without a word.`
      : `${capitalize(operator)} cannot finish a deletion with any other value.`,
    [stored.policy === 'Delete' ? retainRemedy(stored) : look],
  );
}
