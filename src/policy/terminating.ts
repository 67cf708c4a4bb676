// Every guarded object that is being deleted, with its state.
import { isOurs } from '../inventory/drivers.js';
import { homeNamespace, type Guarded } from '../model/objects.js';
import type { AccessType, BucketType } from '../model/resource-type.js';
import { assess, type Assessment } from './assessment.js';
import type { Context } from './request.js';

export interface Terminating {
  object: Guarded;
  assessment: Assessment;
}

export function terminatingObjects(
  type: BucketType | AccessType,
  context: Context,
  namespace?: string,
): Terminating[] {
  const { view, policy } = context;
  return view
    .list(type, type.namespaced ? namespace : undefined)
    .filter((object) => object.terminating && isOurs(object, view, policy))
    .filter((object) => namespace === undefined || homeNamespace(object) === namespace)
    .map((object) => ({ object, assessment: assess(object, context) }));
}
