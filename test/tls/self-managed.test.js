import { X509Certificate } from 'node:crypto';
import { pino } from 'pino';
import { KubeApi } from '../../dist/cluster/api.js';
import { loadKubeconfig } from '../../dist/cluster/kubeconfig.js';
import { DEFAULT_POLICY } from '../../dist/config/default-policy.js';
import { Metrics } from '../../dist/server/metrics.js';
import { startServer } from '../../dist/server/server.js';
import { issueCa } from '../../dist/tls/issue.js';
import { SelfManagedCertificates } from '../../dist/tls/self-managed.js';
import { splitBundle } from '../../dist/tls/source.js';
import { pathOf } from '../support/api-client.js';
import { onCluster } from '../support/cluster-test.js';
import { apiOutcome } from '../support/kubectl.js';
import { servedCertificate } from '../support/http.js';
import { applyManifests, GUARD_ACCOUNT, MUTATING, startReplica, VALIDATING } from '../support/install.js';
import { keepAsking } from '../support/load.js';
import * as o from '../support/objects.js';
import { eventually, freePort } from '../support/processes.js';
import { startProxy } from '../support/proxy.js';
import { bundles, DAY, SECRET } from './shared.js';

onCluster('replicas with their own CA', async (t, plane) => {
  const port = await freePort();
  await applyManifests(plane, port);
  await plane.serviceAccount(GUARD_ACCOUNT);
  const shipped = await plane.admin.get(MUTATING);
  await plane.admin.delete(MUTATING);
  const replicas = await Promise.all(
    [port, undefined, undefined].map((port) => startReplica(plane, { port, ready: false })),
  );
  const readiness = () =>
    Promise.all(replicas.map(async (replica) => (await replica.probe('/readyz')).status));

  await t.test('none is ready until both configurations trust it', async (t) => {
    await eventually('the complaint', () =>
      replicas.every((replica) => replica.stdout.includes('mutating webhook configuration')),
    );
    t.same(await readiness(), [503, 503, 503]);
    await plane.admin.create(o.merge(shipped, { metadata: { resourceVersion: null } }));
    await eventually('readiness', async () => (await readiness()).every((status) => status === 200));
  });

  await t.test('three that started together verify against one bundle of one CA', async (t) => {
    const [bundle, ...others] = await bundles(plane);
    t.same(others, Array(5).fill(bundle));
    t.equal(splitBundle(bundle).length, 1);
    t.equal(bundle, atob((await plane.admin.get(SECRET)).data['ca.crt']));
    const leaves = await Promise.all(replicas.map((replica) => servedCertificate(replica.port, bundle)));
    t.equal(new Set(leaves.map((leaf) => leaf.serialNumber)).size, 3, 'each with a leaf of its own');
    t.ok(Date.parse(leaves[0].validFrom) < Date.now() - 1_800_000, 'backdated');
    t.equal(
      await replicas[0].metric('certificate_expiry_timestamp_seconds'),
      Date.parse(leaves[0].validTo) / 1000,
    );
  });

  await t.test('applying install.yaml again leaves the caBundle alone', async (t) => {
    await Promise.all(replicas.slice(1).map((replica) => replica.stop()));
    await applyManifests(plane, port);
    const before = await plane.admin.get(VALIDATING);
    await applyManifests(plane, port);
    t.same(await plane.admin.get(VALIDATING), before);
    t.ok(before.webhooks[0].clientConfig.caBundle);
  });

  await t.test('a wrong caBundle is repaired, and no other field is touched', async (t) => {
    const edited = await plane.admin.get(VALIDATING);
    edited.webhooks[0].timeoutSeconds = 17;
    const expected = structuredClone(edited.webhooks);
    edited.webhooks[0].clientConfig.caBundle = btoa((await issueCa(DAY)).cert);
    delete edited.webhooks[1].clientConfig.caBundle;
    await plane.admin.call('PUT', pathOf(VALIDATING), edited);
    await eventually('the repair', async () => new Set(await bundles(plane)).size === 1);
    t.same((await plane.admin.get(VALIDATING)).webhooks, expected);
  });

  await t.test('a Secret in the released format is used as it is', async (t) => {
    await replicas[0].stop();
    const [ca, previous] = [await issueCa(3650 * DAY), await issueCa(DAY)];
    const data = { 'ca.crt': btoa(ca.cert), 'ca.key': btoa(ca.key), 'previous.crt': btoa(previous.cert) };
    await plane.admin.patch(SECRET, { data });
    const replica = await startReplica(plane);
    t.ok(await servedCertificate(replica.port, ca.cert));
    t.same(
      [(await plane.admin.get(SECRET)).data, (await bundles(plane))[0]],
      [data, ca.cert + previous.cert],
    );
  });
});

onCluster('renewal under continuous requests', async (t, plane) => {
  const port = await freePort();
  await applyManifests(plane, port);
  await plane.serviceAccount(GUARD_ACCOUNT);
  const blocked = await plane.operator.arrange(o.garageBucket('default', 'blocked', o.terminating, o.full));

  // The shipped server, in this process so that years can pass in seconds.
  const times = { caLifetime: 30 * DAY, overlap: 8000, leafLifetime: 6000, settle: 1500, poll: 200 };
  const api = new KubeApi(await loadKubeconfig([plane.kubeconfig(GUARD_ACCOUNT)]));
  const log = pino({ enabled: false });
  const startOne = async () => {
    const certificates = new SelfManagedCertificates(api, 'bucket-guard', log, times);
    const server = await startServer({
      policy: DEFAULT_POLICY,
      log,
      metrics: new Metrics(),
      certificates,
      host: '127.0.0.1',
      port: 0,
      metricsPort: 0,
    });
    plane.adopt({ stop: () => server.stop(0) });
    await eventually('readiness', () => certificates.ready());
    return server;
  };
  const servers = await Promise.all([startOne(), startOne()]);
  let turn = 0;
  plane.adopt(await startProxy(() => servers[turn++ % servers.length].port, port));

  const strip = async () =>
    apiOutcome(await plane.admin.request('PATCH', `${pathOf(blocked)}?dryRun=All`, o.stripped));
  await eventually('the guard', async () => (await strip()) === 'denied BucketBlocked');
  /** Kept-alive connections would hide a bad certificate, so every replica is also dialled afresh. */
  const leaves = async () => {
    const [bundle] = await bundles(plane);
    return Promise.all(servers.map((server) => servedCertificate(server.port, bundle)));
  };
  const currentCa = async () => new X509Certificate(atob((await plane.admin.get(SECRET)).data['ca.crt']));

  function failsNothing(sentence, cause, changed) {
    return t.test(sentence, async (t) => {
      const before = (await leaves()).map((leaf) => leaf[changed]);
      const load = keepAsking(() => leaves().then(strip));
      await cause();
      await eventually(`a new ${changed}`, async () =>
        (await leaves()).every((leaf) => !before.includes(leaf[changed])),
      );
      t.same(Object.keys(await load.stop()), ['denied BucketBlocked']);
      const ca = await currentCa();
      t.ok((await leaves()).every((leaf) => leaf.checkIssued(ca)));
    });
  }

  await failsNothing('a leaf is renewed', () => {}, 'serialNumber');
  // Against a longer lifetime, the stored CA is in its last third.
  await failsNothing('a CA near its expiry is replaced', () => (times.caLifetime *= 4), 'issuer');
  await failsNothing(
    'a corrupt Secret is replaced',
    () => plane.admin.patch(SECRET, { data: { 'ca.key': btoa('junk') } }),
    'issuer',
  );
  await failsNothing(
    'a deleted Secret is replaced, even while a replica starts',
    async () => {
      await plane.admin.delete(SECRET);
      await startOne();
    },
    'issuer',
  );

  await t.test('the old CAs leave the bundle after the overlap', async (t) => {
    await eventually('one CA', async () =>
      (await bundles(plane)).every((bundle) => splitBundle(bundle).length === 1),
    );
    t.equal(await strip(), 'denied BucketBlocked');
  });
});
