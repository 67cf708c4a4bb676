// Every guarded object that is being deleted, with its state.
import { homeOf } from '../model/holder.js';
import type { Guarded } from '../model/objects.js';
import { isCovered } from '../model/relations.js';
import type { AccessType, BucketType } from '../model/resource-type.js';
import type { World } from '../model/view.js';
import { assess, type Assessment } from './assessment.js';

export interface Terminating {
  object: Guarded;
  assessment: Assessment;
}

export function terminatingObjects(
  type: BucketType | AccessType,
  world: World & { now: number },
  namespace?: string,
): Terminating[] {
  return world.view
    .list(type, type.namespaced ? namespace : undefined)
    .filter((object) => object.terminating && isCovered(object, world))
    .filter((object) => namespace === undefined || homeOf(object, world) === namespace)
    .map((object) => ({ object, assessment: assess(object, world) }));
}
