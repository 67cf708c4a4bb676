import t from 'tap';
import { DEFAULT_POLICY } from '../../dist/config/default-policy.js';
import { policyIn } from '../../dist/model/policy.js';
import { clusterOf, judge, repair, staleCluster, table } from '../support/judge.js';
import * as o from '../support/objects.js';

const label = (value) => ({ metadata: { labels: { 'bucket-guard/protect': value } } });
const bucket = (...changes) => o.garageBucket('prod', 'data', ...changes);
const [claim, cosi] = [o.claim, o.cosiBucket].map(
  (make) =>
    (...changes) =>
      make('prod', 'data', ...changes),
);
const shadow = (...changes) => o.shadow('data', ...changes);
const inProd =
  (settings, top) =>
  (...objects) => ({
    ...top,
    namespaces: [{ match: ['prod'], ...settings }],
    cluster: clusterOf(objects, ['admin']),
  });
const enforcing = inProd({ mode: 'enforce' }, { mode: 'warn' });
const lenient = inProd({ mode: 'warn' });
const byDefault = inProd({ protectByDefault: true });
const owned = inProd({ protectByDefault: true, unprotect: 'authorized' });
const strip = (object) => o.updating(object, o.stripped);
const by = (user) => ({ user });

t.test('the first match wins, and takes what it leaves out from above', async (t) => {
  const namespaces = [
    { match: ['prod-eu'], mode: 'audit' },
    { match: ['payments', 'prod-*', '*-live-*'], mode: 'enforce', protectByDefault: true },
  ];
  const policy = { ...DEFAULT_POLICY, mode: 'warn', nonEmptyDelete: 'deny', namespaces };
  const modes = {
    'prod-eu': 'audit',
    'prod-us': 'enforce',
    'prod-': 'enforce',
    prod: 'warn',
    payments: 'enforce',
    'payments-2': 'warn',
    'a-live-b': 'enforce',
    'a-live': 'warn',
    '': 'warn',
  };
  for (const [namespace, mode] of Object.entries(modes))
    t.equal(policyIn(policy, namespace).mode, mode, namespace);
  t.has(policyIn(policy, 'prod-eu'), { nonEmptyDelete: 'deny', protectByDefault: false });
  t.equal(
    policyIn({ ...policy, namespaces: [{ match: ['ab*ba'], mode: 'audit' }] }, 'aba').mode,
    'warn',
    'the two ends do not overlap',
  );
});

t.test('each object is judged by its own namespace', async (t) => {
  const onShared = { spec: { clusterRef: { namespace: 'storage' } } };
  const cluster = o.deleting(o.garageCluster('storage', 'garage'));
  const dev = o.garageBucket('dev', 'data', onShared, o.protect);
  table(t, [
    ['prod enforces', strip(bucket(o.terminating, o.full)), 'denied BucketBlocked', enforcing()],
    [
      'the rest warn',
      strip(o.garageBucket('dev', 'data', o.terminating, o.full)),
      'warned BucketBlocked',
      enforcing(),
    ],
    [
      "a COSI Bucket belongs to its claim's",
      strip(cosi(o.terminating)),
      'denied CleanupPending',
      enforcing(),
    ],
    ['and so does its shadow', o.deleting(shadow()), 'denied ShadowManaged', enforcing(cosi())],
    [
      "a lenient claim's shadow is only warned of",
      o.deleting(shadow()),
      'warned ShadowManaged',
      lenient(cosi()),
    ],
    [
      'a cascade from a lenient namespace is refused for a strict one',
      cluster,
      'denied DeleteProtected',
      enforcing(dev, bucket(onShared, o.protect)),
    ],
    [
      'a cascade from a strict namespace only warns for a lenient one',
      cluster,
      'warned DeleteProtected',
      lenient(bucket(onShared, o.protect)),
    ],
    [
      'a lenient label hides no strict count',
      cluster,
      'denied BucketNotEmpty',
      inProd({ mode: 'enforce', nonEmptyDelete: 'deny' }, { mode: 'warn' })(dev, bucket(onShared, o.full)),
    ],
    [
      'finalizing is refused for a strict holder',
      strip(o.garageCluster('storage', 'garage', o.terminating)),
      'denied StillHoldsBuckets',
      enforcing(dev, bucket(onShared)),
    ],
    [
      'an unchecked cluster is refused if any namespace enforces',
      cluster,
      'denied NotChecked',
      { ...enforcing(), cluster: staleCluster(['GarageBucket']) },
    ],
  ]);
  t.test('finalizers are put back only where the mode is enforce', async (t) => {
    t.same(
      [
        Boolean((await repair(strip(bucket()), enforcing())).patch),
        Boolean((await repair(strip(bucket()), lenient())).patch),
      ],
      [true, false],
    );
  });
});

t.test('protection by default', async (t) => {
  const namespace = o.namespace('prod');
  const stale = { ...byDefault(), cluster: staleCluster(['GarageBucket']) };
  table(t, [
    ['refuses a bucket', o.deleting(bucket()), 'denied DeleteProtected', byDefault()],
    ['refuses a claim that has no Bucket yet', o.deleting(claim()), 'denied DeleteProtected', byDefault()],
    ['spares an access', o.deleting(o.access('prod', 'data')), 'allowed', byDefault()],
    [
      "spares the claim of another driver's Bucket",
      o.deleting(claim()),
      'allowed',
      byDefault(cosi({ spec: { driverName: 'x' } })),
    ],
    ['is lifted by false', o.deleting(bucket(label('false'))), 'allowed', byDefault()],
    [
      'is lifted for a Bucket by its claim',
      o.deleting(cosi()),
      'allowed',
      byDefault(claim(label('false')), shadow()),
    ],
    ['is lifted for a claim by its Bucket', o.deleting(claim()), 'allowed', byDefault(cosi(label('false')))],
    [
      'is not lifted by the shadow',
      o.deleting(claim()),
      'denied DeleteProtected',
      byDefault(cosi(), shadow(label('false'))),
    ],
    [
      'gives way to a protecting label on any of the three',
      o.deleting(claim(label('false'))),
      'denied DeleteProtected',
      byDefault(cosi(), shadow(o.protect)),
    ],
    ['does not refuse a controller', o.deleting(bucket(), by(o.OPERATOR)), 'allowed', byDefault()],
    [
      'does not refuse the namespace controller',
      o.deleting(claim(), by(o.NAMESPACE_CONTROLLER)),
      'allowed',
      byDefault(),
    ],
    [
      'refuses the garbage collector',
      o.deleting(bucket(), by(o.GARBAGE_COLLECTOR)),
      'denied DeleteProtected',
      byDefault(),
    ],
    [
      'lets the garbage collector take a shadow',
      o.deleting(shadow(), by(o.GARBAGE_COLLECTOR)),
      'allowed',
      byDefault(cosi(), claim()),
    ],
    [
      'refuses a namespace for its contents',
      o.deleting(o.merge(namespace, label('false'))),
      'denied DeleteProtected',
      byDefault(bucket()),
    ],
    ['lets an empty namespace go', o.deleting(namespace), 'allowed', byDefault()],
    ['refuses a namespace that cannot be checked', o.deleting(namespace), 'denied NotChecked', stale],
    [
      'only warns for one labelled false',
      o.deleting(o.merge(namespace, label('false'))),
      'warned NotChecked',
      stale,
    ],
  ]);
  t.test('is lifted by the command in its denial', async (t) => {
    t.match(
      (await judge(o.deleting(cosi()), byDefault(claim()))).text,
      /patch bucketclaims\S+ data .*"bucket-guard\/protect":"false"/,
    );
  });
});

t.test('the label on a container', async (t) => {
  const cluster = o.garageCluster('prod', 'garage', o.protect);
  table(t, [
    ['protects a Namespace', o.deleting(o.namespace('prod', o.protect)), 'denied DeleteProtected'],
    ['protects a GarageCluster', o.deleting(cluster), 'denied DeleteProtected'],
    [
      "refuses the cluster's namespace, which would otherwise wedge",
      o.deleting(o.namespace('prod')),
      'denied DeleteProtected',
      { cluster: [cluster] },
    ],
    [
      "is watched on a namespace's status too",
      o.updating(o.namespace('prod', o.protect), o.unprotect, { subResource: 'status' }),
      'warned ProtectionRemoved',
    ],
  ]);
});

t.test('unprotect: authorized', async (t) => {
  const refused = 'denied UnprotectNotAuthorized';
  table(t, [
    ['refuses removing the label', o.updating(bucket(o.protect), o.unprotect), refused, owned()],
    ['refuses setting it to false', o.updating(claim(), label('false')), refused, owned()],
    ['refuses false on a namespace', o.updating(o.namespace('prod'), label('false')), refused, owned()],
    ['refuses creating with false', o.creating(bucket(label('false'))), refused, owned()],
    [
      'refuses when it cannot ask',
      o.updating(bucket(o.protect), o.unprotect),
      refused,
      { unprotect: 'authorized' },
    ],
    [
      'lets a holder of the verb',
      o.updating(bucket(), label('false'), by('admin')),
      'warned ProtectionRemoved',
      owned(),
    ],
    [
      'lets a controller create with false',
      o.creating(cosi(label('false')), by(o.COSI_CONTROLLER)),
      'allowed',
      owned(),
    ],
    ['lets anyone protect', o.updating(bucket(label('false')), o.protect), 'allowed', owned()],
    [
      'lets anyone edit what is already false',
      o.updating(bucket(label('false')), { metadata: { labels: { a: 'b' } } }),
      'allowed',
      owned(),
    ],
    [
      'lets anyone create with false where nothing protects',
      o.creating(bucket(label('false'))),
      'allowed',
      { unprotect: 'authorized', cluster: [] },
    ],
  ]);
  t.test('has denials say whom to ask, and print no command that lifts it', async (t) => {
    for (const review of [o.deleting(bucket(o.protect)), strip(bucket())]) {
      const { text } = await judge(review, owned());
      t.match(text, /ClusterRole bucket-guard-unprotect.*\n.*auth can-i unprotect/);
      t.notMatch(text, /"labels"/);
    }
  });
});

t.test('an expiry on a protected bucket', async (t) => {
  const rules = (...list) => ({ spec: { lifecycle: { rules: list.map((rule) => ({ id: 'a', ...rule })) } } });
  const logs = {
    expirationDays: 30,
    filter: { prefix: 'logs/', objectSizeGreaterThan: 10, objectSizeLessThan: 100 },
  };
  const edit = (change) => o.updating(bucket(o.protect, rules(logs)), rules(o.merge(logs, change)));
  const added = 'warned ExpiryAdded';
  table(t, [
    ['warns when added', o.updating(bucket(o.protect), rules(logs)), added],
    ['warns when shortened', edit({ expirationDays: 1 }), added],
    ['warns when given a date', edit({ expirationDate: '2020-01-01T00:00:00Z' }), added],
    ['warns when its prefix widens', edit({ filter: { prefix: 'l' } }), added],
    ['warns when it takes smaller objects', edit({ filter: { objectSizeGreaterThan: null } }), added],
    ['warns when it takes larger objects', edit({ filter: { objectSizeLessThan: 101 } }), added],
    [
      'warns when enabled',
      o.updating(bucket(o.protect, rules({ ...logs, status: 'Disabled' })), rules(logs)),
      added,
    ],
    [
      'is silent when lengthened, narrowed or renamed',
      edit({ id: 'b', expirationDays: 31, filter: { prefix: 'logs/old' } }),
      'allowed',
    ],
    [
      'is silent for aborting uploads',
      o.updating(bucket(o.protect), rules({ abortIncompleteMultipartUploadDays: 1 })),
      'allowed',
    ],
    ['is silent on a bucket that is not protected', o.updating(bucket(), rules(logs)), 'allowed'],
    [
      'needs the verb under unprotect: authorized',
      o.updating(bucket(), rules(logs)),
      'denied ExpiryAdded',
      owned(),
    ],
    ['is let through for a holder', o.updating(bucket(), rules(logs), by('admin')), added, owned()],
    [
      'cannot come through a second object on the same bucket',
      o.creating(
        o.garageBucket('dev', 'twin', o.retain, rules(logs), { spec: { bucketId: o.idOf('data') } }),
      ),
      'denied ExpiryAdded',
      owned(bucket()),
    ],
  ]);
});

t.test('an expiry counts as new on the bucket that its object comes to adopt', async (t) => {
  const expiring = { status: null, spec: { lifecycle: { rules: [{ id: 'all', expirationDays: 1 }] } } };
  const review = o.updating(o.garageBucket('dev', 'thief', o.retain, expiring), {
    spec: { bucketId: o.idOf('data') },
  });
  const outcomeBeside = async (...changes) =>
    (await judge(review, { unprotect: 'authorized', cluster: [o.garageBucket('prod', 'data', ...changes)] }))
      .outcome;
  t.equal(await outcomeBeside(o.protect), 'denied ExpiryAdded');
  t.equal(await outcomeBeside(), 'allowed');
});
