// The data that stands on an object, and whose policy says who may confirm its loss. It may belong to other namespaces.
import { objectKey, type Bucket, type Named, type Resource } from '../model/objects.js';
import { policyIn, strictestPolicy, type NamespacePolicy } from '../model/policy.js';
import {
  isContainer,
  isApprovable,
  isStoragePart,
  type ClusterType,
  type ResourceType,
} from '../model/resource-type.js';
import type { View, World } from '../model/view.js';
import { policyFor } from './home.js';
import { bucketsOpenedBy } from './keys.js';
import { bucketsOn, stakesOn } from './stakes.js';
import { storageEnding, volumesIn, type StorageEnding } from './storage.js';

/** Whether buckets depend on such an object, so that the label `false` on it confirms a loss. */
export const standsUnderBuckets = (type: ResourceType): boolean =>
  isContainer(type) || isStoragePart(type) || (type.role === 'access' && type.grantsTo !== undefined);

const distinct = <T extends Named>(all: T[]): T[] => [
  ...new Map(all.map((one) => [objectKey(one), one])).values(),
];

/** Whatever their retention policies are now: a confirmation outlasts those. */
function storageUnder(object: Resource, view: View): Named<ClusterType>[] {
  switch (object.role) {
    case 'cluster':
      return object.ownsStorage ? [object] : [];
    case 'volume':
    case 'workload':
      return object.cluster ? [object.cluster] : [];
    case 'definition':
      return object.takesNodesOf.flatMap((type) => view.list(type));
    case 'namespace':
      return distinct([
        ...view.types
          .flatMap((type) => (type.role === 'cluster' ? view.list(type, object.name) : []))
          .filter(({ ownsStorage }) => ownsStorage),
        ...volumesIn(object.name, view).flatMap(({ cluster }) => cluster ?? []),
      ]);
    default:
      return [];
  }
}

/** The strictest policy among the object's and those of the buckets that stand on it, or that it opens. */
export function governingPolicy(object: Resource, world: World): NamespacePolicy {
  const { view, policy } = world;
  if (policy.namespaces.length === 0 || !standsUnderBuckets(object.type)) return policyFor(object, world);
  const storage = storageUnder(object, view);
  // An empty bucket counts too, or the confirmation could be given before the data comes.
  const buckets: Bucket[] =
    object.role === 'access'
      ? bucketsOpenedBy(object, view)
      : (object.role === 'cluster' ? [object] : storage).flatMap((one) => bucketsOn(one, view));
  return strictestPolicy(policyFor(object, world), [
    ...storage.flatMap((one) => [policyIn(policy, one.namespace), stakesOn(one, world).local]),
    ...buckets.map((bucket) => policyFor(bucket, world)),
  ]);
}

/** Where a loss on the object is approved. A CRD can have no approval, and leaves that to its storage clusters. */
export function approvalPlaces(object: Resource, view: View): Resource[] {
  const places = isApprovable(object) ? [] : storageUnder(object, view).flatMap((one) => view.get(one) ?? []);
  return places.length > 0 ? places : [object];
}

/** Whether a confirmation on it would give up any data today. */
export const hasDataUnder = (object: Resource, world: World): boolean =>
  storageUnder(object, world.view).some((cluster) => stakesOn(cluster, world).data.length > 0);

/** The storage under the object whose volumes are going already, with data that may be on them. */
export const endingsUnder = (object: Resource, world: World): StorageEnding[] =>
  storageUnder(object, world.view)
    .flatMap((cluster) => storageEnding(cluster, world.view) ?? [])
    .filter((ending) => ending.fate === 'destroyed' && stakesOn(ending, world).data.length > 0);
