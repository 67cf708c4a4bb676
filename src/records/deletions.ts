// The deletions that are under way, and who began each: whoever asked for it, or for the root of its cascade.
import type { Ending } from '../inventory/watched.js';
import { objectKey, revisionOf, type Named, type Resource } from '../model/objects.js';
import { questionsOf } from '../model/relations.js';
import { resourceName } from '../model/resource-type.js';
import type { World } from '../model/view.js';
import { approvalOn } from './approval.js';
import type { Attempt } from './attempts.js';
import { laterOf, type Attribution } from './history/entry.js';
import { identityOf } from './leftover.js';
import { RecentMap } from './recent-map.js';

export interface Deletion {
  /** As first seen being deleted. */
  object: Resource;
  revision: number;
  /** Its start was seen, so that `time` and `revision` are the start's. */
  isExact: boolean;
  time: string;
  /** The delete, if this replica admitted it. */
  request?: Pick<Attempt, 'by' | 'askedAt' | 'isAutomatic' | 'owner'>;
  approval?: Pick<Attribution, 'approvedBy' | 'why'>;
  goneAt?: number;
  /** The deletion that took it down. Null if there is none. */
  parent?: Deletion | null;
  /** What its entry in the history says, and when that was read. */
  stored?: { attribution: Promise<Attribution | undefined>; at: number };
}

const REMEMBERED = 5000;
// A controller carries out a cascade within minutes, also after a retry.
const CASCADE_MS = 600_000;
const REREAD_MS = 1000;

export class Deletions {
  /** By objectKey. */
  private readonly open = new Map<string, Deletion>();
  private readonly ended = new RecentMap<Deletion>(REMEMBERED);

  /** `read` gives what the history says of an object's deletion, which another replica may have admitted. */
  constructor(
    private readonly world: World,
    private readonly read: (object: Resource) => Promise<Attribution | undefined>,
  ) {}

  /** The deletion that has begun with this version, if one has. */
  changed(object: Resource, before: Resource | undefined, write: Attempt | undefined): Deletion | undefined {
    const key = objectKey(object);
    if (!object.terminating) this.open.delete(key);
    if (!object.terminating || this.open.has(key)) return undefined;
    const deletion = this.begin(object, before !== undefined, write);
    this.open.set(key, deletion);
    return deletion;
  }

  /** Undefined if it is not known to have been deleted. */
  removed(object: Resource, ending: Ending, writes: Attempt[]): Deletion | undefined {
    const key = objectKey(object);
    const request = writes.findLast(({ next }) => !next);
    // A watch by labels also reports an object as deleted when it only loses one.
    const wentAtOnce = ending === 'seen' && object.finalizers.length === 0 && !object.type.labels;
    const isDeleted = request !== undefined || wentAtOnce || object.terminating;
    const deletion =
      this.open.get(key) ?? (isDeleted ? this.begin(object, ending === 'seen', request) : undefined);
    this.open.delete(key);
    if (deletion) this.ended.set(key, Object.assign(deletion, { goneAt: Date.now() }));
    return deletion;
  }

  /** The deletion of a live object that went during a broken watch, if its root or its history shows one. */
  async missed(object: Resource): Promise<Deletion | undefined> {
    const deletion = this.begin(object, false, undefined);
    return this.parentOf(deletion) || (await this.storedOf(deletion)) ? deletion : undefined;
  }

  isGoing(object: Named): boolean {
    return (
      this.open.has(objectKey(object)) || (this.ended.has(objectKey(object)) && !this.world.view.get(object))
    );
  }

  /** Whether this replica admitted it, or the root of its cascade. */
  wasAdmittedHere(deletion: Deletion): boolean {
    const parent = this.parentOf(deletion);
    return deletion.request !== undefined || (parent !== null && this.wasAdmittedHere(parent));
  }

  /** Ask once the watches have caught up. With `andStored`, its own entry in the history counts too. */
  async attributionOf(deletion: Deletion, andStored = false): Promise<Attribution> {
    const { request, approval } = deletion;
    const parent = this.parentOf(deletion);
    const above = parent && (await this.attributionOf(parent, true));
    let known: Attribution = {};
    if (parent) known = { ...above, via: above?.via ?? identityOf(parent.object) };
    else if (request?.isAutomatic) known = { by: request.by, via: request.owner };
    if (request && !request.isAutomatic) known = laterOf(known, { by: request.by, askedAt: request.askedAt });
    known = { ...known, ...approval };
    return andStored ? laterOf((await this.storedOf(deletion)) ?? {}, known) : known;
  }

  private begin(object: Resource, isExact: boolean, write: Attempt | undefined): Deletion {
    const request = write?.next ? undefined : write;
    const time = isExact || object.deletedAt === '' ? new Date().toISOString() : object.deletedAt;
    return {
      object,
      revision: isExact || object.terminating ? revisionOf(object) : Infinity,
      isExact,
      time: request?.askedAt ?? time,
      request: request && {
        by: request.by,
        askedAt: request.askedAt,
        isAutomatic: request.isAutomatic,
        owner: request.owner,
      },
      approval: approvalOn(request?.object ?? object, Date.parse(time), this.world),
    };
  }

  /** A thousand buckets may ask about one root. A history that cannot be read must not hold up a Leftover. */
  private storedOf(deletion: Deletion): Promise<Attribution | undefined> {
    if (!deletion.stored || Date.now() - deletion.stored.at > REREAD_MS)
      deletion.stored = { attribution: this.read(deletion.object).catch(() => undefined), at: Date.now() };
    return deletion.stored.attribution;
  }

  private parentOf(deletion: Deletion): Deletion | null {
    if (deletion.parent !== undefined) return deletion.parent;
    const isAbove = (other: Deletion | null | undefined): boolean =>
      other === deletion || (!!other && isAbove(other.parent));
    const candidates = this.containersOf(deletion.object).flatMap(
      (container) => this.open.get(objectKey(container)) ?? this.ended.get(objectKey(container)) ?? [],
    );
    deletion.parent = candidates.find((other) => !isAbove(other) && this.couldTake(other, deletion)) ?? null;
    return deletion.parent;
  }

  /** What takes the object down with it, nearest first. */
  private containersOf(object: Resource): Named[] {
    const { view } = this.world;
    const claim = object.role === 'bucket' ? object.claim : undefined;
    const storage = object.role === 'volume' || object.role === 'workload' ? object.cluster : undefined;
    const near = [claim, storage, ...(questionsOf(object).references?.(object) ?? [])].filter(
      (one) => one !== undefined,
    );
    // A cluster's deletion also takes the buckets of the clusters that connect to it.
    for (const named of near) {
      const found = view.get(named);
      const next = found?.role === 'cluster' ? found.connectsTo : undefined;
      if (next && !near.some((one) => objectKey(one) === objectKey(next))) near.push(next);
    }
    const names = { namespace: claim?.namespace ?? object.namespace, definition: resourceName(object.type) };
    const far = view.types.flatMap((type) =>
      type.role === 'namespace' || type.role === 'definition'
        ? [{ type, namespace: '', name: names[type.role] }]
        : [],
    );
    return [...near, ...far];
  }

  private couldTake(parent: Deletion, child: Deletion): boolean {
    const began = Date.parse(child.time);
    // A deletionTimestamp counts whole seconds.
    const wasFirst =
      parent.isExact && child.isExact
        ? parent.revision < child.revision
        : Date.parse(parent.time) < began + 1000;
    if (!wasFirst || parent.goneAt === undefined || parent.goneAt >= began) return wasFirst;
    return began - parent.goneAt < CASCADE_MS && !this.world.view.get(parent.object);
  }
}
