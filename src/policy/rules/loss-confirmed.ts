// On storage and on a key, the label `false` confirms a loss. So `unprotect` governs it, as it governs lifting protection.
import {
  approvalPlaces,
  governingPolicy,
  hasDataUnder,
  standsUnderBuckets,
} from '../../impact/governance.js';
import { bucketsOpenedBy } from '../../impact/keys.js';
import { protectionsOf } from '../../impact/protections.js';
import { and, not } from '../../model/cel.js';
import { PROTECT_LABEL, UNPROTECT_VERB } from '../../model/names.js';
import type { Resource } from '../../model/objects.js';
import { isKubernetes, type User } from '../../model/users.js';
import { line } from '../../text/line.js';
import { unlessUnauthorized } from '../authority.js';
import {
  ifSetting,
  LABEL_CHANGED,
  metadataSubresources,
  NOT_BY_CONTROLLER,
  optedOut,
} from '../conditions/terms.js';
import { warn, type Finding } from '../finding.js';
import type { Context, Create, Update } from '../request.js';
import type { Rule } from '../rule.js';

function unlessAllowed(object: Resource, user: User, context: Context): Finding | undefined {
  const local = governingPolicy(object, context);
  const refusal = line`${object} may be labelled ${PROTECT_LABEL}: "false", which confirms a loss, only by someone who holds the verb ${UNPROTECT_VERB} on it`;
  const approveOn = approvalPlaces(object, context.view);
  return unlessUnauthorized('UnprotectNotAuthorized', refusal, { object, user, local, approveOn }, context);
}

/** Undefined if the label gives up nothing today. */
function lossConfirmedOn(object: Resource, context: Context): string | undefined {
  if (object.role !== 'access')
    return hasDataUnder(object, context) ? 'the loss of the data that stands on it' : undefined;
  const opened = bucketsOpenedBy(object, context.view);
  return opened.some((bucket) => protectionsOf(bucket, context).length > 0)
    ? "its delete, even as a protected bucket's last key"
    : undefined;
}

export const lossConfirmed: Rule<Update> = {
  id: 'a loss is confirmed',
  terms(type) {
    const labels = and(
      standsUnderBuckets(type),
      NOT_BY_CONTROLLER,
      optedOut('object'),
      not(optedOut('oldObject')),
    );
    return {
      failOpen: LABEL_CHANGED,
      failClosed: ifSetting('authorizes', labels),
      // A label that is set during an outage would go on confirming the loss of other namespaces' buckets.
      failClosedEverywhere: ifSetting('anyAuthorizes', type.role === 'cluster', labels),
      subresources: metadataSubresources(type),
    };
  },
  judge({ stored, next, user, byController }, context) {
    if (byController || !standsUnderBuckets(stored.type) || stored.optedOut || !next.optedOut)
      return undefined;
    const refusal = unlessAllowed(stored, user, context);
    const loss = lossConfirmedOn(stored, context);
    if (refusal !== undefined || loss === undefined) return refusal;
    const headline = line`${stored} is labelled ${PROTECT_LABEL}: "false". Until that label is removed, it confirms ${loss}.`;
    return warn('ProtectionRemoved', headline);
  },
};

export const createdConfirmed: Rule<Create> = {
  id: 'a loss is confirmed',
  terms(type) {
    const labels = and(
      standsUnderBuckets(type),
      ifSetting('anyAuthorizes'),
      optedOut('object'),
      NOT_BY_CONTROLLER,
    );
    return { failOpen: labels, failClosed: ifSetting('authorizes', labels) };
  },
  judge: ({ next, user, byController }, context) =>
    !byController && !isKubernetes(user) && standsUnderBuckets(next.type) && next.optedOut
      ? unlessAllowed(next, user, context)
      : undefined,
};
