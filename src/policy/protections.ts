// What protects an object from deletion: a label, its namespace's default, or a driver that purges.
import { bucketBehind, hidesDriver } from '../inventory/drivers.js';
import { LogicalBucket } from '../inventory/logical-bucket.js';
import { isPurged, sidecarDrivers } from '../model/drivers.js';
import type { Bucket, Claim, Resource } from '../model/objects.js';
import { isBound, isCovered } from '../model/relations.js';
import { policyFor } from './home.js';
import type { NamespacePolicy } from '../model/policy.js';
import type { Context } from './request.js';

export interface Protection {
  /** The object whose label has to change to lift it. */
  object: Resource;
  byDefault: boolean;
  /** The policy that it is judged by. */
  local: NamespacePolicy;
  /** The bucket whose driver would destroy what it holds. */
  purged?: Bucket;
}

type Where = Pick<Context, 'policy' | 'view'>;

/** Whether the object is protected for as long as nothing says otherwise. A claim with no bucket may get any driver's. */
export function hasDefaultProtection(object: Resource, context: Where): boolean {
  if (object.role !== 'bucket' && object.role !== 'claim') return false;
  if (policyFor(object, context).protectByDefault) return true;
  const { view, policy } = context;
  const bucket = hidesDriver(object) ? bucketBehind(object, view) : object;
  return bucket ? isPurged(bucket, policy) : sidecarDrivers(policy).some(({ purges }) => purges);
}

/** A label on a claim, its bucket or its shadow covers all three. Otherwise `false` on the first two lifts the default. */
export function protectionsOf(object: Resource, context: Where): Protection[] {
  const labelled = (objects: Resource[], purged?: Bucket): Protection[] =>
    objects.map((protector) => ({
      object: protector,
      byDefault: false,
      local: policyFor(protector, context),
      purged,
    }));
  const own = object.protected ? [object] : [];
  if (object.role !== 'bucket' && object.role !== 'claim') return labelled(own);

  const { view, policy } = context;
  const bucket =
    object.role === 'claim' ? LogicalBucket.ofClaim(object, view) : new LogicalBucket(object, view);
  const primary = bucket?.primary;
  if (!isCovered(primary ?? object, policy)) return labelled(own);
  const purged = primary && !primary.terminating && isPurged(primary, policy) ? primary : undefined;
  const others = (bucket?.protectors ?? []).filter(({ type }) => !object.protected || type !== object.type);
  if (own.length + others.length > 0) return labelled([...own, ...others], purged);
  return object.terminating ? [] : defaultProtection(object, bucket, purged, context);
}

function defaultProtection(
  object: Claim | Bucket,
  bucket: LogicalBucket | undefined,
  purged: Bucket | undefined,
  context: Where,
): Protection[] {
  if (!purged && !policyFor(bucket?.primary ?? object, context).protectByDefault) return [];
  // Only the claim that it is bound to speaks for a bucket. It comes first, because a tenant can label it.
  const claim =
    object.role === 'claim' && (!bucket || isBound(object, bucket.primary)) ? object : bucket?.claim;
  const parts = [claim, bucket?.primary].filter((part) => part !== undefined);
  const [handle = object] = parts;
  if (parts.some((part) => part.optedOut)) return [];
  return [{ object: handle, byDefault: true, local: policyFor(handle, context), purged }];
}
