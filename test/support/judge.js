// Runs a review through the server's own decoding, evaluator and encoding, with no server.
import { fixedSource, OFFLINE } from '../../dist/inventory/source.js';
import { readObject } from '../../dist/model/read.js';
import { mutate, validate } from '../../dist/policy/evaluate.js';
import { DEFAULT_POLICY } from '../../dist/config/default-policy.js';
import { findType, LEFTOVER, PROVIDERS } from '../../dist/providers/index.js';
import { decodeReview, encodeResponse } from '../../dist/server/review.js';
import { resourceOf } from './objects.js';

export function factsOf(object) {
  const { group, version } = resourceOf(object);
  const onlyRead = [LEFTOVER, ...PROVIDERS.flatMap(({ consults = [] }) => consults)];
  return readObject(
    onlyRead.find(({ kind }) => kind === object.kind) ?? findType(group, version, object.kind),
    object,
  );
}

/** A cluster that holds these objects, in which only `holders` hold the guard's verbs. */
export function clusterOf(objects, holders = []) {
  return {
    ...fixedSource(objects.map(factsOf)),
    authorize: async ({ username }) => holders.includes(username),
  };
}

/** A cluster that held these objects when these kinds could last be read. */
export function staleCluster(kinds, objects = [], holders = []) {
  const freshness = ({ type }) => (kinds.includes(type.kind) ? new Error('down') : 'current');
  return { ...clusterOf(objects, holders), freshness };
}

async function answer(evaluate, review, { cluster = OFFLINE, ...policy } = {}) {
  const request = decodeReview(review);
  const source = Array.isArray(cluster) ? clusterOf(cluster) : cluster;
  const verdict = await evaluate(request, {
    policy: { ...DEFAULT_POLICY, ...policy },
    source,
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

/** `settings` are policy keys, and `cluster`: a source, or a list of objects. */
export const judge = (review, settings) => answer(validate, review, settings);
export const repair = (review, settings) => answer(mutate, review, settings);

/** One subtest for each [sentence, review, outcome, settings]. */
export function table(t, rows) {
  for (const [sentence, review, expected, settings] of rows) {
    t.test(sentence, async (t) => t.equal((await judge(review, settings)).outcome, expected));
  }
}
