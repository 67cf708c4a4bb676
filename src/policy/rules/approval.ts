// Makes an approval say who gave it, and when. The mutator stamps it, and since that fails open, the rule checks the stamps.
import { CLOCK_SKEW_MS } from '../../impact/confirmation.js';
import { governingPolicy } from '../../impact/governance.js';
import { LONGEST_APPROVAL_TEXT, NO_APPROVAL, type Approval } from '../../model/approval.js';
import { and, differs, field, optional, quote, type Cel, type CelObject } from '../../model/cel.js';
import { withValue, type Json } from '../../model/json.js';
import {
  APPROVAL_ANNOTATIONS,
  PROTECT_LABEL,
  REASON_PLACEHOLDER,
  UNPROTECT_VERB,
} from '../../model/names.js';
import type { Resource } from '../../model/objects.js';
import { strictestMode, type NamespacePolicy } from '../../model/policy.js';
import { remedy } from '../../model/remedy.js';
import { isApprovable, type ResourceType, type Role } from '../../model/resource-type.js';
import { formatDuration, formatTimestamp, parseTimestamp } from '../../model/time.js';
import { isKubernetes } from '../../model/users.js';
import { line } from '../../text/line.js';
import { approveCommand } from '../advice/lift.js';
import { unlessLacksVerb } from '../authority.js';
import { ifSetting, LABELS, metadataSubresources } from '../conditions/terms.js';
import { refuse, warn, type Finding } from '../finding.js';
import type { Context, Create, Update } from '../request.js';
import type { Repair, Repaired, Rule, Terms } from '../rule.js';

const PREFIX = APPROVAL_ANNOTATIONS.why;
const ANNOTATIONS = ['metadata', 'annotations'];
const annotationOf = (side: CelObject): string => `${optional(side, ANNOTATIONS)}[?k]`;
const anyAnnotation = (side: CelObject, test: string): string =>
  `${field(side, ANNOTATIONS, '{}')}.exists(k, ${test})`;

/** All three annotations start alike. Taking one away approves nothing. */
const WRITES_APPROVAL = anyAnnotation(
  'object',
  `k.startsWith(${quote(PREFIX)}) && ${annotationOf('oldObject')} != ${annotationOf('object')}`,
);
const BRINGS_STAMP = anyAnnotation('object', `k.startsWith(${quote(`${PREFIX}d-`)})`);
/** Either of those two, for an entry that gets creates and updates alike. New labels may bring an object into that entry. */
export const BRINGS_OR_WRITES = anyAnnotation(
  'object',
  `k.startsWith(${quote(PREFIX)}) && (oldObject == null ? k != ${quote(PREFIX)} : ${annotationOf('oldObject')} != ${annotationOf('object')} || ${differs(LABELS)})`,
);
export const HAS_APPROVAL = anyAnnotation('object', `k.startsWith(${quote(PREFIX)})`);

/** An approval on a storage cluster, or on the namespace that holds one, reaches buckets in other namespaces. */
const reachesFar = ({ role }: { role: Role }): boolean => !['bucket', 'claim', 'access'].includes(role);

function failingClosed(type: ResourceType, term: Cel): Terms {
  return { failClosed: term, failClosedEverywhere: ifSetting('mixedModes', reachesFar(type), term) };
}

/** A controller that copies annotations gives nobody's word. */
const isGiven = ({ stored, next, user, byController }: Update): boolean =>
  !byController && !isKubernetes(user) && !['', stored.approval?.why].includes(next.approval?.why ?? '');

/** The stamps that the object must have once the change is made. A create never approves. */
function rightStamps(change: Create | Update, now: number): Omit<Approval, 'why'> {
  if (change.operation === 'CREATE') return NO_APPROVAL;
  if (isGiven(change)) return { by: change.user.username, at: formatTimestamp(now) };
  const { approval = NO_APPROVAL } = change.stored;
  return approval.why !== '' && approval.why === change.next.approval?.why ? approval : NO_APPROVAL;
}

function stamp(object: Json, change: Create | Update, { now }: Context): Repaired | undefined {
  if (!change.next.approval) return undefined;
  const stamps = rightStamps(change, now);
  const withStamp = (draft: Json, key: 'by' | 'at'): Json =>
    withValue(draft, [...ANNOTATIONS, APPROVAL_ANNOTATIONS[key]], stamps[key] || undefined);
  return { object: withStamp(withStamp(object, 'by'), 'at') };
}

export const stampOnCreate: Repair<Create> = {
  id: 'Approved',
  anyDriver: true,
  terms: (type) => ({ failOpen: and(isApprovable(type), BRINGS_STAMP) }),
  mend: stamp,
};

export const stampOnUpdate: Repair<Update> = {
  id: 'Approved',
  anyDriver: true,
  terms(type) {
    const touches = and(differs(ANNOTATIONS), HAS_APPROVAL);
    return { failOpen: and(isApprovable(type), touches), unusual: differs(ANNOTATIONS) };
  },
  mend: stamp,
};

function isForged(change: Create | Update, now: number): boolean {
  const { by, at } = change.next.approval ?? NO_APPROVAL;
  const right = rightStamps(change, now);
  if (change.operation === 'UPDATE' && isGiven(change))
    return by !== right.by || Math.abs((parseTimestamp(at) ?? 0) - now) > CLOCK_SKEW_MS;
  // While the mutator is down, a write may drop the stamps, or leave them behind with no approval to belong to.
  const stored =
    change.operation === 'UPDATE' && !change.next.approval?.why ? change.stored.approval : undefined;
  return ![right.by, '', stored?.by].includes(by) || ![right.at, '', stored?.at].includes(at);
}

function forgery(object: Resource, { policy }: Context): Finding {
  const finding = refuse(
    'UnprotectNotAuthorized',
    line`${object} would have a ${APPROVAL_ANNOTATIONS.by} or ${APPROVAL_ANNOTATIONS.at} that the guard did not write.`,
    'Those two say who approved a loss and when, so nobody may set, copy or extend them.',
    [
      remedy(
        'Leave both out, and send the request again, to the object itself and not to a subresource. If it is still refused, the mutating webhook is down:',
        { do: 'guard', args: ['doctor'] },
      ),
    ],
  );
  return { ...finding, mode: reachesFar(object) ? strictestMode(policy) : undefined };
}

export const createdWithStamp: Rule<Create> = {
  id: 'Approved',
  anyDriver: true,
  terms: (type) => failingClosed(type, BRINGS_STAMP),
  judge: (change, context) =>
    change.next.approval && isForged(change, context.now) ? forgery(change.next, context) : undefined,
};

export const approvalWritten: Rule<Update> = {
  id: 'Approved',
  anyDriver: true,
  terms: (type) => ({
    ...failingClosed(type, WRITES_APPROVAL),
    unusual: differs(ANNOTATIONS),
    subresources: metadataSubresources(type),
  }),
  judge(change, context) {
    const { stored, next, user } = change;
    if (!next.approval) return undefined;
    if (isForged(change, context.now)) return forgery(stored, context);
    if (!isGiven(change)) return undefined;
    const local = governingPolicy(stored, context);
    const refusal = line`${stored} may be approved only by someone who holds the verb ${UNPROTECT_VERB} on it`;
    return (
      badReason(stored, next.approval.why) ??
      unlessLacksVerb('UnprotectNotAuthorized', refusal, { object: stored, user, local }, context) ??
      approved(next, local, context)
    );
  },
};

function badReason(object: Resource, why: string): Finding | undefined {
  if (why !== REASON_PLACEHOLDER && why.length <= LONGEST_APPROVAL_TEXT) return undefined;
  const fault =
    why === REASON_PLACEHOLDER
      ? `${REASON_PLACEHOLDER} is only a placeholder`
      : `this one is longer than ${String(LONGEST_APPROVAL_TEXT)} characters`;
  const headline = line`${object} needs a short reason for its approval, and ${fault}.`;
  const again = remedy('Put your own reason in this command:', approveCommand(object));
  return refuse('ApprovalRequired', headline, 'The reason is kept in the history of the bucket.', [again]);
}

function approved(object: Resource, { unprotect }: NamespacePolicy, { policy }: Context): Finding {
  const who = unprotect === 'two-person' ? 'another user' : 'anyone';
  return warn(
    'Approved',
    line`${object} is approved: for ${formatDuration(policy.approvalLasts)}, it counts as labelled ${PROTECT_LABEL}: "false" for ${who}. To take that back, remove the annotation ${PREFIX}.`,
  );
}
