// Writes the history: an entry for each deletion, and for each write that approves, unprotects, retains, forces or edits.
import { dependentsOf } from '../../impact/cascade.js';
import { hasDataUnder } from '../../impact/governance.js';
import { holderBehind } from '../../model/holder.js';
import { bucketIdOf, homeNamespace, objectKey, type Resource } from '../../model/objects.js';
import { approvalOn } from '../approval.js';
import type { Attempt } from '../attempts.js';
import type { Deletion, Deletions } from '../deletions.js';
import { identityOf, refOf } from '../leftover.js';
import type { Recording } from '../recording.js';
import { upsert } from '../upsert.js';
import type { WorkQueue } from '../work-queue.js';
import {
  correctedEntry,
  entryName,
  entryPath,
  nameIn,
  readEntry,
  storedForm,
  type Attribution,
  type DeleteOutcome,
  type EntrySpec,
  type HistoryEntry,
} from './entry.js';
import type { Retention } from './retention.js';

// The replica that admitted a delete writes first, so that the entry and its log line have the name from the start.
const HEAD_START_MS = 2000;
const READ_MS = 3000;

interface WriterParts extends Recording {
  queue: WorkQueue;
  deletions: Deletions;
  retention: Retention;
}

/** Only the roots of cascades are not themselves a bucket, a key or storage. */
const isOnlyRoot = ({ role }: Resource): boolean =>
  role === 'namespace' || role === 'claim' || role === 'definition';

/** What the history says of who deleted the object. */
export async function storedDeleter(
  { api, world }: Recording,
  object: Resource,
): Promise<Attribution | undefined> {
  if (world.policy.keepHistory === 0) return undefined;
  const stored = await api.find(entryPath(entryName(object, 'Deleted')), {
    signal: AbortSignal.timeout(READ_MS),
  });
  if (!stored) return undefined;
  const { by, askedAt, via, approvedBy, why } = readEntry(stored).spec;
  return { by, askedAt, via, approvedBy, why };
}

export class HistoryWriter {
  private readonly outcomes = new WeakMap<Deletion, DeleteOutcome>();
  private readonly logged = new WeakSet<Deletion>();

  constructor(private readonly parts: WriterParts) {}

  /** Whether the history has a place for a delete of the object. Ask while what it takes is still there. */
  covers(object: Resource): boolean {
    return (
      !isOnlyRoot(object) ||
      object.role === 'claim' ||
      dependentsOf(object, this.parts.world).length > 0 ||
      hasDataUnder(object, this.parts.world)
    );
  }

  /** An update that has happened. */
  written({ object, next = object, actions, by, askedAt, teardown }: Attempt): void {
    // The same write may give the approval, or take it away.
    const [approval] = [next, object].flatMap(
      (one) => approvalOn(one, Date.parse(askedAt), this.parts.world) ?? [],
    );
    for (const action of actions.filter((one) => one !== 'Deleted')) {
      const spec = { time: askedAt, action, by, askedAt, ...approval, why: teardown?.why ?? approval?.why };
      // An access can be forced one finalizer at a time.
      const name = entryName(object, action, action === 'Forced' ? '' : object.resourceVersion);
      const entry = this.entryOf(name, object, spec);
      this.parts.queue.add(name, { object: objectKey(object), action, by }, () => this.store(entry, true));
    }
  }

  began(deletion: Deletion): void {
    const { object, request } = deletion;
    if (isOnlyRoot(object) && (!request || request.isAutomatic)) return;
    const { deletions, whenCaughtUp } = this.parts;
    whenCaughtUp(() => {
      if (deletions.wasAdmittedHere(deletion)) this.enqueue(deletion);
      else whenCaughtUp(() => this.outcomes.has(deletion) || this.enqueue(deletion), HEAD_START_MS);
    });
  }

  ended(deletion: Deletion, outcome: DeleteOutcome): void {
    if (isOnlyRoot(deletion.object)) return;
    this.outcomes.set(deletion, outcome);
    if (this.parts.deletions.wasAdmittedHere(deletion)) this.enqueue(deletion);
    else this.parts.whenCaughtUp(() => this.enqueue(deletion), HEAD_START_MS);
  }

  private enqueue(deletion: Deletion): void {
    const { object, time, request } = deletion;
    const { deletions, queue } = this.parts;
    // A controller's record and its owner are one bucket, with one entry.
    const owner = object.role === 'bucket' ? object.recordOf : undefined;
    if (owner && deletions.isGoing(owner) && request?.isAutomatic !== false) return;
    const name = entryName(object, 'Deleted');
    queue.add(name, { object: objectKey(object), action: 'Deleted', by: request?.by }, async () => {
      const attribution = await deletions.attributionOf(deletion);
      const outcome = isOnlyRoot(object) ? undefined : (this.outcomes.get(deletion) ?? 'Pending');
      const isNews = deletions.wasAdmittedHere(deletion) && !this.logged.has(deletion);
      await this.store(
        this.entryOf(name, object, { time, action: 'Deleted', ...attribution, outcome }),
        isNews,
      );
      this.logged.add(deletion);
    });
  }

  private entryOf(name: string, object: Resource, act: Omit<EntrySpec, 'object'>): HistoryEntry {
    const holder = holderBehind(object, this.parts.world);
    const primary = holder?.primary ?? object;
    const spec = {
      ...act,
      object: identityOf(object),
      claim: primary.role === 'bucket' ? refOf(primary.claim ?? holder?.claim) : undefined,
      bucketId: bucketIdOf(holder?.object ?? object) || undefined,
      keyId: (object.role === 'access' && object.keyId) || undefined,
    };
    return { name, namespace: homeNamespace(object.role === 'claim' ? object : primary), spec };
  }

  /** Whoever creates the entry logs it. Where none is kept, `isNews` keeps the replicas from all doing so. */
  private async store(entry: HistoryEntry, isNews: boolean): Promise<void> {
    const { api, world, retention } = this.parts;
    if (world.policy.keepHistory === 0) {
      if (isNews) this.log(entry, 'history');
      return;
    }
    const { record, did } = await upsert(api, entryPath, storedForm(entry), correctedEntry);
    if (did === 'nothing') return;
    this.log(readEntry(record), did === 'create' ? 'history' : 'history updated');
    retention.grew(entry.namespace);
  }

  private log({ name: entry, namespace, spec }: HistoryEntry, message: string): void {
    const { time: at, action, object, bucketId, keyId, by, via, approvedBy, why, outcome } = spec;
    const { kind, name, uid: objectUid } = object;
    const what = {
      entry,
      at,
      action,
      object: nameIn(object),
      kind,
      namespace,
      name,
      objectUid,
      bucketId,
      keyId,
    };
    this.parts.log.info({ ...what, by, via: via && nameIn(via), approvedBy, why, outcome }, message);
  }
}
