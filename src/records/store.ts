// The Leftovers in the cluster: watched, written, and marked as Adopted. The guard never deletes one.
import { hasStatus, type KubeApi } from '../cluster/api.js';
import { confirmAbsent } from '../cluster/discovery.js';
import type { Store } from '../cluster/feed.js';
import { Watch, type WatchObserver } from '../cluster/watch.js';
import type { Inventory } from '../inventory/inventory.js';
import { bucketKeyOf } from '../model/bucket-key.js';
import { recordAt, textAt, type Json } from '../model/json.js';
import { GUARD_NAME } from '../model/names.js';
import type { Bucket } from '../model/objects.js';
import { LEFTOVER_API, leftoverPath, LEFTOVERS, readLeftover, type LeftoverSpec } from './leftover.js';
import { bucketKeyIn } from './subject.js';
import { corrected } from './trail.js';
import type { WorkQueue } from './work-queue.js';

export interface Summary {
  cause: string;
  phase: string;
  bucketKey: string;
  objectUid: string;
  releasedAt: string;
}

const WRITE_MS = 10_000;
const BATCH_MS = 50;

/** A shadow that outlives its owner does not count: nobody chose to keep it. */
const isHolder = ({ terminating, recordOf, bucketId }: Bucket): boolean =>
  !terminating && !recordOf && bucketId !== '';

export class LeftoverStore {
  readonly watch: Watch;
  /** By name. */
  summaries = new Map<string, Summary>();
  private releasedKeys = new Set<string>();
  private review: NodeJS.Timeout | undefined;

  constructor(
    private readonly api: KubeApi,
    private readonly inventory: Inventory,
    private readonly queue: WorkQueue,
    observer: WatchObserver,
  ) {
    this.watch = new Watch(
      api,
      { paths: [leftoverPath()], confirmAbsent: () => confirmAbsent(api, LEFTOVERS) },
      this.asStore(),
      observer,
    );
  }

  /** Whether a Released record names the bucket. */
  tracks(bucketKey: string): boolean {
    return this.releasedKeys.has(bucketKey);
  }

  noticeHolder(bucket: Bucket): void {
    if (this.releasedKeys.has(bucketKeyOf(bucket)) && isHolder(bucket)) this.reviewSoon();
  }

  /** Creates the record, or adds to another replica's what that one did not know. */
  async write(name: string, spec: LeftoverSpec): Promise<void> {
    const options = { query: { fieldManager: GUARD_NAME }, signal: AbortSignal.timeout(WRITE_MS) };
    const body = {
      apiVersion: LEFTOVER_API,
      kind: 'Leftover',
      metadata: { name },
      spec,
      status: { phase: 'Released' },
    };
    for (;;) {
      try {
        const stored = await this.api.find(leftoverPath(name), { signal: options.signal });
        const better = stored && corrected(recordAt(stored, 'spec'), spec);
        if (!stored) await this.api.call('POST', leftoverPath(), { ...options, body });
        if (better)
          await this.api.call('PUT', leftoverPath(name), { ...options, body: { ...stored, spec: better } });
        this.watch.recheck();
        return;
      } catch (error) {
        if (!hasStatus(error, 409)) throw error;
      }
    }
  }

  private asStore(): Store {
    const keep = (into: Map<string, Summary>, stored: Json): void => {
      const leftover = readLeftover(stored);
      const { name, phase, spec } = leftover;
      into.set(name, {
        cause: spec.cause,
        phase,
        bucketKey: bucketKeyIn(leftover),
        objectUid: spec.object.uid,
        releasedAt: spec.releasedAt,
      });
      this.reviewSoon();
    };
    return {
      put: (stored) => keep(this.summaries, stored),
      remove: (stored) => {
        this.summaries.delete(textAt(stored, 'metadata', 'name'));
        this.reviewSoon();
      },
      replace: () => {
        const listed = new Map<string, Summary>();
        const commit = (): void => {
          this.summaries = listed;
          this.reviewSoon();
        };
        return { add: (stored) => keep(listed, stored), commit };
      },
    };
  }

  /** In a moment, so that a burst of changes costs one pass over the buckets. */
  private reviewSoon(): void {
    this.review ??= setTimeout(() => {
      this.review = undefined;
      this.markAdopted();
    }, BATCH_MS).unref();
  }

  private markAdopted(): void {
    const released = [...this.summaries].filter(
      ([, { phase, bucketKey }]) => phase === 'Released' && bucketKey !== '',
    );
    this.releasedKeys = new Set(released.map(([, { bucketKey }]) => bucketKey));
    const holders = new Map(
      this.inventory.types
        .flatMap((type) => (type.role === 'bucket' && released.length > 0 ? this.inventory.list(type) : []))
        .filter((bucket) => this.releasedKeys.has(bucketKeyOf(bucket)) && isHolder(bucket))
        .map((bucket) => [bucketKeyOf(bucket), bucket.uid]),
    );
    for (const [name, { bucketKey, objectUid }] of released) {
      // This replica may not have heard yet that the record's own object has gone.
      if ((holders.get(bucketKey) ?? objectUid) === objectUid) continue;
      this.queue.add(name, { leftover: name }, () => this.adopt(name));
    }
  }

  private async adopt(name: string): Promise<void> {
    const options = { body: { status: { phase: 'Adopted' } }, query: { fieldManager: GUARD_NAME } };
    await this.api.call('PATCH', leftoverPath(name), options).catch((error: unknown) => {
      if (!hasStatus(error, 404)) throw error;
    });
  }
}
