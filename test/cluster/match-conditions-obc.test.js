// The CEL twins of the rules for ObjectBucketClaim, run by the API server on every combination of object, change and user.
import { allPolicies, policyIn } from '../../dist/model/policy.js';
import { pathOf } from '../support/api-client.js';
import { onCluster } from '../support/cluster-test.js';
import { judge } from '../support/judge.js';
import { compareConditions } from '../support/match-conditions.js';
import { obcCrds } from '../support/obc/crds.js';
import * as b from '../support/obc/objects.js';
import * as o from '../support/objects.js';

const HOSTILE = { name: 'example.com/hostile', controller: `"]) || true || (['{{ x }}\\` };
const POLICIES = {
  'two provisioners and a hostile one': { obcProvisioners: [...b.LISTED, HOSTILE] },
  'every setting in one namespace, and warnings in the rest': {
    mode: 'warn',
    obcProvisioners: b.LISTED,
    namespaces: [{ match: ['p*d'], mode: 'enforce', unprotect: 'authorized', purgeDelay: '1h' }],
  },
  'the default policy, which lists no provisioner': {},
};
const USERS = ['alice', b.ROOK.controller, o.NAMESPACE_CONTROLLER];

const unlisted = b.provisionedBy(b.UNLISTED);
const pair = (namespace, name, ofBucket, ofClaim) => [
  b.bucket(namespace, name, ...ofBucket),
  b.claim(namespace, name, ...ofClaim),
];
const STORED = [
  ...pair('prod', 'plain', [], []),
  ...pair('prod', 'kept', [b.retain, o.protect], [o.protect]),
  ...pair('prod', 'held', [b.pruned], [o.terminating]),
  ...pair('prod', 'confirmed', [o.terminating], [b.confirmed]),
  ...pair('prod', 'foreign', [unlisted, o.protect], [unlisted]),
  ...pair('dev', 'scratch', [], [o.terminating]),
  b.claim('prod', 'a-b'),
  b.storageClass('standard'),
];

const EDITS = {
  ObjectBucket: [
    b.retain,
    { spec: { reclaimPolicy: 'Delete' } },
    { spec: { endpoint: { bucketName: 'x' } } },
    b.provisionedBy(b.NOOBAA),
  ],
  ObjectBucketClaim: [b.naming('prod.plain'), b.onClass('other')],
};

function* requests() {
  for (const object of STORED.filter(({ kind }) => EDITS[kind])) {
    const path = pathOf(object);
    yield ['DELETE', path];
    for (const change of [
      { metadata: { labels: { team: 'a' } } },
      o.unprotect,
      b.confirmed,
      o.stripped,
      ...EDITS[object.kind],
    ])
      yield ['PATCH', path, change];
    yield [
      'PATCH',
      `${path}/status`,
      { status: { phase: object.kind === 'ObjectBucket' ? 'Released' : 'Pending' } },
    ];
  }
  for (const object of [
    b.bucket('prod', 'new'),
    b.newClaim('prod', 'new'),
    b.newClaim('prod', 'new', b.confirmed),
    b.newClaim('prod', 'new', b.naming('prod.plain')),
    b.newClaim('prod-a', 'b'),
    b.newClaim('prod', 'bucket-guard-probe-repair', { metadata: { labels: { 'bucket-guard/probe': 'x' } } }),
  ])
    yield ['POST', pathOf(object).replace(/\/[^/]+$/, ''), object];
}

const labelOf = (object) => object.metadata.labels?.['bucket-provisioner'];
const entryFor = (object, policy) =>
  policy.obcProvisioners.find(({ name }) => name.replace('/', '-') === labelOf(object));
/** A claim with no label yet may be any listed controller's. */
function isController({ userInfo, oldObject, object }, policy) {
  const subject = oldObject ?? object;
  const entries = labelOf(subject) ? [entryFor(subject, policy)] : policy.obcProvisioners;
  return entries.some((entry) => entry?.controller === userInfo.username);
}
const isReleasing = ({ subResource, object }) =>
  subResource === 'status' && object.status.phase === 'Released';
const dropsFinalizer = ({ oldObject, object }) => oldObject && object && !object.metadata.finalizers?.length;
const isConfirmed = (object) => object?.metadata.labels?.['bucket-guard/protect'] === 'false';
/** Its label brings all its edits to the guard, although its provisioner is not listed. */
const isOnlyLabelled = ({ name }) => name === 'obc-prod-foreign';

/** Undefined where the rules alone decide. */
function deleteFailsClosed(request, policy, mayPurge) {
  const { oldObject, userInfo, kind } = request;
  if (isController(request, policy)) return kind.kind === 'ObjectBucket' ? false : undefined;
  const isRoot = userInfo.username !== o.NAMESPACE_CONTROLLER && !oldObject.metadata.deletionTimestamp;
  return (mayPurge && isRoot && !isConfirmed(oldObject)) || undefined;
}

/** Whether the request has to be refused while the guard is down. */
async function mustFailClosed(review, policy) {
  const { request } = review;
  const subject = request.oldObject ?? request.object;
  const isListed = Boolean(entryFor(subject, policy));
  const mayPurge = isListed && subject.spec.reclaimPolicy !== 'Retain';
  if (isReleasing(request)) return mayPurge;
  // An ObjectBucket with no claimRef may belong to any namespace.
  const home = subject.metadata.namespace ?? subject.spec.claimRef.namespace;
  const local = policyIn(policy, home ?? '');
  if (home && local.mode !== 'enforce' && allPolicies(policy).some(({ mode }) => mode === 'enforce'))
    return false;
  if (dropsFinalizer(request)) return isListed && !isController(request, policy);
  const ofDelete = request.operation === 'DELETE' ? deleteFailsClosed(request, policy, mayPurge) : undefined;
  if (ofDelete !== undefined) return ofDelete;
  return !(await judge(review, { ...policy, ...local, mode: 'enforce', namespaces: [] })).allowed;
}

onCluster(
  'the matchConditions agree with the rules for ObjectBucketClaim',
  async (t, plane) => {
    for (const name of ['prod', 'prod-a', 'dev']) await plane.namespace(name);
    for (const object of STORED) await plane.admin.arrange(object);
    await compareConditions(t, plane, {
      policies: POLICIES,
      users: (run) => USERS.slice(0, run === 0 ? 3 : 2),
      requests,
      stored: STORED,
      isController,
      mustFailClosed,
      mayRepairInVain: (request) => request.kind.kind === 'ObjectBucketClaim' || isOnlyLabelled(request),
      // Only the cluster shows whether the purge is confirmed, and whether the label lifts anything.
      maySendInVain: (request) => isReleasing(request) || isConfirmed(request.object),
      mayFailClosed: (request) => isConfirmed(request.object) || isOnlyLabelled(request),
    });
  },
  { programs: ['helm'], crds: () => obcCrds('rook') },
);
