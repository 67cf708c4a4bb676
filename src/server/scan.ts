// Counts the terminating objects for the gauges. Admission cannot: it never hears that one has gone.
import type { KubeApi } from '../cluster/api.js';
import { withReader } from '../cluster/api-reader.js';
import { messageOf } from '../model/errors.js';
import { GUARDED_KINDS } from '../model/kinds.js';
import { TERMINATING_STATES, waited } from '../model/state.js';
import { terminatingObjects } from '../policy/terminating.js';
import type { Guard } from './admission.js';

const INTERVAL_MS = 30_000;
const TIMEOUT_MS = 120_000;

/** The gauges change only after a complete scan: half a count would silence an alert. */
export async function scan(
  api: KubeApi,
  { policy, metrics }: Pick<Guard, 'policy' | 'metrics'>,
): Promise<void> {
  const now = Date.now();
  const tallies = new Map<string, { count: number; oldest: number }>();
  await withReader(api, TIMEOUT_MS, async (cluster) => {
    for await (const { object, standing } of terminatingObjects({ policy, cluster, now })) {
      if (standing.failure !== undefined) throw new Error(standing.failure);
      const { count = 0, oldest = 0 } = tallies.get(object.kind + standing.state) ?? {};
      tallies.set(object.kind + standing.state, {
        count: count + 1,
        oldest: Math.max(oldest, waited(object, now)),
      });
    }
  });
  for (const kind of GUARDED_KINDS) {
    for (const state of TERMINATING_STATES) {
      const { count = 0, oldest = 0 } = tallies.get(kind + state) ?? {};
      metrics.terminating.set({ kind, state }, count);
      metrics.oldestTerminating.set({ kind, state }, Math.floor(oldest / 1000));
    }
  }
  metrics.lastScan.set(Math.floor(now / 1000));
}

/** Returns what stops it. */
export function scanPeriodically(api: KubeApi, guard: Guard): () => void {
  let timer: NodeJS.Timeout | undefined;
  let stopped = false;
  const run = async (): Promise<void> => {
    await scan(api, guard).catch((error: unknown) => {
      guard.log.error({ cause: messageOf(error) }, 'cannot count the terminating objects');
    });
    if (!stopped) timer = setTimeout(() => void run(), INTERVAL_MS).unref();
  };
  void run();
  return () => {
    stopped = true;
    clearTimeout(timer);
  };
}
