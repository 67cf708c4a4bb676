// The gauges that are counted from memory at each scrape.
import { heldPurges, HOLD_CAUSES } from '../impact/purge-hold.js';
import { terminatingObjects } from '../impact/terminating.js';
import type { FactSource } from '../inventory/source.js';
import { ClusterView } from '../inventory/view.js';
import type { WatchedInventory } from '../inventory/watched.js';
import type { Policy } from '../model/policy.js';
import { TERMINATING_STATES, waited } from '../model/state.js';
import { allHolders, ON_DELETE, onDelete } from '../policy/on-delete.js';
import { GUARDED_TYPES } from '../providers/index.js';
import { CAUSES, PHASES } from '../records/leftover.js';
import type { LeftoverStore } from '../records/store.js';
import type { Metrics } from './metrics.js';

/** A kind's gauges keep their values while that kind cannot be listed: half a count would silence an alert. */
export function countTerminating(source: FactSource, policy: Policy, metrics: Metrics): void {
  const context = { policy, view: new ClusterView(source), now: Date.now() };
  let isComplete = true;
  for (const kind of new Set(GUARDED_TYPES.map((type) => type.kind))) {
    const types = GUARDED_TYPES.filter((type) => type.kind === kind);
    if (types.some((type) => source.freshness({ type }) !== 'current')) {
      isComplete = false;
      continue;
    }
    const found = types.flatMap((type) => terminatingObjects(type, context));
    for (const state of TERMINATING_STATES) {
      const matching = found.filter(({ assessment }) => assessment.state === state);
      const oldest = matching.reduce((most, { object }) => Math.max(most, waited(object, context.now)), 0);
      metrics.terminating.set({ kind, state }, matching.length);
      metrics.oldestTerminating.set({ kind, state }, Math.floor(oldest / 1000));
    }
  }
  if (isComplete) metrics.lastScan.set(Math.floor(context.now / 1000));
}

/** It has no samples while they would rest on something out of date: an old count could call a bucket safe. */
export function countBuckets(source: FactSource, policy: Policy, metrics: Metrics): void {
  const context = { policy, view: new ClusterView(source), now: Date.now() };
  metrics.buckets.reset();
  const { value: fates, stale } = context.view.checking(() =>
    allHolders(context).map((holder) => onDelete(holder, context).outcome),
  );
  if (stale) return;
  for (const fate of ON_DELETE) {
    metrics.buckets.set({ on_delete: fate }, fates.filter((one) => one === fate).length);
  }
}

/** Like the terminating objects, it keeps its values while they cannot be counted. */
export function countHeldPurges(source: FactSource, policy: Policy, metrics: Metrics): void {
  const context = { policy, view: new ClusterView(source), now: Date.now() };
  const { value: holds, stale } = context.view.checking(() => heldPurges(context));
  if (stale) return;
  for (const cause of HOLD_CAUSES)
    metrics.heldPurges.set({ cause }, holds.filter((hold) => hold.cause === cause).length);
}

export function reportFreshness({ all }: WatchedInventory, metrics: Metrics): void {
  // Two versions of an API may have a watch each on one resource.
  const stale = new Set(
    all.filter(({ watch }) => watch.problem !== undefined).map(({ resource }) => resource),
  );
  for (const { resource } of all) metrics.inventoryCurrent.set({ resource }, stale.has(resource) ? 0 : 1);
}

export function countLeftovers({ watch, summaries }: LeftoverStore, metrics: Metrics): void {
  if (!watch.loaded) return;
  const all = [...summaries.values()];
  metrics.forcedLeftovers.reset();
  for (const { forced, phase } of all)
    if (forced && phase === 'Released') metrics.forcedLeftovers.inc(forced);
  for (const cause of CAUSES) {
    for (const phase of PHASES) {
      metrics.leftovers.set(
        { cause, phase },
        all.filter((one) => one.cause === cause && one.phase === phase).length,
      );
    }
  }
}
