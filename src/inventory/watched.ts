// The server's inventory, kept current by a watch on each resource.
import { authorize } from '../cluster/access-review.js';
import type { KubeApi } from '../cluster/api.js';
import { confirmAbsent } from '../cluster/discovery.js';
import type { Store } from '../cluster/feed.js';
import { typePath } from '../cluster/paths.js';
import { Watch, type WatchObserver } from '../cluster/watch.js';
import { textAt, type Json } from '../model/json.js';
import type { Resource } from '../model/objects.js';
import { readObject } from '../model/read.js';
import { labelSelectorOf, resourceName, type ResourceType } from '../model/resource-type.js';
import { CUSTOM_TYPES, DEFINITION, knownTypes } from '../providers/index.js';
import { definitionNames, NAMESPACE } from '../providers/kubernetes.js';
import { bounded } from './bounded.js';
import { Inventory } from './inventory.js';
import type { Freshness, FactSource } from './source.js';

// A CRD is served a moment after the event that says so, and up to 5 s after it with several API servers.
const RECHECK_AFTER_MS = [0, 1000, 6000];

/** How an object's end came to be known: by its event, by a list that lacked it, or by such a list after a restore of etcd. */
export type Ending = 'seen' | 'missed' | 'rolledBack';

/** `stored` is the whole object, which the inventory does not keep. */
export interface InventoryListener {
  changed(object: Resource, stored: Json, before: Resource | undefined): void;
  /** Unless its end was seen, there is no `stored`, and `object` is as it was last seen. */
  removed(object: Resource, ending: Ending, stored?: Json): void;
  listed(type: ResourceType, wasRolledBack: boolean): void;
}

export class WatchedInventory {
  readonly inventory = new Inventory(knownTypes());
  readonly watches = new Map<ResourceType, Watch>();
  /** Every watch, with the name of its resource. */
  readonly all: { resource: string; watch: Watch }[] = [];
  private readonly stores = new Map<ResourceType, Store[]>();
  private listener: InventoryListener | undefined;
  private isRunning = false;

  constructor(
    private readonly api: KubeApi,
    private readonly observerOf: (resource: string) => WatchObserver,
  ) {
    for (const type of knownTypes()) if (type !== DEFINITION) this.addWatch(type);
    const target = { paths: [typePath(DEFINITION)], metadataOnly: true };
    const definitions = new Watch(api, target, this.definitionStore(), observerOf(resourceName(DEFINITION)));
    this.runBeside(resourceName(DEFINITION), definitions);
  }

  get loaded(): boolean {
    return [...this.watches.values()].every((watch) => watch.loaded);
  }

  hasLoaded(type: ResourceType): boolean {
    return this.watches.get(type)?.loaded === true;
  }

  /** Resolves once each resource that the cluster has holds all that happened before now, or is out of date. */
  async catchUpAll(): Promise<void> {
    await Promise.all(
      [...this.watches.values()].filter((watch) => !watch.isAbsent).map((watch) => watch.catchUp()),
    );
  }

  listen(listener: InventoryListener): void {
    this.listener = listener;
  }

  /** Has the watch of that type fill another store too. Call it before `start`. */
  share(type: ResourceType, store: Store): Watch {
    const watch = this.watchOf(type);
    this.stores.get(type)?.push(store);
    return watch;
  }

  /** Has a watch start and stop with the inventory's own, and look again when its CRD appears. */
  runBeside(resource: string, watch: Watch): void {
    this.all.push({ resource, watch });
  }

  start(): void {
    this.isRunning = true;
    for (const { watch } of this.all) watch.start();
  }

  stop(): void {
    this.isRunning = false;
    for (const { watch } of this.all) watch.stop();
  }

  /** For one request, which sees every write that was answered before it. `budgetMs` bounds all its waiting. */
  forRequest(budgetMs: number): FactSource {
    let known: Map<ResourceType, Freshness> | undefined;
    let deadline: AbortSignal | undefined;
    const signal = (): AbortSignal => (deadline ??= AbortSignal.timeout(Math.ceil(budgetMs)));
    return {
      inventory: this.inventory,
      watched: true,
      freshness: ({ type }) => known?.get(type),
      refresh: async (scopes) => {
        const found = (known ??= new Map());
        const types = [...new Set(scopes.map(({ type }) => type))];
        await Promise.all(types.map(async (type) => found.set(type, await this.catchUp(type, signal()))));
      },
      authorize: (user, verb, object) => authorize(this.api, { user, verb, object }, signal()),
    };
  }

  /** As the watches stand, with no request to the API server. */
  asItStands(): FactSource {
    return {
      ...this.forRequest(0),
      freshness: ({ type }) => freshnessOf(this.watchOf(type).problem),
    };
  }

  private addWatch(type: ResourceType): Watch {
    const target = {
      paths: type.versions.map((version) => typePath(type, {}, version)),
      allNamespaces: type.namespaced,
      labelSelector: labelSelectorOf(type),
      metadataOnly: type === NAMESPACE,
      confirmAbsent: () => confirmAbsent(this.api, type, this.inventory.types),
    };
    const stores = [this.storeOf(type)];
    this.stores.set(type, stores);
    const watch = new Watch(this.api, target, allOf(stores), this.observerOf(resourceName(type)));
    this.watches.set(type, watch);
    this.runBeside(resourceName(type), watch);
    return watch;
  }

  /** A type that providers only consult costs nothing until one reads it. */
  private watchOf(type: ResourceType): Watch {
    const known = this.watches.get(type);
    if (known) return known;
    const watch = this.addWatch(type);
    if (this.isRunning) watch.start();
    return watch;
  }

  private catchUp(type: ResourceType, deadline: AbortSignal): Promise<Freshness> {
    return new Promise((resolve, reject) => {
      const late = (): void => resolve(new Error('its watch did not catch up in time'));
      if (deadline.aborted) late();
      deadline.addEventListener('abort', late, { once: true });
      this.watchOf(type)
        .catchUp()
        .then((problem) => resolve(freshnessOf(problem)), reject);
    });
  }

  private recheck(crdName: string): void {
    for (const { resource, watch } of this.all) {
      if (resource !== crdName) continue;
      for (const ms of RECHECK_AFTER_MS) setTimeout(() => watch.recheck(), ms).unref();
    }
  }

  /** Any CRD that changes may be one that a watch waits for. Only the guarded ones are kept. */
  private definitionStore(): Store {
    const store = this.storeOf(DEFINITION);
    const ifGuarded = (keep: (crd: Json) => void) => (crd: Json) => {
      this.recheck(textAt(crd, 'metadata', 'name'));
      if (definitionNames(CUSTOM_TYPES).includes(textAt(crd, 'metadata', 'name'))) keep(crd);
    };
    return {
      put: ifGuarded((crd) => store.put(crd)),
      remove: ifGuarded((crd) => store.remove(crd)),
      replace(wasRolledBack) {
        const fresh = store.replace(wasRolledBack);
        return { add: ifGuarded((crd) => fresh.add(crd)), commit: () => fresh.commit() };
      },
    };
  }

  private storeOf(type: ResourceType): Store {
    const { inventory } = this;
    const remove = (object: Resource, ending: Ending, stored?: Json): void => {
      inventory.remove(object);
      this.listener?.removed(object, ending, stored);
    };
    const put = (stored: Json, replaced: Ending = 'missed'): Resource => {
      const object = bounded(readObject(type, stored));
      const before = inventory.get(object);
      const isSame = before?.uid === object.uid;
      if (before && !isSame) remove(before, replaced);
      inventory.put(object);
      this.listener?.changed(object, stored, isSame ? before : undefined);
      return object;
    };
    return {
      put,
      remove: (stored) => remove(bounded(readObject(type, stored)), 'seen', stored),
      replace: (wasRolledBack) => {
        const [listed, ending] = [new Set<Resource>(), wasRolledBack ? 'rolledBack' : 'missed'] as const;
        const commit = (): void => {
          for (const object of inventory.list(type)) if (!listed.has(object)) remove(object, ending);
          this.listener?.listed(type, wasRolledBack);
        };
        return { add: (stored) => listed.add(put(stored, ending)), commit };
      },
    };
  }
}

function allOf(stores: Store[]): Store {
  return {
    put: (object) => stores.forEach((store) => store.put(object)),
    remove: (object) => stores.forEach((store) => store.remove(object)),
    replace(wasRolledBack) {
      const lists = stores.map((store) => store.replace(wasRolledBack));
      return {
        add: (object) => lists.forEach((list) => list.add(object)),
        commit: () => lists.forEach((list) => list.commit()),
      };
    },
  };
}

function freshnessOf(problem: string | undefined): Freshness {
  return problem === undefined ? 'current' : new Error(problem);
}
