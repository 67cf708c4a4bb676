// Whose policy an object is judged by.
import { LogicalBucket } from '../inventory/logical-bucket.js';
import { homeNamespace, type Resource } from '../model/objects.js';
import { policyIn, strictestMode, type NamespacePolicy } from '../model/policy.js';
import type { Context } from './request.js';

/** A claim's bucket, and that bucket's shadow, belong to the claim's namespace. */
export function policyFor(
  object: Resource,
  { policy, view }: Pick<Context, 'policy' | 'view'>,
): NamespacePolicy {
  if (policy.namespaces.length === 0) return policy;
  if (object.role !== 'bucket' || !object.shadowOf) return policyIn(policy, homeNamespace(object));
  const { owner, ownerName } = new LogicalBucket(object, view);
  const local = policyIn(policy, homeNamespace(owner ?? object));
  return ownerName && !owner ? { ...local, mode: strictestMode(policy) } : local;
}
