// A view of a source. It notes what is read, so that `consult` can bring just that up to date and ask again.
import {
  bucketIdOf,
  objectKey,
  type Bucket,
  type Named,
  type Resource,
  type ResourceOf,
} from '../model/objects.js';
import type { ResourceType, Role } from '../model/resource-type.js';
import type { User } from '../model/users.js';
import type { Checked, StaleRead, View } from '../model/view.js';
import type { Scope, FactSource } from './source.js';

type Permission = boolean | Error;

export class ClusterView implements View {
  private readonly scopesToRefresh = new Map<ResourceType | Scope, Scope>();
  private readonly questions: (() => Promise<unknown>)[] = [];
  private permissions: Map<string, Permission> | undefined;
  private stale: StaleRead | undefined;
  private wantsLastKnown = false;

  constructor(private readonly source: FactSource) {}

  get offline(): boolean {
    return this.source.offline === true;
  }

  get isPartial(): boolean {
    return this.source.isPartial === true;
  }

  get types(): readonly ResourceType[] {
    return this.source.inventory.types;
  }

  get<Target extends Named>(target: Target): ResourceOf<Target['type']> | undefined {
    if (target.name === '') return undefined;
    this.note(target);
    return this.source.inventory.get(target);
  }

  namespace(name: string): Resource | undefined {
    const type = this.types.find(({ role }) => role === 'namespace');
    return type && this.get({ type, namespace: '', name });
  }

  list<Type extends ResourceType>(type: Type, namespace?: string): ResourceOf<Type>[] {
    this.note({ type, namespace });
    return this.source.inventory.list(type, namespace);
  }

  referrers<Wanted extends Role = Role>(target: Named, role?: Wanted): Extract<Resource, { role: Wanted }>[] {
    return this.types
      .filter((type) => (role === undefined || type.role === role) && type.refersTo?.().includes(target.type))
      .flatMap((type) => {
        this.note({ type });
        return this.source.inventory.referrers(type, target) as Extract<Resource, { role: Wanted }>[];
      });
  }

  withSameId(bucket: Bucket): Bucket[] {
    const [id, driver] = [bucketIdOf(bucket), bucket.driver ?? ''];
    const storage = bucket.type.storageOf(driver);
    const found: Bucket[] = [];
    for (const type of id === '' ? [] : this.types) {
      if (type.role !== 'bucket' || type.storageOf(driver) !== storage) continue;
      // Another API's object is a second road to a holder, so one that cannot be read is no cause for alarm.
      if (type === bucket.type) this.note({ type });
      else this.aside(() => this.note({ type }));
      for (const other of this.source.inventory.withBucketId(type, id))
        if (type.storageOf(other.driver ?? '') === storage) found.push(other);
    }
    return found;
  }

  /** Whether the user holds the verb on the object, or why that cannot be found out. */
  may(user: User, verb: string, object: Named): Permission {
    const permissions = (this.permissions ??= new Map<string, Permission>());
    const key = `${verb} ${objectKey(object)}`;
    if (!permissions.has(key)) {
      this.questions.push(async () => permissions.set(key, await this.source.authorize(user, verb, object)));
    }
    return permissions.get(key) ?? false;
  }

  checking<T>(read: () => T): Checked<T> {
    const checked = this.aside(read);
    this.stale ??= checked.stale;
    return checked;
  }

  aside<T>(read: () => T): Checked<T> {
    const earlier = this.stale;
    this.stale = undefined;
    const checked = { value: read(), stale: this.stale };
    this.stale = earlier;
    return checked;
  }

  lastKnown<T>(read: () => T): T {
    const earlier = this.wantsLastKnown;
    this.wantsLastKnown = true;
    const { value } = this.aside(read);
    this.wantsLastKnown = earlier;
    return value;
  }

  get isSettled(): boolean {
    return this.scopesToRefresh.size === 0 && this.questions.length === 0;
  }

  /** Fetches what was read without being known. Resolves to whether the answers that it gave still stand. */
  async settle(): Promise<boolean> {
    const [scopes, questions] = [[...this.scopesToRefresh.values()], this.questions.splice(0)];
    this.scopesToRefresh.clear();
    const { source } = this;
    const before = source.inventory.changes;
    // The facts come first, since they may make a question needless.
    await (scopes.length > 0 ? source.refresh(scopes) : Promise.all(questions.map((ask) => ask())));
    const isAsItWas = questions.length === 0 && source.inventory.changes === before;
    return isAsItWas && scopes.every((scope) => source.freshness(scope) === 'current');
  }

  private note(scope: Scope): void {
    if (this.wantsLastKnown && this.source.watched) return;
    const freshness = this.source.freshness(scope);
    // A watch brings its whole type up to date.
    if (freshness === undefined) this.scopesToRefresh.set(this.source.watched ? scope.type : scope, scope);
    else if (freshness !== 'current') this.stale ??= { type: scope.type, cause: freshness };
  }
}

/** `read` may run several times, so it must have no effects. Only its last result counts. */
export async function consult<T>(source: FactSource, read: (view: ClusterView) => T): Promise<T> {
  const view = new ClusterView(source);
  for (;;) {
    const result = read(view);
    if (view.isSettled || (await view.settle())) return result;
  }
}

/** Like `consult`, for an answer that is of no use unless it is certain. */
export async function consultOrFail<T>(source: FactSource, read: (view: ClusterView) => T): Promise<T> {
  const { value, stale } = await consult(source, (view) => view.checking(() => read(view)));
  if (stale) throw stale.cause;
  return value;
}
