// Removes the entries that are too old or too many. It reads them a page at a time, and holds none afterwards.
import { hasStatus } from '../../cluster/api.js';
import { mapLimited } from '../../cluster/limit.js';
import { findType } from '../../providers/index.js';
import type { Recording } from '../recording.js';
import { upsert } from '../upsert.js';
import type { WorkQueue } from '../work-queue.js';
import {
  correctedEntry,
  entryPath,
  isCascadeRoot,
  NAMESPACE_LABEL,
  newestFirst,
  readEntry,
  storedForm,
  type HistoryEntry,
} from './entry.js';

const MOST_IN_A_NAMESPACE = 1000;
const TRIM_AFTER_MS = 3000;
const [SHORTEST_SWEEP_MS, LONGEST_SWEEP_MS] = [2000, 3_600_000];
// By then a replica that this one replaces has written all that it saw.
const HANDOVER_MS = 35_000;

const isPending = ({ spec }: HistoryEntry): boolean => spec.outcome === 'Pending';

export class Retention {
  private readonly grown = new Set<string>();
  private timer: NodeJS.Timeout | undefined;
  private startedAt = Infinity;

  constructor(
    private readonly recording: Recording,
    private readonly queue: WorkQueue,
  ) {}

  start(): void {
    this.startedAt = Date.now();
    const { keepHistory } = this.recording.world.policy;
    const period = Math.min(Math.max(keepHistory / 10, SHORTEST_SWEEP_MS), LONGEST_SWEEP_MS);
    const sweep = (): void => this.queue.add('sweep', { task: 'sweep' }, () => this.sweep());
    for (const ms of [SHORTEST_SWEEP_MS, HANDOVER_MS + 1000]) setTimeout(sweep, ms).unref();
    if (keepHistory > 0) setInterval(sweep, period).unref();
  }

  /** In a moment, so that a burst of entries costs one list. */
  grew(namespace: string): void {
    this.grown.add(namespace);
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      for (const one of this.grown)
        this.queue.add(`trim ${one}`, { task: 'trim', namespace: one }, () => this.trim(one));
      this.grown.clear();
    }, TRIM_AFTER_MS).unref();
  }

  /** A deletion that is under way keeps its entry, or the name on it would be lost. */
  private async sweep(): Promise<void> {
    const { api, world } = this.recording;
    const { keepHistory } = world.policy;
    const counts = new Map<string, number>();
    for await (const page of this.pages()) {
      await mapLimited(page, async (entry) => {
        const isOld = !(api.now() - Date.parse(entry.spec.time) < keepHistory);
        if (keepHistory === 0 || (isOld && !isPending(entry))) return this.remove(entry);
        counts.set(entry.namespace, (counts.get(entry.namespace) ?? 0) + 1);
        if (isPending(entry) && this.endedUnseen(entry)) await this.giveUp(entry);
      });
    }
    for (const [namespace, count] of counts) if (count > MOST_IN_A_NAMESPACE) this.grew(namespace);
  }

  /** The roots of cascades are counted by themselves, so that a namespace's own delete pushes out none of its buckets. */
  private async trim(namespace: string): Promise<void> {
    const entries: HistoryEntry[] = [];
    for await (const page of this.pages(`${NAMESPACE_LABEL}=${namespace}`)) entries.push(...page);
    entries.sort(newestFirst);
    const surplus = [true, false].flatMap((isRoot) =>
      entries.filter((entry) => isCascadeRoot(entry) === isRoot).slice(MOST_IN_A_NAMESPACE),
    );
    await mapLimited(
      surplus.filter((entry) => !isPending(entry)),
      (entry) => this.remove(entry),
    );
  }

  /** Its object went while no replica was running. */
  private endedUnseen({ spec: { object } }: HistoryEntry): boolean {
    const { view } = this.recording.world;
    const [version = '', group = ''] = object.apiVersion.split('/').reverse();
    const type = findType(group, version, object.kind);
    if (!type || Date.now() - this.startedAt < HANDOVER_MS) return false;
    const { value, stale } = view.aside(() =>
      view.get({ type, namespace: object.namespace ?? '', name: object.name }),
    );
    return !stale && !(value?.uid === object.uid && value.terminating);
  }

  private async giveUp(entry: HistoryEntry): Promise<void> {
    const unknown = storedForm({ ...entry, spec: { ...entry.spec, outcome: 'Unknown' } });
    await upsert(this.recording.api, entryPath, unknown, correctedEntry);
  }

  private async *pages(labelSelector?: string): AsyncIterable<HistoryEntry[]> {
    try {
      for await (const page of this.recording.api.pages(entryPath(), { query: { labelSelector } }))
        yield page.map(readEntry);
    } catch (error) {
      if (!hasStatus(error, 404)) throw error;
    }
  }

  private async remove({ name }: HistoryEntry): Promise<void> {
    await this.recording.api.call('DELETE', entryPath(name)).catch((error: unknown) => {
      if (!hasStatus(error, 404)) throw error;
    });
  }
}
