// The read interface on a fixed set of objects, such as the manifests in a repository.
import type { Kind } from '../model/kinds.js';
import { objectKey, type Ref, type Resource, type ResourceOf } from '../model/objects.js';
import type { ClusterReader, ListFilter } from './reader.js';

function listKey(kind: Kind, { namespace, name }: ListFilter): string {
  if (name !== undefined) return `${kind} named ${name}`;
  return namespace === undefined ? kind : `${kind} in ${namespace}`;
}

export class MemoryReader implements ClusterReader {
  private readonly byKey = new Map<string, Resource>();
  /** By kind alone, and with a namespace or a name: thousands of look-ups must not each read them all. */
  private readonly lists = new Map<string, Resource[]>();

  constructor(objects: Iterable<Resource>) {
    for (const object of objects) {
      this.byKey.set(objectKey(object), object);
      const { kind, namespace, name } = object;
      for (const key of [listKey(kind, {}), listKey(kind, { namespace }), listKey(kind, { name })]) {
        const list = this.lists.get(key) ?? [];
        this.lists.set(key, list);
        list.push(object);
      }
    }
  }

  get<K extends Kind>(kind: K, { namespace, name }: Ref): Promise<ResourceOf<K> | undefined> {
    return Promise.resolve(this.byKey.get(objectKey({ kind, namespace, name })) as ResourceOf<K> | undefined);
  }

  list<K extends Kind>(kind: K, { namespace, name }: ListFilter = {}): ResourceOf<K>[][] {
    const objects = (this.lists.get(listKey(kind, { namespace, name })) ?? []) as ResourceOf<K>[];
    return [objects.filter((object) => namespace === undefined || object.namespace === namespace)];
  }

  mayForce(): Promise<boolean> {
    return Promise.resolve(false);
  }
}
