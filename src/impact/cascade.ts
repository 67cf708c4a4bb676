// The objects that a delete takes down with it.
import type { Resource } from '../model/objects.js';
import { coverageOf, isCovered, questionsOf } from '../model/relations.js';
import { isStoragePart } from '../model/resource-type.js';
import type { StorageCluster } from '../model/storage.js';
import type { View, World } from '../model/view.js';
import { servedBy } from './storage.js';

export interface Dependent {
  object: Resource;
  /** The claim or bucket that it goes with, if it is not reached directly. */
  via?: Resource;
  /** The storage cluster that has its data, if that goes too. */
  storage?: StorageCluster;
}

/** A bucket, a claim or an access is among its own dependents. An object may come twice: by itself, and with another. */
export function dependentsOf(root: Resource, world: World): Dependent[] {
  const deleted = deletedWith(root, world.view).filter((object) =>
    object.protected ? coverageOf(object, world) !== 'none' : isCovered(object, world),
  );
  const direct = objectsOn(
    deleted.filter((object) => object.role === 'cluster'),
    world.view,
  );
  for (const object of deleted) {
    const isLeaf = object !== root || !['namespace', 'definition', 'cluster'].includes(root.role);
    if (isLeaf && !direct.has(object)) direct.set(object, { object });
  }
  // The loop goes on to the followers that it adds.
  const dependents = [...direct.values()];
  for (const { object: via } of dependents) {
    for (const object of questionsOf(via).takes?.(via, world) ?? [])
      if (isCovered(object, world)) dependents.push({ object, via });
  }
  return dependents;
}

/** What Kubernetes itself deletes. */
export function deletedWith(root: Resource, view: View): Resource[] {
  if (root.role === 'definition') return root.defines.flatMap((type) => view.list(type));
  if (root.role !== 'namespace') return [root];
  // A namespace's volumes are in volumes.ts, which a delete can do without.
  const types = view.types.filter((type) => type.namespaced && !isStoragePart(type));
  return types.flatMap((type) => view.list(type, root.name));
}

/** What is on these storage clusters, and on every one that connects to them, at any depth. */
function objectsOn(roots: StorageCluster[], view: View): Map<Resource, Dependent> {
  const found = new Map<Resource, Dependent>();
  // Those with storage first, so that a handle which is reached twice is known to lose its data.
  for (const root of roots.toSorted((a, b) => Number(b.ownsStorage) - Number(a.ownsStorage))) {
    const storage = root.ownsStorage ? root : undefined;
    for (const served of servedBy(root, view))
      for (const object of [...view.referrers(served, 'bucket'), ...view.referrers(served, 'access')])
        if (!found.has(object)) found.set(object, { object, storage });
  }
  return found;
}
