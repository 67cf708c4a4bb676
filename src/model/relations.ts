// What the guard has to do with an object: whether it covers it, who its controller is, and its finalizers.
import type { Resource } from './objects.js';
import type { Coverage, TypeQuestions } from './resource-type.js';
import type { World } from './view.js';

/** A type's questions take its own objects, which the compiler cannot tell of an object of any role. */
export const questionsOf = (object: Resource): TypeQuestions<Resource> => object.type;

export function coverageOf(object: Resource, world: World): Coverage {
  return questionsOf(object).coverage?.(object, world) ?? 'full';
}

export const isCovered = (object: Resource, world: World): boolean => coverageOf(object, world) === 'full';

export function isControllerOf(username: string, object: Resource, world: World): boolean {
  return (
    world.policy.controllers.includes(username) ||
    questionsOf(object).isOwnController?.(username, object, world) === true
  );
}

export function guardedFinalizers(object: Resource): string[] {
  return object.type.finalizers.filter((finalizer) => object.finalizers.includes(finalizer));
}

export function droppedFinalizers(stored: Resource, next: Resource): string[] {
  return guardedFinalizers(stored).filter((finalizer) => !next.finalizers.includes(finalizer));
}
