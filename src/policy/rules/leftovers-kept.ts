// Protects the Released Leftovers from the deletion of their CRD. Each may be the only record of some data.
import { policyIn } from '../../model/policy.js';
import { PROTECT_LABEL } from '../../model/names.js';
import { guardCommand, remedy } from '../../model/remedy.js';
import { LEFTOVER } from '../../providers/index.js';
import { line, listOf } from '../../text/line.js';
import { firstFew, strictestOf } from '../advice/first-few.js';
import { causeOf, letThroughUnchecked } from '../advice/not-checked.js';
import { refuse } from '../finding.js';
import { isRootDelete, type Delete } from '../request.js';
import type { Rule } from '../rule.js';

export const leftoversKept: Rule<Delete> = {
  id: 'DeleteProtected',
  anyDriver: true,
  // It comes with every other delete, to the entry that fails open: a guard that is down can still be removed.
  terms: () => undefined,
  judge(change, { view, policy }) {
    const { stored } = change;
    if (stored.role !== 'definition' || !stored.keepsLeftovers) return undefined;
    if (stored.optedOut || !isRootDelete(change)) return undefined;
    const { value: all, stale } = view.checking(() => view.list(LEFTOVER));
    const strictest = strictestOf(all, ({ isReleased, home }) =>
      isReleased ? policyIn(policy, home).mode : undefined,
    );
    if (!strictest) return stale && letThroughUnchecked(stored, causeOf(stale));
    const { items, more } = firstFew(strictest.items, (leftover) => leftover);
    const finding = refuse(
      'DeleteProtected',
      line`${stored} would take with it records that are still Released: ${listOf(items, more)}.`,
      'Each may be the only record of data or a key that is still in the storage. The guard can be uninstalled without deleting this CRD.',
      [
        remedy(
          'Rescue or remove what each one records, and then delete that Leftover:',
          guardCommand('status', '--leftovers', '-A'),
        ),
        remedy('If the records really are to go, label the CRD and delete again:', {
          do: 'patch',
          object: stored,
          patch: { metadata: { labels: { [PROTECT_LABEL]: 'false' } } },
        }),
      ],
    );
    return { ...finding, mode: strictest.mode };
  },
};
