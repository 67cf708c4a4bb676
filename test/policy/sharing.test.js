// A bucket that several objects hold, and a bucket whose count is not current.
import t from 'tap';
import * as c from '../support/cosi-v1alpha1/objects.js';
import { judge, staleCluster, table } from '../support/judge.js';
import { commandsIn } from '../support/kubectl.js';
import * as o from '../support/objects.js';

const original = (...changes) => o.garageBucket('prod', 'data', ...changes);
/** As a restore makes it: with the original's ID in its status. */
const copy = (...changes) => o.garageBucket('drill', 'data', o.usingCluster('prod'), ...changes);
const among = (...cluster) => ({ cluster: [o.namespace('prod'), ...cluster] });
const SHARED = 'denied BucketShared';

t.test('a delete may not destroy a bucket that another live holder keeps or protects', async (t) => {
  const adopter = copy({ status: null, spec: { bucketId: o.idOf('data') } });
  const cosi = [
    o.claim('prod', 'data', o.protect),
    o.cosiBucket('prod', 'data'),
    o.shadow('data', o.usingCluster('prod')),
  ];
  const drill = o.namespace('drill');
  const by = (user) => o.deleting(copy(), { user });
  const apart = [o.garageCluster('prod', 'garage'), o.garageCluster('drill', 'garage'), original(o.retain)];
  const local = o.garageBucket('drill', 'data');
  const onlyProd = { mode: 'warn', namespaces: [{ match: ['prod'], mode: 'enforce' }] };
  table(t, [
    ['the other is Retain', o.deleting(copy()), SHARED, among(original(o.retain), copy())],
    ['the other is labelled', o.deleting(copy()), SHARED, among(original(o.protect), copy())],
    [
      'the other is protected by default',
      o.deleting(copy()),
      SHARED,
      { ...among(original()), namespaces: [{ match: ['prod'], protectByDefault: true }] },
    ],
    ['the other is a protected claim', o.deleting(copy()), SHARED, among(...cosi)],
    ['the ID is only in the spec', o.deleting(adopter), SHARED, among(original(o.retain))],
    [
      'the keeper has the ID only in its spec',
      o.deleting(original()),
      SHARED,
      among(o.merge(adopter, o.retain)),
    ],
    ['in a cascade', o.deleting(drill), SHARED, among(original(o.protect), copy())],
    [
      'in a cascade that takes both',
      o.deleting(drill),
      SHARED,
      among(copy(), copy(o.retain, { metadata: { name: 'kept' } })),
    ],
    ['by the garbage collector', by(o.GARBAGE_COLLECTOR), SHARED, among(original(o.retain))],
    ["in the keeper's mode", o.deleting(copy()), SHARED, { ...among(original(o.retain)), ...onlyProd }],
    [
      'by what was last known',
      o.deleting(copy()),
      SHARED,
      { cluster: staleCluster(['GarageBucket'], [original(o.retain)]) },
    ],
    [
      'through a handle on the same cluster',
      o.deleting(local),
      SHARED,
      among(apart[0], o.merge(apart[1], o.handle({ namespace: 'prod', name: 'garage' })), apart[2]),
    ],
    ['but not on storage of its own', o.deleting(local), 'allowed', among(...apart)],
    [
      'nor if the other names another cluster, which does not exist',
      o.deleting(local),
      'allowed',
      among(apart[1], apart[2]),
    ],
    ['nor with Retain', o.deleting(copy(o.retain)), 'warned BucketRetained', among(original(o.protect))],
    ['nor if the other is plain Delete', o.deleting(copy()), 'allowed', among(original())],
    [
      'nor if the other is being deleted',
      o.deleting(copy()),
      'allowed',
      among(original(o.retain, o.terminating)),
    ],
    [
      'nor if the other is approved',
      o.deleting(copy()),
      'allowed',
      among(original(o.protect, o.approvedBy('bob'))),
    ],
    ['nor the operator', by(o.OPERATOR), 'allowed', among(original(o.retain))],
    ['nor the namespace controller', by(o.NAMESPACE_CONTROLLER), 'allowed', among(original(o.retain))],
    [
      'a claim, its Bucket and their shadow are one holder',
      o.deleting(o.claim('prod', 'data')),
      'warned BucketRetained',
      among(o.cosiBucket('prod', 'data', o.retain), o.shadow('data')),
    ],
  ]);
});

t.test('in COSI v1alpha1 an ID names a bucket only together with its driver', async (t) => {
  const sameId = { status: { bucketID: 'data' } };
  const remove = o.deleting(c.claim('drill', 'copy'));
  const beside = (...changes) => ({
    cosiDrivers: c.LISTED,
    cluster: [c.bucket('drill', 'copy', sameId), c.bucket('prod', 'data', sameId, o.retain, ...changes)],
  });
  table(t, [
    ['the same driver', remove, SHARED, beside()],
    [
      'the same driver in capitals',
      remove,
      SHARED,
      beside({ spec: { driverName: c.REFUSING.name.toUpperCase() } }),
    ],
    ['another driver', remove, 'allowed', beside(c.drivenBy(c.PURGING))],
  ]);
});

t.test('the denial names the other holder, and its way out is Retain on the copy', async (t) => {
  const { text } = await judge(o.deleting(o.namespace('drill')), among(original(o.protect), copy()));
  t.match(text, /through GarageBucket drill\/data, the Garage bucket that GarageBucket prod\/data protects/);
  t.match(commandsIn(text), [/-n drill patch garagebuckets\S+ data .*"Retain"/]);
});

t.test('no message advises emptying a shared bucket', async (t) => {
  const stuck = copy(o.terminating, o.full);
  const settings = among(original(o.protect, o.full), stuck);
  const reviews = [
    [o.updating(stuck, o.stripped), settings],
    [o.deleting(stuck), settings],
    [
      o.updating(
        o.namespace('drill', o.terminating),
        { spec: { finalizers: [] } },
        { subResource: 'finalize' },
      ),
      settings,
    ],
    [o.deleting(copy(o.full)), { ...settings, mode: 'warn' }],
  ];
  for (const [review, given] of reviews) {
    const { text } = await judge(review, given);
    t.match(text, /Retain/);
    t.notMatch(text, /empty the bucket|emptied|empty it/);
  }
});

t.test('a bucket whose reconcile is failing may hold data', async (t) => {
  const failing = o.failing('key "app" not found');
  const deny = { nonEmptyDelete: 'deny' };
  const fenced = {
    status: { bucketId: null, conditions: [o.condition('Ready', 'False', 'BucketScopeDenied', 'no')] },
    spec: { bucketId: o.idOf('other') },
  };
  table(t, [
    ['its delete is warned of', o.deleting(original(failing)), 'warned BucketNotEmpty'],
    ['and refused under deny', o.deleting(original(failing)), 'denied BucketNotEmpty', deny],
    [
      'also in a cascade',
      o.deleting(o.namespace('prod')),
      'denied BucketNotEmpty',
      { ...deny, ...among(original(failing)) },
    ],
    [
      'also by its phase alone',
      o.deleting(original({ status: { phase: 'Failed' } })),
      'warned BucketNotEmpty',
    ],
    [
      "also by a claim's shadow",
      o.deleting(o.claim('prod', 'data')),
      'warned BucketNotEmpty',
      among(o.cosiBucket('prod', 'data'), o.shadow('data', failing)),
    ],
    ['but not with no ID', o.deleting(original(failing, { status: { bucketId: null } })), 'allowed', deny],
    [
      'and Stalled stays Stalled',
      o.updating(original(o.overdue, failing), o.stripped),
      'denied TeardownStalled',
    ],
    [
      'a fenced adoption strands its bucket, which no policy refuses',
      o.deleting(original(fenced)),
      'warned BucketNotEmpty',
      deny,
    ],
  ]);
  t.match((await judge(o.deleting(original(failing)))).text, /may hold data: its reconcile is failing/);
});
