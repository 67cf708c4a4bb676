// The read interface on a fixed set of objects, such as the manifests in a repository.
import type { Kind } from '../model/kinds.js';
import { objectKey, type Ref, type Resource, type ResourceOf } from '../model/objects.js';
import type { ClusterReader, ListFilter } from './reader.js';

export class MemoryReader implements ClusterReader {
  private readonly byKey = new Map<string, Resource>();
  /** By kind, and by kind and namespace: a walk for each of many namespaces must not read them all. */
  private readonly lists = new Map<string, Resource[]>();

  constructor(objects: Iterable<Resource>) {
    for (const object of objects) {
      this.byKey.set(objectKey(object), object);
      for (const key of [object.kind, `${object.kind} ${object.namespace}`]) {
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
    const objects = (this.lists.get(namespace === undefined ? kind : `${kind} ${namespace}`) ??
      []) as ResourceOf<K>[];
    return [name === undefined ? objects : objects.filter((object) => object.name === name)];
  }

  mayForce(): Promise<boolean> {
    return Promise.resolve(false);
  }
}
