import t from 'tap';
import * as c from '../support/cosi-v1alpha1/objects.js';
import { judge, repair, staleCluster } from '../support/judge.js';
import * as o from '../support/objects.js';
import { creating, deleting, updating } from '../support/objects.js';

const bucket = (...changes) => c.bucket('prod', 'data', ...changes);
const claim = (...changes) => c.claim('prod', 'data', ...changes);
const access = (...changes) => c.access('prod', 'data', ...changes);
const purging = c.drivenBy(c.PURGING);
const unlisted = c.drivenBy(c.UNLISTED);
const by = ({ sidecar }) => ({ user: sidecar });
const strip = (object, options) => updating(object, o.stripped, options);
const policy = (deletionPolicy) => ({ spec: { deletionPolicy } });
const adopted = (existingBucketID) => ({ spec: { existingBucketID } });
const noId = { status: null };
const onStatus = { subResource: 'status' };
const settingsOf = (cluster, more) => ({ cosiDrivers: c.LISTED, cluster, ...more });

/** Rows are [sentence, review, outcome, cluster, more settings]. */
function table(name, rows) {
  t.test(name, async (t) => {
    for (const [sentence, review, expected, cluster = [], more] of rows) {
      const { outcome, text } = await judge(review, settingsOf(cluster, more));
      t.equal(`${outcome}${/garage/i.test(text) ? ', saying Garage' : ''}`, expected, sentence);
    }
  });
}

const blocked = bucket(o.terminating);

table('a terminating Bucket', [
  ['with Delete and an ID is Blocked', strip(blocked), 'denied BucketBlocked'],
  ['stays so however long it waits', strip(bucket(o.overdue, o.forced())), 'denied BucketBlocked'],
  [
    'keeps each of its finalizers',
    updating(blocked, { metadata: { finalizers: [c.IN_USE_FINALIZER] } }),
    'denied BucketBlocked',
  ],
  [
    'is Blocked by an adopted ID too',
    strip(bucket(o.terminating, noId, adopted('old'))),
    'denied BucketBlocked',
  ],
  ['is finished by its own sidecar', strip(blocked, by(c.REFUSING)), 'allowed'],
  ["but not by another driver's", strip(blocked, by(c.PURGING)), 'denied BucketBlocked'],
  [
    'whatever the case of its driver',
    strip(bucket(o.terminating, c.drivenBy({ name: 'Objects.Example.COM' }))),
    'denied BucketBlocked',
  ],
  ['with Retain is released by anyone', strip(bucket(o.terminating, o.retain)), 'warned BucketRetained'],
  [
    'and so with a value that acts as Retain',
    strip(bucket(o.terminating, policy('delete'))),
    'warned BucketRetained',
  ],
  ['and so if it never got an ID', strip(bucket(o.terminating, noId)), 'allowed'],
  ['of an unlisted driver is left alone', strip(bucket(o.terminating, unlisted)), 'allowed'],
  ['is not covered by a plain name', strip(blocked), 'allowed', [], { cosiDrivers: [c.REFUSING.name] }],
]);

table("a Bucket's policy and identity", [
  ['Delete moves to Retain', updating(bucket(), o.retain), 'warned BucketRetained'],
  ['and to nothing else', updating(bucket(), policy('delete')), 'denied PolicyLocked'],
  ['not even to a blank', updating(bucket(), policy('')), 'denied PolicyLocked'],
  ['a typo is mended to Retain', updating(bucket(policy('retain')), o.retain), 'allowed'],
  ['but not to Delete', updating(bucket(policy('delete')), o.toDelete), 'denied PolicyLocked'],
  [
    'Retain stays, for its sidecar too',
    updating(bucket(o.retain), o.toDelete, by(c.REFUSING)),
    'denied PolicyLocked',
  ],
  ['the driver is locked', updating(bucket(), unlisted), 'denied IdentityLocked'],
  ['also on an adopted ID alone', updating(bucket(noId, adopted('old')), unlisted), 'denied IdentityLocked'],
  ['but not before there is any ID', updating(bucket(noId), unlisted), 'allowed'],
  [
    'the claim is locked',
    updating(bucket(), { spec: { bucketClaim: { namespace: 'dev' } } }),
    'denied IdentityLocked',
  ],
  [
    "and so is the claim's UID",
    updating(bucket(), { spec: { bucketClaim: { uid: 'other' } } }),
    'denied IdentityLocked',
  ],
  [
    'which a manifest may leave out',
    updating(bucket({ spec: { bucketClaim: { uid: 'u' } } }), { spec: { bucketClaim: { uid: null } } }),
    'allowed',
  ],
  [
    'the controller may rebind it',
    updating(bucket(), { spec: { bucketClaim: { name: 'new' } } }, { user: o.COSI_CONTROLLER }),
    'allowed',
  ],
  [
    'the ID is locked',
    updating(bucket(), { status: { bucketID: 'other' } }, onStatus),
    'denied IdentityLocked',
  ],
  ['no other ID may be adopted', updating(bucket(o.retain), adopted('other')), 'denied IdentityLocked'],
  [
    'an unconfirmed ID may be mended',
    updating(bucket(o.retain, noId, adopted('typo')), adopted('old')),
    'allowed',
  ],
  [
    'but not dropped to get past Blocked',
    updating(bucket(o.terminating, noId, adopted('old')), adopted(null)),
    'denied IdentityLocked',
  ],
  [
    'adopting with Delete warns',
    creating(c.bucket('dev', 'b', noId, adopted('old'))),
    'warned AdoptedWithDelete',
  ],
  [
    'and is refused for what is retained',
    creating(c.bucket('dev', 'b', noId, adopted('data'))),
    'denied PolicyLocked',
    [bucket(o.retain)],
  ],
  [
    'unless that is in another store',
    creating(c.bucket('dev', 'b', noId, adopted('data'))),
    'warned AdoptedWithDelete',
    [bucket(o.retain, purging)],
  ],
]);

const second = (...changes) => c.claim('dev', 'second', o.asWritten, ...changes);
const bound = [bucket(), claim()];

table('a claim', [
  ['keeps its finalizer while its Bucket exists', strip(claim(o.terminating)), 'denied ClaimHeld', [blocked]],
  ['even a Retain one', strip(claim(o.terminating)), 'denied ClaimHeld', [bucket(o.terminating, o.retain)]],
  ['even if its status was cleared', strip(claim(o.terminating, noId)), 'denied ClaimHeld', [blocked]],
  ['and loses it to anyone afterwards', strip(claim(o.terminating)), 'allowed'],
  ['its own sidecar frees it', strip(claim(o.terminating), by(c.REFUSING)), 'allowed', [blocked]],
  ["another driver's does not", strip(claim(o.terminating), by(c.PURGING)), 'denied ClaimHeld', [blocked]],
  ['of an unlisted driver is left alone', strip(claim(o.terminating)), 'allowed', [bucket(unlisted)]],
  [
    'is let through when Buckets cannot be read',
    strip(claim(o.terminating)),
    'warned NotChecked',
    staleCluster(['Bucket']),
  ],
  [
    'is protected by its label, whatever its driver',
    deleting(claim(o.protect)),
    'denied DeleteProtected',
    [bucket(unlisted)],
  ],
  [
    'even with no driver listed',
    deleting(claim(o.protect)),
    'denied DeleteProtected',
    [],
    { cosiDrivers: [] },
  ],
  [
    'and then protects its namespace',
    deleting(o.namespace('prod')),
    'denied DeleteProtected',
    [claim(o.protect), bucket(unlisted)],
    { cosiDrivers: [] },
  ],
  [
    "is protected by its Bucket's label",
    deleting(claim()),
    'denied DeleteProtected',
    [bucket(o.protect, o.retain)],
  ],
  [
    "and by its access's, which would go with it",
    deleting(claim()),
    'denied DeleteProtected',
    [...bound, access(o.protect)],
  ],
  [
    'is protected by default where the policy says',
    deleting(claim()),
    'denied DeleteProtected',
    bound,
    { protectByDefault: true },
  ],
  [
    'but not that of an unlisted driver',
    deleting(claim()),
    'allowed',
    [bucket(unlisted)],
    { protectByDefault: true },
  ],
  ['nor when none is listed', deleting(claim()), 'allowed', [], { protectByDefault: true, cosiDrivers: [] }],
  ['of a refusing driver may be deleted', deleting(claim()), 'allowed', bound],
  ['of a Retain Bucket says what stays', deleting(claim()), 'warned BucketRetained', [bucket(o.retain)]],
  [
    "may not be created for another's Bucket",
    creating(second(c.adopting('data'))),
    'denied IdentityLocked',
    bound,
  ],
  ['nor be edited to name it', updating(second(), c.adopting('data')), 'denied IdentityLocked', bound],
  [
    'nor through its status',
    updating(second(), { status: { bucketName: 'data' } }, onStatus),
    'denied IdentityLocked',
    bound,
  ],
  [
    "by the holder's mode",
    creating(second(c.adopting('data'))),
    'denied IdentityLocked',
    bound,
    { namespaces: [{ match: ['dev'], mode: 'audit' }] },
  ],
  ['may adopt one whose claim has gone', creating(second(c.adopting('data'))), 'allowed', [bucket()]],
  ['or the one that waits for it', creating(claim(o.asWritten, c.adopting('data'))), 'allowed', bound],
  ["or an unlisted driver's", creating(second(c.adopting('data'))), 'allowed', [bucket(unlisted), claim()]],
]);

const dying = o.namespace('prod', o.terminating);

table('an access', [
  ['waits for its sidecar', strip(access(o.terminating)), 'denied CleanupPending', bound],
  ['until it is Stalled', strip(access(o.overdue)), 'denied TeardownStalled', bound],
  ['is finished by its sidecar', strip(access(o.terminating), by(c.REFUSING)), 'allowed', bound],
  ['also once its Bucket has gone', strip(access(o.terminating), by(c.REFUSING)), 'allowed'],
  [
    'is released by anyone once its claim has gone',
    strip(access(o.terminating)),
    'warned AccessOrphaned',
    [bucket()],
  ],
  [
    'or its namespace is terminating',
    strip(access(o.terminating)),
    'warned AccessOrphaned',
    [...bound, dying],
  ],
  [
    'of an unlisted driver is left alone',
    strip(access(o.terminating)),
    'allowed',
    [bucket(unlisted), claim()],
  ],
  ['even without its claim', strip(access(o.terminating)), 'allowed', [bucket(unlisted)]],
  [
    'is let through when claims cannot be read',
    strip(access(o.terminating)),
    'warned NotChecked',
    staleCluster(['BucketClaim']),
  ],
  ['is protected by its label', deleting(access(o.protect)), 'denied DeleteProtected', bound],
  ['which does not wedge a sidecar half-way', deleting(access(o.protect), by(c.REFUSING)), 'allowed', bound],
]);

const purged = [bucket(purging), claim()];
const authorized = { unprotect: 'authorized' };

table('a purging driver', [
  ['has its claims protected', deleting(claim()), 'denied DeleteProtected', purged],
  ['and its Buckets', deleting(bucket(purging)), 'denied DeleteProtected', purged],
  ['and their namespaces', deleting(o.namespace('prod')), 'denied DeleteProtected', purged],
  ['and their CRDs', deleting(o.crd('bucketclaims.objectstorage.k8s.io')), 'denied DeleteProtected', purged],
  [
    'from the garbage collector too',
    deleting(claim(), { user: o.GARBAGE_COLLECTOR }),
    'denied DeleteProtected',
    purged,
  ],
  [
    'but not from the controller, once the loss is confirmed',
    deleting(bucket(purging), { user: o.COSI_CONTROLLER }),
    'allowed',
    [bucket(purging), claim(c.confirmed, o.terminating)],
  ],
  ['false on the claim confirms', deleting(claim(c.confirmed)), 'allowed', [bucket(purging)]],
  ['and so does false on the Bucket', deleting(claim()), 'allowed', [bucket(purging, c.confirmed)]],
  ['Retain needs no confirmation', deleting(claim()), 'warned BucketRetained', [bucket(purging, o.retain)]],
  ['nor does a claim that has no Bucket', deleting(claim(noId)), 'allowed'],
  [
    'a claim that cannot be checked is refused',
    deleting(claim()),
    'denied NotChecked',
    staleCluster(['Bucket']),
  ],
  ['unless it is confirmed', deleting(claim(c.confirmed)), 'warned NotChecked', staleCluster(['Bucket'])],
  [
    'confirming takes the verb where the policy says',
    updating(claim(), c.confirmed),
    'denied UnprotectNotAuthorized',
    purged,
    authorized,
  ],
  [
    'in advance too',
    creating(claim(o.asWritten, c.confirmed)),
    'denied UnprotectNotAuthorized',
    [],
    authorized,
  ],
  ["but not for a refusing driver's claim", updating(claim(), c.confirmed), 'allowed', bound, authorized],
]);

t.test("a purging driver's messages say what would be destroyed, and Retain comes first", async (t) => {
  const { text } = await judge(deleting(claim()), settingsOf(purged));
  t.match(
    text,
    /data would be destroyed in Bucket data.*Retain before deleting.*"Retain".*bucketclaims.*"false"/s,
  );
  const late = await judge(updating(bucket(purging, o.terminating), o.retain), settingsOf(purged));
  t.match(late.text, /may be too late/);
  t.notMatch(
    (await judge(strip(bucket(purging, o.terminating)), settingsOf(purged))).text,
    /empty the bucket/,
  );
});

t.test(
  'finalizers dropped from live objects are put back, while a sidecar can still remove them',
  async (t) => {
    const patchOf = async (review, cluster) => (await repair(review, settingsOf(cluster))).patch?.[0].value;
    t.same(await patchOf(strip(bucket()), bound), [c.BUCKET_FINALIZER, c.IN_USE_FINALIZER]);
    t.same(await patchOf(strip(claim()), bound), [c.CLAIM_FINALIZER]);
    t.same(await patchOf(strip(access()), bound), [c.ACCESS_FINALIZER]);
    t.equal(await patchOf(strip(claim(), by(c.REFUSING)), bound), undefined);
    t.equal(await patchOf(strip(claim()), [bucket(unlisted)]), undefined);
    t.equal(await patchOf(strip(claim()), []), undefined);
    t.equal(await patchOf(strip(access()), []), undefined);
    t.equal(await patchOf(creating(bucket(o.noPolicy)), []), undefined, "the API's default stays");
  },
);

t.test('whoever is about to destroy data is told so, in every mode and at every step', async (t) => {
  const textOf = async (review, cluster, more) => (await judge(review, settingsOf(cluster, more))).text;
  t.match(await textOf(deleting(claim()), purged, { mode: 'warn' }), 'would be destroyed');
  t.match(await textOf(updating(claim(), c.confirmed), purged), 'destroys all its data');
  t.match(
    await textOf(strip(claim(o.terminating)), [bucket(purging, o.protect)]),
    'To destroy all data in Bucket data',
  );
});

table('a claim that the Bucket is not bound to', [
  [
    'cannot confirm its destruction',
    deleting(c.claim('dev', 'second', c.confirmed, { status: { bucketName: 'data' } })),
    'denied DeleteProtected',
    purged,
  ],
  [
    'cannot take a protected one from another namespace',
    creating(second(c.adopting('data'))),
    'denied IdentityLocked',
    [bucket(purging)],
  ],
  [
    'but may adopt it once it is Retain',
    creating(second(c.adopting('data'))),
    'allowed',
    [bucket(purging, o.retain)],
  ],
]);

t.test('a Bucket whose claim has gone is not promised to finish by itself', async (t) => {
  const { text } = await judge(strip(blocked), settingsOf([]));
  t.match(text, /"Retain".*"op":"remove".*Its claim has gone/s);
  t.notMatch(text, 'by itself');
  t.match((await judge(strip(blocked), settingsOf([claim(o.terminating)]))).text, 'by itself');
});

t.test('a refused service account is told which setting would name it', async (t) => {
  const user = 'system:serviceaccount:cosi:unknown';
  t.match((await judge(strip(blocked, { user }), settingsOf(bound))).text, 'policy.cosiDrivers');
  t.match((await judge(deleting(bucket(purging), { user }), settingsOf(purged))).text, 'policy.controllers');
});
