// A stand-in's loop. It polls where the real thing watches. A subclass gives `step`, one pass.
import { setTimeout as sleep } from 'node:timers/promises';

const POLL_MS = 200;
// Garage spends 25 ms on checking the token of each call, so an object that stays the same is tried ever less often.
const LONGEST_BACK_OFF_MS = 2500;

const UNTELLING = /^(resourceVersion|managedFields)$|finalization-retries$/;
const gistOf = (object) => JSON.stringify(object, (key, value) => (UNTELLING.test(key) ? undefined : value));

export class Poller {
  /** What admission answered to each request of theirs that it refused. */
  refusals = [];
  /** Faults of the stand-in itself, which would otherwise look like a hang. */
  errors = new Set();
  #loop;
  #running = false;
  /** By UID: the version whose event was dropped, or null while that is still to come. */
  #dropped = new Map();
  /** By reconciler and UID: what the object was like, since when, and when its next try is due. */
  #tries = new Map();

  start() {
    if (this.#running) return this;
    this.#running = true;
    this.#tries.clear();
    this.#loop = (async () => {
      while (this.#running) {
        await this.step().catch((error) => this.#note(error));
        await sleep(POLL_MS);
      }
    })();
    return this;
  }

  async stop() {
    this.#running = false;
    await this.#loop;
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
    const since = last?.gist === gist ? last.since : now;
    this.#tries.set(key, { gist, since, due: now + Math.min((now - since) / 3, LONGEST_BACK_OFF_MS) });
    return true;
  }

  #note(error) {
    if (error.message.includes('webhook')) this.refusals.push(error.message);
    else if (error.status !== 404 && error.status !== 409) this.errors.add(error.message);
  }
}
