// One review, from its decoded request to its response, with the record that it leaves.
import type { Logger } from 'pino';
import { OFFLINE } from '../inventory/source.js';
import type { WatchedInventory } from '../inventory/watched.js';
import { parseDuration } from '../model/time.js';
import { validate } from '../policy/evaluate.js';
import type { Policy } from '../model/policy.js';
import type { Request, Setting } from '../policy/request.js';
import type { Verdict } from '../policy/verdict.js';
import { audit } from './audit.js';
import type { Metrics } from './metrics.js';
import { encodeResponse, type Review } from './review.js';
import type { Records } from './records.js';

export interface Guard {
  policy: Policy;
  log: Logger;
  metrics: Metrics;
  /** The guard's own namespace. */
  namespace?: string;
  cluster?: { inventory: WatchedInventory; records: Records };
}

export type Evaluator = (request: Request, setting: Setting) => Promise<Verdict>;

const WEBHOOK_TIMEOUT_MS = 10_000;
const LONGEST_TIMEOUT_MS = 30_000;

/** The API server sends its timeout, rounded up to a second, as `?timeout=`. The rest is for answering. */
function waitingBudget(timeout: string): number {
  return 0.7 * Math.min(parseDuration(timeout) || WEBHOOK_TIMEOUT_MS, LONGEST_TIMEOUT_MS);
}

export async function admit(
  review: Review,
  timeout: string,
  evaluate: Evaluator,
  guard: Guard,
): Promise<string> {
  const { policy, log, metrics, cluster } = guard;
  const started = performance.now();
  const source = cluster?.inventory.forRequest(waitingBudget(timeout)) ?? OFFLINE;
  const verdict = await evaluate(review, {
    policy,
    source,
    now: Date.now(),
    guardNamespace: guard.namespace,
  });

  if (verdict.crash !== undefined) log.error({ err: verdict.crash, uid: review.uid }, 'a rule failed');
  audit(log, review, verdict);
  metrics.countReview(review, verdict, (performance.now() - started) / 1000);
  if (evaluate === validate) cluster?.records.note(review, verdict);
  return encodeResponse(review.uid, verdict);
}
