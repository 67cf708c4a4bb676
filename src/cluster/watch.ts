// Keeps a store equal to one resource, through whatever the API server and the network do, and can tell
// whether it is. The client library's informer cannot: after a reset it stops, and goes on serving.
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../model/errors.js';
import { ApiError, hasStatus, isOverloaded, type KubeApi } from './api.js';
import { ANSWER_MS, Feed, type Selection, type Store } from './feed.js';

export interface WatchTarget extends Selection {
  /** The collection in each version, best first. While a conversion webhook is dead, only one can be read. */
  paths: readonly string[];
  /** Asked when every path answers 404. Unless it resolves, that is a fault, and the store keeps what it has. */
  confirmAbsent?: () => Promise<void>;
}

export interface WatchObserver {
  /** Called once for a fault that lasts, and at once for each different error that is not the cluster's. */
  failed(error: unknown): void;
  recovered(): void;
}

// Watches end at different times within this span. It sets what an idle replica costs the API server.
const [SHORTEST_WATCH_S, LONGEST_WATCH_S] = [90, 150];
// Short enough that a replica is current within 5 s of a recovery, after an attempt that had just begun to hang.
const LONGEST_BACK_OFF_MS = 1000;
// A missing right lasts until someone grants it, and each refusal is a line in the audit log.
const LONGEST_FORBIDDEN_BACK_OFF_MS = 4000;
// How long requests wait for a fault to pass. It covers one Retry-After, and a reconnection.
const FAULT_GRACE_MS = 4000;
const CONFIRM_MS = 6000;
// After this, a connection from the pool is taken for dead and a new one is tried.
const POOLED_ANSWER_MS = 1000;
// The API server's cache also advances with no event, so a watch may never reach it. This much quiet shows that.
const QUIET_MS = 100;
// How long a write that has been answered gets to come through the cache of a resource that is otherwise quiet.
const [SETTLE_MS, LONGEST_SETTLE_MS] = [40, 1000];
const ABSENT_RECHECK_MS = 300_000;
const POLL_MS = 5;

const pause = (ms: number): Promise<void> => sleep(ms, undefined, { ref: false });

export class Watch {
  /** Whether the first list has been read, or the resource was found not to be served. */
  loaded = false;
  private readonly feed: Feed;
  private phase: 'connecting' | 'open' | 'absent' | 'stopped' = 'connecting';
  private path: string | undefined;
  /** The store holds everything that the API server had at this time, and up to this resourceVersion. */
  private confirmed = { at: -1, revision: 0 };
  private fault: { cause: string; since: number; attempts: number; reported: boolean } | undefined;
  private lastOwnError: string | undefined;
  private retryAt = 0;
  private refusedWatches = 0;
  private shortWatches = 0;
  private fallbackSeconds = 1;
  private endedInOrder = false;
  /** Discovery has shown the resource absent, and its CRD has not changed since. A 404 is then proof enough. */
  private isAbsenceProved = false;
  private wake: () => void = () => undefined;
  private running: Promise<unknown> = Promise.resolve();
  private queued: Promise<string | undefined> | undefined;

  constructor(
    api: KubeApi,
    private readonly target: WatchTarget,
    store: Store,
    private readonly observer: WatchObserver,
  ) {
    this.feed = new Feed(api, target, store);
  }

  /** Why the store may be out of date, as far as is known without asking. */
  get problem(): string | undefined {
    return this.fault?.cause ?? (this.loaded ? undefined : 'it has not been listed yet');
  }

  get isAbsent(): boolean {
    return this.phase === 'absent';
  }

  start(): void {
    void this.run();
  }

  stop(): void {
    this.phase = 'stopped';
    this.feed.close();
    this.wake();
  }

  /** Looks again for a resource that was not served. */
  recheck(): void {
    this.isAbsenceProved = false;
    if (this.phase === 'absent') this.reconnect();
  }

  /**
   * Resolves once the store holds all that the API server has now, or else to why it may not.
   * However many ask, one comparison runs and one waits.
   */
  catchUp(): Promise<string | undefined> {
    this.queued ??= this.running.then(() => {
      this.queued = undefined;
      const confirming = this.confirm();
      this.running = confirming;
      return confirming;
    });
    return this.queued;
  }

  private async confirm(): Promise<string | undefined> {
    const asked = performance.now();
    for (;;) {
      if (this.phase === 'open') await this.compare();
      if (this.confirmed.at >= asked) return undefined;
      if (this.phase === 'absent') this.reconnect();
      const now = performance.now();
      if (now - (this.fault?.since ?? now) > FAULT_GRACE_MS || now - asked > CONFIRM_MS) {
        return this.problem ?? 'its watch is behind the API server';
      }
      await pause(POLL_MS);
    }
  }

  private async compare(): Promise<void> {
    const at = performance.now();
    try {
      const written = await this.feed.latestWrite(this.path ?? '', this.confirmed.revision, POOLED_ANSWER_MS);
      const isLate = (): boolean => performance.now() > at + CONFIRM_MS;
      // That write was probably to another resource. A server that is slow to answer is as slow to fill its cache.
      const quietMs = Math.min(SETTLE_MS + 3 * (performance.now() - at), LONGEST_SETTLE_MS);
      const isLevel =
        (await this.has(written, quietMs, isLate)) ||
        (await this.has(await this.feed.latest(this.path ?? '', POOLED_ANSWER_MS), QUIET_MS, isLate));
      if (isLevel) this.confirmAs(at, written);
      // Either nothing happened or the watch has gone silent. A new one brings whatever was missed.
      else this.reconnect();
    } catch (error) {
      this.note(error);
      this.reconnect();
    }
  }

  private async has(revision: number, quietMs: number, isLate: () => boolean): Promise<boolean> {
    const isKnown = revision <= this.confirmed.revision && this.feed.position !== undefined;
    return isKnown || this.reaches(revision, quietMs, isLate);
  }

  /** False once the watch has brought nothing for `quietMs`, or waiting is pointless. */
  private async reaches(revision: number, quietMs: number, isPointless: () => boolean): Promise<boolean> {
    let [seen, quietPolls] = [this.feed.position, 0];
    while (!((this.feed.position ?? 0) >= revision)) {
      // Polls are counted, not time: a process that was busy has not read its sockets either.
      if (quietPolls++ * POLL_MS > quietMs || isPointless()) return false;
      await pause(POLL_MS);
      if (this.feed.position !== seen) [seen, quietPolls] = [this.feed.position, 0];
    }
    return true;
  }

  private async run(): Promise<void> {
    while (!this.isStopped()) {
      const disturbed = new Promise<void>((resolve) => (this.wake = resolve));
      try {
        await this.connect();
        const recheck =
          this.phase === 'absent' && setTimeout(() => this.recheck(), ABSENT_RECHECK_MS).unref();
        if (!this.isStopped()) await disturbed;
        if (recheck) clearTimeout(recheck);
      } catch (error) {
        this.note(error);
      }
      this.enter('connecting');
      await pause(Math.max(0, this.retryAt - performance.now()));
    }
    this.feed.close();
  }

  private async connect(): Promise<void> {
    const isRoutine = this.endedInOrder && !this.fault && this.path === this.target.paths[0];
    this.endedInOrder = false;
    const at = performance.now();
    const revision = isRoutine ? undefined : await this.chooseVersion();
    this.loaded = true;
    if (this.path === undefined) {
      this.confirmAs(at, 0);
      this.enter('absent');
      return;
    }
    const opening = performance.now();
    const stream = await this.open(this.path);
    // A server that was slow to accept the watch may be as slow to send what it has.
    const quietMs = QUIET_MS + 3 * (performance.now() - opening);
    if (revision !== undefined) await this.reaches(revision, quietMs, () => stream.ended);
    if (stream.ended) return;
    if (revision !== undefined) this.confirmAs(at, revision);
    this.enter('open');
  }

  /** Settles on the best version that can be read, and lists it unless the watch can resume. */
  private async chooseVersion(): Promise<number | undefined> {
    // All at once, so that a network that hangs costs one timeout and not one for each.
    const candidates = this.target.paths.map((path) => ({ path, latest: this.feed.latest(path, ANSWER_MS) }));
    for (const { latest } of candidates) latest.catch(() => undefined);
    const errors: ApiError[] = [];
    for (const { path, latest } of candidates) {
      try {
        const revision = await latest;
        // An API server that ran on through a restore of etcd still has the lost objects in its cache.
        await this.feed.latestWrite(path, revision, ANSWER_MS);
        if (!this.canResume(path, revision)) await this.feed.list(path);
        this.path = path;
        this.isAbsenceProved = false;
        return revision;
      } catch (error) {
        // A server that is too busy for one version is too busy for the next.
        if (!(error instanceof ApiError) || isOverloaded(error)) throw error;
        if (error.status !== 404) errors.push(error);
      }
    }
    const [soonest] = errors.sort((a, b) => a.retryAfterMs - b.retryAfterMs);
    if (soonest) throw soonest;
    if (!this.target.confirmAbsent) throw new ApiError(0, 'a resource that every cluster has answers 404');
    if (!this.isAbsenceProved) await this.target.confirmAbsent();
    this.isAbsenceProved = true;
    this.feed.empty();
    this.path = undefined;
    return undefined;
  }

  private canResume(path: string, latest: number): boolean {
    // Only a list shows whether a version can be read.
    return path === this.path && latest >= (this.feed.position ?? Infinity) && this.refusedWatches < 3;
  }

  private async open(path: string): Promise<{ ended: boolean }> {
    const stream = { ended: false };
    const [opened, seconds] = [performance.now(), this.watchSeconds(path)];
    try {
      await this.feed.watch(path, seconds, (error) => {
        stream.ended = true;
        this.endedInOrder = error === undefined && performance.now() - opened > (seconds * 1000) / 2;
        if (error !== undefined) this.note(error);
        // One that is closed at once, again and again, must not become a busy loop of lists.
        this.shortWatches = performance.now() - opened < LONGEST_BACK_OFF_MS ? this.shortWatches + 1 : 0;
        const spacing = LONGEST_BACK_OFF_MS * Math.min(this.shortWatches / 4, 1);
        this.retryAt = Math.max(this.retryAt, opened + spacing);
        this.reconnect();
      });
    } catch (error) {
      if (!isOverloaded(error)) this.refusedWatches += 1;
      throw error;
    }
    this.refusedWatches = 0;
    return stream;
  }

  /** A lesser version may lack fields, so its watch soon ends and the best is tried again. */
  private watchSeconds(path: string): number {
    const usual = SHORTEST_WATCH_S + Math.floor(Math.random() * (LONGEST_WATCH_S - SHORTEST_WATCH_S));
    this.fallbackSeconds = path === this.target.paths[0] ? 1 : Math.min(2 * this.fallbackSeconds, usual);
    return path === this.target.paths[0] ? usual : this.fallbackSeconds;
  }

  private confirmAs(at: number, revision: number): void {
    this.confirmed = { at, revision };
    if (this.fault?.reported) this.observer.recovered();
    this.fault = undefined;
    this.lastOwnError = undefined;
  }

  private note(error: unknown): void {
    if (this.isStopped()) return;
    const now = performance.now();
    const fault = (this.fault ??= { cause: '', since: now, attempts: 0, reported: false });
    fault.cause = messageOf(error);
    this.isAbsenceProved = false;
    const longest = hasStatus(error, 403) ? LONGEST_FORBIDDEN_BACK_OFF_MS : LONGEST_BACK_OFF_MS;
    const backOff = Math.min(50 * 2 ** fault.attempts++, longest) * (0.5 + Math.random() / 2);
    this.retryAt = Math.max(this.retryAt, now + Math.max(backOff, retryAfterOf(error)));
    if (error instanceof ApiError) {
      if (fault.reported || now - fault.since < FAULT_GRACE_MS) return;
    } else {
      if (this.lastOwnError === fault.cause) return;
      this.lastOwnError = fault.cause;
    }
    fault.reported = true;
    this.observer.failed(error);
  }

  private reconnect(): void {
    this.enter('connecting');
    this.wake();
  }

  private enter(phase: Watch['phase']): void {
    if (!this.isStopped()) this.phase = phase;
  }

  private isStopped(): boolean {
    return this.phase === 'stopped';
  }
}

function retryAfterOf(error: unknown): number {
  return error instanceof ApiError ? error.retryAfterMs : 0;
}
