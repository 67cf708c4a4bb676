// The three readers of other people's input. FUZZ_SECONDS and SEED make a longer run.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { Agent } from 'node:https';
import fc from 'fast-check';
import t from 'tap';
import { parsePolicy } from '../dist/config/policy-file.js';
import { knownTypes } from '../dist/providers/index.js';
import { REASONS } from '../dist/policy/finding.js';
import { InputError } from '../dist/config/text-file.js';
import { runs, situation, stripsBlockedBucket } from './support/arbitraries.js';
import { findings, yamlOf } from './support/check.js';
import { startGuard } from './support/guard-process.js';
import { parseManifests } from './support/install.js';
import { jsonDamage, textDamage } from './support/mutations.js';
import * as o from './support/objects.js';
import { check } from './support/pipelines.js';
import { folderOf } from './support/trees.js';

/** `check` returns what came of a case. Each of `expected` must come, or the fuzzing reached too little. */
function fuzz(sentence, count, arbitraries, expected, check) {
  return t.test(sentence, { timeout: 0 }, async (t) => {
    const tally = {};
    const property = fc.asyncProperty(...arbitraries, async (...generated) => {
      const result = await check(...generated);
      tally[result] = (tally[result] ?? 0) + 1;
    });
    await fc.assert(property, { ...runs(count), timeout: 20_000 });
    t.same(Object.keys(tally).sort(), expected, JSON.stringify(tally));
  });
}

const guard = await startGuard();
t.teardown(() => guard.stop());
const options = { agent: new Agent({ keepAlive: true }), ca: guard.ca() };

async function answer(path, body) {
  const { status, json } = await guard.post(path, body, options);
  if (status === 400) return 'bad request';
  assert.equal(status, 200);
  assert.doesNotMatch(json.response.status?.message ?? '', /the guard failed on it|immutable/);
  for (const warning of json.response.warnings ?? []) assert.match(warning, /^\[\w+\] [^\n]{1,250}$/);
  return json.response.allowed ? 'allowed' : 'denied';
}

const route = fc.constantFrom('/validate', '/validate', '/mutate');
const OUTCOMES = ['allowed', 'bad request', 'denied'];
await fuzz(
  'a damaged review gets a verdict or a 400',
  1000,
  [route, situation, jsonDamage, fc.option(textDamage, { freq: 2 })],
  OUTCOMES,
  (path, { review }, damage, cut) => answer(path, (cut ?? String)(JSON.stringify(damage(review)))),
);

// What makes it a person's strip of a Blocked bucket. Everything else may be damaged.
const ESSENTIAL = new RegExp(
  '^request(\\.(resource.*|operation|subResource|userInfo(\\.username)?|object\\.metadata\\.finalizers.*|' +
    'oldObject(\\.metadata(\\.(deletionTimestamp|finalizers.*))?|\\.spec(\\.(deletionPolicy|driverName))?|' +
    '\\.status(\\.(quotaUsage(\\.objectCount)?|conditions.*|error.*))?)?))?$',
);
const blockedStrip = situation.map(({ review }) => review).filter((review) => stripsBlockedBucket(review));
await fuzz(
  'no damage gets the strip of a Blocked bucket allowed',
  300,
  [blockedStrip, jsonDamage],
  OUTCOMES.slice(1),
  async (review, damage) => {
    const result = await answer(
      '/validate',
      damage(review, (path) => ESSENTIAL.test(path)),
    );
    assert.notEqual(result, 'allowed');
    return result;
  },
);

t.test('and none of it grew the metrics', async (t) => {
  const { text } = await guard.probe('/metrics');
  const values = new Set(
    [...text.matchAll(/(?:resource|operation|decision|reason)="([^"]*)"/g)].map(([, value]) => value),
  );
  t.ok(
    values.size > 15 && values.size <= knownTypes().length + 1 + 4 + 4 + REASONS.length + 1,
    `${values.size} label values`,
  );
});

async function readOrRefused(read) {
  try {
    await read();
    return 'read';
  } catch (error) {
    if (error instanceof InputError) return 'refused';
    throw error;
  }
}

const POLICY = {
  mode: 'warn',
  nonEmptyDelete: 'deny',
  maxTeardownWait: '1h',
  cosiDrivers: [o.DRIVER],
  controllers: [o.OPERATOR],
  namespaces: [{ match: ['prod-*'], mode: 'enforce', protectByDefault: true, unprotect: 'authorized' }],
};
const damaged = (value, write) =>
  fc.oneof(
    jsonDamage.map((damage) => write(damage(value))),
    textDamage.map((damage) => damage(write(value))),
  );

await fuzz(
  'a damaged policy is read as a valid one, or refused',
  1500,
  [damaged(POLICY, yamlOf)],
  ['read', 'refused'],
  (text) =>
    readOrRefused(() => {
      const { mode, maxTeardownWait, controllers } = parsePolicy(text, 'policy.yaml');
      assert.ok(['enforce', 'warn', 'audit'].includes(mode) && maxTeardownWait >= 0);
      assert.ok(controllers.every((name) => typeof name === 'string' && name !== ''));
    }),
);

const sample = readFileSync(new URL('samples/base/storage.yaml', import.meta.url), 'utf8');
const objects = [
  ...parseManifests(sample),
  ...[o.cosiBucket, o.claim, o.access, o.garageCluster].map((make) => make('prod', 'garage')),
];
const manifests = damaged(objects, (list) => yamlOf(...list.filter((object) => object !== undefined)));

await fuzz(
  'damaged manifests are judged, or refused with their file',
  600,
  [manifests, fc.boolean()],
  ['read', 'refused'],
  (text, isBase) =>
    readOrRefused(async () => {
      const sides = [yamlOf(...objects), text];
      for (const { reason, line, message } of await findings(...(isBase ? sides.reverse() : sides))) {
        assert.ok(line >= 1 && message.startsWith(`[${reason}] `) && reason !== 'Unreadable', message);
      }
    }),
);

const UNRELATED = [
  { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'board' }, data: { title: '{{ pod }}' } },
  o.namespace('prod'),
];
await fuzz(
  'a damaged file in a folder never stops the check unless it shows a bucket',
  400,
  [damaged(UNRELATED, (list) => yamlOf(...list.filter((object) => object !== undefined)))],
  ['namespace lost', 'namespace read'],
  async (text) => {
    const files = { 'other.yaml': String(text), 'storage.yaml': o.garageBucket('prod', 'data') };
    const { checked } = await check({ paths: [folderOf(files)] });
    assert.ok(checked >= 1);
    return checked > 1 ? 'namespace read' : 'namespace lost';
  },
);
