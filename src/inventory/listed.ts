// A command's inventory, filled by listing what is asked for. Its user may be confined to a namespace.
import { authorize } from '../cluster/access-review.js';
import { ApiError, hasStatus, isOverloaded, type KubeApi } from '../cluster/api.js';
import { confirmAbsent } from '../cluster/discovery.js';
import { mapLimited } from '../cluster/limit.js';
import { typePath } from '../cluster/paths.js';
import { whenNotBusy } from '../cluster/retry.js';
import { parseRevision, readList, wentBackwards } from '../cluster/streams.js';
import { refKey, type Named } from '../model/objects.js';
import { readObject } from '../model/read.js';
import { labelSelectorOf, resourceName, type ResourceType } from '../model/resource-type.js';
import type { User } from '../model/users.js';
import { knownTypes } from '../providers/index.js';
import { Inventory } from './inventory.js';
import type { Freshness, Scope, FactSource } from './source.js';

// Up to here, asking for each part is cheaper than one pass over a large cluster.
const FEW = 16;
const READ_MS = 120_000;
// With a limit, an API server whose cache cannot start reads etcd. Without one it answers 429 for as long as a
// conversion webhook is dead. No cluster reaches this one, so a list is still one page.
const WHOLE_LIST = { limit: '1000000000' };

/** References come from other people's objects, and the API server answers an impossible name with an error. */
const canExist = (name: string | undefined): boolean => !name || /^[a-z0-9][a-z0-9.-]*$/.test(name);

function keyOf({ namespace = '', name }: Omit<Scope, 'type'>): string {
  return name === undefined ? `${namespace}/*` : refKey({ namespace, name });
}

export class ListedSource implements FactSource {
  readonly inventory = new Inventory(knownTypes());
  /** The optional types that an answer has done without, because the caller may not list them. */
  private readonly skipped = new Set<ResourceType>();
  private readonly known = new Map<ResourceType, Map<string, Freshness>>();
  private readonly absences = new Map<ResourceType, Promise<Freshness>>();
  /** The highest resourceVersion that a list of each type has had. */
  private readonly revisions = new Map<ResourceType, number>();

  /** `progress` hears of each object as it is read. */
  constructor(
    private readonly api: KubeApi,
    private readonly progress: (type: ResourceType) => void = () => undefined,
  ) {}

  freshness(scope: Scope): Freshness | undefined {
    const known = this.known.get(scope.type);
    const isWithinCurrent = [{}, { namespace: scope.namespace }].some(
      (wider) => known?.get(keyOf(wider)) === 'current',
    );
    const freshness = isWithinCurrent ? 'current' : known?.get(keyOf(scope));
    if (!scope.type.isOptional || scope.name !== undefined || !hasStatus(freshness, 403)) return freshness;
    this.skipped.add(scope.type);
    return 'current';
  }

  async refresh(scopes: Scope[]): Promise<void> {
    const byType = new Map<ResourceType, Map<string, Scope>>();
    for (const scope of scopes) {
      byType.set(scope.type, (byType.get(scope.type) ?? new Map<string, Scope>()).set(keyOf(scope), scope));
    }
    await Promise.all([...byType].map(([type, wanted]) => this.refreshType(type, [...wanted.values()])));
  }

  /** What to tell the caller once the answer is complete. */
  notes(): string[] {
    return [...this.skipped].map(
      (type) => `you may not list every ${type.kind} (${resourceName(type)}), so some may be left out`,
    );
  }

  authorize(user: User, verb: string, object: Named): Promise<boolean | Error> {
    return authorize(this.api, { user, verb, object });
  }

  private async refreshType(type: ResourceType, scopes: Scope[]): Promise<void> {
    const known = this.known.get(type) ?? new Map<string, Freshness>();
    this.known.set(type, known);
    const load = async (scope: Scope): Promise<void> => {
      if (this.freshness(scope) === undefined) known.set(keyOf(scope), await this.read(scope));
    };
    if (scopes.length > FEW || scopes.some((scope) => keyOf(scope) === keyOf({}))) await load({ type });
    const whole = known.get(keyOf({}));
    // Only a lack of rights can spare a narrower read.
    if (whole instanceof Error && !hasStatus(whole, 403))
      for (const scope of scopes) known.set(keyOf(scope), whole);
    else await mapLimited(scopes, load);
  }

  /** In the best version that can be read: while a conversion webhook is dead, that is the stored one. */
  private async read(scope: Scope): Promise<Freshness> {
    if (!canExist(scope.name) || !canExist(scope.namespace)) return 'current';
    let failure: ApiError | undefined;
    for (const version of scope.type.versions) {
      try {
        await this.readVersion(scope, version);
        return 'current';
      } catch (error) {
        if (!(error instanceof ApiError)) throw error;
        if (error.status === 404 && !error.notServed) return 'current';
        // RBAC refuses a list even of what the cluster does not have.
        if (error.status === 403) return (await this.absenceOf(scope.type)) === 'current' ? 'current' : error;
        if ([0, 401].includes(error.status) || isOverloaded(error)) return error;
        if (error.status !== 404) failure ??= error;
      }
    }
    return failure ?? this.absenceOf(scope.type);
  }

  /** Current if the cluster lacks the type, so that it has no objects. It is asked once for each type. */
  private absenceOf(type: ResourceType): Promise<Freshness> {
    const absence =
      this.absences.get(type) ??
      whenNotBusy(() =>
        confirmAbsent(this.api, type, this.inventory.types, AbortSignal.timeout(READ_MS)),
      ).then(
        () => 'current' as const,
        (error: unknown) => {
          if (error instanceof ApiError) return error;
          throw error;
        },
      );
    this.absences.set(type, absence);
    return absence;
  }

  private async readVersion(scope: Scope, version: string): Promise<void> {
    const { type } = scope;
    const [path, signal] = [typePath(type, scope, version), AbortSignal.timeout(READ_MS)];
    const keep = (object: unknown): void => {
      this.inventory.put(readObject(type, object));
      this.progress(type);
    };
    await whenNotBusy(async () => {
      if (scope.name !== undefined) {
        keep((await this.api.call('GET', path, { signal })).body);
        return;
      }
      const seen = this.revisions.get(type) ?? 0;
      const body = await this.api.stream(path, {
        query: { ...WHOLE_LIST, labelSelector: labelSelectorOf(type) },
        signal,
      });
      const revision = parseRevision(await readList(body, keep));
      if (revision < seen) throw wentBackwards();
      this.revisions.set(type, revision);
    });
  }
}
