// From each released commit to today's, with real processes of both, while guarded requests keep coming.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { released, RELEASES, whyNoReleased } from '../../bench/released.js';
import { INSTALL_YAML } from '../../tools/chart.js';
import { pathOf } from '../support/api-client.js';
import { onCluster } from '../support/cluster-test.js';
import { chartOnLoopback } from '../support/helm.js';
import { answersProbe, MUTATING, onLoopback, parseManifests, VALIDATING } from '../support/install.js';
import { apiOutcome } from '../support/kubectl.js';
import { keepAsking } from '../support/load.js';
import * as o from '../support/objects.js';
import { eventually, must } from '../support/processes.js';
import { startService } from '../support/service.js';

const own = (apiVersion, kind, name) => ({ apiVersion, kind, metadata: { namespace: 'bucket-guard', name } });
const SECRET = own('v1', 'Secret', 'bucket-guard-tls');
const DEPLOYMENT = own('apps/v1', 'Deployment', 'bucket-guard');

const BLOCKED = o.garageBucket('prod', 'blocked', o.terminating, o.full);
const FULL = o.garageBucket('prod', 'full', o.full);
const EMPTY = o.garageBucket('prod', 'empty');
const PRECIOUS = o.garageBucket('prod', 'precious', o.protect);
const BUCKETS = pathOf({ ...EMPTY, metadata: { namespace: 'prod' } });
const ADOPTER = o.garageBucket('prod', 'adopter', o.asWritten, o.retain, {
  spec: { bucketId: o.idOf('unowned') },
});

// Each entry is among them. One that fails open would show as a missing warning.
const REQUESTS = [
  ['a strip', 'denied BucketBlocked', 'PATCH', pathOf(BLOCKED), o.stripped],
  ['a protected delete', 'denied DeleteProtected', 'DELETE', pathOf(PRECIOUS)],
  ['a full delete', 'warned BucketNotEmpty', 'DELETE', pathOf(FULL)],
  ['an empty delete', 'allowed', 'DELETE', pathOf(EMPTY)],
  ['a dropped finalizer', 'warned FinalizerKept', 'PATCH', pathOf(EMPTY), o.stripped],
  ['an adoption', 'allowed', 'POST', BUCKETS, ADOPTER],
];

async function keepGuarded(plane) {
  await plane.namespace('prod');
  for (const object of [o.garageCluster('prod', 'garage'), BLOCKED, FULL, EMPTY, PRECIOUS]) {
    await plane.operator.arrange(object);
  }
  let turn = 0;
  return () =>
    keepAsking(async () => {
      const [name, , method, path, body] = REQUESTS[turn++ % REQUESTS.length];
      return `${name}: ${apiOutcome(await plane.as('alice').request(method, `${path}?dryRun=All`, body))}`;
    }, 1);
}

async function trust({ admin }) {
  const configurations = await Promise.all([VALIDATING, MUTATING].map(admin.get));
  return {
    secret: await admin.get(SECRET),
    bundles: Object.fromEntries(
      configurations.flatMap(({ webhooks }) =>
        webhooks.map(({ name, clientConfig }) => [name, clientConfig.caBundle]),
      ),
    ),
  };
}

/** `afterwards` makes further changes while the requests still come. */
async function proveUpgrade(t, plane, service, { from, install, upgrade, afterwards }) {
  const old = { command: [process.execPath, from.main] };
  const startAsking = await keepGuarded(plane);
  await install();
  const first = await service.add(old);
  await eventually('the probe', () => answersProbe(plane));
  await eventually('the mutator', async () => {
    const { warnings } = await plane.as('alice').request('PATCH', `${pathOf(EMPTY)}?dryRun=All`, o.stripped);
    return warnings.length > 0;
  });
  const { secret, bundles } = await trust(plane);
  const asking = startAsking();
  t.teardown(asking.stop);

  await upgrade();
  t.has(await trust(plane), { secret, bundles }, 'the upgrade leaves the CA in every entry that had it');
  // An old container that restarts during the rollout reads the new ConfigMap, with the new rights.
  const [restarted, fresh] = await Promise.all([service.add(old), service.add()]);
  t.same(await Promise.all([first, restarted].map(service.terminate)), [0, 0], 'the old replicas drain');
  const upgraded = await trust(plane);
  t.same(upgraded.secret, secret, 'no replica rewrites the Secret');
  t.same(
    new Set(Object.values(upgraded.bundles)),
    new Set(Object.values(bundles)),
    'the new entries get the same CA',
  );
  for (const replica of [first, restarted, fresh]) {
    t.same(
      replica.log().filter(({ level }) => level === 'error'),
      [],
      'a replica logs no error',
    );
  }
  const doctor = await plane.cli('admin', ['doctor']);
  t.equal(doctor.code, 0, 'doctor passes', doctor);

  await afterwards();
  t.has(await trust(plane), { secret, bundles });
  t.same(
    Object.keys(await asking.stop()).sort(),
    REQUESTS.map(([name, outcome]) => `${name}: ${outcome}`).sort(),
    'every request got its usual answer',
  );
}

async function withHelm(t, plane) {
  plane.link('helm');
  const service = await startService(plane);
  const helm = (words) => plane.shell('admin', `helm -n bucket-guard ${words}`);
  const from = released(RELEASES['0.1.0']);
  const oldChart = chartOnLoopback(service.port, join(from.root, 'manifests/chart'));
  const upgrade = `upgrade guard ${chartOnLoopback(service.port)}`;
  const pod = async () => (await plane.admin.get(DEPLOYMENT)).spec.template.spec;
  await proveUpgrade(t, plane, service, {
    from,
    install: () => must(helm(`install guard ${oldChart} --create-namespace --set policy.maxTeardownWait=2h`)),
    upgrade: () => must(helm(`${upgrade} --reset-then-reuse-values`)),
    async afterwards() {
      const expected = await pod();
      await must(helm('rollback guard 1'));
      t.match(await helm(`${upgrade} --reuse-values --set podSecurityContext.fsGroup=1`), {
        code: 1,
        stderr: 'Use --reset-then-reuse-values',
      });
      await must(helm(`${upgrade} --reuse-values`));
      t.same(await pod(), expected, 'after a rollback, --reuse-values gives the same pod');
    },
  });
}

async function withKubectl(t, plane) {
  const service = await startService(plane);
  const from = released(RELEASES['0.2.0']);
  const oldYaml = join(from.root, 'manifests/install.yaml');
  const apply = (file, flags) => {
    const objects = onLoopback(parseManifests(readFileSync(file, 'utf8')), service.port);
    return must(plane.shell('admin', `kubectl apply ${flags} -f -`, objects));
  };
  await proveUpgrade(t, plane, service, {
    from,
    install: () => apply(oldYaml, '--server-side'),
    upgrade: () => apply(INSTALL_YAML, '--server-side'),
    async afterwards() {
      for (const file of [oldYaml, INSTALL_YAML]) await apply(file, '');
    },
  });
}

const noHistory = whyNoReleased(RELEASES['0.1.0']);
if (noHistory && process.env.CI === 'true') throw new Error(noHistory);
if (noHistory) t.skip(noHistory);
else {
  onCluster('helm upgrade from 0.1.0 fails no request and keeps the CA', withHelm, { programs: ['helm'] });
  onCluster('applying the new install.yaml over 0.2.0 fails no request and keeps the CA', withKubectl);
}
