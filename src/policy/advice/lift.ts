// How protection is lifted, and by whom.
import type { Protection } from '../../impact/protections.js';
import { PROTECT_LABEL, UNPROTECT_VERB } from '../../model/names.js';
import type { Named } from '../../model/objects.js';
import { remedy, type Command, type Remedy } from '../../model/remedy.js';

/** Where the default protects too, removing the label would not be enough. */
const needsFalse = ({ byDefault, local, purged }: Protection): boolean =>
  byDefault || local.protectByDefault || purged !== undefined;

export function liftCommand(protection: Protection): Command {
  const labels = { [PROTECT_LABEL]: needsFalse(protection) ? 'false' : null };
  return { do: 'patch', object: protection.object, patch: { metadata: { labels } } };
}

/** It offers no command that lifts the protection, since that is not the reader's to run. */
export function askToUnprotect(object: Named, lead: string): Remedy {
  return remedy(
    `${lead} Ask the team that runs the guard: they bind the ClusterRole bucket-guard-unprotect. To see whether you hold it:`,
    { do: 'can-i', verb: UNPROTECT_VERB, object },
  );
}

/** `goal` starts the sentence, as in "If it really is to go". */
export function liftRemedies(protections: Protection[], goal: string): Remedy[] {
  const guarded = protections.find(({ local }) => local.unprotect === 'authorized');
  if (guarded) {
    const lead = `${goal}, someone who holds the verb ${UNPROTECT_VERB} has to lift the protection first.`;
    return [askToUnprotect(guarded.object, lead)];
  }
  const how = protections.some(needsFalse) ? 'set the label to "false"' : 'remove the label';
  return [
    remedy(
      `${goal}, ${how} (in Git too, if it is managed there) and delete again:`,
      ...protections.map(liftCommand),
    ),
  ];
}
