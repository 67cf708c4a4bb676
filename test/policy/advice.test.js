// What denials and warnings advise, and where they must not.
import t from 'tap';
import * as c from '../support/cosi-v1alpha1/objects.js';
import { clusterOf, judge, table } from '../support/judge.js';
import * as o from '../support/objects.js';

const bucket = (...changes) => o.garageBucket('prod', 'data', ...changes);
const blocked = bucket(o.terminating, o.full);
const remote = (...changes) => bucket(o.usingCluster('storage'), ...changes);
const strip = (object, options) => o.updating(object, o.stripped, options);
const touch = (object) => o.updating(object, { metadata: { labels: { a: 'b' } } });
const keeper = o.garageBucket('other', 'data', o.usingCluster('prod'), o.retain);
const [prod, storage] = [o.namespace('prod'), o.namespace('storage')];
const going = (object) => o.merge(object, o.terminating);
const RESCUE = /bucket-guard rescue garagebucket\/data -n prod$/m;
const DENY = { nonEmptyDelete: 'deny' };
const long = { metadata: { name: 'x'.repeat(200) } };

// [sentence, review, what it says, what it does not say, the other objects, policy]
for (const [sentence, review, says, omits, others = [], policy] of [
  ["a delete's warning ends with the rescue", o.deleting(bucket(o.full)), RESCUE],
  ['the denial BucketBlocked offers the rescue', strip(blocked), RESCUE],
  ['the warning BucketBlocked offers the rescue', o.deleting(blocked), RESCUE],
  ['AlreadyDeleting offers the rescue', touch(blocked), RESCUE],
  ['AlreadyDeleting offers it for a Retain bucket too', touch(bucket(o.terminating, o.retain)), RESCUE],
  [
    'a long name costs the command, and never cuts it',
    o.deleting(bucket(o.full, long)),
    /See rescue --help\.$/,
  ],
  [
    "a namespace's warning offers its rescue",
    o.deleting(prod),
    /rescue namespace\/prod$/,
    undefined,
    [bucket(o.full)],
  ],
  [
    'in a terminating namespace, the rescue is of the namespace',
    strip(blocked),
    /rescue namespace\/prod$/m,
    RESCUE,
    [going(prod)],
  ],
  [
    'a v1alpha1 Bucket is offered the rescue',
    strip(c.bucket('prod', 'data', o.terminating)),
    /rescue bucket\/data$/m,
    undefined,
    [],
    { cosiDrivers: c.LISTED },
  ],
  [
    'a v1alpha2 Bucket can be rescued only afterwards',
    strip(o.cosiBucket('prod', 'data', o.terminating)),
    /Once it has gone with Retain/,
    /^ +bucket-guard/m,
    [o.shadow('data', o.full)],
  ],
  [
    'a bucket with another holder is offered neither rescue nor emptying',
    strip(blocked),
    /Leave the data/,
    /rescue|delete\.md/,
    [keeper],
  ],
  [
    'a bucket whose storage is going is offered no rescue',
    strip(blocked),
    /BucketBlocked/,
    /rescue/,
    [going(o.garageCluster('prod', 'garage'))],
  ],

  [
    'a key is a GarageKey that expires',
    strip(blocked),
    /"bucketRef":\{"name":"data"\}.*"expiresAt"/,
    /garage key/,
  ],
  [
    'a key for a cluster elsewhere is made beside that cluster',
    strip(remote(o.terminating, o.full)),
    /"GarageKey","metadata":\{"namespace":"storage".*"bucketId"/,
    undefined,
    [storage],
  ],
  [
    'a terminating namespace takes no GarageKey',
    strip(blocked),
    /garage key create cleanup --expires-in/,
    /GarageKey/,
    [going(prod)],
  ],

  [
    'BucketBlocked says that Retain needs a grant',
    strip(remote(o.terminating, o.full)),
    /"Retain".*If it refuses, create the grant/s,
    undefined,
    [storage],
  ],
  [
    'BucketNotEmpty says that Retain needs a grant',
    o.deleting(remote(o.full)),
    /"Retain".*"GarageReferenceGrant"/s,
    undefined,
    [storage],
    DENY,
  ],
  [
    'a grant that the operator reports missing comes before Retain',
    strip(remote(o.failing('create a GarageReferenceGrant in namespace "storage"'))),
    /"GarageReferenceGrant".*"Retain"/s,
    undefined,
    [storage],
  ],
  ['a bucket beside its cluster hears of no grant', strip(blocked), /"Retain"/, /Grant/],
  [
    "Retain is not advised once the cluster's namespace has gone",
    o.deleting(prod),
    /cannot be switched to Retain/,
    /"Retain"/,
    [remote(o.full)],
    DENY,
  ],

  [
    'switching back to Delete leads to the guide',
    o.updating(bucket(o.retain), o.toDelete),
    /docs\/delete\.md/,
  ],
  ['deleting a Retain bucket leads to the guide', o.deleting(bucket(o.retain)), /docs\/delete\.md\.$/],
  [
    'deleting a shared Retain bucket does not lead there',
    o.deleting(bucket(o.retain)),
    /BucketRetained/,
    /delete\.md/,
    [keeper],
  ],
]) {
  t.test(sentence, async (t) => {
    const { text, warnings = [] } = await judge(review, {
      ...policy,
      cluster: [prod, review.request.oldObject, ...others],
    });
    t.match(text, says);
    if (omits) t.notMatch(text, omits);
    t.ok(warnings.every(({ length }) => length <= 256));
  });
}

const force = (why) =>
  o.updating(bucket(o.overdue), o.merge(o.forced(why), { metadata: { finalizers: [] } }));
const forcing = { cluster: clusterOf([], ['alice']) };
const bound = { cosiDrivers: c.LISTED, cluster: [prod, c.claim('prod', 'data'), c.bucket('prod', 'data')] };
const access = (...changes) => c.access('prod', 'data', ...changes);
const by = ({ sidecar }) => ({ user: sidecar });
table(t, [
  ['the placeholder is no reason to force', force(' YOUR REASON '), 'denied TeardownStalled', forcing],
  ['any other text is a reason to force', force('the disks have gone'), 'warned TeardownForced', forcing],
  [
    'another listed sidecar may finish an access',
    strip(access(o.terminating), by(c.PURGING)),
    'warned AccessOrphaned',
    bound,
  ],
  [
    'it may finish an overdue access too',
    strip(access(o.overdue), by(c.PURGING)),
    'warned AccessOrphaned',
    bound,
  ],
  ['it may not strip a live access', strip(access(), by(c.PURGING)), 'denied CleanupPending', bound],
  [
    'an unlisted sidecar may not finish an access',
    strip(access(o.terminating), by(c.UNLISTED)),
    'denied CleanupPending',
    bound,
  ],
]);
