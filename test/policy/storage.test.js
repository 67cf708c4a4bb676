// What the data stands on: volumes, edits of the storage cluster, and keys.
import t from 'tap';
import { clusterOf, judge, staleCluster, table } from '../support/judge.js';
import { commandsIn } from '../support/kubectl.js';
import * as o from '../support/objects.js';
import * as s from '../support/storage.js';

const LOST = 'denied DataWouldBeLost';
const WARNED = 'warned DataWouldBeLost';
const garage = (...changes) => o.garageCluster('store', 'garage', ...changes);
const bucket = (...changes) => o.garageBucket('app', 'data', o.usingCluster('store'), ...changes);
const disk = (...changes) => s.volume('store', 'data-garage-0-0', ...changes);
const node = (...changes) => s.statefulSet('store', 'garage-0', ...changes);
const key = (name, ...changes) => o.garageKey('app', name, o.usingCluster('store'), ...changes);
const store = o.namespace('store');
const full = bucket(o.full);
const among = (...cluster) => ({ cluster });
const usual = among(garage(), disk(), full);
const crdOf = (plural, ...changes) => o.crd(`${plural}.garage.rajsingh.info`, ...changes);
const strictApp = (settings) => ({ namespaces: [{ match: ['app'], ...settings }] });

t.test('a delete that takes volumes', async (t) => {
  const deleting = o.deleting(disk());
  const doomed = garage(s.deletesVolumes);
  const viaHandle = [
    o.garageCluster('app', 'near', o.handle({ namespace: 'store', name: 'garage' })),
    bucket(o.full, o.usingCluster('app', 'near')),
  ];
  const federated = { spec: { remoteClusters: [{ name: 'far' }] } };
  table(t, [
    ['a PVC under a full bucket is refused', deleting, LOST, usual],
    ['Retain does not help', deleting, LOST, among(garage(), bucket(o.full, o.retain))],
    [
      'nor does a Blocked deletion',
      deleting,
      LOST,
      among(garage(), bucket(o.terminating, o.refusedByGarage)),
    ],
    [
      'a bucket with no current count may hold data',
      deleting,
      LOST,
      among(garage(), bucket(o.failing('no key'))),
    ],
    ['a protected bucket counts whatever its count says', deleting, LOST, among(garage(), bucket(o.protect))],
    ['a bucket behind a handle counts', deleting, LOST, among(garage(), ...viaHandle)],
    [
      'a Released Leftover counts, also with its cluster gone',
      deleting,
      LOST,
      among(s.leftover('store', 'old')),
    ],
    [
      'an Adopted one does not',
      deleting,
      'allowed',
      among(s.leftover('store', 'old', { status: { phase: 'Adopted' } })),
    ],
    ['empty buckets do not', deleting, 'allowed', among(garage(), bucket())],
    [
      "another cluster's buckets do not",
      deleting,
      'allowed',
      among(garage(), bucket(o.full, o.usingCluster('store', 'other'))),
    ],
    ["a gateway's PVC holds no data", o.deleting(disk(s.ofNode('gateway'))), 'allowed', usual],
    ["someone else's PVC is not judged", o.deleting(disk(s.someoneElses, o.protect)), 'allowed', usual],
    ['under Drain it is a warning', deleting, WARNED, among(garage(s.drains), full)],
    ['remote clusters mean Drain', deleting, WARNED, among(garage(federated), full)],
    [
      'unless it says Destroy',
      deleting,
      LOST,
      among(garage(federated, { spec: { deletionPolicy: 'Destroy' } }), full),
    ],
    ['the label on the PVC confirms it', o.deleting(disk(s.confirmed)), WARNED, usual],
    ['so does the label on the cluster', deleting, WARNED, among(garage(s.confirmed), full)],
    ['so does an approval on the cluster', deleting, WARNED, among(garage(o.approvedBy('bob')), full)],
    ['so does an approval on the PVC', o.deleting(disk(o.approvedBy('bob'))), WARNED, usual],
    ['and one on the StatefulSet', o.deleting(node(s.withItsVolumes, o.approvedBy('bob'))), WARNED, usual],
    [
      'and one on the namespace',
      o.deleting(o.namespace('store', o.approvedBy('bob'))),
      `${WARNED},BucketNotEmpty`,
      usual,
    ],
    [
      'an approval that has lapsed does not',
      o.deleting(disk(o.approvedBy('bob', 25 * 3_600_000))),
      LOST,
      usual,
    ],
    ['a StatefulSet that keeps its volumes may go', o.deleting(node()), 'allowed', usual],
    ['one that deletes them may not', o.deleting(node(s.withItsVolumes)), LOST, usual],
    [
      'unless it orphans them',
      o.deleting(node(s.withItsVolumes), { options: { propagationPolicy: 'Orphan' } }),
      'allowed',
      usual,
    ],
    ['a cluster that keeps its volumes only warns', o.deleting(garage()), 'warned BucketNotEmpty', usual],
    ['one that deletes them is refused', o.deleting(doomed), LOST, among(doomed, full)],
    ...[garage(), crdOf('garagenodes')].map((root) => [
      `a ${root.kind} is refused while a StatefulSet has yet to follow the cluster back to Retain`,
      o.deleting(root),
      LOST,
      among(garage(), node(s.withItsVolumes), full),
    ]),
    [
      "another cluster's StatefulSet does not count",
      o.deleting(garage()),
      'warned BucketNotEmpty',
      among(garage(), node(s.withItsVolumes, s.ofNode('storage', 'other')), full),
    ],
    ['a namespace with volumes is refused', o.deleting(store), LOST, usual],
    ['also after their cluster has gone', o.deleting(store), LOST, among(disk(), s.leftover('store', 'old'))],
    [
      'the label on the namespace confirms it',
      o.deleting(o.namespace('store', s.confirmed)),
      `${WARNED},BucketNotEmpty`,
      usual,
    ],
    [
      "no label lifts a bucket's own protection",
      o.deleting(o.namespace('store', s.confirmed)),
      'denied DeleteProtected',
      among(garage(s.confirmed), disk(), bucket(o.protect)),
    ],
    ['the CRD of clusters is refused', o.deleting(crdOf('garageclusters')), LOST, among(doomed, full)],
    ['so is the CRD of nodes', o.deleting(crdOf('garagenodes')), LOST, among(doomed, full)],
    ['which takes nothing with the default retention', o.deleting(crdOf('garagenodes')), 'allowed', usual],
    ...[o.OPERATOR, o.NAMESPACE_CONTROLLER, o.GARBAGE_COLLECTOR].flatMap((user) => [
      [
        `${user} may delete a PVC, even a labelled one`,
        o.deleting(disk(o.protect), { user }),
        'allowed',
        usual,
      ],
      [`${user} may delete a StatefulSet`, o.deleting(node(s.withItsVolumes), { user }), 'allowed', usual],
    ]),
    [
      "the garbage collector's delete of a namespace is a root",
      o.deleting(store, { user: o.GARBAGE_COLLECTOR }),
      LOST,
      usual,
    ],
    [
      'so is its delete of a cluster',
      o.deleting(doomed, { user: o.GARBAGE_COLLECTOR }),
      LOST,
      among(doomed, full),
    ],
    [
      'it fails open when buckets cannot be read',
      deleting,
      'warned NotChecked',
      { cluster: staleCluster(['GarageBucket']) },
    ],
    ['and with no cluster at all', deleting, 'warned NotChecked'],
    [
      'with PVCs unreadable, a cluster is taken to have some',
      o.deleting(store),
      LOST,
      { cluster: staleCluster(['PersistentVolumeClaim'], [garage(), full]) },
    ],
    ['storageLoss: warn makes it a warning', deleting, WARNED, { ...usual, storageLoss: 'warn' }],
    [
      "a bucket's namespace can still deny",
      deleting,
      LOST,
      { ...usual, storageLoss: 'warn', ...strictApp({ storageLoss: 'deny' }) },
    ],
    [
      "and so can the storage's",
      deleting,
      LOST,
      { ...usual, ...strictApp({ storageLoss: 'warn', mode: 'audit' }) },
    ],
    [
      "a bucket's namespace can enforce",
      deleting,
      LOST,
      { ...usual, mode: 'audit', ...strictApp({ mode: 'enforce' }) },
    ],
  ]);

  t.test('the first advice is Retain on the PersistentVolume', async (t) => {
    const [first] = commandsIn((await judge(deleting, usual)).text);
    t.match(first, `patch persistentvolume ${disk().spec.volumeName} `);
    t.match(first, '"persistentVolumeReclaimPolicy":"Retain"');
  });
  t.test('a Leftover that stands in the way comes with the command that deletes it', async (t) => {
    const { text } = await judge(deleting, among(s.leftover('store', 'old')));
    t.match(commandsIn(text).at(-1), 'kubectl delete leftovers.bucket-guard.internal store.old');
  });
  t.test(
    'Retain on the PersistentVolume comes first for a Blocked bucket whose volumes are going',
    async (t) => {
      const blocked = o.garageBucket('store', 'data', o.terminating, o.full);
      const cluster = [o.namespace('store', o.terminating), garage(), disk()];
      const { text } = await judge(o.updating(blocked, o.stripped), { cluster });
      t.match(commandsIn(text)[0], 'persistentvolume');
      t.notMatch(text, 'To keep the data, set');
    },
  );
});

t.test("under two-person in a bucket's namespace, a loss needs another user's approval", async (t) => {
  const [precious, twoPerson] = [bucket(o.protect), strictApp({ unprotect: 'two-person' })];
  const settings = { cluster: clusterOf([garage(), disk(), precious], ['alice']), ...twoPerson };
  const anyBucket = { spec: { allBuckets: { read: true } } };
  const acts = {
    'deleting a PVC': (...by) => o.deleting(disk(...by)),
    'deleting a StatefulSet': (...by) => o.deleting(node(s.withItsVolumes, ...by)),
    'a destructive edit': (...by) => o.updating(garage(...by), s.deletesVolumes),
    'deleting the last key': (...by) => o.deleting(o.garageKey('store', 'all', anyBucket, ...by)),
    'labelling a PVC': (...by) => o.updating(disk(...by), s.confirmed),
    'a switch to Drain': (...by) => o.updating(garage(...by), s.drains),
  };
  for (const [name, act] of Object.entries(acts)) {
    table(t, [
      [`${name} is refused with none`, act(), 'denied ApprovalRequired', settings],
      [`${name} is refused with one's own`, act(o.approvedBy('alice')), 'denied ApprovalRequired', settings],
    ]);
    t.test(`${name} goes through with another's`, async (t) =>
      t.ok((await judge(act(o.approvedBy('bob')), settings)).allowed),
    );
  }
  table(t, [
    [
      'it fails closed when buckets cannot be read',
      o.deleting(disk()),
      'denied NotChecked',
      { cluster: staleCluster(['GarageBucket']), unprotect: 'two-person' },
    ],
    [
      'a stamp cannot be forged on a PVC',
      o.updating(disk(), o.approvedBy('bob')),
      'denied UnprotectNotAuthorized',
      settings,
    ],
    [
      'nor brought by a new one',
      o.creating(disk(o.approvedBy('bob'))),
      'denied UnprotectNotAuthorized',
      settings,
    ],
  ]);
  t.test('a StatefulSet is approved on its cluster, which an approver may patch', async (t) => {
    const { text } = await judge(acts['deleting a StatefulSet'](), settings);
    t.match(commandsIn(text).at(-1), /patch garageclusters.*bucket-guard\/approve/);
  });
});

t.test("a cluster's delete says what becomes of a Retain bucket's data", async (t) => {
  const edge = {
    spec: { storage: null, gateway: { replicas: 1 }, connectTo: { adminApiEndpoint: 'https://far' } },
  };
  const oldEdge = { apiVersion: 'garage.rajsingh.info/v1beta1', spec: { gateway: true } };
  for (const [changes, words] of [
    [[], /PVCs of GarageCluster store\/garage are kept/],
    [[s.deletesVolumes], /not even those outlast the storage/],
    [[{ spec: { storage: { data: { type: 'EmptyDir' } } } }], /not even those outlast the storage/],
    [[s.drains], /stays at the other sites/],
    [[edge], /leaves Garage bucket \w+ in place/],
    [[oldEdge], /leaves Garage bucket \w+ in place/],
  ])
    t.match(
      (await judge(o.deleting(garage(...changes)), among(garage(...changes), bucket(o.retain)))).text,
      words,
    );
});

t.test('an edit of a cluster', async (t) => {
  const guarded = among(garage(), bucket(o.protect));
  for (const [name, edit] of Object.entries(s.DESTRUCTIVE_EDITS)) {
    const editing = (...changes) => o.updating(garage(...changes), edit);
    table(t, [
      [`${name} warns over data`, editing(), 'warned DestructiveEdit', usual],
      [`${name} is silent over empty buckets`, editing(o.protect), 'allowed', among(bucket())],
      [`${name} is refused on a protected cluster`, editing(o.protect), 'denied DestructiveEdit', usual],
      [`${name} is refused under a protected bucket`, editing(), 'denied DestructiveEdit', guarded],
      [`${name} still warns once it is confirmed`, editing(s.confirmed), 'warned DestructiveEdit', guarded],
      [
        `${name} is not said again by the next write`,
        o.updating(garage(edit), { spec: { image: 'new' } }),
        'allowed',
        guarded,
      ],
      [
        `${name} is the operator's to make`,
        o.updating(garage(), edit, { user: o.OPERATOR }),
        'allowed',
        guarded,
      ],
    ]);
  }
  const harmless = (sentence, from, to) => [sentence, o.updating(garage(from), to), 'allowed', guarded];
  table(t, [
    harmless(
      'writing the default engine out changes nothing',
      {},
      { spec: { database: { engine: 'lmdb' } } },
    ),
    harmless('a higher factor loses nothing', {}, { spec: { replication: { factor: 5 } } }),
    harmless('nor does going back to Retain', s.deletesVolumes, s.retention({ whenDeleted: 'Retain' })),
    harmless('skip-dead-nodes alone waits for the data', {}, s.annotated({ 'skip-dead-nodes': 'true' })),
    harmless(
      'an annotation may be taken off',
      s.annotated({ 'purge-blocks': 'a' }),
      s.annotated({ 'purge-blocks': null }),
    ),
    [
      'skip-dead-nodes completes an earlier allow-missing-data',
      o.updating(
        garage(s.annotated({ 'allow-missing-data': 'true' })),
        s.annotated({ 'skip-dead-nodes': 'true' }),
      ),
      'denied DestructiveEdit',
      guarded,
    ],
    [
      'taking the label off in the same write confirms nothing',
      o.updating(
        garage(o.protect),
        o.merge(s.deletesVolumes, { metadata: { labels: { 'bucket-guard/protect': 'x' } } }),
      ),
      'denied DestructiveEdit',
      usual,
    ],
  ]);
});

t.test('a gateway passes a purge on to its storage', async (t) => {
  const gateway = (...changes) =>
    o.garageCluster('edge', 'gateway', o.handle({ namespace: 'store', name: 'garage' }), ...changes);
  const purge = s.DESTRUCTIVE_EDITS['purge-blocks'];
  const purging = o.updating(gateway(), purge);
  const guarded = among(garage(), gateway(), bucket(o.protect));
  const far = o.garageCluster('store', 'garage', o.handle());
  table(t, [
    ['it is refused under a protected bucket of that storage', purging, 'denied DestructiveEdit', guarded],
    [
      "the gateway's own label confirms nothing",
      o.updating(gateway(s.confirmed), purge),
      'denied DestructiveEdit',
      guarded,
    ],
    [
      "the storage's label does",
      purging,
      'warned DestructiveEdit',
      among(garage(s.confirmed), bucket(o.protect)),
    ],
    [
      'with storage elsewhere, its own buckets count',
      o.updating(far, purge),
      'warned DestructiveEdit',
      among(far, full),
    ],
    [
      "and their policy governs the gateway's label",
      o.updating(far, s.confirmed),
      'denied UnprotectNotAuthorized',
      { ...among(far, full), ...strictApp({ unprotect: 'authorized' }) },
    ],
    [
      "the gateway's own database holds no data",
      o.updating(gateway(), s.DESTRUCTIVE_EDITS['a change of database engine']),
      'allowed',
      guarded,
    ],
  ]);
  t.match(
    (await judge(purging, guarded)).text,
    /through GarageCluster edge\/gateway.*-n store patch garageclusters/s,
  );
});

t.test('unprotect: authorized governs the label that confirms a loss', async (t) => {
  const mine = key('mine', s.opening('data'));
  const cluster = clusterOf([garage(), disk(), bucket(), mine], ['admin']);
  const settings = { cluster, ...strictApp({ unprotect: 'authorized' }) };
  const foreign = o.garageKey('store', 'all', { spec: { allBuckets: { read: true } } });
  for (const object of [garage(), disk(), node(), store, crdOf('garageclusters'), foreign]) {
    table(t, [
      [
        `on a ${object.kind}, for a bucket in another namespace`,
        o.updating(object, s.confirmed),
        'denied UnprotectNotAuthorized',
        settings,
      ],
      [
        `a holder of the verb may label the ${object.kind}`,
        o.updating(object, s.confirmed, { user: 'admin' }),
        'allowed',
        settings,
      ],
    ]);
  }
  table(t, [
    [
      'a key cannot be created with it either',
      o.creating(o.merge(foreign, s.confirmed)),
      'denied UnprotectNotAuthorized',
      settings,
    ],
    [
      'a namespace with no storage is free to have it',
      o.updating(o.namespace('dev'), s.confirmed),
      'allowed',
      settings,
    ],
    [
      'where anyone may set it over data, it warns',
      o.updating(garage(), s.confirmed),
      'warned ProtectionRemoved',
      usual,
    ],
  ]);
});

t.test('the last key', async (t) => {
  const id = o.idOf('data');
  const precious = bucket(o.protect);
  const last = key('old', s.opening('data'));
  const beside = (...others) => among(garage(), precious, last, ...others);
  const grants = {
    'a reference': s.opening('data'),
    'an ID': { spec: { bucketPermissions: [{ bucketId: id, read: true }] } },
    'the default alias': { spec: { bucketPermissions: [{ globalAlias: 'data', read: true }] } },
    allBuckets: { spec: { allBuckets: { read: true } } },
    'its status': { status: { buckets: [{ bucketId: id }] } },
    clusterWide: { status: { clusterWide: true } },
  };
  for (const [how, grant] of Object.entries(grants)) {
    table(t, [
      [
        `a key that opens a protected bucket by ${how} is refused`,
        o.deleting(key('only', grant)),
        'denied LastKey',
        among(garage(), precious),
      ],
      [
        `a new key that opens it by ${how} counts at once`,
        o.deleting(last),
        'allowed',
        beside(key('new', o.asWritten, grant)),
      ],
    ]);
  }
  const naming = (name) =>
    bucket(o.protect, { spec: { keyPermissions: [{ keyRef: { name }, read: true }] } });
  table(t, [
    [
      'a key that the bucket names is refused',
      o.deleting(key('named')),
      'denied LastKey',
      among(naming('named')),
    ],
    ['and counts as the new one', o.deleting(last), 'allowed', among(naming('named'), key('named'))],
    ['a name with no key behind it does not', o.deleting(last), 'denied LastKey', among(naming('named'))],
    [
      'nor does a terminating key',
      o.deleting(last),
      'denied LastKey',
      beside(key('new', s.opening('data'), o.terminating)),
    ],
    [
      'nor an expired one',
      o.deleting(last),
      'denied LastKey',
      beside(key('new', s.opening('data'), { status: { phase: 'Expired' } })),
    ],
    [
      'nor one on other storage',
      o.deleting(last),
      'denied LastKey',
      beside(key('new', grants.allBuckets, o.usingCluster('far'))),
    ],
    ['the label on the key confirms it', o.deleting(o.merge(last, s.confirmed)), 'warned LastKey', beside()],
    [
      'for a Blocked bucket it is a warning',
      o.deleting(last),
      'warned LastKey',
      among(bucket(o.terminating, o.full)),
    ],
    ['for any other bucket it is silent', o.deleting(last), 'allowed', among(full)],
    [
      'the CRD takes every key',
      o.deleting(crdOf('garagekeys')),
      'denied LastKey',
      beside(key('new', s.opening('data'))),
    ],
    [
      'a namespace takes its keys',
      o.deleting(o.namespace('ops')),
      'denied LastKey',
      among(precious, o.garageKey('ops', 'all', o.usingCluster('store'), grants.allBuckets)),
    ],
    ['the operator is not refused', o.deleting(last, { user: o.OPERATOR }), 'allowed', beside()],
    [
      "the label on a protected bucket's key is announced",
      o.updating(last, s.confirmed),
      'warned ProtectionRemoved',
      beside(),
    ],
    ['on any other key it is not', o.updating(last, s.confirmed), 'allowed', among(full)],
  ]);
  t.test('a new key is advised only where the same delete would not take it', async (t) => {
    const ops = among(precious, o.garageKey('ops', 'all', o.usingCluster('store'), grants.allBuckets));
    t.match((await judge(o.deleting(o.namespace('ops')), ops)).text, 'the new one outside this namespace');
    t.notMatch((await judge(o.deleting(crdOf('garagekeys')), ops)).text, 'rotate');
  });
});

t.test('a key is an access', async (t) => {
  const labelled = key('precious', o.protect);
  table(t, [
    ['its label protects it', o.deleting(labelled), 'denied DeleteProtected', among()],
    ...[o.namespace('app'), garage(), crdOf('garagekeys')].map((root) => [
      `also from the delete of a ${root.kind}`,
      o.deleting(root),
      'denied DeleteProtected',
      among(labelled),
    ]),
    ['a live one keeps its finalizer', o.updating(key('live'), o.stripped), 'denied CleanupPending', among()],
    [
      'a terminating one may be stripped',
      o.updating(key('going', o.terminating), o.stripped),
      'warned AccessOrphaned',
      among(),
    ],
    ['also when it is overdue', o.updating(key('going', o.overdue), o.stripped), 'warned AccessOrphaned'],
  ]);
});

t.test('edits of a bucket', async (t) => {
  const alias = (globalAlias) => ({ spec: { globalAlias } });
  const expiry = { spec: { lifecycle: { rules: [{ id: 'all', expirationDays: 1 }] } } };
  table(t, [
    [
      "a change of a protected bucket's alias warns",
      o.updating(bucket(o.protect), alias('new')),
      'warned AliasChanged',
      among(),
    ],
    [
      'so does dropping it',
      o.updating(bucket(o.protect, alias('old')), alias(null)),
      'warned AliasChanged',
      among(),
    ],
    [
      'writing its name out as its alias does not',
      o.updating(bucket(o.protect), alias('data')),
      'allowed',
      among(),
    ],
    ['nor does a change on any other bucket', o.updating(bucket(), alias('new')), 'allowed', among()],
    [
      'an expiry on a Retain bucket is only a warning, whoever adds it',
      o.updating(bucket(o.retain), expiry),
      'warned ExpiryAdded',
      { ...among(), unprotect: 'authorized' },
    ],
  ]);
  t.match((await judge(o.deleting(bucket(o.retain, expiry)), among())).text, /An expiry goes on running\.$/);
});
