// Verdicts while the guard's view of a resource is out of date, or it has no cluster at all.
import t from 'tap';
import { judge, staleCluster, table } from '../support/judge.js';
import * as o from '../support/objects.js';

const bucket = (...changes) => o.garageBucket('prod', 'data', ...changes);
const cosi = (...changes) => o.cosiBucket('prod', 'data', ...changes);
const access = (...changes) => o.access('prod', 'data', ...changes);
const shadow = (...changes) => o.shadow('data', ...changes);
const claim = o.claim('prod', 'data');
const cluster = o.garageCluster('prod', 'garage');
const namespace = o.namespace('prod');
const crd = o.crd('garagebuckets.garage.rajsingh.info', {
  metadata: { finalizers: ['customresourcecleanup.apiextensions.k8s.io'] },
});

const KINDS = ['GarageBucket', 'GarageCluster', 'Bucket', 'BucketClaim', 'BucketAccess'];
const stale = (kinds, ...objects) => ({ cluster: staleCluster(kinds, objects, ['alice']) });
const deny = { nonEmptyDelete: 'deny' };

const remove = (object) => (user) => o.deleting(object, { user });
const finalize = (container) => (user) =>
  container === namespace
    ? o.updating(
        o.merge(container, o.terminating),
        { spec: { finalizers: [] } },
        { user, subResource: 'finalize' },
      )
    : o.updating(o.merge(container, o.terminating), o.stripped, { user });
const force = (object) => o.updating(object, { metadata: { ...o.forced().metadata, finalizers: [] } });

const [DENIED, WARNED] = ['denied NotChecked', 'warned NotChecked'];
const IN_NAMESPACE = ['GarageBucket', 'GarageCluster', 'BucketClaim', 'BucketAccess'];
const ON_CLUSTER = ['GarageBucket', 'GarageCluster'];

// [what is asked, the request by a user, the kinds that it reads in an empty cluster, the outcome without one, policy]
const REQUESTS = [
  ['deleting a GarageCluster', remove(cluster), ON_CLUSTER, DENIED],
  ['deleting a guarded CRD', remove(crd), ['GarageBucket'], DENIED],
  ['finalizing a GarageCluster', finalize(cluster), ON_CLUSTER, DENIED],
  ['finalizing a namespace', finalize(namespace), IN_NAMESPACE, DENIED],
  ['finalizing a guarded CRD', finalize(crd), ['GarageBucket'], DENIED],
  ['deleting a shadow', remove(shadow()), ['Bucket'], DENIED],
  ['deleting a claim under deny', remove(claim), ['Bucket'], DENIED, deny],
  ['deleting a COSI Bucket under deny', remove(cosi()), ['GarageBucket', 'BucketClaim'], DENIED, deny],
  ['deleting a claim', remove(claim), ['Bucket'], WARNED],
  ['deleting a COSI Bucket', remove(cosi()), ['GarageBucket', 'BucketClaim'], WARNED],
  ['deleting a namespace', remove(namespace), IN_NAMESPACE, WARNED],
  ['deleting a namespace under deny', remove(namespace), IN_NAMESPACE, WARNED, deny],
  ['deleting an access under deny', remove(access()), ['Bucket'], WARNED, deny],
];

t.test('a request needs only the resources that it reads', async (t) => {
  for (const [what, request, reads, outcome, policy] of REQUESTS) {
    for (const kind of KINDS) {
      // Its own kind may have another holder of the same bucket, and missing that refuses nothing.
      const isOwnKind = request('alice').request.kind.kind === kind && /^(Garage)?Bucket$/.test(kind);
      const expected = reads.includes(kind) ? outcome : isOwnKind ? WARNED : 'allowed';
      const answer = await judge(request('alice'), { ...policy, ...stale([kind]) });
      t.equal(answer.outcome, expected, `${what} while ${kind} is out of date is ${expected}`);
    }
  }
  table(t, [
    [
      'deleting an ordinary GarageBucket is never refused for what cannot be read',
      o.deleting(bucket()),
      WARNED,
      { ...deny, ...stale(KINDS) },
    ],
    [
      'switching a bucket to Retain reads nothing',
      o.updating(cosi(o.terminating), o.retain),
      'warned BucketRetained',
      stale(KINDS),
    ],
    [
      'a cluster with ordinary buckets does not need COSI',
      o.deleting(cluster),
      'allowed',
      stale(['Bucket', 'BucketClaim'], bucket()),
    ],
    [
      'a cluster with a shadow needs the COSI Buckets',
      o.deleting(cluster),
      DENIED,
      stale(['Bucket'], shadow({ metadata: { namespace: 'prod' } })),
    ],
    [
      'a claim that is bound to nothing does not need the Buckets',
      o.deleting(o.merge(claim, o.asWritten)),
      'allowed',
      stale(['Bucket']),
    ],
    [
      'a COSI Bucket with no ID has no shadow to look for',
      o.deleting(cosi({ status: null })),
      'allowed',
      stale(['GarageBucket']),
    ],
  ]);
});

t.test('controllers, the namespace controller and the garbage collector are never denied', async (t) => {
  const users = [
    o.OPERATOR,
    o.COSI_CONTROLLER,
    o.NAMESPACE_CONTROLLER,
    o.GARBAGE_COLLECTOR,
    'system:kube-controller-manager',
  ];
  for (const user of users) {
    const denied = [];
    for (const [what, request] of REQUESTS) {
      if (!(await judge(request(user), { ...deny, ...stale(KINDS) })).allowed) denied.push(what);
    }
    t.same(denied, [], `${user} is denied nothing`);
  }
  const collected = await judge(remove(cluster)(o.GARBAGE_COLLECTOR), stale(KINDS));
  t.equal(collected.outcome, WARNED, 'the garbage collector is warned of a cluster');
});

t.test('a server with no cluster warns, and refuses only by what the request itself shows', async (t) => {
  for (const [what, request, , , policy] of REQUESTS) {
    const expected = what === 'deleting a shadow' ? 'denied ShadowManaged' : WARNED;
    t.equal((await judge(request('alice'), policy)).outcome, expected, `${what} is ${expected}`);
  }
});

t.test('what was last known still refuses', async (t) =>
  table(t, [
    [
      'a protected bucket keeps its namespace',
      o.deleting(namespace),
      'denied DeleteProtected',
      stale(KINDS, bucket(o.protect)),
    ],
    [
      'a protected bucket keeps its cluster',
      o.deleting(cluster),
      'denied DeleteProtected',
      stale(KINDS, bucket(o.protect)),
    ],
    [
      'a protected bucket keeps its CRD',
      o.deleting(crd),
      'denied DeleteProtected',
      stale(KINDS, bucket(o.protect)),
    ],
    [
      'a protected Bucket keeps its claim',
      o.deleting(claim),
      'denied DeleteProtected',
      stale(KINDS, cosi(o.protect)),
    ],
    [
      'a count keeps a namespace under deny',
      o.deleting(namespace),
      'denied BucketNotEmpty',
      { ...deny, ...stale(KINDS, bucket(o.full)) },
    ],
    [
      'a count that only warns comes with the doubt',
      o.deleting(namespace),
      'warned BucketNotEmpty,NotChecked',
      stale(KINDS, bucket(o.full)),
    ],
    [
      'a count that only warns does not let a cluster go',
      o.deleting(cluster),
      DENIED,
      stale(KINDS, bucket(o.full)),
    ],
    [
      'a bucket keeps its namespace from being finalized',
      finalize(namespace)('alice'),
      'denied StillHoldsBuckets',
      stale(KINDS, bucket()),
    ],
    ['a Bucket keeps its shadow', o.deleting(shadow()), 'denied ShadowManaged', stale(KINDS, cosi())],
    [
      "a shadow's count blocks its Bucket",
      force(cosi(o.overdue)),
      'denied BucketBlocked',
      stale(KINDS, shadow(o.full)),
    ],
    [
      'a terminating Bucket holds its access',
      force(access(o.overdue)),
      'denied AccessHeld',
      stale(KINDS, cosi(o.terminating)),
    ],
  ]),
);

t.test('nothing is forced on facts that are out of date', async (t) =>
  table(t, [
    [
      'a COSI Bucket is not forced without its count',
      force(cosi(o.overdue)),
      'denied ForceNotAuthorized',
      stale(['GarageBucket'], shadow()),
    ],
    [
      'a shadow is not forced without its Bucket',
      force(shadow(o.overdue)),
      'denied ForceNotAuthorized',
      stale(['Bucket']),
    ],
    [
      'an access is not forced without its Bucket',
      force(access(o.overdue)),
      'denied ForceNotAuthorized',
      stale(['Bucket']),
    ],
    [
      'an ordinary GarageBucket reads nothing, so it may be forced',
      force(bucket(o.overdue)),
      'warned TeardownForced',
      stale(KINDS),
    ],
    [
      'a Retain COSI Bucket may be forced without its count',
      force(cosi(o.overdue, o.retain)),
      'warned TeardownForced',
      stale(['GarageBucket']),
    ],
    [
      'an access may be forced without the GarageBuckets',
      force(access(o.overdue)),
      'warned TeardownForced',
      stale(['GarageBucket']),
    ],
  ]),
);

t.test('the denial names the resource, and says how to mend the guard or switch it off', async (t) => {
  const { text } = await judge(o.deleting(cluster), stale(['GarageBucket']));
  t.match(text, /^\[NotChecked\] GarageCluster prod\/garage .*garagebuckets\.garage\.rajsingh\.info/);
  t.match(text, 'kubectl -n bucket-guard logs deployment/bucket-guard');
  t.match(text, 'kubectl delete validatingwebhookconfiguration,mutatingwebhookconfiguration bucket-guard');
});

t.test('the other modes turn the denial into a warning or a record', async (t) => {
  t.equal((await judge(o.deleting(cluster), { mode: 'warn', ...stale(KINDS) })).outcome, WARNED);
  t.match(await judge(o.deleting(cluster), { mode: 'audit', ...stale(KINDS) }), {
    outcome: 'allowed',
    auditAnnotations: { reason: 'NotChecked' },
  });
});
