// Joins what admission lets through with what the watches then see, for the lasting records: Leftovers, the history,
// and the Event of a forced teardown.
import type { Logger } from 'pino';
import type { KubeApi } from '../cluster/api.js';
import type { Ending, InventoryListener, WatchedInventory } from '../inventory/watched.js';
import { recordAt, type Json } from '../model/json.js';
import { revisionOf, type Resource } from '../model/objects.js';
import type { Policy } from '../model/policy.js';
import { isCovered, questionsOf } from '../model/relations.js';
import { isGuarded, type ResourceType } from '../model/resource-type.js';
import type { Request } from '../policy/request.js';
import type { Verdict } from '../policy/verdict.js';
import { Attempts, type Attempt } from '../records/attempts.js';
import { ClaimNames } from '../records/claim-names.js';
import { ClusterLives } from '../records/cluster-lives.js';
import { Deletions } from '../records/deletions.js';
import { Retention } from '../records/history/retention.js';
import { HistoryWriter, storedDeleter } from '../records/history/writer.js';
import { keptManifest, MANIFEST_ROOM } from '../records/manifest.js';
import { RecentMap } from '../records/recent-map.js';
import { LeftoverRecorder } from '../records/recorder.js';
import { recordingOf, type Recording } from '../records/recording.js';
import { LeftoverStore } from '../records/store.js';
import { WorkQueue } from '../records/work-queue.js';
import { attemptOf } from './attempt.js';
import { logFailure } from './faults.js';
import type { Metrics } from './metrics.js';
import { TeardownAnnouncer } from './teardown-event.js';

const EXPIRE_MS = 5000;
const REMEMBERED = 2000;

export class Records implements InventoryListener {
  readonly leftovers: LeftoverStore;
  private readonly recording: Recording;
  private readonly attempts = new Attempts();
  private readonly clusters = new ClusterLives();
  private readonly claims: ClaimNames;
  private readonly deletions: Deletions;
  private readonly recorder: LeftoverRecorder;
  private readonly history: HistoryWriter;
  private readonly retention: Retention;
  private readonly teardowns: TeardownAnnouncer;
  /** Each kind of record has its own, so that one which cannot be written holds up no other. */
  private readonly queues: WorkQueue[] = [];
  /** By UID: what an uncovered object took with it. With that object gone, nothing else shows whose they were. */
  private readonly strangers = new RecentMap<true>(REMEMBERED);

  constructor(
    api: KubeApi,
    private readonly watched: WatchedInventory,
    { policy, log, metrics }: { policy: Policy; log: Logger; metrics: Metrics },
  ) {
    const queueOf = (what: string, failures: { inc(): void }): WorkQueue => {
      const queue = new WorkQueue((error, about, isFirst) => {
        failures.inc();
        if (isFirst) logFailure(log, `cannot write ${what}; will keep trying`, error, about);
      });
      this.queues.push(queue);
      return queue;
    };
    const queue = queueOf('a Leftover', metrics.leftoverWriteFailures);
    const historyQueue = queueOf('the history', metrics.historyWriteFailures);
    const recording = (this.recording = recordingOf(api, watched, policy, log));
    this.claims = new ClaimNames(recording.world);
    const deletions = (this.deletions = new Deletions(recording.world, (object) =>
      storedDeleter(recording, object),
    ));
    this.retention = new Retention(recording, historyQueue);
    this.history = new HistoryWriter({
      ...recording,
      queue: historyQueue,
      deletions,
      retention: this.retention,
    });
    this.leftovers = new LeftoverStore(api, recording.world, queue, watched);
    this.recorder = new LeftoverRecorder({
      ...recording,
      store: this.leftovers,
      queue,
      clusters: this.clusters,
      deletions,
      decided: (deletion, cause) => this.history.ended(deletion, cause ?? 'Destroyed'),
    });
    this.teardowns = new TeardownAnnouncer(api, log, metrics);
    watched.listen(this);
  }

  start(): void {
    this.retention.start();
    setInterval(() => this.expireAttempts(), EXPIRE_MS).unref();
  }

  /** For each validating review. */
  note(request: Request, { allowed, change, outcomes }: Verdict): void {
    if (request.dryRun || !allowed || !change || change.operation === 'CREATE') return;
    const { stored } = change;
    if (change.operation === 'DELETE' && (stored.terminating || !this.history.covers(stored))) return;
    const findings = outcomes.map(({ finding }) => finding);
    const attempt = attemptOf(request, change, findings, this.recording.api.now());
    if (stored.role === 'bucket')
      attempt.manifest = keptManifest(stored, recordAt(request.oldObject), undefined, MANIFEST_ROOM.held);
    this.attempts.expect(attempt, this.watched.inventory.get(stored));
  }

  changed(seen: Resource, stored: Json, before: Resource | undefined): void {
    const object = this.claims.complete(seen);
    if (object.role === 'cluster' && !before)
      this.clusters.began(object, this.watched.hasLoaded(object.type));
    const write = this.attempts.behindChange(object, stored);
    if (!this.concerns(object)) return;
    if (write) this.happened(write);
    const deletion = this.deletions.changed(object, before, write);
    if (deletion) this.history.began(deletion);
    if (isGuarded(object)) this.recorder.changed(object, stored, before, write);
  }

  removed(seen: Resource, ending: Ending, stored?: Json): void {
    const [object, { world }] = [this.claims.complete(seen), this.recording];
    if (object.role === 'cluster') this.clusters.ended(object, stored && revisionOf(object));
    const writes = this.attempts.behindEnd(object, ending);
    const deletion = this.deletions.removed(object, ending, writes);
    if (!this.concerns(object)) {
      for (const { uid } of questionsOf(object).takes?.(object, world) ?? []) this.strangers.set(uid, true);
      this.recorder.forget(object);
      return;
    }
    for (const write of writes) this.happened(write);
    if (isGuarded(object)) this.recorder.removed(object, stored, ending, writes, deletion);
    else if (deletion) this.recording.whenCaughtUp(() => this.history.ended(deletion, 'Destroyed'));
  }

  /** An object that came and went while the watch was broken is known only from admission. */
  listed(type: ResourceType, wasRolledBack: boolean): void {
    if (wasRolledBack && type.role === 'cluster') this.clusters.startAgain();
    for (const object of this.attempts.objects) {
      if (object.type === type && !this.watched.inventory.get(object)) this.removed(object, 'missed');
    }
  }

  /** Resolves once all that has been seen is written, or has failed several times. */
  async idle(): Promise<void> {
    if (this.attempts.objects.length > 0) this.recording.whenCaughtUp(() => undefined);
    // A Leftover's outcome goes into the history.
    for (const queue of [...this.queues, ...this.queues]) {
      await this.recording.caughtUp();
      await queue.idle();
    }
    await this.teardowns.idle();
  }

  private happened(write: Attempt): void {
    this.history.written({ ...write, object: this.claims.complete(write.object) });
    if (write.teardown) this.teardowns.announce(write.teardown);
  }

  private concerns(object: Resource): boolean {
    return !this.strangers.has(object.uid) && isCovered(object, this.recording.world);
  }

  private expireAttempts(): void {
    if (this.attempts.objects.length === 0) return;
    const [now, source] = [this.recording.api.now(), this.watched.asItStands()];
    this.recording.whenCaughtUp(() =>
      this.attempts.expire(now, (object) => source.freshness(object) === 'current'),
    );
  }
}
