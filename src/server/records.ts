// The lasting records of what admission lets through: Leftovers, and the Event and count of a forced teardown.
import type { Logger } from 'pino';
import type { KubeApi } from '../cluster/api.js';
import type { WatchedInventory } from '../inventory/watched.js';
import { RecentMap } from '../records/recent-map.js';
import { LeftoverRecorder } from '../records/recorder.js';
import { LEFTOVER_CRD } from '../records/leftover.js';
import { LeftoverStore } from '../records/store.js';
import { WorkQueue } from '../records/work-queue.js';
import { recordAt } from '../model/json.js';
import { objectKey } from '../model/objects.js';
import { droppedFinalizers } from '../model/relations.js';
import { isGuarded } from '../model/resource-type.js';
import type { ForcedTeardown } from '../policy/finding.js';
import type { Policy } from '../model/policy.js';
import type { Request } from '../policy/request.js';
import type { Verdict } from '../policy/verdict.js';
import { logFailure, watchLogger } from './faults.js';
import type { Metrics } from './metrics.js';
import { RemovalFollower, type Removal } from './removal-follower.js';
import { teardownNote, writeTeardownEvent } from './teardown-event.js';

// An access can be forced one finalizer at a time. Remembering this many objects covers that amply.
const REMEMBERED = 1000;

export class Records {
  readonly leftovers: LeftoverStore;
  private readonly queue: WorkQueue;
  private readonly recorder: LeftoverRecorder;
  private readonly follower: RemovalFollower;
  private readonly announced = new RecentMap<true>(REMEMBERED);

  constructor(
    private readonly api: KubeApi,
    watched: WatchedInventory,
    private readonly guard: { policy: Policy; log: Logger; metrics: Metrics },
  ) {
    const { policy, log, metrics } = guard;
    this.queue = new WorkQueue((error, about, isFirst) => {
      metrics.leftoverWriteFailures.inc();
      if (isFirst) logFailure(log, 'cannot write a Leftover; will keep trying', error, about);
    });
    this.leftovers = new LeftoverStore(api, watched.inventory, this.queue, watchLogger(log, LEFTOVER_CRD));
    this.recorder = new LeftoverRecorder({ api, policy, watched, store: this.leftovers, queue: this.queue });
    this.follower = new RemovalFollower(api, log, (removal, isGone) => this.removed(removal, isGone));
    watched.listen(this.recorder);
    watched.runBeside(LEFTOVER_CRD, this.leftovers.watch);
  }

  /** For each validating review. */
  note({ dryRun, oldObject, user }: Request, { allowed, change, outcomes }: Verdict): void {
    if (dryRun || !allowed || !change || change.operation === 'CREATE' || !isGuarded(change.stored)) return;
    const [object, stored, by] = [change.stored, recordAt(oldObject), user.username];
    const findings = outcomes.map(({ finding }) => finding);
    if (object.role === 'bucket' && findings.some(({ reason }) => reason === 'BucketRetained')) {
      this.recorder.retaining(object, stored, by);
    }
    if (change.operation !== 'UPDATE' || change.byController || change.subResource !== '') return;
    const finalizers = droppedFinalizers(object, change.next);
    const teardown = findings.find((finding) => finding.teardown)?.teardown;
    if (finalizers.length > 0) this.follower.expect({ object, stored, finalizers, by, teardown });
  }

  async idle(): Promise<void> {
    await Promise.all([this.follower.idle(), this.queue.idle()]);
    await this.queue.idle();
  }

  private async removed({ object, stored, by, teardown }: Removal, isGone: boolean): Promise<void> {
    this.recorder.removedByHand(
      object,
      stored,
      { cause: teardown ? 'Forced' : 'Stripped', by, why: teardown?.why },
      isGone,
    );
    if (teardown) await this.announce(teardown);
  }

  private async announce(teardown: ForcedTeardown): Promise<void> {
    const { object, stall } = teardown;
    const { log, metrics } = this.guard;
    if (this.announced.has(object.uid)) return;
    this.announced.set(object.uid, true);
    const fields = { object: objectKey(object), objectUid: object.uid };
    const isFirst = await writeTeardownEvent(this.api, teardown).catch((error: unknown) => {
      logFailure(log, 'cannot write the TeardownForced Event', error, fields);
      return true;
    });
    if (!isFirst) return;
    metrics.forcedTeardowns.inc({ namespace: object.namespace, name: object.name, reason: stall });
    log.warn({ ...fields, note: teardownNote(teardown) }, 'teardown forced');
  }
}
