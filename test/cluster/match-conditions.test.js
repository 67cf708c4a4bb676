// Each rule has a twin in CEL. Here the API server runs that CEL on every combination of
// object, change and user, while an entry with no conditions shows what the rules would have said.
import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { allPolicies, policyIn } from '../../dist/model/policy.js';
import { pathOf } from '../support/api-client.js';
import { policies, runs } from '../support/arbitraries.js';
import { onCluster } from '../support/cluster-test.js';
import { judge } from '../support/judge.js';
import { compareConditions } from '../support/match-conditions.js';
import * as o from '../support/objects.js';
import * as s from '../support/storage.js';

const LISTED = 'system:serviceaccount:storage:operator';
const USERS = ['alice', o.OPERATOR, LISTED, o.GARBAGE_COLLECTOR, o.NAMESPACE_CONTROLLER];
const POLICIES = {
  'the default policy': {},
  'other controllers and drivers, one of them hostile, and every setting in one namespace': {
    mode: 'warn',
    controllers: [LISTED, `"]) || true || (['{{ x }}\\`],
    cosiDrivers: [o.DRIVER, 'ceph.example.com'],
    namespaces: [
      {
        match: ['p*d'],
        mode: 'enforce',
        nonEmptyDelete: 'deny',
        protectByDefault: true,
        unprotect: 'authorized',
      },
    ],
  },
  ...Object.fromEntries(
    fc
      .sample(policies, runs(Number(process.env.POLICIES ?? 1)))
      .map((policy) => [JSON.stringify(policy), policy]),
  ),
};

const DESTRUCTIVE = Object.values(s.DESTRUCTIVE_EDITS);
const OPTED_OUT = { metadata: { labels: { 'bucket-guard/protect': 'false' } } };
const EXPIRY = { spec: { lifecycle: { rules: [{ id: 'all', expirationDays: 1 }] } } };
const STORED = [
  ...[
    [],
    [o.full],
    [o.retain],
    [o.protect],
    [OPTED_OUT],
    [{ status: null }],
    [o.terminating, o.full],
    [o.terminating, o.retain, o.protect],
  ].map((changes, i) => o.garageBucket('prod', `b${i}`, ...changes)),
  o.shadow('c0'),
  o.shadow('c2', o.protect),
  o.shadow('c3', o.terminating, o.full),
  ...[
    [],
    [o.retain],
    [o.protect],
    [o.terminating],
    [o.protect, { spec: { driverName: 'ceph.example.com' } }],
  ].map((changes, i) => o.cosiBucket('prod', `c${i}`, ...changes)),
  o.access('prod', 'c0', o.protect),
  o.access('prod', 'c3', o.terminating),
  o.claim('prod', 'c0', o.protect, { metadata: { finalizers: [o.COSI_FINALIZER] } }),
  o.claim('prod', 'c2'),
  o.garageKey('prod', 'key', s.opening('b3')),
  o.garageKey('prod', 'going', o.terminating),
  o.garageCluster('prod', 'garage'),
  o.garageCluster('prod', 'precious', o.protect),
  o.garageCluster(o.OPERATOR_NAMESPACE, 'garage', o.terminating),
];
const CHANGES = [
  { metadata: { labels: { team: 'a' } } },
  o.stripped,
  o.retain,
  o.toDelete,
  o.noPolicy,
  o.unprotect,
  OPTED_OUT,
  EXPIRY,
  { metadata: { labels: { [o.SHADOW_LABEL]: null } } },
  { metadata: { annotations: { [o.SHADOW_OWNER]: 'other' } } },
  { spec: { clusterRef: { name: 'other' } } },
  { spec: { clusterRef: { namespace: 'prod' } } },
  { spec: { bucketId: o.idOf('b0') } },
  { spec: { globalAlias: 'other' } },
];

const PARTS = [s.volume('prod', 'disk'), s.statefulSet('prod', 'node', s.withItsVolumes)];
const isPart = ({ kind }) => PARTS.some((part) => part.kind === kind.kind);

function* requests() {
  for (const part of PARTS) {
    const path = pathOf(part);
    yield ['DELETE', path];
    for (const change of [CHANGES[0], OPTED_OUT]) yield ['PATCH', path, change];
    yield ['PATCH', `${path}/status`, OPTED_OUT];
    yield ['PATCH', path, o.approvedBy('bob')];
    yield [
      'POST',
      path.replace(/\/\w+$/, ''),
      o.merge(part, o.approvedBy('bob'), { metadata: { name: 'new' } }),
    ];
  }
  for (const object of STORED) {
    const path = pathOf(object);
    yield ['DELETE', path];
    const edits = object.kind === 'GarageCluster' ? DESTRUCTIVE : [];
    for (const change of [...CHANGES, ...edits]) yield ['PATCH', path, change];
    yield ['PATCH', `${path}/status`, { status: { bucketId: 'other', bucketID: 'other' } }];
    yield ['PATCH', `${path}/status`, { status: { phase: 'Deleting' } }];
  }
  const probe = { metadata: { labels: { 'bucket-guard/probe': 'x' } } };
  for (const object of [
    o.garageBucket('prod', 'new'),
    o.garageBucket('prod', 'new', probe),
    o.garageBucket('prod', 'new', OPTED_OUT),
    o.garageBucket('prod', 'new', { spec: { bucketId: o.idOf('b2') } }),
    o.cosiBucket('prod', 'new', o.noPolicy),
  ]) {
    yield ['POST', pathOf(object).replace('/new', ''), object];
  }
  for (const path of ['prod', 'precious'].map((name) => pathOf(o.namespace(name)))) {
    yield ['DELETE', path];
    for (const change of [CHANGES[0], o.unprotect, OPTED_OUT]) yield ['PATCH', path, change];
  }
  yield ['PUT', '/api/v1/namespaces/going/finalize', o.namespace('going', { spec: { finalizers: [] } })];
  yield ['DELETE', pathOf(o.crd('garagebuckets.garage.rajsingh.info'))];
  yield ['DELETE', pathOf(o.crd('bucketclasses.objectstorage.k8s.io'))];
}

/** Whether it deletes a live object and is no part of a cascade, and whether a person does. */
function originOf({ operation, oldObject, userInfo: { username } }, policy) {
  const isCascade = policy.controllers.includes(username) || username === o.NAMESPACE_CONTROLLER;
  const isRoot = operation === 'DELETE' && !oldObject.metadata.deletionTimestamp && !isCascade;
  return { isRoot, byPerson: isRoot && username !== o.GARBAGE_COLLECTOR };
}

function homeOf({ kind, oldObject, object, namespace }) {
  const { metadata, spec } = oldObject ?? object;
  return kind.kind === 'Namespace' ? metadata.name : (spec?.bucketClaimRef?.namespace ?? namespace ?? '');
}

/** A delete that only the cluster could clear. */
function isDeleteInDoubt(request, local, policy) {
  const { kind } = request.kind;
  const { isRoot, byPerson } = originOf(request, policy);
  if (kind === 'Namespace') return isRoot && local.protectByDefault;
  const isOurs = policy.cosiDrivers.includes(request.oldObject?.spec?.driverName ?? o.DRIVER);
  return local.nonEmptyDelete === 'deny' && byPerson && isOurs && /^(Garage)?Bucket(Claim)?$/.test(kind);
}

/** What is denied with no cluster to read, and the strip of a Retain bucket. */
async function isRefusableAlone(review, policy) {
  const { operation, object } = review.request;
  const { allowed, outcome } = await judge(review, { ...policy, mode: 'enforce', namespaces: [] });
  return (
    !allowed || (operation === 'UPDATE' && !object.metadata.finalizers && outcome.includes('BucketRetained'))
  );
}

function closesForPart({ object, userInfo }, isController, isGoverned) {
  const byPerson = !isController && !userInfo.username.includes('kube-system');
  return object?.metadata.annotations?.['bucket-guard/approve'] !== undefined || (byPerson && isGoverned);
}

/** What stands under buckets answers to the settings of every namespace. Undefined where the usual table applies. */
function closesForStorage({ request }, policy) {
  const { kind, object, oldObject, userInfo } = request;
  const all = allPolicies(policy);
  const twoPerson = all.some(({ mode, unprotect }) => mode === 'enforce' && unprotect === 'two-person');
  const authorizes = all.some(({ unprotect }) => unprotect !== 'anyone');
  const confirms = object?.metadata.labels?.['bucket-guard/protect'] === 'false';
  const isController = policy.controllers.includes(userInfo.username);
  if (isPart(request))
    return closesForPart(request, isController, object ? confirms && authorizes : twoPerson);
  if (kind.kind !== 'GarageCluster' || !object) return undefined;
  const isEdit = DESTRUCTIVE.some(
    (edit) =>
      isDeepStrictEqual(o.merge(object, edit), object) &&
      !isDeepStrictEqual(o.merge(oldObject, edit), oldObject),
  );
  if (isEdit) return twoPerson && !isController;
  return (confirms && authorizes && !isController) || undefined;
}

/** The tables of docs/outage.md: whether the request must be refused while the guard is down. */
async function mustFailClosed(review, policy) {
  const forStorage = closesForStorage(review, policy);
  if (forStorage !== undefined) return forStorage;
  const { request } = review;
  const { kind } = request.kind;
  const local = policyIn(policy, homeOf(request));
  const enforcing = allPolicies(policy).filter(({ mode }) => mode === 'enforce');
  const { isRoot, byPerson } = originOf(request, policy);
  if (kind === 'CustomResourceDefinition') return byPerson && request.name.startsWith('garagebuckets.');
  if (kind === 'GarageCluster' && isRoot && enforcing.some(({ protectByDefault }) => protectByDefault))
    return true;
  if (local.mode !== 'enforce' && enforcing.length > 0 && !isShadow(request)) return false;
  return (await isRefusableAlone(review, { ...policy, ...local })) || isDeleteInDoubt(request, local, policy);
}

const isShadow = ({ oldObject }) => Boolean(oldObject?.metadata.labels?.[o.SHADOW_LABEL]);

onCluster(
  'the matchConditions agree with the rules',
  async (t, plane) => {
    await plane.namespace('prod');
    await plane.admin.create(o.namespace('precious', o.protect));
    await plane.admin.arrange(o.namespace('going', o.terminating));
    for (const object of [...STORED, ...PARTS]) await plane.operator.arrange(object);
    await compareConditions(t, plane, {
      policies: POLICIES,
      // Under each policy, one of the two operators is just another person.
      users: (run) => (run < 2 ? USERS.filter((user) => user !== [LISTED, o.OPERATOR][run]) : ['alice']),
      requests,
      stored: [...STORED, ...PARTS, o.garageBucket('going', 'stuck')],
      isController: ({ userInfo }, policy) => policy.controllers.includes(userInfo.username),
      mustFailClosed,
      // The CEL cannot see a shadow's claim, and so sends more.
      mayRepairInVain: isShadow,
      maySendInVain: (request) =>
        (isPart(request) && !request.object?.metadata.labels?.team) ||
        (isShadow(request) && request.object?.metadata.labels?.['bucket-guard/protect'] === 'false'),
      // Nor can it compare two expiries, so it closes on any change of one that may be protected.
      mayFailClosed: ({ object }) => object?.spec?.lifecycle,
    });
  },
  { programs: ['helm'] },
);
