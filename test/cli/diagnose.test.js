import { onCluster } from '../support/cluster-test.js';
import { installGuard } from '../support/install.js';
import * as o from '../support/objects.js';
import { freePort, scratchFile } from '../support/processes.js';

const configMap = {
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { namespace: 'bucket-guard', name: 'bucket-guard' },
};

onCluster('status and explain', async (t, plane) => {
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

  await t.test('explain tells a tenant who cannot read the policy only what it can vouch for', async (t) => {
    await guard.stop();
    await plane.admin.delete(configMap);
    const policy = {
      namespaces: [
        { match: ['calm'], protectByDefault: true },
        { match: ['lax'], mode: 'warn' },
      ],
    };
    const restarted = await installGuard(plane, { port: guard.port, values: { policy } });
    await plane.namespace('lax');
    const buckets = ['calm', 'lax'].map((namespace) =>
      o.garageBucket(namespace, 'plain', { status: { bucketId: o.idOf(namespace) } }),
    );
    for (const bucket of buckets) await plane.operator.arrange(bucket);
    const tenantWho = async (name, verbs) => {
      const account = `system:serviceaccount:calm:${name}`;
      const rules = [{ apiGroups: [o.DRIVER], resources: ['*'], verbs: ['get', 'list', ...verbs] }];
      await plane.admin.create({
        apiVersion: 'rbac.authorization.k8s.io/v1',
        kind: 'ClusterRole',
        metadata: { name },
        rules,
      });
      await Promise.all([plane.serviceAccount(account), plane.bind(name, account)]);
      return account;
    };
    const [editor, viewer] = await Promise.all([
      tenantWho('edits', ['create', 'delete']),
      tenantWho('views', []),
    ]);
    const explain = async (namespace, user) => (await run(`explain gb/plain -n ${namespace}`, user)).stdout;

    const [refused, allowed, assumed, status] = await Promise.all([
      explain('calm', editor),
      explain('lax', editor),
      explain('calm', viewer),
      run('status -n prod', viewer),
    ]);
    t.match(refused, /Deleting it would be refused:\n {2}\[DeleteProtected\]/);
    t.match(allowed, 'Deleting it would be allowed:');
    t.match(assumed, /cannot tell.*default policy was assumed, because you may not read the ConfigMap/s);
    t.match(status.stderr, 'the default policy was assumed');

    await restarted.stop();
    const [closed, open] = await Promise.all([explain('calm', editor), explain('lax', editor)]);
    t.match(closed, /would be refused:\n {2}The guard does not answer/);
    t.match(open, /cannot tell.*The guard does not answer, so a delete would go through unchecked/s);
    for (const bucket of buckets)
      t.notOk((await plane.admin.get(bucket)).metadata.deletionTimestamp, 'and deletes nothing');
  });
});
