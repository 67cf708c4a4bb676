// Finds out whether a removal of finalizers by hand has really happened. Allowing one proves nothing: another
// webhook may refuse it. Nor does the watch show it, because the write that removes the last one is never stored.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { KubeApi } from '../cluster/api.js';
import { findObject } from '../cluster/find.js';
import type { Json } from '../model/json.js';
import { objectKey, type Guarded } from '../model/objects.js';
import { readObject } from '../model/read.js';
import type { ForcedTeardown } from '../policy/finding.js';
import { logFailure } from './faults.js';

export interface Removal {
  object: Guarded;
  stored: Json;
  finalizers: string[];
  by: string;
  teardown?: ForcedTeardown;
}

// The API server gives up on a write after 34 s, so by then it has happened or never will.
const WRITE_DEADLINE_MS = 35_000;
// While the API server cannot be read, the answer is only late.
const UNREADABLE_DEADLINE_MS = 3_600_000;
const MOST_AT_ONCE = 5000;

type Outcome = 'open' | 'gone' | 'dropped' | 'refused';

export class RemovalFollower {
  /** The attempts on each object that may still land, by UID, latest last. */
  private readonly attempts = new Map<string, { removal: Removal; deadline: number }[]>();
  private readonly running = new Set<Promise<void>>();

  /** `happened` is told whether the object went with it. */
  constructor(
    private readonly api: KubeApi,
    private readonly log: Logger,
    private readonly happened: (removal: Removal, isGone: boolean) => Promise<void>,
  ) {}

  expect(removal: Removal): void {
    const { object } = removal;
    const earlier = this.attempts.get(object.uid);
    if (!earlier && this.attempts.size >= MOST_AT_ONCE) return;
    this.attempts.set(object.uid, [
      ...(earlier ?? []).slice(-3),
      { removal, deadline: Date.now() + WRITE_DEADLINE_MS },
    ]);
    if (earlier) return;
    const run = this.follow(object).finally(() => this.running.delete(run));
    this.running.add(run);
  }

  async idle(): Promise<void> {
    await Promise.all(this.running);
  }

  private async follow(object: Guarded): Promise<void> {
    const giveUp = Date.now() + UNREADABLE_DEADLINE_MS;
    for (let pause = 20; this.attempts.has(object.uid); pause = Math.min(pause * 1.5, 500)) {
      await sleep(pause, undefined, { ref: false });
      try {
        await this.look(object);
      } catch (error) {
        if (Date.now() < giveUp) continue;
        this.attempts.delete(object.uid);
        logFailure(this.log, 'cannot tell whether a finalizer was removed', error, {
          object: objectKey(object),
        });
      }
    }
  }

  private async look({ type, namespace, name, uid }: Guarded): Promise<void> {
    const [asked, judged] = [Date.now(), this.attempts.get(uid) ?? []];
    const stored = await findObject(this.api, { type, namespace, name }, []);
    const current = stored && readObject(type, stored);
    const outcomes = judged.map((attempt) => ({ attempt, outcome: outcomeOf(attempt.removal, current) }));
    const over = outcomes
      .filter(({ attempt, outcome }) => outcome !== 'open' || asked > attempt.deadline)
      .map(({ attempt }) => attempt);
    const left = (this.attempts.get(uid) ?? []).filter((attempt) => !over.includes(attempt));
    if (left.length > 0) this.attempts.set(uid, left);
    else this.attempts.delete(uid);
    // An object that is gone cannot say which attempt ended it. The latest is the likeliest.
    const landed = outcomes.findLast(({ outcome }) => outcome === 'gone' || outcome === 'dropped');
    if (landed) await this.happened(landed.attempt.removal, landed.outcome === 'gone');
  }
}

/** A new resourceVersion proves nothing: the operator rewrites a stuck object many times a second. */
function outcomeOf({ object, finalizers, teardown }: Removal, current: Guarded | undefined): Outcome {
  if (current?.uid !== object.uid) return 'gone';
  if (finalizers.every((finalizer) => !current.finalizers.includes(finalizer))) {
    return !teardown || current.forceNote === teardown.why ? 'dropped' : 'refused';
  }
  // Whoever switches it to Retain instead has given the removal up.
  return current.role === 'bucket' && object.role === 'bucket' && current.policy !== object.policy
    ? 'refused'
    : 'open';
}
