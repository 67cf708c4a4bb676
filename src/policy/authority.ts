// Who may lift protection: anyone, a holder of the verb, or such a holder with another user's approval.
import { isApproved } from '../impact/confirmation.js';
import { UNPROTECT_VERB } from '../model/names.js';
import type { Resource } from '../model/objects.js';
import type { NamespacePolicy } from '../model/policy.js';
import { remedy } from '../model/remedy.js';
import type { User } from '../model/users.js';
import { line, type Line } from '../text/line.js';
import { approveRemedy, askToUnprotect } from './advice/lift.js';
import { refuse, type Finding, type Reason } from './finding.js';
import type { Context } from './request.js';

export interface Lifting {
  object: Resource;
  user: User;
  /** The policy that governs it. */
  local: NamespacePolicy;
  /** Where the approvals are given, for an object that can have none. */
  approveOn?: Resource[];
  /** The objects whose approval lets it through for a user who lacks the verb. */
  liftedBy?: Resource[];
}

/** A denial if the policy asks for the verb and the user is not known to hold it. `refusal` lacks its ending. */
export function unlessLacksVerb(
  reason: Reason,
  refusal: Line,
  { object, user, local, liftedBy }: Lifting,
  { view }: Context,
): Finding | undefined {
  const granted = local.unprotect === 'anyone' || view.may(user, UNPROTECT_VERB, object);
  if (granted === true) return undefined;
  const headline = line`${refusal}, and ${granted === false ? 'you do not' : 'the guard could not ask whether you do'}.`;
  const stake = `The policy limits who may lift protection (unprotect: ${local.unprotect}).`;
  const ask = askToUnprotect(
    object,
    'Leave that out of this change, or have someone who holds the verb make it.',
  );
  const approve = liftedBy ? [approveRemedy(liftedBy, local, 'Or, to make it yourself')] : [];
  return {
    ...refuse(reason, headline, stake, [ask, ...approve]),
    mode: local.mode,
    cause: granted === false ? undefined : granted.message,
  };
}

/** Like `unlessLacksVerb`, and under two-person also a denial unless another user has approved the object. */
export function unlessUnauthorized(
  reason: Reason,
  refusal: Line,
  lifting: Lifting,
  context: Context,
): Finding | undefined {
  const { object, local, approveOn = [object] } = lifting;
  const lacksVerb = unlessLacksVerb(reason, refusal, lifting, context);
  if (lacksVerb ?? local.unprotect !== 'two-person') return lacksVerb;
  const unapproved = approveOn.filter((place) => !isApproved(place, context, local));
  if (unapproved.length === 0) return undefined;
  const isNew = object.uid === '' || object.resourceVersion === '';
  const finding = refuse(
    'ApprovalRequired',
    line`${object} keeps its protection until another user has approved this change.`,
    'The policy lets no one person give up protected data (unprotect: two-person).',
    isNew
      ? [
          remedy(
            'A new object has no approval. Create it without that, have it approved, and then make the change.',
          ),
        ]
      : [approveRemedy(unapproved, local, 'To go ahead')],
  );
  return { ...finding, mode: local.mode };
}
