// Protects the link to the data. Without it the operator drops its finalizer and strands the bucket.
import { assess } from '../../impact/assessment.js';
import { and, or } from '../../model/cel.js';
import { showCommand } from '../../model/remedy.js';
import { line } from '../../text/line.js';
import { capitalize } from '../../text/printable.js';
import { keepDataRemedies } from '../advice/keep.js';
import { NOT_BY_CONTROLLER } from '../conditions/terms.js';
import { refuse } from '../finding.js';
import type { Update } from '../request.js';
import type { Rule } from '../rule.js';

export const identity: Rule<Update> = {
  id: 'IdentityLocked',
  onStatus: true,
  terms(type) {
    if (type.role !== 'bucket') return undefined;
    const changed = or(...type.lockedFields.map((field) => field.changed));
    return {
      failClosed: and(NOT_BY_CONTROLLER, type.cel.isLocked, changed),
      unusual: or(...type.lockedFields.map(({ unusual = false }) => unusual)),
      subresources: ['', 'status'],
    };
  },
  judge({ stored, next, byController }, context) {
    if (byController || stored.role !== 'bucket' || next.role !== 'bucket' || !stored.type.isLocked(stored))
      return undefined;
    const field = stored.type.lockedFields.find(({ isChanged }) => isChanged(stored, next));
    if (!field) return undefined;

    const { bucket, operator } = stored.type.words;
    const headline = line`${stored} is bound to a ${bucket}, so ${field.name} has to stay as it is.`;
    const stake = `${capitalize(operator)} would lose track of the ${bucket}, and a deletion would strand its data.`;
    const keep = {
      say: [field.advice, 'Set the field to the value that is stored. To see that value:']
        .filter(Boolean)
        .join(' '),
      run: [showCommand(stored)],
    };
    // On a terminating bucket this edit is an attempt to get it unstuck, so show what does that.
    const isStuck = stored.terminating && stored.policy === 'Delete';
    const release = isStuck ? keepDataRemedies(stored, assess(stored, context), context) : [];
    return refuse('IdentityLocked', headline, stake, [...release, keep]);
  },
};
