// Runs a review through the server's own decoding, evaluator and encoding, with no server.
import { MemoryReader } from '../../dist/cluster/memory-reader.js';
import { NO_CLUSTER } from '../../dist/cluster/reader.js';
import { readObject } from '../../dist/model/read.js';
import { mutate, validate } from '../../dist/policy/evaluate.js';
import { DEFAULT_POLICY } from '../../dist/policy/policy.js';
import { decodeReview, encodeResponse } from '../../dist/server/review.js';

/** A cluster that holds these objects, in which only `forcers` hold the verb force-teardown. */
export function clusterOf(objects, forcers = []) {
  const reader = new MemoryReader(objects.map((object) => readObject(object.kind, object)));
  return Object.assign(reader, { mayForce: async ({ username }) => forcers.includes(username) });
}

async function answer(evaluate, review, { cluster = NO_CLUSTER, ...policy } = {}) {
  const request = decodeReview(review);
  const reader = Array.isArray(cluster) ? clusterOf(cluster) : cluster;
  const verdict = await evaluate(request, {
    policy: { ...DEFAULT_POLICY, ...policy },
    cluster: reader,
    now: Date.now(),
  });
  const { response } = JSON.parse(encodeResponse(request.uid, verdict));
  const warned = (response.warnings ?? []).map((warning) => /^\[(\w+)\]/.exec(warning)[1]).join();
  return {
    ...response,
    text: response.status?.message ?? (response.warnings ?? []).join('\n'),
    patch: response.patch && JSON.parse(Buffer.from(response.patch, 'base64')),
    outcome: response.allowed
      ? warned
        ? `warned ${warned}`
        : 'allowed'
      : `denied ${response.auditAnnotations.reason}`,
  };
}

/** `settings` are policy keys, and `cluster`: a reader, or a list of objects. */
export const judge = (review, settings) => answer(validate, review, settings);
export const repair = (review, settings) => answer(mutate, review, settings);

/** One subtest for each [sentence, review, outcome, settings]. */
export function table(t, rows) {
  for (const [sentence, review, expected, settings] of rows) {
    t.test(sentence, async (t) => t.equal((await judge(review, settings)).outcome, expected));
  }
}
