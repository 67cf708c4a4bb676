// The Leftovers in the cluster: watched, written, and marked as Adopted. The guard never deletes one.
import { hasStatus, type KubeApi } from '../cluster/api.js';
import type { Store } from '../cluster/feed.js';
import { findObject } from '../cluster/find.js';
import type { Watch } from '../cluster/watch.js';
import type { WatchedInventory } from '../inventory/watched.js';
import { bucketKeyOf } from '../model/bucket-key.js';
import { holderOf } from '../model/holder.js';
import { textAt, type Json } from '../model/json.js';
import { GUARD_NAME } from '../model/names.js';
import type { Bucket, Ref } from '../model/objects.js';
import { readObject } from '../model/read.js';
import type { World } from '../model/view.js';
import { LEFTOVER } from '../providers/index.js';
import { correctedLeftover } from './correction.js';
import { LEFTOVER_API, leftoverPath, readLeftover, type LeftoverSpec } from './leftover.js';
import { bucketKeyIn } from './subject.js';
import { upsert } from './upsert.js';
import type { WorkQueue } from './work-queue.js';

export interface LeftoverSummary {
  cause: string;
  phase: string;
  /** '' if it names no bucket. */
  bucketKey: string;
  cluster: Ref | undefined;
  /** The labels of its alert. */
  forced: { namespace: string; name: string; reason: string } | undefined;
}

const BATCH_MS = 50;

/** A controller's record that outlives its owner does not count: nobody chose to keep it. */
const hasBucket = ({ recordOf, bucketId }: Bucket): boolean => !recordOf && bucketId !== '';

export class LeftoverStore {
  readonly watch: Watch;
  /** By name. */
  summaries = new Map<string, LeftoverSummary>();
  private releasedKeys = new Set<string>();
  private review: NodeJS.Timeout | undefined;

  constructor(
    private readonly api: KubeApi,
    private readonly world: World,
    private readonly queue: WorkQueue,
    watched: WatchedInventory,
  ) {
    this.watch = watched.share(LEFTOVER, this.asStore());
  }

  /** Whether a Released record names the bucket. */
  tracks(bucketKey: string): boolean {
    return this.releasedKeys.has(bucketKey);
  }

  noticeHolder(bucket: Bucket): void {
    if (this.tracks(bucketKeyOf(bucket)) && hasBucket(bucket)) this.reviewSoon();
  }

  /** Whether the object holds the bucket of its ID that was on that cluster, and not a copy in other storage. */
  holds(bucket: Bucket, cluster: Ref | undefined): boolean {
    if (!hasBucket(bucket)) return false;
    const holder = holderOf(bucket, this.world);
    const own = bucket.cluster ?? holder.record?.cluster;
    const former = own && cluster ? { ...bucket, cluster: { ...own, ...cluster } } : bucket;
    return !bucket.report.fenced && holderOf(former, this.world).mayShareWith(holder);
  }

  /** Creates the record, or adds to another replica's what that one did not know. */
  async write(
    metadata: { name: string; annotations: Json },
    spec: LeftoverSpec,
    phase: string,
  ): Promise<void> {
    const record = { apiVersion: LEFTOVER_API, kind: 'Leftover', metadata, spec, status: { phase } };
    await upsert(this.api, leftoverPath, record, correctedLeftover);
    this.watch.recheck();
  }

  private asStore(): Store {
    const keep = (into: Map<string, LeftoverSummary>, stored: Json): void => {
      const leftover = readLeftover(stored);
      const { cause, cluster, object, stall = '' } = leftover.spec;
      const forced =
        cause === 'Forced'
          ? { namespace: object.namespace ?? '', name: object.name, reason: stall }
          : undefined;
      into.set(leftover.name, {
        cause,
        phase: leftover.phase,
        bucketKey: bucketKeyIn(leftover),
        cluster,
        forced,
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
        const listed = new Map<string, LeftoverSummary>();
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
    const released = new Map<string, [string, LeftoverSummary][]>();
    for (const [name, summary] of this.summaries) {
      const { phase, bucketKey } = summary;
      if (phase === 'Released' && bucketKey !== '')
        released.set(bucketKey, [...(released.get(bucketKey) ?? []), [name, summary]]);
    }
    this.releasedKeys = new Set(released.keys());
    if (released.size === 0) return;
    const { view } = this.world;
    for (const bucket of view.types.flatMap((type) => (type.role === 'bucket' ? view.list(type) : []))) {
      for (const [name, { cluster }] of bucket.terminating ? [] : (released.get(bucketKeyOf(bucket)) ?? []))
        if (this.holds(bucket, cluster))
          this.queue.add(name, { leftover: name }, () => this.adopt(name, bucket));
    }
  }

  private async adopt(name: string, holder: Bucket): Promise<void> {
    // This replica may not have heard yet that the holder has lost the ID, or has gone.
    const stored = await findObject(this.api, holder, this.world.view.types);
    const current = stored && readObject(holder.type, stored);
    if (current?.bucketId !== holder.bucketId || current.terminating) return;
    const options = { body: { status: { phase: 'Adopted' } }, query: { fieldManager: GUARD_NAME } };
    await this.api.call('PATCH', leftoverPath(name), options).catch((error: unknown) => {
      if (!hasStatus(error, 404)) throw error;
    });
  }
}
