// What the pipeline is known to do with an object changes the verdict on it.
import t from 'tap';
import { brief, delivered } from '../support/check.js';
import * as o from '../support/objects.js';
import { bucketClass } from '../support/operator/cosi-controller.js';

const bucket = (...changes) => o.garageBucket('prod', 'data', ...changes);
const claim = (...changes) => o.claim('prod', 'data', ...changes);
const cluster = (...changes) => o.garageCluster('prod', 'garage', ...changes);
const spec = (fields) => ({ spec: fields });
const race = { why: 'It changes owner.', safely: 'Mark it first.' };
const forces = { forcedBy: 'Kustomization flux-system/apps' };
const FORCED = 'error ForcedRecreate data';

t.test('a prune names the step that unwires the bucket, or its container', async (t) => {
  const before = { step: 'Kustomization flux-system/apps no longer renders it' };
  for (const sides of [{ base: [bucket()] }, { base: [o.namespace('prod')], bystanders: [bucket()] }]) {
    const found = await delivered({ ...sides, head: [], before });
    t.same(brief(found), ['warning BucketPruned data']);
    t.match(found[0].message, `is not Retain: ${before.step}.\n`);
    t.notOk('race' in found[0]);
  }
});

t.test('a known pipeline decides what is spared, whatever the marks say', async (t) => {
  const marked = bucket({ metadata: { annotations: { 'argocd.argoproj.io/sync-options': 'Prune=false' } } });
  t.same(brief(await delivered({ base: [marked], head: [], before: {} })), ['warning BucketPruned data']);
  t.same(await delivered({ base: [bucket()], head: [], before: { spared: true } }), []);
});

const RACED = {
  'a bucket': { base: [bucket()], head: [bucket()] },
  'a bucket in a Namespace': {
    base: [o.namespace('prod')],
    head: [o.namespace('prod')],
    bystanders: [bucket()],
  },
  'a bucket on a GarageCluster': { base: [cluster()], head: [cluster()], bystanders: [bucket()] },
};
for (const [what, sides] of Object.entries(RACED)) {
  t.test(`${what} that may be deleted before it is applied is a race`, async (t) => {
    const found = await delivered({ ...sides, before: { race } });
    t.same(brief(found), ['warning BucketPruned data']);
    t.match(found[0], { race: true, message: /in a race.*It changes owner\..*\n {2}Mark it first\.$/s });
  });
}

t.test('a Retain that arrives with a race comes too late, and one in the base does not', async (t) => {
  const raced = async (base) => brief(await delivered({ base, head: [bucket(o.retain)], before: { race } }));
  t.same(await raced([bucket()]), ['warning BucketPruned data', 'warning BucketRetained data']);
  t.same(await raced([bucket(o.retain)]), []);
});

t.test('a bucket that certainly goes with its Namespace is not called a race', async (t) => {
  const found = await delivered({
    base: [bucket(), o.namespace('prod')],
    head: [bucket()],
    before: { race },
  });
  t.same(
    found.map((finding) => [finding.reason, finding.race]),
    [['BucketPruned', undefined]],
  );
});

t.test('a bystander gives a claim its class, and has no findings of its own', async (t) => {
  const bystanders = [
    bucketClass('garage', { deletionPolicy: 'Retain', driverName: o.DRIVER }),
    bucket(spec({ deletionPolicy: 'retain' })),
  ];
  t.same(await delivered({ base: [claim()], head: [], bystanders }), []);
});

// [the change, base, head, findings, bystanders]
const UNDER_FORCE = [
  ['a new quota', bucket(), bucket(spec({ quotas: { maxObjects: 1 } })), [FORCED]],
  ['a switch to Retain', bucket(), bucket(o.retain), ['warning BucketRetained data']],
  ['a new label', bucket(), bucket({ metadata: { labels: { team: 'docs' } } }), []],
  ['a label that is not valid', bucket(), bucket({ metadata: { labels: { team: 'a b' } } }), [FORCED]],
  [
    'a new clusterRef',
    bucket(),
    bucket(spec({ clusterRef: { name: 'new' } })),
    [FORCED, 'error IdentityLocked data'],
  ],
  [
    'a new bucket ID',
    bucket(o.retain),
    bucket(o.retain, spec({ bucketId: 'a' })),
    [FORCED, 'warning BucketIdAdded data'],
  ],
  ['a dropped bucket ID', bucket(spec({ bucketId: 'a' })), bucket(), [FORCED, 'warning IdentityLocked data']],
  [
    'a variable for a clusterRef',
    bucket(),
    bucket(spec({ clusterRef: { name: '${C}' } })),
    ['warning NotChecked data'],
  ],
  ["a claim's new protocols", claim(), claim(spec({ protocols: ['S3'] })), [FORCED]],
  [
    "a new order of a Bucket's parameters",
    o.cosiBucket('prod', 'data', spec({ parameters: { a: '1', b: '2' } })),
    o.cosiBucket('prod', 'data', spec({ parameters: { b: '2', a: '1' } })),
    [],
  ],
  [
    "a cluster's new admin port",
    cluster(),
    cluster(spec({ admin: { bindPort: 4000 } })),
    ['error ForcedRecreate garage'],
    [bucket(o.retain)],
  ],
  ["an empty cluster's new admin port", cluster(), cluster(spec({ admin: { bindPort: 4000 } })), []],
  [
    "a cluster's default port written out",
    cluster(),
    cluster(spec({ admin: { bindPort: 3903 } })),
    [],
    [bucket()],
  ],
];
for (const [change, base, head, expected, bystanders] of UNDER_FORCE) {
  t.test(`under force, ${change} is ${expected.join(' and ') || 'clean'}`, async (t) =>
    t.same(brief(await delivered({ base: [base], head: [head], bystanders, after: forces })), expected),
  );
}

t.test('an Application that replaces by force re-creates a bucket', async (t) => {
  const after = { recreatedBy: 'Application argocd/apps' };
  t.match(await delivered({ base: [bucket()], head: [bucket()], after }), [
    { reason: 'ForcedRecreate', message: after.recreatedBy },
  ]);
});
