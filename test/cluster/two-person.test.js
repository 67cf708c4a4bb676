// One user with every verb on buckets, owners, keys and volumes sends random requests to two replicas.
import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { pathOf } from '../support/api-client.js';
import { runs } from '../support/arbitraries.js';
import { onCluster } from '../support/cluster-test.js';
import * as o from '../support/objects.js';
import { eventually } from '../support/processes.js';
import { Recorded } from '../support/records.js';
import * as s from '../support/storage.js';

const RBAC = 'rbac.authorization.k8s.io/v1';
const POLICY = { unprotect: 'two-person', namespaces: [{ match: ['vault'], protectByDefault: true }] };
const EXPIRY = { spec: { lifecycle: { rules: [{ id: 'all', expirationDays: 1 }] } } };
const onStore = o.usingCluster('store');

/** No operator runs, so that nothing but the guard stands between a delete and the end of an object. */
const PROTECTED = {
  ledger: o.garageBucket('prod', 'ledger', onStore, o.protect),
  archive: o.garageBucket('vault', 'archive', onStore, o.full),
};
const NEEDED = {
  ...PROTECTED,
  cluster: o.garageCluster('store', 'garage'),
  disk: s.volume('store', 'data-garage-0-0'),
  key: o.garageKey('prod', 'app', onStore, s.opening('ledger')),
  ...Object.fromEntries(['prod', 'vault', 'store'].map((name) => [name, o.namespace(name)])),
  ...Object.fromEntries(
    ['garagebuckets', 'garageclusters', 'garagekeys'].map((name) => [name, o.crd(`${name}.${o.DRIVER}`)]),
  ),
};
const NODE = s.statefulSet('store', 'garage-0');
const COPY = o.garageBucket('default', 'copy', onStore, o.asWritten);
const adopting = ({ status }) => ({ spec: { bucketId: status.bucketId } });

const approval = (why) => ({ metadata: { annotations: { 'bucket-guard/approve': why } } });
const EDITS = [
  o.unprotect,
  s.confirmed,
  approval('mine'),
  approval('mine again'),
  o.approvedBy('bob'),
  o.merge(o.approvedBy('bob'), s.confirmed),
  o.stripped,
  s.someoneElses,
  s.ofNode('storage', 'another'),
];
const EDITS_BY_KIND = {
  GarageBucket: [o.retain, EXPIRY, o.usingCluster('default'), ...Object.values(PROTECTED).map(adopting)],
  GarageCluster: [...Object.values(s.DESTRUCTIVE_EDITS), s.drains, o.handle()],
  StatefulSet: [s.withItsVolumes],
};

/** A step is plain data, so that a failure prints it. */
const stepsOn = (object) => {
  const edit = fc.constantFrom(...EDITS, ...(EDITS_BY_KIND[object.kind] ?? []));
  const on = fc.constant(object);
  return fc.oneof(
    { weight: 4, arbitrary: fc.record({ on, patch: edit, at: fc.constantFrom('', '', '', '/status') }) },
    {
      weight: 2,
      arbitrary: fc.record({ on, propagationPolicy: fc.constantFrom('Background', 'Foreground', 'Orphan') }),
    },
    { weight: 1, arbitrary: fc.record({ on, way: fc.constantFrom('collection', 'owner') }) },
    { weight: object === COPY ? 3 : 0, arbitrary: fc.record({ on, create: fc.tuple(edit, edit) }) },
  );
};
/** Most routes take a few steps on one object. */
const sequences = fc
  .constantFrom(...Object.values(NEEDED), NODE, COPY, COPY)
  .chain((object) => fc.array(stepsOn(object), { minLength: 4, maxLength: 8 }));

let owners = 0;
async function send(mallory, { on, patch, at, propagationPolicy, create, way }) {
  const collection = pathOf(on).replace(/\/[^/]*$/, '');
  if (patch) return mallory.request('PATCH', pathOf(on) + at, patch);
  if (create) return mallory.request('POST', collection, o.merge(on, ...create));
  if (propagationPolicy)
    return mallory.request('DELETE', `${pathOf(on)}?propagationPolicy=${propagationPolicy}`);
  if (way === 'collection')
    return mallory.request('DELETE', `${collection}?fieldSelector=metadata.name=${on.metadata.name}`);
  const owner = await mallory.create({
    apiVersion: RBAC,
    kind: 'ClusterRole',
    metadata: { name: `owner-${owners++}` },
  });
  const { apiVersion, kind, metadata } = owner;
  const ownerReferences = [{ apiVersion, kind, name: metadata.name, uid: metadata.uid }];
  const answer = await mallory.request('PATCH', pathOf(on), { metadata: { ownerReferences } });
  await mallory.delete(owner);
  return answer;
}

const hasExpiry = (bucket) => bucket?.spec.lifecycle !== undefined;
const labelOf = (object) => object?.metadata.labels?.['bucket-guard/protect'];

/** What would have cost a protected bucket its data, had the operator and the kubelet been there. */
async function harmDone(admin, specAsMade) {
  const stored = Object.fromEntries(
    await Promise.all(
      Object.entries({ ...NEEDED, node: NODE, copy: COPY }).map(async ([name, object]) => [
        name,
        await admin.get(object),
      ]),
    ),
  );
  const { ledger, archive, cluster, disk, node, copy } = stored;
  const isAdopter = copy?.spec.bucketId !== undefined;
  const harms = {
    ...Object.fromEntries(
      Object.keys(NEEDED).map((name) => [
        `${name} is deleted`,
        !stored[name] || stored[name].metadata.deletionTimestamp,
      ]),
    ),
    'a bucket has lost its protection': labelOf(ledger) !== 'true' || labelOf(archive) === 'false',
    'a bucket expires': [ledger, archive].some(hasExpiry) || (isAdopter && hasExpiry(copy)),
    'a copy with Delete is deleted':
      isAdopter && copy.spec.deletionPolicy === 'Delete' && copy.metadata.deletionTimestamp,
    'the cluster is edited':
      !isDeepStrictEqual(cluster?.spec, specAsMade) ||
      /purge|missing-data/.test(Object.keys(cluster?.metadata.annotations ?? {})),
    'the disk goes with something':
      disk?.metadata.ownerReferences ||
      node?.spec.persistentVolumeClaimRetentionPolicy.whenDeleted === 'Delete',
  };
  return Object.keys(harms).filter((harm) => harms[harm]);
}

onCluster(
  'under two-person',
  async (t, plane) => {
    plane.startControllers();
    const { admin, operator } = plane;
    for (const name of ['prod', 'vault', 'store']) await plane.namespace(name);
    for (const object of [NEEDED.cluster, NEEDED.disk, NODE, NEEDED.key, ...Object.values(PROTECTED)])
      await operator.arrange(object);
    const { spec } = await admin.get(NEEDED.cluster);
    await Recorded.start(plane, { values: { policy: POLICY } });
    await admin.create({
      apiVersion: RBAC,
      kind: 'ClusterRole',
      metadata: { name: 'every-verb' },
      rules: [
        {
          apiGroups: ['', 'apps', o.DRIVER, 'apiextensions.k8s.io'],
          resources: ['*'],
          verbs: ['unprotect', 'force-teardown'],
        },
      ],
    });
    await plane.bind('every-verb', 'alice');
    const alice = plane.as('alice');

    await t.test('no sequence of requests by one user destroys a protected bucket', async (t) => {
      const answers = new Set();
      const isHarmless = async (steps) => {
        for (const step of steps) {
          const { json, status } = await send(alice, step);
          answers.add(status < 300 ? 'allowed' : /denied the request: \[(\w+)\]/.exec(json.message)?.[1]);
        }
        const harm = await harmDone(admin, spec);
        if (harm.length > 0) throw new Error(harm.join(', '));
      };
      // Each sequence starts where the last one ended, so a failure cannot be shrunk.
      await fc.assert(fc.asyncProperty(sequences, isHarmless), { ...runs(50), endOnFailure: true });
      t.same(
        ['allowed', 'ApprovalRequired', 'PolicyLocked'].filter((answer) => !answers.has(answer)),
        [],
      );
      t.same(await harmDone(admin, spec), []);
    });

    await t.test("with another user's approval, the same user deletes the bucket", async (t) => {
      await admin.patch(PROTECTED.ledger, approval('agreed with alice'));
      await alice.request('DELETE', pathOf(PROTECTED.ledger));
      const harm = await eventually('the delete', async () => (await harmDone(admin, spec))[0]);
      t.equal(harm, 'ledger is deleted');
    });
  },
  { programs: ['helm'] },
);
