// Protects the decision to keep data: deletionPolicy moves only from Delete to Retain, for everyone.
// Reads: spec.deletionPolicy, before and after.
import { isBucket } from '../../model/objects.js';
import { refuse, type Way } from '../finding.js';
import { kubectl } from '../messages/commands.js';
import { line } from '../messages/line.js';
import { retained } from '../messages/notices.js';
import { retainWay } from '../messages/ways.js';
import type { Rule, Update } from '../request.js';

const KEEP_RETAIN: Way[] = [
  { say: "Put deletionPolicy: Retain in Git or in the chart's values, and apply again.", run: [] },
  { say: 'With Helm, upgrade with Retain set; a rollback to before the switch is refused.', run: [] },
];

const OLD_OPERATOR: Way = {
  say: 'garage-operator v0.7.5 and older rewrite Retain to Delete. If this is one of them, upgrade it.',
  run: [],
};

export const policyChange: Rule<Update> = ({ stored, next, byController }) => {
  if (!isBucket(stored) || !isBucket(next) || stored.policy === next.policy) return undefined;
  if (stored.policy === 'Delete' && next.policy === 'Retain') return retained(stored);
  if (stored.policy === 'Retain') {
    return refuse(
      'PolicyLocked',
      line`${stored} has deletionPolicy: Retain, which cannot be switched back. An omitted field means Delete.`,
      'With Delete, removing this object would destroy the Garage bucket that someone chose to keep.',
      byController ? [OLD_OPERATOR, ...KEEP_RETAIN] : KEEP_RETAIN,
    );
  }
  const look = { say: 'Send the stored value. To see it:', run: [`${kubectl('get', stored)} -o yaml`] };
  return refuse(
    'PolicyLocked',
    line`${stored} may change its deletionPolicy only from Delete to Retain. An omitted field means Delete.`,
    'The operator cannot finish a deletion with any other value.',
    [stored.policy === 'Delete' ? retainWay(stored) : look],
  );
};
