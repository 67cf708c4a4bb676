// Protects a bucket from a second claim. The controller would rebind it, and deleting that claim would delete it.
import { policyFor } from '../../impact/home.js';
import { protectionsOf } from '../../impact/protections.js';
import { and, changed, field, or, type Cel } from '../../model/cel.js';
import { holderOf } from '../../model/holder.js';
import { refKey, type Bucket, type Claim, type Named, type Resource } from '../../model/objects.js';
import { isCovered } from '../../model/relations.js';
import type { ResourceType } from '../../model/resource-type.js';
import { line, show } from '../../text/line.js';
import { causeOf, letThroughUnchecked } from '../advice/not-checked.js';
import { mayBeListed, NOT_BY_CONTROLLER } from '../conditions/terms.js';
import { refuse, type Finding } from '../finding.js';
import type { Context, Create, Update } from '../request.js';
import type { Rule } from '../rule.js';

function namesBucket(type: ResourceType, isUpdate: boolean): Cel {
  const paths = (type.role === 'claim' && type.takesOverBy) || [];
  const terms = paths.map((path) => and(!isUpdate || changed(path), `${field('object', path)} != ''`));
  return and(mayBeListed(type), NOT_BY_CONTROLLER, or(...terms));
}

export const createdToTakeOver: Rule<Create> = {
  id: 'IdentityLocked',
  anyDriver: true,
  terms: (type) => ({ failOpen: namesBucket(type, false) }),
  judge: ({ next, byController }, context) =>
    byController ? undefined : judgeTakeover(undefined, next, context),
};

export const changedToTakeOver: Rule<Update> = {
  id: 'IdentityLocked',
  onStatus: true,
  anyDriver: true,
  terms: (type) => ({ failOpen: namesBucket(type, true), subresources: ['', 'status'] }),
  judge: ({ stored, next, byController }, context) =>
    byController ? undefined : judgeTakeover(stored, next, context),
};

/** The other claim that the bucket is bound to. One that does not exist counts if the bucket is protected elsewhere. */
function rivalOf(bucket: Bucket, claim: Claim, context: Context): Named | undefined {
  const named = bucket.claim;
  if (!named?.name || refKey(named) === refKey(claim) || !isCovered(bucket, context)) return undefined;
  const holder = holderOf(bucket, context).claim;
  if (holder && !holder.terminating) return holder;
  const isReserved =
    named.namespace !== claim.namespace &&
    bucket.policy === 'Delete' &&
    protectionsOf(bucket, context).length > 0;
  return isReserved ? named : undefined;
}

function takenFrom(
  before: Resource | undefined,
  claim: Claim,
  context: Context,
): { bucket: Bucket; holder: Named } | undefined {
  const had = before?.role === 'claim' ? before.names : undefined;
  for (const [index, named] of (claim.names ?? []).entries()) {
    const bucket = named.name === had?.[index]?.name ? undefined : context.view.get(named);
    const holder = bucket && rivalOf(bucket, claim, context);
    if (holder) return { bucket, holder };
  }
  return undefined;
}

function judgeTakeover(before: Resource | undefined, claim: Resource, context: Context): Finding | undefined {
  if (claim.role !== 'claim') return undefined;
  const { value: taken, stale } = context.view.checking(() => takenFrom(before, claim, context));
  if (!taken) return stale && !context.view.offline ? letThroughUnchecked(claim, causeOf(stale)) : undefined;
  const { bucket, holder } = taken;
  const remedies = [
    { say: `To share the data, create a BucketAccess for ${show(holder)}.`, run: [] },
    {
      say: 'To move it to this claim, switch the Bucket to Retain, delete its claim, and re-adopt it: bucket-guard rescue --help',
      run: [],
    },
  ];
  const finding = refuse(
    'IdentityLocked',
    line`${claim} names ${bucket}, which is bound to ${holder}.`,
    'This claim would take that Bucket over, and deleting either claim would then delete the Bucket.',
    remedies,
  );
  // The data is the holder's, so the mode is too.
  return { ...finding, mode: policyFor(bucket, context).mode };
}
