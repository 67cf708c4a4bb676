// The CEL twins of the rules for COSI v1alpha1, run by the API server on every combination of object, change and user.
import { allPolicies, policyIn } from '../../dist/model/policy.js';
import { pathOf } from '../support/api-client.js';
import * as c from '../support/cosi-v1alpha1/objects.js';
import { onV1alpha1 } from '../support/cosi-v1alpha1/world.js';
import { judge } from '../support/judge.js';
import { compareConditions } from '../support/match-conditions.js';
import * as o from '../support/objects.js';

const HOSTILE = { name: 'hostile.example.com', sidecar: `"]) || true || (['{{ x }}\\`, purges: false };
const POLICIES = {
  'a driver that refuses and one that purges': { cosiDrivers: c.LISTED },
  'no driver that purges, a name in capitals, a hostile sidecar, and a plain name that is not for v1alpha1': {
    cosiDrivers: [{ ...c.REFUSING, name: c.REFUSING.name.toUpperCase() }, HOSTILE, c.UNLISTED.name],
  },
  'every setting in one namespace, and warnings in the rest': {
    mode: 'warn',
    cosiDrivers: c.LISTED,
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
  'the default policy, which lists no such driver': {},
};
const PEOPLE_AND_SIDECARS = ['alice', c.REFUSING.sidecar, c.PURGING.sidecar];
const USERS = [...PEOPLE_AND_SIDECARS, o.COSI_CONTROLLER, o.GARBAGE_COLLECTOR, o.NAMESPACE_CONTROLLER];

const purging = c.drivenBy(c.PURGING);
const unlisted = c.drivenBy(c.UNLISTED);
const adopted = (id) => ({ spec: { existingBucketID: id } });
const family = (namespace, name, ofBucket, ofClaim, ofAccess) => [
  ...(ofBucket ? [c.bucket(namespace, name, ...ofBucket)] : []),
  ...(ofClaim ? [c.claim(namespace, name, ...ofClaim)] : []),
  ...(ofAccess ? [c.access(namespace, name, ...ofAccess)] : []),
];
const STORED = [
  ...family('prod', 'plain', [], [], []),
  ...family('prod', 'kept', [o.retain, o.protect], undefined, [o.protect]),
  ...family('prod', 'typo', [{ spec: { deletionPolicy: 'delete' } }]),
  ...family('prod', 'unborn', [{ status: null }]),
  ...family('prod', 'adopting', [{ status: null }, adopted('old'), o.terminating]),
  ...family('prod', 'blocked', [o.terminating], [o.terminating], [o.terminating]),
  ...family('prod', 'releasing', [o.terminating, o.retain]),
  ...family('prod', 'purged', [{ spec: { driverName: 'Purging.Example.com' } }], []),
  ...family('prod', 'confirmed', [purging, c.confirmed], [c.confirmed]),
  ...family('prod', 'foreign', [unlisted, o.protect], [o.protect], [o.terminating]),
  ...family('prod', 'orphan', undefined, [o.terminating]),
  ...family('dev', 'scratch', [purging], [], [o.terminating]),
];

const LABEL_EDITS = [{ metadata: { labels: { team: 'a' } } }, o.unprotect, c.confirmed];
const EDITS = {
  Bucket: [
    { metadata: { finalizers: [c.IN_USE_FINALIZER] } },
    { metadata: { finalizers: [c.BUCKET_FINALIZER] } },
    o.retain,
    o.toDelete,
    o.noPolicy,
    { spec: { deletionPolicy: 'retain' } },
    unlisted,
    adopted('plain'),
    { spec: { bucketClaim: { name: 'other' } } },
    { spec: { bucketClaim: { uid: 'other' } } },
  ],
  BucketClaim: [{ spec: { existingBucketName: 'plain' } }],
  BucketAccess: [],
};
const STATUS_EDITS = {
  Bucket: [{ bucketID: 'other' }, { bucketReady: false }],
  BucketClaim: [{ bucketName: 'plain' }, { bucketReady: false }],
  BucketAccess: [{ accessGranted: false }],
};

function* requests() {
  for (const object of STORED) {
    const path = pathOf(object);
    yield ['DELETE', path];
    for (const change of [...LABEL_EDITS, o.stripped, ...EDITS[object.kind]]) yield ['PATCH', path, change];
    for (const status of STATUS_EDITS[object.kind]) yield ['PATCH', `${path}/status`, { status }];
  }
  for (const object of [
    c.bucket('prod', 'new'),
    c.bucket('prod', 'new', o.noPolicy),
    c.bucket('prod', 'new', adopted('plain')),
    c.bucket('prod', 'new', purging, c.confirmed),
    c.claim('prod', 'new'),
    c.claim('prod', 'new', c.confirmed),
    c.claim('prod', 'new', c.adopting('plain')),
    c.claim('prod', 'new', { metadata: { labels: { 'bucket-guard/probe': 'x' } } }),
    c.access('prod', 'new'),
  ]) {
    yield ['POST', pathOf(object).replace('/new', ''), object];
  }
}

const withSidecars = ({ cosiDrivers }) => cosiDrivers.filter(({ sidecar }) => sidecar);
const entryFor = ({ spec }, policy) =>
  withSidecars(policy).find(({ name }) => name.toLowerCase() === spec.driverName?.toLowerCase());
const hidesDriver = ({ kind }) => kind.kind !== 'Bucket';
const isConfirmed = (object) => object?.metadata.labels?.['bucket-guard/protect'] === 'false';
const dropsFinalizer = ({ oldObject, object }) =>
  oldObject && object && (object.metadata.finalizers?.length ?? 0) < oldObject.metadata.finalizers.length;

/** As far as the request shows: a claim and an access do not say whose sidecar is theirs. */
function isController({ userInfo: { username }, oldObject, object }, policy) {
  return policy.controllers.includes(username) || entryFor(oldObject ?? object, policy)?.sidecar === username;
}

const mendsTypo = ({ oldObject, object }) =>
  oldObject?.spec.deletionPolicy === 'delete' && object?.spec.deletionPolicy === 'Retain';

function startsPurge(request, policy) {
  const { operation, oldObject } = request;
  if (operation !== 'DELETE' || oldObject.metadata.deletionTimestamp) return false;
  return (
    Boolean(entryFor(oldObject, policy)?.purges) &&
    oldObject.spec.deletionPolicy === 'Delete' &&
    isController(request, policy)
  );
}

/** Whether the request has to be refused while the guard is down. */
async function mustFailClosed(review, policy) {
  const { request } = review;
  const { metadata, spec } = request.oldObject ?? request.object;
  if (startsPurge(request, policy)) return true;
  const local = policyIn(policy, spec.bucketClaim?.namespace ?? metadata.namespace);
  if (local.mode !== 'enforce' && allPolicies(policy).some(({ mode }) => mode === 'enforce')) return false;
  if (dropsFinalizer(request))
    return Boolean(entryFor(request.oldObject, policy)) && !isController(request, policy);

  const alone = await judge(review, { ...policy, ...local, mode: 'enforce', namespaces: [] });
  if (request.operation !== 'DELETE' || metadata.deletionTimestamp) return !alone.allowed;
  // Any listed sidecar may be the one that has to delete it first.
  if (request.kind.kind === 'BucketAccess')
    return (
      !alone.allowed && !withSidecars(policy).some(({ sidecar }) => sidecar === request.userInfo.username)
    );
  return !alone.allowed || isDeleteInDoubt(request, local, policy);
}

/** A delete that only a look at the cluster could clear. */
function isDeleteInDoubt(request, local, policy) {
  const { oldObject, userInfo } = request;
  const drivers = hidesDriver(request) ? withSidecars(policy) : [entryFor(oldObject, policy) ?? []].flat();
  const isCascade = isController(request, policy) || userInfo.username === o.NAMESPACE_CONTROLLER;
  if (drivers.length === 0 || isCascade) return false;
  const mayDelete = (oldObject.spec.deletionPolicy ?? 'Delete') === 'Delete';
  const isProtected = local.protectByDefault || (mayDelete && drivers.some(({ purges }) => purges));
  return isProtected && !isConfirmed(oldObject);
}

onV1alpha1(
  'the matchConditions agree with the rules for COSI v1alpha1',
  async (t, plane) => {
    for (const name of ['prod', 'dev']) await plane.namespace(name);
    for (const object of STORED) await plane.admin.arrange(object);
    await compareConditions(t, plane, {
      policies: POLICIES,
      users: (run) => (run === 0 ? USERS : [PEOPLE_AND_SIDECARS[0], PEOPLE_AND_SIDECARS[1 + (run % 2)]]),
      requests,
      stored: STORED,
      isController,
      mustFailClosed,
      // Only the cluster shows whether it is the right sidecar.
      mustBeSent: (request, policy) =>
        hidesDriver(request) &&
        dropsFinalizer(request) &&
        withSidecars(policy).length > 0 &&
        !isController(request, policy),
      mayRepairInVain: hidesDriver,
      // Nor does a claim show whether its driver purges, and so whether the label lifts anything.
      maySendInVain: (request, policy) =>
        startsPurge(request, policy) ||
        mendsTypo(request) ||
        (hidesDriver(request) && isConfirmed(request.object)),
      mayFailClosed: (request) =>
        hidesDriver(request) &&
        isConfirmed(request.object) &&
        (!request.oldObject || Boolean(request.oldObject.metadata.deletionTimestamp)),
    });
  },
  { programs: ['helm'] },
);
