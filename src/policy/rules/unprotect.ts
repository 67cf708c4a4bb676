// Keeps protection in the hands of those who own it: with unprotect: authorized, lifting it takes a verb.
import { policyFor } from '../../impact/home.js';
import { hasDefaultProtection } from '../../impact/protections.js';
import { awaitsPurge } from '../../impact/purge-hold.js';
import { and, not, or, type Cel } from '../../model/cel.js';
import { holderBehind, holderOf } from '../../model/holder.js';
import { PROTECT_LABEL, UNPROTECT_VERB } from '../../model/names.js';
import type { Resource } from '../../model/objects.js';
import { isCovered } from '../../model/relations.js';
import type { ResourceType, Role } from '../../model/resource-type.js';
import { line } from '../../text/line.js';
import { unlessUnauthorized } from '../authority.js';
import {
  ifSetting,
  isLabelled,
  LABEL_CHANGED,
  LIVE,
  mayPurge,
  metadataSubresources,
  NOT_BY_CONTROLLER,
  optedOut,
  PROTECTED,
  TERMINATING,
} from '../conditions/terms.js';
import { warn } from '../finding.js';
import type { Context, Create, Update } from '../request.js';
import type { Rule } from '../rule.js';

// On a namespace, `false` lifts the refusal of its delete while the guard is down.
const HAS_DEFAULT: readonly Role[] = ['bucket', 'claim', 'namespace'];

const optsOut = (type: ResourceType, ...terms: Cel[]): Cel =>
  or(
    ifSetting('protectsByDefault', HAS_DEFAULT.includes(type.role), optedOut('object'), ...terms),
    and(mayPurge(type, 'object'), optedOut('object'), ...terms),
  );

function liftsDefault(object: Resource, context: Context): boolean {
  if (!object.optedOut || !HAS_DEFAULT.includes(object.role)) return false;
  // On a controller's record the label lifts nothing: the claim or its bucket has to carry it.
  const isOnlyRecord = object.role === 'bucket' && holderOf(object, context).primary !== object;
  if (isOnlyRecord || !isCovered(object, context)) return false;
  return object.role === 'namespace'
    ? policyFor(object, context).protectByDefault
    : hasDefaultProtection(object, context);
}

/** Until the purge, protection still counts on an object that is being deleted. */
function stillCounts(object: Resource, context: Context): boolean {
  const holder = object.terminating ? holderBehind(object, context) : undefined;
  return holder ? awaitsPurge(holder) : !object.terminating;
}

export const protectionRemoved: Rule<Update> = {
  id: 'ProtectionRemoved',
  anyDriver: true,
  terms(type) {
    const lifts = or(
      and(PROTECTED, not(isLabelled('object'))),
      optsOut(type, not(optedOut('oldObject')), LIVE),
      and(
        mayPurge(type, 'oldObject'),
        TERMINATING,
        LABEL_CHANGED,
        not(isLabelled('object')),
        or(isLabelled('oldObject'), optedOut('object')),
      ),
    );
    return {
      failOpen: LABEL_CHANGED,
      failClosed: ifSetting('authorizes', type.role !== 'definition', lifts),
      subresources: metadataSubresources(type),
    };
  },
  judge({ stored, next, user }, context) {
    const lostLabel = stored.labelled && !next.labelled;
    if (!lostLabel && (stored.optedOut || !liftsDefault(next, context))) return undefined;
    if (!stillCounts(stored, context)) return undefined;
    const headline = lostLabel
      ? line`${stored} is no longer protected by its label ${PROTECT_LABEL}.`
      : line`${stored} is no longer protected by default, because its label ${PROTECT_LABEL} is false.`;
    const refusal = line`${stored} may lose its protection only to someone who holds the verb ${UNPROTECT_VERB} on it`;
    const act = { object: stored, user, local: policyFor(stored, context) };
    return (
      unlessUnauthorized('UnprotectNotAuthorized', refusal, act, context) ??
      warn(
        'ProtectionRemoved',
        next.optedOut && context.view.lastKnown(() => holderBehind(next, context)?.purges)
          ? line`${stored} is no longer protected. Deleting it purges its bucket, and destroys all its data.`
          : headline,
      )
    );
  },
};

export const createdUnprotected: Rule<Create> = {
  id: 'UnprotectNotAuthorized',
  terms: (type) => ({ failClosed: ifSetting('authorizes', optsOut(type, NOT_BY_CONTROLLER)) }),
  judge({ next, user, byController }, context) {
    if (byController || !liftsDefault(next, context)) return undefined;
    const refusal = line`${next} may be created with ${PROTECT_LABEL}: "false" only by someone who holds the verb ${UNPROTECT_VERB} on it`;
    return unlessUnauthorized(
      'UnprotectNotAuthorized',
      refusal,
      { object: next, user, local: policyFor(next, context) },
      context,
    );
  },
};
