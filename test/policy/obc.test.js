import t from 'tap';
import { judge, repair, staleCluster } from '../support/judge.js';
import * as b from '../support/obc/objects.js';
import * as o from '../support/objects.js';
import { creating, deleting, updating } from '../support/objects.js';

const claim = (...changes) => b.claim('prod', 'data', ...changes);
const bucket = (...changes) => b.bucket('prod', 'data', ...changes);
const strip = (object, options) => updating(object, o.stripped, options);
const policy = (reclaimPolicy) => ({ spec: { reclaimPolicy } });
const ROOK = { user: b.ROOK.controller };
const STANDARD = b.storageClass('standard');
const BROWNFIELD = b.storageClass('standard', { parameters: { bucketName: 'prod.data' } });
const unlisted = b.provisionedBy(b.UNLISTED);
const settingsOf = (cluster, more) => ({ obcProvisioners: b.LISTED, cluster, ...more });

/** Rows are [sentence, review, outcome, cluster, more settings]. */
function table(name, rows) {
  t.test(name, async (t) => {
    for (const [sentence, review, expected, cluster = [], more] of rows) {
      const { outcome, text } = await judge(review, settingsOf(cluster, more));
      t.equal(
        `${outcome}${/garage|cosi|sidecar|driver/i.test(text) ? `, saying ${text}` : ''}`,
        expected,
        sentence,
      );
    }
  });
}

const PROTECTED = 'denied DeleteProtected';
const bound = [STANDARD, claim(), bucket()];
const retained = [STANDARD, claim(), bucket(b.retain)];

table('a Delete bucket is protected by default', [
  ['its claim cannot be deleted', deleting(claim()), PROTECTED, bound],
  ['its ObjectBucket cannot be deleted', deleting(bucket()), PROTECTED, bound],
  ['its namespace cannot be deleted', deleting(o.namespace('prod')), PROTECTED, bound],
  [
    'the CRD of claims cannot be deleted',
    deleting(o.crd('objectbucketclaims.objectbucket.io')),
    PROTECTED,
    bound,
  ],
  [
    'the CRD of ObjectBuckets cannot be deleted',
    deleting(o.crd('objectbuckets.objectbucket.io')),
    PROTECTED,
    bound,
  ],
  ['it is found without a claimRef', deleting(claim()), PROTECTED, [STANDARD, claim(), bucket(b.pruned)]],
  ['a missing class does not lift the protection', deleting(claim()), PROTECTED, [claim(), bucket()]],
  [
    'a class that says Retain now does not lift it',
    deleting(claim()),
    PROTECTED,
    [b.storageClass('standard', { reclaimPolicy: 'Retain' }), claim(), bucket()],
  ],
  [
    "a tenant's edit of the provisioner's label does not lift it",
    deleting(claim(unlisted)),
    PROTECTED,
    bound,
  ],
  ['false on the claim confirms the loss', deleting(claim(b.confirmed)), 'allowed', bound],
  [
    'false on the ObjectBucket confirms the loss',
    deleting(claim()),
    'allowed',
    [STANDARD, bucket(b.confirmed)],
  ],
  ['an approval confirms the loss', deleting(claim(o.approvedBy('bob'))), 'allowed', bound],
  ['Retain needs no confirmation', deleting(claim()), 'warned BucketRetained', retained],
  [
    'a brownfield claim needs no confirmation',
    deleting(claim()),
    'warned BucketRetained',
    [BROWNFIELD, claim(), bucket()],
  ],
  ['a claim with no ObjectBucket needs no confirmation', deleting(claim()), 'allowed', [STANDARD]],
  [
    'a claim that cannot be checked is refused',
    deleting(claim()),
    'denied NotChecked',
    staleCluster(['ObjectBucket']),
  ],
  ['no write to a class is judged', deleting(STANDARD), 'allowed', bound],
]);

const foreign = [claim(unlisted), bucket(unlisted)];
table("an unlisted provisioner's objects are left alone", [
  ['its claim can be deleted', deleting(claim(unlisted)), 'allowed', foreign],
  ['its namespace can be deleted', deleting(o.namespace('prod')), 'allowed', foreign],
  ['its finalizers can be removed', strip(bucket(unlisted)), 'allowed', foreign],
  ['its policy can change', updating(bucket(unlisted, b.retain), policy('Delete')), 'allowed', foreign],
  ['its purge is not held', b.releasing(bucket(unlisted), b.UNLISTED.controller), 'allowed', foreign],
  ['the label protects its claim', deleting(claim(unlisted, o.protect)), PROTECTED, foreign],
  ['the label protects its ObjectBucket', deleting(bucket(unlisted, o.protect)), PROTECTED, foreign],
  [
    'the label protects with an empty list too',
    deleting(claim(o.protect)),
    PROTECTED,
    bound,
    { obcProvisioners: [] },
  ],
]);

table('reclaimPolicy moves only from Delete to Retain', [
  ['Retain is accepted', updating(bucket(), b.retain), 'warned BucketRetained', bound],
  ['Delete is refused', updating(bucket(b.retain), policy('Delete')), 'denied PolicyLocked', retained],
  [
    "the controller's Delete is refused if the mutator missed it",
    updating(bucket(b.retain), policy('Delete'), ROOK),
    'denied PolicyLocked',
    retained,
  ],
  ['a typo is refused', updating(bucket(), policy('retain')), 'denied PolicyLocked', bound],
  ['its removal is refused', updating(bucket(), policy(null)), 'denied PolicyLocked', bound],
  ['a missing one can become Retain', updating(bucket(policy(null)), b.retain), 'allowed', bound],
]);

t.test("Rook's rewrite of an ObjectBucket gets Retain, labels and annotations back", async (t) => {
  const stored = bucket(b.retain, o.protect, { metadata: { annotations: { team: 'a' } } });
  const patchFor = async (user, more) =>
    (await repair(o.review('UPDATE', stored, bucket(), { user }), settingsOf(bound, more))).patch;
  t.same((await patchFor(b.ROOK.controller)).map(({ path }) => path).sort(), [
    '/metadata/annotations',
    '/metadata/labels/bucket-guard~1protect',
    '/spec/reclaimPolicy',
  ]);
  t.notOk(await patchFor('alice'), "a person's write is judged, not mended");
  t.notOk(await patchFor(b.ROOK.controller, { mode: 'warn' }), 'the mode warn changes nothing');
});

const going = claim(o.terminating);
table('only the controller removes a finalizer that still tracks data', [
  ["a person cannot remove a claim's", strip(going), 'denied ClaimHeld', bound],
  ["a person cannot remove an ObjectBucket's", strip(bucket(o.terminating)), 'denied BucketBlocked', bound],
  [
    "another provisioner's controller cannot",
    strip(going, { user: b.NOOBAA.controller }),
    'denied ClaimHeld',
    bound,
  ],
  ['its own controller can', strip(going, ROOK), 'allowed', bound],
  ['a claim with no ObjectBucket can be released', strip(going), 'allowed', [STANDARD]],
  [
    'a Retain ObjectBucket stays while its claim is live',
    strip(bucket(b.retain, o.terminating)),
    'denied CleanupPending',
    retained,
  ],
  [
    'a Retain ObjectBucket can be released once its claim is deleted',
    strip(bucket(b.retain, o.terminating)),
    'warned BucketRetained',
    [going],
  ],
]);

const second = (...changes) => b.newClaim('dev', 'copy', b.naming('prod.data'), ...changes);
const SHARED = 'denied BucketShared';
const otherStore = b.storageClass('other', { parameters: { objectStoreName: 'second' } });
const hyphened = [STANDARD, b.claim('a', 'b-c'), b.bucket('a', 'b-c')];
table('no two claims come to one bucket', [
  ["a claim cannot name a live claim's bucket", creating(second()), SHARED, bound],
  ["nor a Retain claim's", creating(second()), SHARED, retained],
  ['nor can it be edited to', updating(second(b.naming('mine')), b.naming('prod.data')), SHARED, bound],
  [
    "a guest does not stop a rescue's claim, whose class is yet to be created",
    creating(second(b.onClass('retain'))),
    'allowed',
    [BROWNFIELD, claim(), bucket()],
  ],
  [
    'but it does stop a claim that would purge its bucket',
    creating(second(b.onClass('other'))),
    SHARED,
    [BROWNFIELD, b.storageClass('other'), claim(), bucket()],
  ],
  ['a brownfield claim is exempt', creating(second()), 'allowed', [BROWNFIELD, claim(), bucket()]],
  [
    'the name is free in another object store',
    creating(second(b.onClass('other'))),
    'allowed',
    [...bound, otherStore],
  ],
  ['the name is free once the claim has gone', creating(second()), 'allowed', [STANDARD]],
  ['two claims cannot share the name of an ObjectBucket', creating(b.newClaim('a-b', 'c')), SHARED, hyphened],
  [
    "deleting a claim that collides cannot take the other's bucket",
    deleting(b.claim('a-b', 'c', b.confirmed, b.naming('x'))),
    SHARED,
    [...hyphened, b.claim('a-b', 'c', b.naming('x'))],
  ],
]);

table('a bound claim keeps its bucket', [
  ['its bucketName is locked', updating(claim(), b.naming('other')), 'denied IdentityLocked', bound],
  ['a manifest without the generated name applies', updating(claim(), b.naming(null)), 'allowed', bound],
  ['a change of its class gets a warning', updating(claim(), b.onClass('keep')), 'warned EditIgnored', bound],
  [
    "its ObjectBucket's class is locked",
    updating(bucket(), b.onClass('keep')),
    'denied IdentityLocked',
    bound,
  ],
]);
