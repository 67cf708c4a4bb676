// The read interface on a fixed set of objects, such as the manifests in a repository.
import type { Kind } from '../model/kinds.js';
import { objectKey, type Ref, type Resource, type ResourceOf } from '../model/objects.js';
import type { ClusterReader, ListFilter } from './reader.js';

export class MemoryReader implements ClusterReader {
  private readonly byKey = new Map<string, Resource>();
  /** By kind alone, and with a namespace or a name: thousands of look-ups must not each read them all. */
  private readonly lists = new Map<string, Resource[]>();

  constructor(objects: Iterable<Resource>) {
    for (const object of objects) {
      this.byKey.set(objectKey(object), object);
      for (const key of [
        object.kind,
        `${object.kind} in ${object.namespace}`,
        `${object.kind} named ${object.name}`,
      ]) {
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
    const key =
      name === undefined
        ? namespace === undefined
          ? kind
          : `${kind} in ${namespace}`
        : `${kind} named ${name}`;
    const objects = (this.lists.get(key) ?? []) as ResourceOf<K>[];
    return [objects.filter((object) => namespace === undefined || object.namespace === namespace)];
  }

  mayForce(): Promise<boolean> {
    return Promise.resolve(false);
  }
}
