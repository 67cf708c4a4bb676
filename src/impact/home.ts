// Whose policy an object is judged by.
import { holderOf, homeOf } from '../model/holder.js';
import type { Resource } from '../model/objects.js';
import { policyIn, strictestMode, type NamespacePolicy } from '../model/policy.js';
import type { World } from '../model/view.js';

/** Every part of a holder belongs to the namespace of its claim. */
export function policyFor(object: Resource, world: World): NamespacePolicy {
  const { policy } = world;
  if (policy.namespaces.length === 0) return policy;
  if (object.role !== 'bucket' || !object.recordOf) return policyIn(policy, homeOf(object, world));
  const { primary, recordOf } = holderOf(object, world);
  const local = policyIn(policy, homeOf(primary, world));
  const isHomeUnknown = recordOf && primary === object;
  return isHomeUnknown ? { ...local, mode: strictestMode(policy) } : local;
}
