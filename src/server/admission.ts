// One review, from its decoded request to its response, with the record that it leaves.
import type { Logger } from 'pino';
import type { KubeApi } from '../cluster/api.js';
import { withReader } from '../cluster/api-reader.js';
import { NO_CLUSTER, type ClusterReader } from '../cluster/reader.js';
import { parseDuration } from '../model/time.js';
import type { Policy } from '../policy/policy.js';
import type { Context, Request } from '../policy/request.js';
import type { Verdict } from '../policy/verdict.js';
import { audit } from './audit.js';
import type { Metrics } from './metrics.js';
import { encodeResponse, type Review } from './review.js';
import type { TeardownRecorder } from './teardown-recorder.js';

export interface Guard {
  policy: Policy;
  log: Logger;
  metrics: Metrics;
  cluster?: { api: KubeApi; recorder: TeardownRecorder };
}

export type Evaluator = (request: Request, context: Context) => Promise<Verdict>;

const WEBHOOK_TIMEOUT_MS = 10_000;
const LONGEST_TIMEOUT_MS = 30_000;

/** The API server sends its timeout, rounded up to a second, as `?timeout=`. The rest is for answering. */
function lookUpTime(timeout: string): number {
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
  const judge = (reader: ClusterReader): Promise<Verdict> =>
    evaluate(review, { policy, cluster: reader, now: Date.now() });
  const verdict = await (cluster ? withReader(cluster.api, lookUpTime(timeout), judge) : judge(NO_CLUSTER));

  audit(log, review, verdict);
  metrics.countReview(review, verdict, (performance.now() - started) / 1000);
  for (const { finding } of verdict.outcomes) {
    if (finding.teardown && !review.dryRun) cluster?.recorder.expect(finding.teardown);
  }
  return encodeResponse(review.uid, verdict);
}
