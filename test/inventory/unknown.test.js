// What cannot be seen is out of date, and never empty.
import { ListedSource } from '../../dist/inventory/listed.js';
import { ALL_TYPES } from '../../dist/providers/index.js';
import { onCluster } from '../support/cluster-test.js';
import { OWN_CRDS } from '../support/crds.js';
import { FaultyApi } from '../support/faulty-api.js';
import { installGuard } from '../support/install.js';
import * as o from '../support/objects.js';
import { eventually } from '../support/processes.js';
import { LEFTOVERS } from '../support/world.js';
import { apiAs, dryRun } from './shared.js';

const PROTECTED = 'denied DeleteProtected';
const [BUCKETS] = OWN_CRDS;
const typeOf = (kind, version) =>
  ALL_TYPES.find((type) => type.kind === kind && type.versions.includes(version));
const GARAGE_BUCKETS = { type: typeOf('GarageBucket', 'v1beta1') };

onCluster('resources that seem to have no objects', async (t, plane) => {
  const { admin, operator } = plane;
  const proxy = await FaultyApi.start(plane);
  const guard = await installGuard(plane, { server: proxy.server });
  const [prod, spare] = [await plane.namespace('prod'), await plane.namespace('spare')];
  await operator.arrange(o.garageCluster('prod', 'garage'));
  await operator.arrange(o.garageBucket('prod', 'precious', o.protect, o.full));
  await operator.arrange(o.garageBucket('prod', 'kept', o.retain, o.full));
  await admin.create({
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'RoleBinding',
    metadata: { namespace: 'prod', name: 'tenant' },
    roleRef: { kind: 'ClusterRole', name: 'editor' },
    subjects: [{ kind: 'User', name: 'nobody' }],
  });

  const deleting = (object) => dryRun(plane, 'DELETE', object);
  const becomes = (object, outcome) => eventually(outcome, async () => (await deleting(object)) === outcome);
  const sourceOf = async (user, server) => new ListedSource(await apiAs(plane, user, server));
  const listing = async (source, scope) => {
    await source.refresh([scope]);
    return String(source.freshness(scope));
  };
  const serve = (...more) => {
    const versions = BUCKETS.spec.versions.map((version) => ({ ...version, served: false }));
    const added = more.map((name) => ({ ...versions[0], name, served: true, storage: false }));
    return admin.patch(BUCKETS, { spec: { versions: [...versions, ...added] } });
  };

  await t.test("a CRD that serves another API's version is known, even to a tenant", async (t) => {
    const claims = { type: typeOf('BucketClaim', 'v1alpha1'), namespace: 'prod' };
    t.equal(await listing(await sourceOf('nobody'), claims), 'current');
    t.same([await deleting(prod), await deleting(spare)], [PROTECTED, 'allowed']);
  });

  await t.test('a CRD that serves only an unknown version is out of date', async (t) => {
    await serve('v2');
    await becomes(spare, 'warned NotChecked');
    t.equal(await deleting(prod), PROTECTED);
    t.match(
      await listing(await sourceOf('nobody'), { ...GARAGE_BUCKETS, namespace: 'prod' }),
      /serves only v2/,
    );
    const { code, stdout } = await plane.cli('admin', ['doctor', '-n', 'prod']);
    t.equal(code, 1);
    t.match(stdout, /cannot see any GarageBucket: the CRD \S+ serves only v2/);
    t.match(await plane.cli('admin', ['status', '-A']), { code: 2, stderr: /serves only v2/ });
    t.match((await plane.cli('admin', ['explain', 'ns/spare'])).stdout, /may be incomplete.*serves only v2/);
  });

  await t.test('a CRD that serves no version at all is out of date', async (t) => {
    await serve();
    await eventually('discovery', async () =>
      (await listing(await sourceOf('admin'), GARAGE_BUCKETS)).includes('serves no version'),
    );
    t.same([await deleting(prod), await deleting(spare)], [PROTECTED, 'warned NotChecked']);
    await admin.patch(BUCKETS, { spec: { versions: BUCKETS.spec.versions } });
    await becomes(spare, 'allowed');
  });

  for (const fault of ['gateway page', 'plain 404']) {
    await t.test(`a gateway's 404 makes a resource out of date (${fault})`, async (t) => {
      proxy.fail(fault);
      t.same(await Promise.all([deleting(prod), deleting(spare)]), [PROTECTED, 'warned NotChecked']);
      for (const scope of [GARAGE_BUCKETS, { ...GARAGE_BUCKETS, namespace: 'prod', name: 'kept' }])
        t.match(await listing(await sourceOf('admin', proxy.server), scope), /404/);
      t.match(await plane.cli('admin', ['doctor', '-n', 'prod']), {
        code: 1,
        stdout: /FAIL +The guard cannot read/,
      });
      const env = { KUBECONFIG: plane.kubeconfig('admin', proxy.server) };
      t.match(await plane.cli('admin', ['status', '-A'], { env }), { code: 2, stderr: /404/ });
      proxy.recover();
      await becomes(spare, 'allowed');
    });
  }

  await t.test('none of that is recorded as a Leftover', async (t) => {
    t.same(await admin.list(LEFTOVERS), []);
  });

  await t.test(
    'after a restore of etcd, a resource is out of date until it can be listed again',
    async (t) => {
      const restore = await plane.snapshot();
      for (let i = 0; i < 100; i++) await plane.namespace(`filler-${i}`);
      await operator.arrange(o.garageBucket('prod', 'young', o.full));
      await operator.arrange(o.garageBucket('prod', 'young-and-kept', o.full, o.retain));
      await operator.arrange(o.garageBucket('prod', 'young-and-empty'));
      await admin.patch(o.garageBucket('prod', 'precious'), o.unprotect);
      t.not(await deleting(prod), PROTECTED);
      const source = await sourceOf('admin');
      t.equal(await listing(source, { ...GARAGE_BUCKETS, namespace: 'spare' }), 'current');

      await restore();
      await eventually('the CRD to be served', () => admin.get(o.garageBucket('prod', 'kept')));
      t.match(await listing(source, { ...GARAGE_BUCKETS, namespace: 'prod' }), /went backwards/);
      t.match(await deleting(prod), /^warned .*NotChecked/, "the API server's cache still lacks the label");
      t.match(await plane.cli('admin', ['doctor', '-n', 'prod']), {
        code: 1,
        stdout: /FAIL +The guard cannot read/,
      });
      await plane.restartApiServer();
      await becomes(prod, PROTECTED);
    },
  );

  await t.test('the objects that held data and were lost in that restore have Vanished', async (t) => {
    await eventually('their records', async () => (await admin.list(LEFTOVERS)).length >= 2);
    t.same(
      (await admin.list(LEFTOVERS)).map(({ spec }) => [spec.cause, spec.manifest.spec.bucketId]).sort(),
      ['young', 'young-and-kept'].map((name) => ['Vanished', o.idOf(name)]).sort(),
    );
    t.equal(await guard.metric('internal_errors_total'), 0);
  });
});
