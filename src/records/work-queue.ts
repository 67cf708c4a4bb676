// Background writes that are retried until they succeed. None can hold up a verdict.
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { ApiError } from '../cluster/api.js';
import { REQUESTS_AT_ONCE } from '../cluster/limit.js';

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 15_000;
const HOPEFUL_FAILURES = 3;
// A cluster's worth of buckets, should they all go while nothing can be written.
const LONGEST_QUEUE = 50_000;

interface Task {
  /** For the log, so that what could not be written is at least there. */
  about: object;
  run: () => Promise<void>;
  failures: number;
}

export class WorkQueue {
  private readonly waiting = new Map<string, Task>();
  private readonly limit = pLimit(REQUESTS_AT_ONCE);
  private readonly attempts = new Set<Promise<void>>();
  private readonly resting = new Set<Task>();

  /** `onFailure` hears of each attempt that fails. */
  constructor(private readonly onFailure: (error: unknown, about: object, isFirst: boolean) => void) {}

  /** What has not been done yet. */
  get size(): number {
    return this.attempts.size + this.resting.size;
  }

  /** It replaces a task with the same key that has not begun. */
  add(key: string, about: object, run: Task['run']): void {
    if (this.size >= LONGEST_QUEUE)
      this.onFailure(new ApiError(0, 'too many writes are waiting, so this one is dropped'), about, true);
    else this.schedule(key, { about, run, failures: 0 });
  }

  /** Resolves once every task is done, or has failed several times. */
  async idle(): Promise<void> {
    const isHopeful = ({ failures }: Task): boolean => failures <= HOPEFUL_FAILURES;
    while (this.attempts.size > 0 || [...this.resting].some(isHopeful))
      await Promise.all([...this.attempts, sleep(FIRST_RETRY_MS / 5)]);
  }

  private schedule(key: string, task: Task): void {
    const isQueued = this.waiting.has(key);
    this.waiting.set(key, task);
    if (isQueued) return;
    const attempt = this.limit(async () => {
      const latest = this.waiting.get(key) ?? task;
      this.waiting.delete(key);
      await latest.run().catch((error: unknown) => void this.retry(key, latest, error));
      this.attempts.delete(attempt);
    });
    this.attempts.add(attempt);
  }

  private async retry(key: string, task: Task, error: unknown): Promise<void> {
    this.onFailure(error, task.about, task.failures === 0);
    const backOff = Math.min(FIRST_RETRY_MS * 2 ** task.failures++, LONGEST_RETRY_MS);
    this.resting.add(task);
    await sleep(Math.max(backOff, error instanceof ApiError ? error.retryAfterMs : 0), undefined, {
      ref: false,
    });
    this.resting.delete(task);
    if (!this.waiting.has(key)) this.schedule(key, task);
  }
}
