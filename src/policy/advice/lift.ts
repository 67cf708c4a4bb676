// How protection is lifted, and by whom.
import type { Protection } from '../../impact/protections.js';
import {
  APPROVAL_ANNOTATIONS,
  PROTECT_LABEL,
  REASON_PLACEHOLDER,
  UNPROTECT_VERB,
} from '../../model/names.js';
import type { Named, Resource } from '../../model/objects.js';
import { UNPROTECT, type NamespacePolicy } from '../../model/policy.js';
import { remedy, type Command, type Remedy } from '../../model/remedy.js';

/** Where the default protects too, removing the label would not be enough. */
const needsFalse = ({ byDefault, local, purged }: Protection): boolean =>
  byDefault || local.protectByDefault || purged !== undefined;

export function liftCommand(protection: Protection): Command {
  const labels = { [PROTECT_LABEL]: needsFalse(protection) ? 'false' : null };
  return { do: 'patch', object: protection.object, patch: { metadata: { labels } } };
}

export const approveCommand = (object: Named): Command => ({
  do: 'patch',
  object,
  patch: { metadata: { annotations: { [APPROVAL_ANNOTATIONS.why]: REASON_PLACEHOLDER } } },
});

/** It offers no command that lifts the protection, since that is not the reader's to run. */
export function askToUnprotect(object: Named, lead: string): Remedy {
  return remedy(
    `${lead} The team that runs the guard grants that verb, with the ClusterRole bucket-guard-unprotect or bucket-guard-approver. To see whether you hold the verb:`,
    { do: 'can-i', verb: UNPROTECT_VERB, object },
  );
}

/** `goal` starts the sentence. */
export function approveRemedy(objects: Resource[], { unprotect }: NamespacePolicy, goal: string): Remedy {
  const who = {
    anyone: 'approve it',
    authorized: `have someone who holds the verb ${UNPROTECT_VERB} approve it`,
    'two-person': `have another user, who holds the verb ${UNPROTECT_VERB}, approve it`,
  }[unprotect];
  const spent = objects.some(({ approval }) => approval?.why)
    ? ` Its present approval does not count, because it has lapsed or was never accepted by the guard${unprotect === 'two-person' ? ', or is your own' : ''}. To renew it, give a different reason.`
    : '';
  const say = `${goal}, ${who} for a limited time, and try again.${spent} Put a reason in place of ${REASON_PLACEHOLDER}:`;
  return { ...remedy(say, ...objects.map(approveCommand)), needsSecondPerson: unprotect === 'two-person' };
}

/** `goal` starts the sentence, as in "If it really is to go". */
export function liftRemedies(protections: Protection[], goal: string, then = ' and delete again'): Remedy[] {
  const objects = protections.map(({ object, approveOn }) => approveOn ?? object);
  const strictest = UNPROTECT.flatMap((who) => protections.filter(({ local }) => local.unprotect === who))[0];
  if (!strictest) return [];
  const { object, local } = strictest;
  if (local.unprotect === 'two-person') return [approveRemedy(objects, local, goal)];
  const how = protections.some(needsFalse) ? 'set the label to "false"' : 'remove the label';
  const byLabel =
    local.unprotect === 'authorized'
      ? askToUnprotect(
          object,
          `${goal}, someone who holds the verb ${UNPROTECT_VERB} has to lift the protection first.`,
        )
      : remedy(
          `${goal}, ${how} (in Git too, if it is managed there)${then}:`,
          ...protections.map(liftCommand),
        );
  return [byLabel, approveRemedy(objects, local, 'Or, to leave the label as it is')];
}
