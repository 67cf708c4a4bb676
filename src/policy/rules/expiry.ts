// Protects a protected bucket from being emptied by its own lifecycle rules, which takes no delete.
// Reads: its expiries before and after, and what protects it or the bucket that it adopts.
import { holdersOf } from '../../inventory/logical-bucket.js';
import { and, changed, field, or, type Cel } from '../../model/cel.js';
import { isWithinExpiry } from '../../model/expiry.js';
import { UNPROTECT_VERB } from '../../model/names.js';
import type { Bucket } from '../../model/objects.js';
import type { ResourceType } from '../../model/resource-type.js';
import type { User } from '../../model/users.js';
import { NOT_BY_CONTROLLER, PROTECTED, SPEC_CHANGED } from '../conditions/terms.js';
import { ifSetting } from '../conditions/values.js';
import { warn, type Finding } from '../finding.js';
import { line } from '../../messages/line.js';
import { protectionsOf } from '../protections.js';
import type { Context, Create, Update } from '../request.js';
import type { Rule, Terms } from '../rule.js';
import { unlessUnauthorized } from './unprotect.js';

function termsFor(type: ResourceType, isUpdate: boolean): Terms | undefined {
  if (type.role !== 'bucket' || !type.cel.lifecycle) return undefined;
  const { lifecycle, isShadow } = type.cel;
  const adopts: Cel = type.adoptedIdPath !== undefined && `${field('object', type.adoptedIdPath)} != ''`;
  const hasLifecycle = `${lifecycle('object')}.hasValue()`;
  const failOpen = isUpdate
    ? and(
        SPEC_CHANGED,
        hasLifecycle,
        or(
          `${lifecycle('oldObject')} != ${lifecycle('object')}`,
          type.adoptedIdPath !== undefined && and(adopts, changed(type.adoptedIdPath)),
        ),
        or(PROTECTED, ifSetting('protectsByDefault'), isShadow, adopts),
        NOT_BY_CONTROLLER,
      )
    : and(hasLifecycle, adopts, NOT_BY_CONTROLLER);
  return { failOpen, failClosed: isUpdate && ifSetting('authorizes', failOpen) };
}

export const expiryChanged: Rule<Update> = {
  terms: (type) => termsFor(type, true),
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
  terms: (type) => termsFor(type, false),
  judge: ({ next, user, byController }, context) =>
    !byController && next.role === 'bucket' && next.expiries
      ? judgeExpiry(next, [], user, context)
      : undefined,
};

function judgeExpiry(bucket: Bucket, itself: Bucket[], user: User, context: Context): Finding | undefined {
  const holders = [...itself, ...holdersOf(bucket, context.view)];
  const holder = holders.find((object) => protectionsOf(object, context).length > 0);
  const [protection] = holder ? protectionsOf(holder, context) : [];
  if (!holder || !protection) return undefined;
  const refusal = line`${bucket} has protected data, so only someone who holds the verb ${UNPROTECT_VERB} may add, shorten or widen an expiry there`;
  const headline = line`${bucket} has protected data, and this adds, shortens or widens an expiry. ${bucket.type.words.storage} deletes what has expired within a day.`;
  return (
    unlessUnauthorized('ExpiryAdded', refusal, { object: holder, user, local: protection.local }, context) ??
    warn('ExpiryAdded', headline)
  );
}
