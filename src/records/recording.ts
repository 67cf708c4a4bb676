// What the writers of Leftovers and of history share.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { ApiError, type KubeApi } from '../cluster/api.js';
import { findObject } from '../cluster/find.js';
import { ClusterView } from '../inventory/view.js';
import type { WatchedInventory } from '../inventory/watched.js';
import { textAt } from '../model/json.js';
import type { Named, Resource } from '../model/objects.js';
import type { Policy } from '../model/policy.js';
import type { World } from '../model/view.js';

export interface Recording {
  api: KubeApi;
  log: Logger;
  /** As the watches stand. */
  world: World;
  /** Runs the work once every watch has brought what happened before now, or is known to be out of date. */
  whenCaughtUp: (work: () => void, delayMs?: number) => void;
  /** Resolves when all such work has run. */
  caughtUp: () => Promise<void>;
  /** Fails while the watch of that object's type is out of date. */
  requireCurrent: (object: Named | undefined) => void;
  /** Asks the API server. */
  stillExists: (object: Resource) => Promise<boolean>;
}

// However many objects go, catching up costs each watch one request in this time.
const BATCH_MS = 100;

export function recordingOf(api: KubeApi, watched: WatchedInventory, policy: Policy, log: Logger): Recording {
  const source = watched.asItStands();
  const waiting = new Set<Promise<void>>();
  let batch: Promise<void> | undefined;
  const nextBatch = (): Promise<void> =>
    (batch ??= sleep(BATCH_MS).then(() => {
      batch = undefined;
      return watched.catchUpAll();
    }));
  return {
    api,
    log,
    world: { view: new ClusterView(source), policy },
    whenCaughtUp(work, delayMs = 0) {
      const done: Promise<void> = Promise.all([nextBatch(), sleep(delayMs)])
        .then(work)
        .catch((err: unknown) => log.error({ err }, 'cannot make a record'))
        .finally(() => waiting.delete(done));
      waiting.add(done);
    },
    async caughtUp() {
      while (waiting.size > 0) await Promise.all(waiting);
    },
    requireCurrent(object) {
      const freshness = object && source.freshness(object);
      if (freshness instanceof Error) throw new ApiError(0, freshness.message);
    },
    async stillExists(object) {
      return textAt(await findObject(api, object, source.inventory.types), 'metadata', 'uid') === object.uid;
    },
  };
}
