// What fills an inventory, and knows how far it can be trusted.
import type { Named, Resource } from '../model/objects.js';
import type { ResourceType } from '../model/resource-type.js';
import type { User } from '../model/users.js';
import { knownTypes } from '../providers/index.js';
import { Inventory } from './inventory.js';

/** A part of the inventory: a type, perhaps only in one namespace, or only one object. */
export interface Scope {
  type: ResourceType;
  namespace?: string;
  name?: string;
}

/** `current`, or else why not. */
export type Freshness = 'current' | Error;

export interface FactSource {
  readonly inventory: Inventory;
  /** There is no cluster at all, as opposed to one that cannot be read now. */
  readonly offline?: boolean;
  /** It holds only some of a cluster's objects, so one that it lacks may exist. */
  readonly isPartial?: boolean;
  /** It follows the cluster by itself, so what it holds is recent even without a refresh. */
  readonly watched?: boolean;
  /** What its answers had to do without. */
  notes?(): string[];
  /** Undefined until `refresh` has been given the scope. */
  freshness(scope: Scope): Freshness | undefined;
  /** A failure to read shows in `freshness`, and is not thrown. */
  refresh(scopes: Scope[]): Promise<void>;
  /** Whether the user holds the verb on the object, or why that cannot be found out. */
  authorize(user: User, verb: string, object: Named): Promise<boolean | Error>;
}

/** A cluster that holds just these objects, such as the manifests in a repository. Nobody holds a verb in it. */
export function fixedSource(objects: Iterable<Resource>): FactSource {
  const inventory = new Inventory(knownTypes());
  for (const object of objects) inventory.put(object);
  return {
    inventory,
    freshness: () => 'current',
    refresh: () => Promise.resolve(),
    authorize: () => Promise.resolve(false),
  };
}

const NO_CLUSTER = new Error('the guard runs without a cluster');

export const OFFLINE: FactSource = {
  ...fixedSource([]),
  offline: true,
  freshness: () => NO_CLUSTER,
  authorize: () => Promise.resolve(NO_CLUSTER),
};
