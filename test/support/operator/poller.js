// A stand-in's loop. It polls where the real thing watches and backs off. A subclass gives `step`, one pass.
import { setTimeout as sleep } from 'node:timers/promises';

const BACK_OFF_MS = 200;

export class Poller {
  /** What admission answered to each request of theirs that it refused. */
  refusals = [];
  /** Faults of the stand-in itself, which would otherwise look like a hang. */
  errors = new Set();
  #loop;
  #running = false;
  /** By UID: the version whose event was dropped, or null while that is still to come. */
  #dropped = new Map();

  start() {
    if (this.#running) return this;
    this.#running = true;
    this.#loop = (async () => {
      while (this.#running) {
        await this.step().catch((error) => this.#note(error));
        await sleep(BACK_OFF_MS);
      }
    })();
    return this;
  }

  async stop() {
    this.#running = false;
    await this.#loop;
  }

  /** A failure on one object leaves the others to go on. */
  async each(objects, reconcile) {
    const heard = objects.filter((object) => !this.#isDropped(object));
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

  #note(error) {
    if (error.message.includes('webhook')) this.refusals.push(error.message);
    else if (error.status !== 404 && error.status !== 409) this.errors.add(error.message);
  }
}
