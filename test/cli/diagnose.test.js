import { onCluster } from '../support/cluster-test.js';
import { commandsIn } from '../support/kubectl.js';
import { applyManifests, installGuard, MUTATING, startReplica, VALIDATING } from '../support/install.js';
import * as o from '../support/objects.js';
import { eventually, freePort, must, scratchFile } from '../support/processes.js';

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

onCluster('status, explain and doctor', async (t, plane) => {
  const guard = await installGuard(plane);
  const run = (line, user = 'alice', options = {}) => plane.cli(user, line.split(' '), options);
  const lastLine = ({ stdout }) => stdout.trimEnd().split('\n').at(-1).trim();
  await Promise.all(['prod', 'calm'].map((name) => plane.namespace(name)));
  const stored = [
    o.garageBucket('prod', 'backups', o.terminating, o.full),
    o.garageBucket('prod', 'locked', o.terminating, o.failing(o.TOKEN_GONE)),
    o.claim('prod', 'media', o.terminating, { metadata: { finalizers: [o.COSI_FINALIZER] } }),
    o.cosiBucket('prod', 'media', o.terminating),
    o.shadow('media', o.full),
    o.access('prod', 'media', o.terminating),
    o.garageCluster('prod', 'garage'),
    o.garageBucket('calm', 'precious', o.protect),
  ];
  for (const object of stored) await plane.operator.arrange(object);

  await t.test('status is an aligned table that ends in the next command', async (t) => {
    const result = await run('status -n prod');
    const [head, ...rows] = result.stdout.split('\n\n')[0].split('\n');
    t.same(rows.map((row) => row.slice(head.indexOf('STATE')).split(' ')[0]).sort(), [
      'Blocked',
      'Blocked',
      'Held',
      'Stalled',
    ]);
    t.notOk(result.stdout.includes('\x1b'), 'with no colour in a pipe');
    t.equal(lastLine(result), 'bucket-guard explain garagebucket/backups -n prod');
    t.equal(lastLine(await run('status --context test')), 'bucket-guard status -A --context test');

    const { items } = JSON.parse((await run('status -A -o json')).stdout);
    t.has(
      items.find(({ name }) => name === 'locked'),
      { kind: 'GarageBucket', namespace: 'prod', state: 'Stalled', stall: 'unauthorized' },
    );
    t.equal(items.length, 4);
  });

  await t.test("its policy is --config, else the guard's", async (t) => {
    const count = async (flags) => JSON.parse((await run(`status -A -o json${flags}`)).stdout).items.length;
    const configMap = {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { namespace: 'bucket-guard', name: 'bucket-guard' },
    };
    const { data } = await plane.admin.get(configMap);
    await plane.admin.patch(configMap, { data: { 'policy.yaml': 'cosiDrivers: []' } });
    t.same([await count(''), await count(` --config ${scratchFile('p.yaml', '')}`)], [2, 4]);
    await plane.admin.patch(configMap, { data: { 'policy.yaml': 'future: key' } });
    t.match(await run('doctor'), { code: 1, stdout: /FAIL +The installed policy cannot be read.*"future"/ });
    await plane.admin.patch(configMap, { data });
  });

  await t.test('explain on something live says what deleting it would do', async (t) => {
    t.match(
      (await run('explain ns calm')).stdout,
      /└─ GarageBucket calm\/precious .*protected\n\nDeleting it would be refused:\n {2}\[DeleteProtected\]/,
    );
    t.match(
      (await run('explain garageclusters.v1beta2.garage.rajsingh.info/garage -A')).stdout,
      /would be allowed:\n {2}\[BucketNotEmpty\]/,
    );
  });

  await t.test('explain shows the chain that holds an object', async (t) => {
    t.match(
      (await run('explain bucketaccess/media -n prod')).stdout,
      /^BucketAccess prod\/media +Held .*\n└─ Bucket media +Blocked .*259 objects/,
    );
    t.equal(
      lastLine(await run('explain gb/backups -n prod')),
      'bucket-guard rescue garagebucket/backups -n prod',
    );
    await plane.admin.delete(o.namespace('prod'));
    const result = await run('explain namespace/prod');
    t.match(
      result.stdout,
      /─ BucketClaim prod\/media +Terminating.*\n.. └─ Bucket media +Blocked.*\n.. {4}└─ GarageBucket garage-operator-system\/cosi-/,
    );
    t.match(
      await plane.shell('alice', `${lastLine(result)} --dry-run=server`),
      { code: 0, stderr: /BucketRetained/ },
      'and its last line works',
    );
  });

  await t.test('no cluster, no permission and a mistyped name each get one line', async (t) => {
    const nowhere = {
      env: { KUBECONFIG: plane.kubeconfig('alice', `https://127.0.0.1:${await freePort()}`) },
    };
    const cases = [
      [run('status', 'alice', { env: { KUBECONFIG: '' } }), /no cluster: there is no kubeconfig/],
      [run('doctor', 'alice', nowhere), /cannot reach the cluster at .*ECONNREFUSED/],
      [run('status --context prod'), /has no context "prod"/],
      ...['status -A', 'explain gb/backups', 'rescue gb/backups', 'doctor'].map((line) => [
        run(line, 'nobody'),
        /is forbidden: User "nobody"/,
      ]),
      [run('explain gb/bakups -n prod'), /GarageBucket prod\/bakups not found/],
      [run('explain pod/backups'), /unknown type "pod"/],
      [run('explain backups'), /TYPE\/NAME/],
    ];
    for (const [running, stderr] of cases) {
      const result = await running;
      t.match({ ...result, lines: result.output.trim().split('\n').length }, { code: 2, stderr, lines: 1 });
    }
  });

  const doctorSays = (pattern) =>
    eventually(`doctor to say ${pattern}`, async () => {
      const result = await run('doctor');
      if (pattern.test(result.stdout)) return result;
      throw new Error(result.output);
    });

  await t.test('doctor passes a guarded cluster, and finds a controller that is not trusted', async (t) => {
    const operatorLabel = { 'app.kubernetes.io/name': 'garage-operator' };
    await plane.admin.create(deployment(o.OPERATOR_NAMESPACE, 'garage-operator', operatorLabel));
    t.match(await run('doctor'), {
      code: 0,
      stdout: /The operator runs as .*which is in controllers.*This cluster is guarded/s,
    });

    const strays = [
      deployment('calm', 'operator', operatorLabel, 'example.com/garage-operator:v0.7.5'),
      deployment('default', undefined, { app: 'container-object-storage-interface-controller' }),
    ];
    for (const stray of strays) await plane.admin.create(stray);
    const { code, stdout } = await run('doctor');
    t.equal(code, 1);
    t.match(stdout, 'Add system:serviceaccount:calm:operator to the Helm value policy.controllers');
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
    t.match((await run('explain gb/backups -n prod')).stdout, 'The webhook mgaragebucket.kb.io is down');
    for (const command of commandsIn(stdout)) await must(plane.shell('admin', command));
    t.match(await doctorSays(/is guarded/), { code: 0 });
  });

  await t.test('doctor fails a guard that is down, untrusted, not enforcing or not installed', async (t) => {
    const { webhooks } = await plane.admin.get(VALIDATING);
    await plane.admin.patch(VALIDATING, { webhooks: webhooks.slice(1) });
    t.match(await run('doctor'), { code: 1, stdout: /FAIL .*enforce.bucket-guard.internal is missing/ });
    await guard.stop();
    t.match(await run('doctor'), {
      code: 1,
      stdout: /FAIL +The guard does not answer its probe.*kubectl -n bucket-guard get pods/s,
    });
    await plane.admin.delete(MUTATING);
    t.match((await run('doctor')).stdout, /FAIL +The mutating webhook configuration bucket-guard is missing/);
    await applyManifests(plane, guard.port);
    t.match((await run('doctor')).stdout, /FAIL +The mutating webhook configuration has no valid CA/);
    await startReplica(plane, { port: guard.port, args: ['--mode=audit'] });
    t.match(await run('doctor'), { code: 1, stdout: /FAIL +The mode is audit.*1 check failed/s });
  });

  await t.test('doctor fails a CRD from before deletionPolicy', async (t) => {
    const crd = await plane.admin.get(o.crd('garagebuckets.garage.rajsingh.info'));
    for (const { schema } of crd.spec.versions)
      delete schema.openAPIV3Schema.properties.spec.properties.deletionPolicy;
    await plane.admin.patch(crd, { spec: crd.spec });
    t.match((await run('doctor')).stdout, /FAIL +The GarageBucket CRD has no deletionPolicy/);
  });
});
