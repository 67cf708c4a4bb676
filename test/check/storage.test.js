// What `check` says of volumes, edits of the storage cluster, and keys.
import t from 'tap';
import { failsStrict } from '../../dist/commands/check/finding.js';
import { checkTexts } from '../support/check.js';
import * as o from '../support/objects.js';
import * as s from '../support/storage.js';

const approved = { metadata: { annotations: { 'bucket-guard/approve': 'retired' } } };
const garage = (...changes) => o.garageCluster('store', 'garage', ...changes);
const bucket = (...changes) => o.garageBucket('app', 'data', o.usingCluster('store'), o.retain, ...changes);
const key = (name, ...changes) =>
  o.garageKey('app', name, o.usingCluster('store'), s.opening('data'), ...changes);
const engine = s.DESTRUCTIVE_EDITS['a change of database engine'];
const [kept, precious] = [bucket(), bucket(o.protect)];

// [behaviour, base, head, what is found]
const CASES = [
  [
    'pruning a cluster that keeps its PVCs prunes its buckets',
    [garage(), kept],
    [kept],
    ['warning BucketPruned'],
  ],
  [
    'pruning one that deletes them is an error',
    [garage(s.deletesVolumes), kept],
    [kept],
    ['error DataWouldBeLost', 'warning BucketPruned'],
  ],
  [
    'with its buckets elsewhere it is a warning',
    [garage(s.deletesVolumes), o.namespace('a')],
    [o.namespace('a')],
    ['warning DataWouldBeLost'],
  ],
  [
    'an approval makes it intended',
    [garage(s.deletesVolumes, approved), kept],
    [kept],
    ['intended BucketPruned', 'intended DataWouldBeLost'],
  ],
  [
    "pruning the storage's namespace is an error",
    [o.namespace('store'), garage(), kept],
    [garage(), kept],
    ['error DataWouldBeLost', 'warning BucketPruned'],
  ],
  ['a destructive edit is a warning', [garage(), kept], [garage(engine), kept], ['warning DestructiveEdit']],
  [
    'under a protected bucket it is an error',
    [garage(), precious],
    [garage(engine), precious],
    ['error DestructiveEdit'],
  ],
  [
    'an approved one is intended',
    [garage(approved), precious],
    [garage(approved, engine), precious],
    ['intended DestructiveEdit'],
  ],
  ['pruning the last key is an error', [key('old'), precious], [precious], ['error LastKey']],
  [
    'so is pruning the last two',
    [key('a'), key('b'), precious],
    [precious],
    ['error LastKey', 'error LastKey'],
  ],
  ['rotating it is silent', [key('old'), precious], [key('new'), precious], []],
  ['pruning a protected key is an error', [key('old', o.protect), kept], [kept], ['error DeleteProtected']],
];

for (const [behaviour, base, head, expected] of CASES) {
  t.test(behaviour, async (t) => {
    const { findings } = await checkTexts(base, head);
    const said = findings
      .filter(({ reason }) => reason !== 'BucketRetained')
      .map((one) => `${failsStrict(one) ? one.severity : 'intended'} ${one.reason}`);
    t.same(said.sort(), expected);
  });
}

t.test('a key that cannot be read stops a comparison, since it may be the last one', async (t) => {
  const broken = 'apiVersion: garage.rajsingh.info/v1beta1\nkind: GarageKey\nspec: [a\nb: c';
  await t.rejects(checkTexts(broken, [precious]), /not valid YAML/);
});
