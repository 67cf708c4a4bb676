// A delete that is meant: the approval is merged first, and the prune afterwards.
import t from 'tap';
import { failsStrict } from '../../dist/commands/check/finding.js';
import { checkTexts, yamlOf } from '../support/check.js';
import * as o from '../support/objects.js';
import { checkChange, cluster, service } from '../support/pipelines.js';

const approved = (why = 'retired') => ({ metadata: { annotations: { 'bucket-guard/approve': why } } });
const bucket = (...changes) => o.garageBucket('prod', 'data', ...changes);
const namespace = (...changes) => o.namespace('prod', ...changes);
const other = service('web');
const stamped = (at) => ({
  metadata: { uid: 'u', annotations: { 'bucket-guard/approved-by': 'ann', 'bucket-guard/approved-at': at } },
});
const TWO_PERSON = { unprotect: 'two-person', protectByDefault: true };

// [behaviour, base, head, the reasons that fail --strict, the reasons that pass it, policy]
const CASES = [
  ['an approved prune passes', [bucket(approved())], [other], [], ['BucketPruned']],
  ['merging the approval passes', [bucket()], [bucket(approved())], [], ['Approved']],
  ['an approval that stays is no change', [bucket(approved())], [bucket(approved())], [], []],
  ['an approval lifts the label', [bucket(approved(), o.protect)], [other], [], ['BucketPruned']],
  ['it passes under two-person', [bucket(approved())], [other], [], ['BucketPruned'], TWO_PERSON],
  ['an empty reason approves nothing', [bucket(approved(' '))], [other], ['BucketPruned'], []],
  ['the placeholder approves nothing', [bucket(approved('YOUR REASON'))], [other], ['BucketPruned'], []],
  [
    'an approval that comes with the prune is too late',
    [namespace(), bucket()],
    [bucket(approved())],
    ['BucketPruned'],
    ['Approved'],
  ],
  [
    'an approved bucket may go with its Namespace',
    [namespace(), bucket(approved(), o.protect)],
    [bucket(approved(), o.protect)],
    [],
    ['BucketPruned'],
  ],
  [
    'an approved Namespace may take a bucket',
    [namespace(approved()), bucket()],
    [bucket()],
    [],
    ['BucketPruned'],
  ],
  [
    "an approved Namespace does not lift a bucket's label",
    [namespace(approved()), bucket(o.protect)],
    [bucket(o.protect)],
    ['DeleteProtected'],
    ['BucketPruned'],
  ],
  [
    'an approval that a dump shows to have lapsed does not count',
    yamlOf(bucket(o.asWritten, approved(), o.protect, stamped('2020-01-01T00:00:00Z'))),
    [other],
    ['BucketPruned', 'DeleteProtected'],
    [],
  ],
];

for (const [behaviour, base, head, failing, passing, policy] of CASES) {
  t.test(behaviour, async (t) => {
    const { findings } = await checkTexts(base, head, policy);
    const reasons = (fails) =>
      findings.flatMap((one) => (failsStrict(one) === fails ? one.reason : [])).sort();
    t.same([reasons(true), reasons(false)], [failing, passing]);
  });
}

t.test('only the prune of a protected bucket tells of the lapse, and of two-person', async (t) => {
  const said = async (base, policy) => (await checkTexts([base], [other], policy)).findings[0].message;
  const caveats = /approval lapses 1d.*two-person, a person must approve it in the cluster/s;
  t.match(await said(bucket(approved(), o.protect)), caveats);
  t.match(await said(bucket(approved()), TWO_PERSON), caveats);
  t.notMatch(await said(bucket(approved())), /lapses/);
});

t.test("an approval in one cluster does not hide another cluster's prune", async (t) => {
  const own = (name, ...changes) => ({
    ...cluster(name),
    [`clusters/${name}/bucket.yaml`]: bucket(o.asWritten, ...changes),
  });
  const { findings } = await checkChange(
    { ...own('east', approved()), ...own('west') },
    { 'clusters/east/bucket.yaml': null, 'clusters/west/bucket.yaml': null },
  );
  t.same(
    findings.map((finding) => [finding.clusters, failsStrict(finding)]),
    [
      [['east'], false],
      [['west'], true],
    ],
  );
});
