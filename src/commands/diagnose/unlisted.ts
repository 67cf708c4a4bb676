// What is said of the objects of a driver that the policy does not list.
import { spell, type Spelling } from '../../messages/commands.js';
import { holderBehind } from '../../model/holder.js';
import type { Resource } from '../../model/objects.js';
import { isCovered } from '../../model/relations.js';
import { guardCommand } from '../../model/remedy.js';
import type { ResourceType } from '../../model/resource-type.js';
import type { World } from '../../model/view.js';
import { diagnosticsOf } from './providers.js';

/** Undefined where its provider has nothing to propose. */
export function howToCover(
  type: ResourceType | undefined,
  driver: string,
  spelling: Spelling,
): string | undefined {
  return diagnosticsOf(type)?.howToCover?.(driver, spell(guardCommand('doctor'), spelling));
}

/** A claim or an access may name no driver, and then has that of its bucket. */
function driverOf(object: Resource, world: World): string {
  const bucket =
    object.role === 'access'
      ? object.claim && world.view.referrers(object.claim, 'bucket')[0]
      : holderBehind(object, world)?.object;
  return object.driver ?? bucket?.driver ?? '';
}

/** By what would cover them. */
export function unlistedAmong(
  objects: Resource[],
  world: World,
  spelling: Spelling,
): Map<string, Resource[]> {
  const found = new Map<string, Resource[]>();
  for (const object of objects) {
    const how = !isCovered(object, world) && howToCover(object.type, driverOf(object, world), spelling);
    if (how && !found.get(how)?.push(object)) found.set(how, [object]);
  }
  return found;
}
