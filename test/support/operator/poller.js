// A stand-in's loop. Any event makes it pass over all its objects. A subclass gives `step`, one pass.
import { setTimeout as sleep } from 'node:timers/promises';

const SHORTEST_PAUSE_MS = 150;
// Garage spends 25 ms on checking the token of each call, so an object that stays the same is tried ever less often.
const LONGEST_BACK_OFF_MS = 3000;

const backedOff = (since) => Date.now() + Math.min((Date.now() - since) / 2, LONGEST_BACK_OFF_MS);

const UNTELLING = /^(resourceVersion|managedFields)$|finalization-retries$/;
const gistOf = (object) => JSON.stringify(object, (key, value) => (UNTELLING.test(key) ? undefined : value));

export class Poller {
  /** What admission answered to each request of theirs that it refused. */
  refusals = [];
  /** Faults of the stand-in itself, which would otherwise look like a hang. */
  errors = new Set();
  #loop;
  #running;
  #changedAt = Date.now();
  /** By UID: the version whose event was dropped, or null while that is still to come. */
  #dropped = new Map();
  /** By reconciler and UID: what the object was like, since when, and when its next try is due. */
  #tries = new Map();

  /** `watched` has an example of each kind that it reconciles. */
  constructor(api, watched) {
    Object.assign(this, { api, watched });
  }

  start() {
    if (this.#running) return this;
    this.#running = new AbortController();
    this.#tries.clear();
    this.#loop = this.#run(this.#running.signal);
    return this;
  }

  async stop() {
    this.#running?.abort();
    await this.#loop;
    this.#running = undefined;
  }

  async #run(signal) {
    let hasEvent;
    for (const example of this.watched) this.api.watch(example, () => (hasEvent = true), signal);
    while (!signal.aborted) {
      hasEvent = false;
      await this.step().catch((error) => this.#note(error));
      const due = backedOff(this.#changedAt);
      do await sleep(SHORTEST_PAUSE_MS);
      while (!hasEvent && !signal.aborted && Date.now() < due);
    }
  }

  /** A failure on one object leaves the others to go on. */
  async each(objects, reconcile, reconciler = '') {
    const heard = objects.filter((object) => !this.#isDropped(object) && this.#isDue(object, reconciler));
    await Promise.all(heard.map((object) => reconcile(object).catch((error) => this.#note(error))));
  }

  /** As if the deletion came while it worked on the object. It then leaves the object alone until the next write. */
  missDeletionOf({ metadata }) {
    this.#dropped.set(metadata.uid, null);
  }

  #isDropped({ metadata: { uid, resourceVersion, deletionTimestamp } }) {
    if (deletionTimestamp && this.#dropped.get(uid) === null) this.#dropped.set(uid, resourceVersion);
    return this.#dropped.get(uid) === resourceVersion;
  }

  /** A step that is taken by hand tries everything. */
  #isDue(object, reconciler) {
    if (!this.#running) return true;
    const [key, gist, now] = [`${reconciler} ${object.metadata.uid}`, gistOf(object), Date.now()];
    const last = this.#tries.get(key);
    if (last?.gist === gist && now < last.due) return false;
    const since = last?.gist === gist ? last.since : (this.#changedAt = now);
    this.#tries.set(key, { gist, since, due: backedOff(since) });
    return true;
  }

  #note(error) {
    if (error.message.includes('webhook')) this.refusals.push(error.message);
    else if (error.status !== 404 && error.status !== 409) this.errors.add(error.message);
  }
}
