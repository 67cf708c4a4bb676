import t from 'tap';
import { judge, table } from '../support/judge.js';
import * as o from '../support/objects.js';

const storage = o.garageCluster('prod', 'garage');
const handle = (namespace, name, clusterRef) => o.garageCluster(namespace, name, o.handle(clusterRef));
const on = ({ metadata: { namespace, name } }, ...changes) =>
  o.garageBucket(namespace, `on-${name}`, { spec: { clusterRef: { name } } }, ...changes);
const among = (...objects) => ({ cluster: objects });
const deny = { nonEmptyDelete: 'deny' };

const STORAGE = { namespace: 'prod', name: 'garage' };
const near = handle('team', 'near', STORAGE);
const far = handle('edge', 'far', { namespace: 'team', name: 'near' });
const external = handle('team', 'external');
const PROTECTED = 'denied DeleteProtected';

/** Deletes the storage cluster, while a protected bucket is on the last of these. */
const row = (sentence, outcome, ...clusters) => [
  sentence,
  o.deleting(storage),
  outcome,
  among(storage, ...clusters, on(clusters.at(-1), o.protect)),
];

t.test('a cluster takes down the buckets of clusters that connect to it', async (t) => {
  const chain = Array.from({ length: 50 }, (_, n) =>
    handle('prod', `c${n}`, { name: n ? `c${n - 1}` : 'garage' }),
  );
  const ring = [handle('prod', 'garage', { name: 'b' }), handle('prod', 'b', { name: 'garage' })];
  const selfish = handle('prod', 'garage', { name: 'garage' });
  table(t, [
    row('a handle in another namespace is followed', PROTECTED, near),
    row('a handle on a handle is followed', PROTECTED, near, far),
    row('a chain of 50 is followed to its end', PROTECTED, ...chain),
    row('a gateway is followed', PROTECTED, o.merge(near, { spec: { gateway: { replicas: 1 } } })),
    row(
      "a reference's namespace defaults to the referrer's",
      PROTECTED,
      handle('prod', 'h', { name: 'garage' }),
    ),
    row(
      'a reference to a namesake in another namespace is not followed',
      'allowed',
      handle('team', 'h', { name: 'garage' }),
    ),
    row(
      'a reference to another Kubernetes cluster is not followed',
      'allowed',
      handle('team', 'h', { ...STORAGE, kubeConfigSecretRef: { name: 'remote' } }),
    ),
    row('a handle with no reference is not followed', 'allowed', external),
    row('a chain ends where a link is missing', 'allowed', far),
    [
      'a cycle is followed once round',
      o.deleting(ring[0]),
      PROTECTED,
      among(...ring, on(ring[1], o.protect)),
    ],
    ['a cluster that connects to itself may go', o.deleting(selfish), 'allowed', among(selfish, on(selfish))],
    [
      'a handle does not take the buckets of the cluster that it connects to',
      o.deleting(near),
      'allowed',
      among(storage, near, on(storage, o.protect)),
    ],
    [
      'a namespace takes the buckets that connect to its clusters',
      o.deleting(o.namespace('prod')),
      PROTECTED,
      among(storage, near, on(near, o.protect)),
    ],
    [
      'a connected bucket keeps the cluster from being finalized',
      o.updating(o.merge(storage, o.terminating), o.stripped),
      'denied StillHoldsBuckets',
      among(near, on(near)),
    ],
  ]);
});

t.test('a management handle owns no storage', async (t) => {
  const kept = (cluster) => on(cluster, o.full, o.retain);
  const withSpec = (spec) => o.deleting(o.merge(near, { spec }));
  const [first, last] = ['a', 'z'].map((name) => handle('prod', name, STORAGE));
  table(t, [
    [
      'Retain saves the buckets of a handle',
      o.deleting(near),
      'warned BucketRetained',
      { ...deny, ...among(kept(near)) },
    ],
    [
      'Retain saves the buckets of a handle on outside storage',
      o.deleting(external),
      'warned BucketRetained',
      among(kept(external)),
    ],
    [
      "Retain saves a handle's buckets when its namespace goes",
      o.deleting(o.namespace('team')),
      'warned BucketRetained',
      among(near, kept(near)),
    ],
    [
      'Retain saves the buckets that connect to a handle',
      o.deleting(near),
      'warned BucketRetained',
      among(far, kept(far)),
    ],
    [
      'a handle still takes its full Delete buckets',
      o.deleting(near),
      'warned BucketNotEmpty',
      among(on(near, o.full)),
    ],
    [
      'a protected Retain bucket still keeps its handle',
      o.deleting(near),
      PROTECTED,
      among(on(near, o.retain, o.protect)),
    ],
    [
      'a cluster with connectTo and storage is no handle',
      withSpec({ storage: { replicas: 1 } }),
      'warned BucketNotEmpty',
      among(kept(near)),
    ],
    [
      'an edge gateway holds no data either',
      withSpec({ gateway: { replicas: 1 } }),
      'warned BucketRetained',
      among(kept(near)),
    ],
    [
      'a cluster with neither connectTo nor storage is no handle',
      withSpec({ connectTo: null }),
      'warned BucketNotEmpty',
      among(kept(near)),
    ],
    [
      "Retain does not save a handle's buckets when the storage goes",
      o.deleting(storage),
      'warned BucketNotEmpty',
      among(near, far, kept(far)),
    ],
    [
      'a handle listed before its storage loses Retain buckets when both go',
      o.deleting(o.namespace('prod')),
      'warned BucketNotEmpty',
      among(first, storage, kept(first)),
    ],
    [
      'a handle listed after its storage loses Retain buckets when both go',
      o.deleting(o.namespace('prod')),
      'warned BucketNotEmpty',
      among(storage, last, kept(last)),
    ],
  ]);
});

t.test('the advice is Retain for a handle, and a copy for a cluster with storage', async (t) => {
  const settings = { ...deny, ...among(storage, near, on(near, o.full)) };
  const { text } = await judge(o.deleting(near), settings);
  t.match(text, /switch it to Retain:\n.*patch garagebuckets\S* on-near/);
  t.notMatch(text, /copy it|even from Retain/);
  t.match((await judge(o.deleting(storage), settings)).text, /even from Retain.*\n.*copy it elsewhere/);
});
