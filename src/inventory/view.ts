// How the rules read a cluster: at once, from memory. The view notes what they read, so that `consult` can
// bring just that up to date and ask them again.
import { objectKey, type Named, type Resource, type ResourceOf } from '../model/objects.js';
import type { ResourceType } from '../model/resource-type.js';
import type { User } from '../model/users.js';
import type { Scope, Source } from './source.js';

/** An answer came from what was last known of this type, which may be nothing. */
export interface StaleRead {
  type: ResourceType;
  cause: Error;
}

type Permission = boolean | Error;

export class ClusterView {
  private readonly scopesToRefresh: Scope[] = [];
  private readonly questions: (() => Promise<unknown>)[] = [];
  private permissions: Map<string, Permission> | undefined;
  private stale: StaleRead | undefined;

  constructor(private readonly source: Source) {}

  get offline(): boolean {
    return this.source.offline === true;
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

  /** Like `get`, for what only improves the wording: a request does not wait for it, and is not in doubt over it. */
  lastKnown<Target extends Named>(target: Target): ResourceOf<Target['type']> | undefined {
    if (!this.source.watched && this.source.freshness(target) === undefined)
      this.scopesToRefresh.push(target);
    return this.source.inventory.get(target);
  }

  list<Type extends ResourceType>(type: Type, namespace?: string): ResourceOf<Type>[] {
    this.note({ type, namespace });
    return this.source.inventory.list(type, namespace);
  }

  /** A cluster's buckets and the clusters that connect to it, a bucket's shadows, or a claim's bucket. */
  referrers(target: Named): Resource[] {
    return this.types
      .filter((type) => type.refersTo?.().includes(target.type))
      .flatMap((type) => {
        this.note({ type });
        return [...this.source.inventory.referrers(type, target)];
      });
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

  /** What `read` returns, and whether anything that it read may be out of date. */
  checking<T>(read: () => T): { value: T; stale: StaleRead | undefined } {
    const earlier = this.stale;
    this.stale = undefined;
    const value = read();
    const stale = this.stale as StaleRead | undefined;
    this.stale = earlier ?? stale;
    return { value, stale };
  }

  /** Fetches what was read without being known. Undefined if there is nothing, so the answers stand. */
  settle(): Promise<unknown> | undefined {
    const [scopes, questions] = [this.scopesToRefresh.splice(0), this.questions.splice(0)];
    // The facts come first, since they may make a question needless.
    if (scopes.length > 0) return this.source.refresh(scopes);
    return questions.length > 0 ? Promise.all(questions.map((ask) => ask())) : undefined;
  }

  private note(scope: Scope): void {
    const freshness = this.source.freshness(scope);
    if (freshness === undefined) this.scopesToRefresh.push(scope);
    else if (freshness !== 'current') this.stale ??= { type: scope.type, cause: freshness };
  }
}

/** `read` may run several times, so it must have no effects. Only its last result counts. */
export async function consult<T>(source: Source, read: (view: ClusterView) => T): Promise<T> {
  const view = new ClusterView(source);
  for (;;) {
    const result = read(view);
    const settling = view.settle();
    if (!settling) return result;
    await settling;
  }
}

/** Like `consult`, for an answer that is of no use unless it is certain. */
export async function consultOrFail<T>(source: Source, read: (view: ClusterView) => T): Promise<T> {
  const { value, stale } = await consult(source, (view) => view.checking(() => read(view)));
  if (stale) throw stale.cause;
  return value;
}
