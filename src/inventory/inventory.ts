// The facts about a cluster's objects, in memory: by name, by what they refer to, and by bucket ID.
import {
  bucketIdOf,
  objectKey,
  type Bucket,
  type Named,
  type Resource,
  type ResourceOf,
} from '../model/objects.js';
import { questionsOf } from '../model/relations.js';
import type { BucketType, ResourceType } from '../model/resource-type.js';

/** Most keys have one object, and a set for each would double the inventory's size. */
class Index {
  private readonly entries = new Map<string, Resource | Set<Resource>>();

  add(key: string, object: Resource): void {
    const entry = this.entries.get(key);
    if (entry instanceof Set) entry.add(object);
    else this.entries.set(key, entry ? new Set([entry, object]) : object);
  }

  remove(key: string, object: Resource): void {
    const entry = this.entries.get(key);
    if (entry instanceof Set) entry.delete(object);
    if (entry === object || (entry instanceof Set && entry.size === 0)) this.entries.delete(key);
  }

  get(key: string): Resource[] {
    const entry = this.entries.get(key);
    if (!entry) return [];
    return entry instanceof Set ? [...entry] : [entry];
  }
}

class Table {
  /** By namespace, and then by name. */
  readonly objects = new Map<string, Map<string, Resource>>();
  /** By the objectKey of what they refer to. */
  readonly referrers = new Index();
  readonly byBucketId = new Index();

  put(object: Resource): void {
    this.remove(object);
    const names = this.objects.get(object.namespace) ?? new Map<string, Resource>();
    this.objects.set(object.namespace, names.set(object.name, object));
    this.index('add', object);
  }

  remove({ namespace, name }: Named): void {
    const names = this.objects.get(namespace);
    const stored = names?.get(name);
    if (!names || !stored) return;
    names.delete(name);
    if (names.size === 0) this.objects.delete(namespace);
    this.index('remove', stored);
  }

  private index(action: 'add' | 'remove', object: Resource): void {
    for (const target of questionsOf(object).references?.(object) ?? [])
      if (target) this.referrers[action](objectKey(target), object);
    if (object.role === 'bucket' && bucketIdOf(object) !== '')
      this.byBucketId[action](bucketIdOf(object), object);
  }
}

export class Inventory {
  /** How often it has been written to. */
  changes = 0;
  private readonly tables = new Map<ResourceType, Table>();

  /** `types` are all that it may come to hold. */
  constructor(readonly types: readonly ResourceType[]) {}

  put(object: Resource): void {
    this.changes += 1;
    this.table(object.type).put(object);
  }

  remove(object: Named): void {
    this.changes += 1;
    this.table(object.type).remove(object);
  }

  get<Target extends Named>({ type, namespace, name }: Target): ResourceOf<Target['type']> | undefined {
    return this.table(type).objects.get(namespace)?.get(name) as ResourceOf<Target['type']> | undefined;
  }

  list<Type extends ResourceType>(type: Type, namespace?: string): ResourceOf<Type>[] {
    const { objects } = this.table(type);
    const groups = namespace === undefined ? [...objects.values()] : [objects.get(namespace)];
    return groups.flatMap((names) => [...(names?.values() ?? [])]) as ResourceOf<Type>[];
  }

  /** The objects of that type that refer to the target. */
  referrers(type: ResourceType, target: Named): Resource[] {
    return this.table(type).referrers.get(objectKey(target));
  }

  withBucketId(type: BucketType, id: string): Bucket[] {
    return this.table(type).byBucketId.get(id) as Bucket[];
  }

  private table(type: ResourceType): Table {
    let table = this.tables.get(type);
    if (!table) this.tables.set(type, (table = new Table()));
    return table;
  }
}
