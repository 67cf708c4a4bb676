// Protects a protected or Retain bucket from being emptied by its own lifecycle rules, which takes no delete.
import { protectionsOf } from '../../impact/protections.js';
import { asAdopter, otherHolders } from '../../impact/sharing.js';
import { and, differs, optional, or } from '../../model/cel.js';
import { isWithinExpiry } from '../../model/expiry.js';
import { UNPROTECT_VERB } from '../../model/names.js';
import type { Bucket } from '../../model/objects.js';
import type { ResourceType } from '../../model/resource-type.js';
import type { User } from '../../model/users.js';
import { line } from '../../text/line.js';
import { unlessUnauthorized } from '../authority.js';
import {
  ifSetting,
  isControllerRecord,
  mayAdopt,
  NOT_BY_CONTROLLER,
  PROTECTED,
} from '../conditions/terms.js';
import { warn, type Finding } from '../finding.js';
import type { Context, Create, Update } from '../request.js';
import type { Rule, Terms } from '../rule.js';

function updateTerms(type: ResourceType): Terms | undefined {
  if (type.role !== 'bucket' || !type.cel.lifecyclePath) return undefined;
  const { lifecyclePath } = type.cel;
  const failOpen = or(and(NOT_BY_CONTROLLER, differs(lifecyclePath)), mayAdopt(type, true));
  const hasExpiry = `${optional('object', lifecyclePath)}.hasValue()`;
  const mayBeProtected = or(
    PROTECTED,
    ifSetting('protectsByDefault'),
    isControllerRecord(type),
    mayAdopt(type, false),
  );
  return { failOpen, failClosed: ifSetting('authorizes', failOpen, hasExpiry, mayBeProtected) };
}

export const expiryChanged: Rule<Update> = {
  id: 'ExpiryAdded',
  terms: updateTerms,
  judge({ stored, next, user, byController }, context) {
    if (byController || stored.role !== 'bucket' || next.role !== 'bucket') return undefined;
    const isNew = next.expiries?.some(
      (expiry) => !stored.expiries?.some((old) => isWithinExpiry(expiry, old)),
    );
    if (isNew) return judgeExpiry(next, [stored], user, context);
    // The expiries that it had would now apply to the bucket that it comes to adopt.
    const adopts = next.expiries && !['', stored.adoptedId, stored.bucketId].includes(next.adoptedId);
    return adopts ? judgeExpiry(next, [], user, context) : undefined;
  },
};

/** A new bucket has nothing to lose, unless it adopts one that another object protects. */
export const createdWithExpiry: Rule<Create> = {
  id: 'ExpiryAdded',
  terms: (type) => ({ failOpen: mayAdopt(type, false) }),
  judge: ({ next, user, byController }, context) =>
    !byController && next.role === 'bucket' && next.expiries
      ? judgeExpiry(next, [], user, context)
      : undefined,
};

function expiresRetained(bucket: Bucket): Finding {
  const headline = line`${bucket} has retained data, and this adds, shortens or widens an expiry. Retain does not stop that: ${bucket.type.words.storage} deletes what has expired within a day.`;
  return warn('ExpiryAdded', headline);
}

function judgeExpiry(bucket: Bucket, itself: Bucket[], user: User, context: Context): Finding | undefined {
  const holders = [
    ...itself,
    ...otherHolders(asAdopter(bucket, context), context).map(({ object }) => object),
  ];
  const holder = holders.find((object) => protectionsOf(object, context).length > 0);
  const protections = holder ? protectionsOf(holder, context) : [];
  const [protection] = protections;
  if (!holder || !protection)
    return holders.some(({ policy }) => policy === 'Retain') ? expiresRetained(bucket) : undefined;
  const refusal = line`${bucket} has protected data, so only someone who holds the verb ${UNPROTECT_VERB} may add, shorten or widen an expiry there`;
  const headline = line`${bucket} has protected data, and this adds, shortens or widens an expiry. ${bucket.type.words.storage} deletes what has expired within a day.`;
  const liftedBy = protections.map(({ object }) => object);
  const lifting = { object: holder, user, local: protection.local, liftedBy };
  return unlessUnauthorized('ExpiryAdded', refusal, lifting, context) ?? warn('ExpiryAdded', headline);
}
