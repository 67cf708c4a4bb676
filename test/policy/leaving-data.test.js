import t from 'tap';
import { correctedLeftover } from '../../dist/records/correction.js';
import { clusterOf, judge, staleCluster, table } from '../support/judge.js';
import * as o from '../support/objects.js';

const among = (...objects) => ({ cluster: clusterOf(objects, ['alice']) });
const strip = (object) => o.updating(object, o.stripped);
const force = (object) => o.updating(object, o.merge(o.forced(), { metadata: { finalizers: [] } }));
const inStorage = { spec: { clusterRef: { namespace: 'storage' } } };
const far = (...changes) => o.garageBucket('team', 'data', inStorage, o.full, ...changes);
const bucket = (...changes) => o.garageBucket('prod', 'data', ...changes);

t.test("a full bucket whose cluster's namespace is going", async (t) => {
  const going = o.namespace('storage', o.terminating);
  table(t, [
    ['is Stalled while that terminates', strip(far(o.terminating)), 'denied TeardownStalled', among(going)],
    ['may be forced once that has gone', force(far(o.terminating)), 'warned TeardownForced', among()],
    [
      'stays Blocked while that lives',
      force(far(o.terminating)),
      'denied BucketBlocked',
      among(o.namespace('storage')),
    ],
    [
      'stays Blocked when namespaces cannot be read',
      force(far(o.terminating)),
      'denied BucketBlocked',
      { cluster: staleCluster(['Namespace'], [], ['alice']) },
    ],
    [
      'is not forced on what was last known',
      force(far(o.terminating)),
      'denied ForceNotAuthorized',
      { cluster: staleCluster(['Namespace'], [going], ['alice']) },
    ],
    [
      'stays Blocked if it is a shadow',
      force(o.shadow('data', inStorage, o.full, o.terminating)),
      'denied BucketBlocked',
      among(going, o.cosiBucket('team', 'data')),
    ],
    [
      'stays Blocked in that same namespace',
      force(o.garageBucket('storage', 'data', o.full, o.terminating)),
      'denied BucketBlocked',
      among(going),
    ],
    [
      'can be deleted even with nonEmptyDelete: deny',
      o.deleting(far()),
      'warned BucketNotEmpty',
      { nonEmptyDelete: 'deny', ...among() },
    ],
  ]);
  t.test('is said to hold data, and is not told to do what the operator refuses', async (t) => {
    const { text } = await judge(strip(far(o.terminating)), among(going));
    t.match(text, /it holds data \(259 objects.*kubectl get leftovers.*force-teardown/s);
    t.notMatch(text, /"deletionPolicy"/);
  });
});

t.test('adopting a bucket', async (t) => {
  const adopts = (name) => ({ spec: { bucketId: o.idOf(name) } });
  const adopter = (...changes) => o.garageBucket('other', 'new', o.asWritten, adopts('data'), ...changes);
  table(t, [
    ['with Delete warns', o.creating(adopter()), 'warned AdoptedWithDelete', among()],
    ['with Retain is silent', o.creating(adopter(o.retain)), 'allowed', among(bucket(o.retain))],
    [
      'by a controller is silent',
      o.creating(adopter(), { user: o.OPERATOR }),
      'allowed',
      among(bucket(o.retain)),
    ],
    [
      'that a live Retain bucket holds is refused',
      o.creating(adopter()),
      'denied PolicyLocked',
      among(bucket(o.retain)),
    ],
    [
      'that a protected claim covers is refused',
      o.creating(adopter()),
      'denied PolicyLocked',
      among(o.cosiBucket('prod', 'data'), o.claim('prod', 'data', o.protect)),
    ],
    [
      'that a plain Delete bucket holds only warns',
      o.creating(adopter()),
      'warned AdoptedWithDelete',
      among(bucket()),
    ],
    [
      'whose Retain holder is terminating only warns',
      o.creating(adopter()),
      'warned AdoptedWithDelete',
      among(bucket(o.retain, o.terminating)),
    ],
    [
      'says so when the holders cannot be read',
      o.creating(adopter()),
      'warned AdoptedWithDelete,NotChecked',
      { cluster: staleCluster(['GarageBucket']) },
    ],
    [
      'by an update is judged alike',
      o.updating(adopter({ spec: { bucketId: null } }), adopts('data')),
      'denied PolicyLocked',
      among(bucket(o.retain)),
    ],
    [
      'is not judged again at each edit',
      o.updating(adopter(), { spec: { globalAlias: 'x' } }),
      'allowed',
      among(bucket(o.retain)),
    ],
    [
      'other than the one in status is refused',
      o.updating(bucket(o.retain), adopts('another')),
      'denied IdentityLocked',
    ],
    ['that is the one in status is allowed', o.updating(bucket(o.retain), adopts('data')), 'allowed'],
    [
      'may be undone by dropping the ID',
      o.updating(bucket(adopts('data')), { spec: { bucketId: null } }),
      'allowed',
    ],
  ]);
});

t.test('a protect label on a shadow', async (t) => {
  const shadow = o.shadow('data', o.protect);
  table(t, [
    [
      'protects its Bucket',
      o.deleting(o.cosiBucket('prod', 'data')),
      'denied DeleteProtected',
      among(shadow),
    ],
    ['never refuses a controller', o.deleting(shadow, { user: o.OPERATOR }), 'allowed'],
    [
      'still refuses the garbage collector',
      o.deleting(shadow, { user: o.GARBAGE_COLLECTOR }),
      'denied DeleteProtected',
    ],
  ]);
});

t.test('a delete that takes Retain buckets says what becomes of them', async (t) => {
  const text = async (root, ...objects) => (await judge(o.deleting(root), among(...objects))).text;
  const id = new RegExp(`^\\[BucketRetained\\].* leaves Garage bucket ${o.idOf('data')} in place`);
  t.match(await text(o.namespace('prod'), bucket(o.retain)), id);
  t.match(await text(o.claim('prod', 'data'), o.cosiBucket('prod', 'data', o.retain)), id);
  t.match(
    await text(o.namespace('prod'), bucket(o.retain), o.garageBucket('prod', 'more', o.retain)),
    'stays in Garage: GarageBucket prod/data, GarageBucket prod/more.',
  );
  t.match(
    await text(o.garageCluster('prod', 'garage'), bucket(o.retain)),
    'The PVCs of GarageCluster prod/garage are kept, but nothing will serve their data',
  );
});

t.test('advice', async (t) => {
  const advice = async (object, ...objects) => (await judge(strip(object), among(...objects))).text;
  const blocked = (...changes) => bucket(o.terminating, o.full, ...changes);
  t.match(
    await advice(blocked({ spec: { globalAlias: 'logs' } })),
    /its alias is logs.*\n +echo .*GarageKey/,
    'names what to empty',
  );
  t.notMatch(
    await advice(blocked({ spec: { globalAlias: '$(id)' }, status: { bucketId: 'a;b' } })),
    /\$\(id\)|a;b/,
    'but no free text',
  );
  const [storage, handle] = [
    o.garageCluster('prod', 'disks', o.terminating),
    o.garageCluster('prod', 'garage', o.handle({ name: 'disks' })),
  ];
  t.match(
    await advice(blocked(), storage, handle),
    /First copy the data.*prod\/disks.*"Retain"/s,
    'puts copying before Retain when the storage goes',
  );
  t.notMatch(
    await advice(blocked(), o.merge(handle, o.terminating)),
    /copy/,
    'but not when only a handle goes',
  );
  t.match(
    await advice(bucket(o.overdue)),
    /may hold data that no count shows.*"Retain".*force-teardown/s,
    'puts Retain before forcing',
  );
});

t.test('a replica that knows more corrects a record, and one that knows less leaves it', async (t) => {
  const corrected = (stored, ours) =>
    JSON.parse(JSON.stringify(correctedLeftover({ spec: stored }, { spec: ours }).spec));
  const stranded = { cause: 'Stranded', bucketId: 'a', future: 1 };
  const forced = { cause: 'Forced', bucketId: 'a', by: 'admin', why: 'gone' };
  t.same(corrected(stranded, forced), { ...forced, future: 1 });
  t.same(corrected(forced, { cause: 'Retained', bucketId: 'a', by: 'alice' }), forced);
  t.same(corrected({ cause: 'Retained' }, { cause: 'Retained', by: 'alice' }), {
    cause: 'Retained',
    by: 'alice',
  });
  const fuller = { ...forced, manifest: { spec: { a: 1 } } };
  t.same(corrected(fuller, { ...forced, manifest: { spec: {} } }), fuller);
});
