// The objects that a delete takes down with it.
import type { Resource, StorageCluster } from '../model/objects.js';
import { coverageOf, isCovered, questionsOf } from '../model/relations.js';
import type { View, World } from '../model/view.js';

export interface Dependent {
  object: Resource;
  /** The claim or bucket that it goes with, if it is not reached directly. */
  via?: Resource;
  /** The storage cluster that takes the storage with it, so that Retain does not save the data. */
  storageLostWith?: StorageCluster;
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
  return view.types.filter((type) => type.namespaced).flatMap((type) => view.list(type, root.name));
}

/** What is on these storage clusters, and on every one that connects to them, at any depth. */
function objectsOn(roots: StorageCluster[], view: View): Map<Resource, Dependent> {
  const found = new Map<Resource, Dependent>();
  const visited = new Set<Resource>();
  // Those with storage first, so that a handle which is reached twice is known to lose its data.
  for (const root of roots.toSorted((a, b) => Number(b.ownsStorage) - Number(a.ownsStorage))) {
    const storageLostWith = root.ownsStorage ? root : undefined;
    const queue = [root];
    for (const next of queue) {
      if (visited.has(next)) continue;
      visited.add(next);
      for (const object of view.referrers(next)) {
        if (object.role === 'cluster') queue.push(object);
        else found.set(object, { object, storageLostWith });
      }
    }
  }
  return found;
}
