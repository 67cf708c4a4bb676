// What the guard says when it cannot tell.
import { GUARD_NAME } from '../../model/names.js';
import type { Named } from '../../model/objects.js';
import { strictestMode } from '../../model/policy.js';
import { kubectlCommand } from '../../model/remedy.js';
import { resourceName } from '../../model/resource-type.js';
import type { StaleRead } from '../../model/view.js';
import { line } from '../../text/line.js';
import { refuse, warn, type Finding } from '../finding.js';
import type { Context } from '../request.js';

export function causeOf({ type, cause }: StaleRead): string {
  return `${resourceName(type)}: ${cause.message}`;
}

export function letThroughUnchecked(object: Named, cause: string): Finding {
  const headline = line`${object} was let through unchecked: the guard could not find out which buckets this affects. Its log has the cause.`;
  return { ...warn('NotChecked', headline), cause };
}

/** A denial. A server with no cluster can never tell, and so only warns. */
export function refusedUnchecked(
  object: Named,
  stale: StaleRead,
  { view, policy, guardNamespace = GUARD_NAME }: Context,
): Finding {
  if (view.offline) return letThroughUnchecked(object, causeOf(stale));
  const headline = line`${object} cannot be checked: the guard's view of ${resourceName(stale.type)} is out of date.`;
  const stake =
    'It cannot tell which buckets this would take down or strand, and Kubernetes cannot undo that.';
  const remedies = [
    {
      say: 'Try again in a few seconds. If it lasts, see why the guard cannot read the cluster, and mend that:',
      run: [kubectlCommand('-n', guardNamespace, 'logs', `deployment/${GUARD_NAME}`, '--tail=20')],
    },
    {
      say: 'If it cannot wait, switch the guard off. Then nothing is checked until it is installed again:',
      run: [
        kubectlCommand('delete', 'validatingwebhookconfiguration,mutatingwebhookconfiguration', GUARD_NAME),
      ],
    },
  ];
  // A cluster's or a CRD's buckets may be in any namespace.
  const mode = ['cluster', 'definition'].includes(object.type.role) ? strictestMode(policy) : undefined;
  return { ...refuse('NotChecked', headline, stake, remedies), mode, cause: causeOf(stale) };
}
