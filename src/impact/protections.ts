// What protects an object from deletion: a label, its namespace's default, or a driver that purges.
import { holderBehind, holderOf, type Holder } from '../model/holder.js';
import type { Bucket, Claim, Resource } from '../model/objects.js';
import type { NamespacePolicy } from '../model/policy.js';
import { isCovered } from '../model/relations.js';
import type { World } from '../model/view.js';
import { isConfirmed, isLabelProtected } from './confirmation.js';
import { policyFor } from './home.js';

export interface Protection {
  /** The object whose label has to change to lift it. */
  object: Resource;
  /** Where an approval lifts it, if that is not on the same object. */
  approveOn?: Resource;
  byDefault: boolean;
  /** The policy that it is judged by. */
  local: NamespacePolicy;
  /** The bucket whose driver would destroy what it holds. */
  purged?: Bucket;
}

/** Whether the object is protected for as long as nothing says otherwise. */
export function hasDefaultProtection(object: Resource, world: World): boolean {
  if (object.role !== 'bucket' && object.role !== 'claim') return false;
  if (policyFor(object, world).protectByDefault) return true;
  if (object.role === 'bucket') return holderOf(object, world).purges;
  return object.type.mayPurge?.(world.policy) === true && holderBehind(object, world)?.purges !== false;
}

/** A label on any part of a holder covers them all. Otherwise `false` on its claim or its bucket lifts the default. */
export function protectionsOf(object: Resource, world: World): Protection[] {
  const holder = holderBehind(object, world);
  const isGuarded = holder && isCovered(holder.primary, world);
  const purged = isGuarded && holder.purges && !holder.isPurgeUnderWay ? holder.primary : undefined;
  const labelled = labelledParts(object, isGuarded ? holder : undefined, world);
  if (labelled.length > 0)
    return labelled.map((part) => ({
      object: part,
      byDefault: false,
      local: policyFor(part, world),
      purged,
    }));
  if (object.terminating || (object.role !== 'bucket' && object.role !== 'claim')) return [];
  return isCovered(holder?.primary ?? object, world) ? defaultProtection(object, holder, purged, world) : [];
}

function labelledParts(object: Resource, holder: Holder | undefined, world: World): Resource[] {
  const labelled: Resource[] = object.protected ? [object] : [];
  for (const part of holder ? [holder.claim, holder.primary, holder.record] : [])
    if (part?.protected && !(object.protected && part.type === object.type)) labelled.push(part);
  return labelled.filter((part) => isLabelProtected(part, world));
}

function defaultProtection(
  object: Claim | Bucket,
  holder: Holder | undefined,
  purged: Bucket | undefined,
  world: World,
): Protection[] {
  if (!purged && !policyFor(holder?.primary ?? object, world).protectByDefault) return [];
  // Only the claim that it is bound to speaks for a bucket. It comes first, because a tenant can label it.
  const claim = object.role === 'claim' && (!holder || holder.isBoundTo(object)) ? object : holder?.claim;
  const parts = [claim, holder?.primary].filter((part) => part !== undefined);
  const [handle = object] = parts;
  if (parts.some((part) => isConfirmed(part, world))) return [];
  return [{ object: handle, byDefault: true, local: policyFor(handle, world), purged }];
}
