import { onCluster } from '../support/cluster-test.js';
import { commandsIn } from '../support/kubectl.js';
import { applyManifests, installGuard, MUTATING, startReplica, VALIDATING } from '../support/install.js';
import * as o from '../support/objects.js';
import { eventually, freePort, must } from '../support/processes.js';

function deployment(namespace, serviceAccountName, labels, image = 'example.com/garage-operator:v0.8.0') {
  const template = {
    metadata: { labels },
    spec: { serviceAccountName, containers: [{ name: 'manager', image }] },
  };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { namespace, name: 'manager' },
    spec: { selector: { matchLabels: labels }, template },
  };
}

const own = (apiVersion, kind, namespace) => ({
  apiVersion,
  kind,
  metadata: { name: 'bucket-guard', namespace },
});
const MIXED = { policy: { mode: 'warn', namespaces: [{ match: ['prod', 'media'], mode: 'enforce' }] } };

onCluster('doctor', async (t, plane) => {
  let guard = await installGuard(plane, { values: MIXED });
  const run = (flags = '') => plane.cli('alice', `doctor ${flags}`.trim().split(' '));
  /** The API server takes a moment to act on a changed webhook or role, and the guard to put its CA in a webhook. */
  const doctorSays = (pattern, flags) =>
    eventually(`doctor to say ${pattern}`, async () => {
      const result = await run(flags);
      if (pattern.test(result.stdout)) return result;
      throw new Error(result.output);
    });
  /** Runs `body` while the entries of a configuration, by their first word, have these fields. */
  async function withEntries(configuration, changes, body) {
    const { webhooks } = await plane.admin.get(configuration);
    const changed = webhooks.map((entry) => ({ ...entry, ...changes[entry.name.split('.')[0]]?.(entry) }));
    await plane.admin.patch(configuration, { webhooks: changed });
    await body();
    await plane.admin.patch(configuration, { webhooks });
  }
  const settled = () => doctorSays(/The guard works/, '-n prod');

  await Promise.all(['prod', 'dev', 'media', 'going'].map((name) => plane.namespace(name)));
  for (const name of ['prod', 'dev', 'going']) await plane.operator.arrange(o.garageBucket(name, 'data'));
  await plane.operator.arrange(o.claim('media', 'films'));
  await plane.admin.delete(o.namespace('going'));
  await settled();

  await t.test('doctor -A probes each entry wherever there are buckets, and shows the modes', async (t) => {
    const { code, stdout } = await run('-A -o json');
    const report = JSON.parse(stdout);
    const entries = { enforce: true, advise: true, repair: true };
    t.same([code, report.ok, report.checks.filter(({ status }) => status === 'fail')], [0, true, []]);
    t.same(report.namespaces, [
      { name: 'dev', mode: 'warn', entries },
      { name: 'going', mode: null, entries: { enforce: false, advise: false, repair: false } },
      { name: 'media', mode: 'enforce', entries },
      { name: 'prod', mode: 'enforce', entries },
    ]);
    t.match(stdout, 'A terminating namespace cannot be probed: going.');
  });

  await t.test('doctor does not call a cluster guarded that enforces only in places', async (t) => {
    const result = await run('-n dev');
    t.match(result, {
      code: 0,
      stdout: /enforce in prod, media; warn elsewhere.*Nothing is refused in dev/s,
    });
    t.notMatch(result.stdout, 'This cluster is guarded');
  });

  await t.test('doctor fails each entry that gets no requests in one namespace', async (t) => {
    const never = () => ({
      matchConditions: [{ name: 'edited', expression: "request.namespace == 'nowhere'" }],
    });
    const notInProd = () => ({
      namespaceSelector: {
        matchExpressions: [{ key: 'kubernetes.io/metadata.name', operator: 'NotIn', values: ['prod'] }],
      },
    });
    await withEntries(VALIDATING, { enforce: notInProd }, () =>
      withEntries(MUTATING, { repair: never }, async () => {
        const { code, stdout } = await doctorSays(
          /enforce\S+ does not get requests in prod\..*repair\S+ does not get/s,
          '-A',
        );
        t.equal(code, 1);
        t.match(stdout, /FAIL .*enforce\S+ has the namespaceSelector .*, which leaves out prod\./);
        t.match(stdout, /ok .*advise\S+ gets requests in dev, media, prod\./);
      }),
    );
    await withEntries(VALIDATING, { advise: never }, async () => {
      t.match(await doctorSays(/FAIL .*advise\S+ does not get requests in prod/, '-n prod'), { code: 1 });
    });
  });

  await t.test(
    'doctor fails what a probe would get through, but not a selector that leaves no bucket out',
    async (t) => {
      const unlabelled = { matchExpressions: [{ key: 'exempt', operator: 'DoesNotExist' }] };
      const changes = {
        enforce: ({ rules }) => ({
          failurePolicy: 'Ignore',
          rules: rules.filter(({ resources }) => !resources.includes('namespaces')),
          namespaceSelector: unlabelled,
        }),
        advise: ({ matchConditions }) => ({
          objectSelector: unlabelled,
          matchConditions: [
            ...matchConditions,
            { name: 'no-deletes', expression: "request.operation != 'DELETE'" },
          ],
        }),
      };
      await withEntries(VALIDATING, changes, async () => {
        const { stdout } = await doctorSays(
          /advise\S+ gets requests.*repair\S+ gets requests.*4 checks failed/s,
          '-n prod',
        );
        t.match(stdout, /FAIL .*enforce\S+ has no rule for .*DELETE namespaces/);
        t.match(stdout, /FAIL .*enforce\S+ fails open/);
        t.match(stdout, /FAIL .*advise\S+ has the objectSelector !exempt/);
        t.match(stdout, /FAIL .*advise\S+ has more matchConditions .*no-deletes/);
        t.match(stdout, /note .*enforce\S+ has the namespaceSelector !exempt/);
      });
    },
  );

  await t.test('doctor fails a guard that cannot read the cluster, and a missing Leftover CRD', async (t) => {
    await plane.admin.delete(own('rbac.authorization.k8s.io/v1', 'ClusterRoleBinding'));
    await plane.admin.delete(o.crd('leftovers.bucket-guard.internal'));
    const result = await doctorSays(
      /FAIL +The guard cannot read garagebuckets, .*namespaces.*FAIL +The Leftover CRD is missing/s,
    );
    t.equal(result.code, 1);
    await guard.stop();
    await Promise.all([VALIDATING, MUTATING].map((configuration) => plane.admin.delete(configuration)));
    await applyManifests(plane, guard.port);
    guard = await startReplica(plane, { port: guard.port });
    t.match(await doctorSays(/This cluster is guarded/), { code: 0 });
  });

  await t.test('doctor fails an operator that is scaled to zero, and the fix works', async (t) => {
    const operator = deployment(o.OPERATOR_NAMESPACE, 'garage-operator', {
      'app.kubernetes.io/name': 'garage-operator',
    });
    await plane.admin.create({ ...operator, spec: { ...operator.spec, replicas: 0 } });
    const result = await run();
    t.match(result, { code: 1, stdout: /FAIL +The operator is scaled to zero/ });
    for (const command of commandsIn(result.stdout)) await must(plane.shell('admin', command));
    t.match(await run(), {
      code: 0,
      stdout: /The operator runs as .*which is in controllers.*This cluster is guarded/s,
    });
  });

  await t.test('doctor finds a controller that is not trusted', async (t) => {
    const operatorLabel = { 'app.kubernetes.io/name': 'garage-operator' };
    const strays = [
      deployment('dev', 'operator', operatorLabel, 'example.com/garage-operator:v0.7.5'),
      deployment('default', undefined, { app: 'container-object-storage-interface-controller' }),
    ];
    for (const stray of strays) await plane.admin.create(stray);
    const { code, stdout } = await run();
    t.equal(code, 1);
    t.match(stdout, 'Add system:serviceaccount:dev:operator to the Helm value policy.controllers');
    t.match(stdout, 'The COSI controller runs as system:serviceaccount:default:default, which is not');
    t.match(stdout, 'The operator is v0.7.5');
    for (const stray of strays) await plane.admin.delete(stray);
  });

  await t.test("doctor and explain see the operator's dead webhooks, and the fix works", async (t) => {
    const rules = [
      {
        apiGroups: [o.DRIVER],
        apiVersions: ['*'],
        operations: ['CREATE', 'UPDATE'],
        resources: ['garagebuckets'],
      },
    ];
    const clientConfig = { url: `https://127.0.0.1:${await freePort()}/` };
    for (const [type, name] of [
      [MUTATING, 'mgaragebucket.kb.io'],
      [VALIDATING, 'vgaragebucket.kb.io'],
    ]) {
      const webhooks = [{ name, rules, clientConfig, sideEffects: 'None', admissionReviewVersions: ['v1'] }];
      await plane.admin.create({ ...type, metadata: { name: 'garage-operator' }, webhooks });
    }
    const { code, stdout } = await doctorSays(/FAIL +The webhook mgaragebucket.kb.io is down/);
    t.equal(code, 1);
    await plane.operator.delete(o.garageBucket('prod', 'data'));
    t.match(
      (await plane.cli('alice', ['explain', 'gb/data', '-n', 'prod'])).stdout,
      'The webhook mgaragebucket.kb.io is down',
    );
    for (const command of commandsIn(stdout)) await must(plane.shell('admin', command));
    t.match(await doctorSays(/This cluster is guarded/), { code: 0 });
  });

  await t.test('doctor fails a guard that is down, untrusted, not enforcing or not installed', async (t) => {
    const { webhooks } = await plane.admin.get(VALIDATING);
    await plane.admin.patch(VALIDATING, { webhooks: webhooks.slice(1) });
    t.match(await doctorSays(/FAIL .*enforce.bucket-guard.internal is missing/), { code: 1 });
    await guard.stop();
    t.match(
      await doctorSays(/FAIL +The guard does not answer its probe.*kubectl -n bucket-guard get pods/s),
      { code: 1 },
    );
    await plane.admin.delete(MUTATING);
    t.match((await run()).stdout, /FAIL +The mutating webhook configuration bucket-guard is missing/);
    await applyManifests(plane, guard.port);
    t.match((await run()).stdout, /FAIL +The mutating webhook configuration has no valid CA/);
    await startReplica(plane, { port: guard.port, args: ['--mode=audit'] });
    t.match(await doctorSays(/FAIL +The mode is audit.*1 check failed/s), { code: 1 });
  });

  await t.test('doctor fails a CRD from before deletionPolicy', async (t) => {
    const crd = await plane.admin.get(o.crd('garagebuckets.garage.rajsingh.info'));
    for (const { schema } of crd.spec.versions)
      delete schema.openAPIV3Schema.properties.spec.properties.deletionPolicy;
    await plane.admin.patch(crd, { spec: crd.spec });
    t.match((await run()).stdout, /FAIL +The GarageBucket CRD has no deletionPolicy/);
  });

  await t.test('doctor probes with a claim where there is no GarageBucket', async (t) => {
    const crd = o.crd('garagebuckets.garage.rajsingh.info');
    const { spec } = await plane.admin.get(crd);
    await plane.admin.patch(crd, {
      spec: { versions: spec.versions.map((version) => ({ ...version, served: false })) },
    });
    await eventually(
      'GarageBuckets to be unserved',
      async () => (await plane.admin.list(o.garageBucket('prod', 'data'))).length === 0,
    );
    const { namespaces } = JSON.parse((await doctorSays(/"enforce": true/, '-n media -o json')).stdout);
    t.has(namespaces, [{ name: 'media', entries: { enforce: true, advise: true, repair: true } }]);
  });
});
