import { parse } from 'yaml';
import * as c from '../support/cosi-v1alpha1/objects.js';
import { CosiWorld, onV1alpha1 } from '../support/cosi-v1alpha1/world.js';
import { commandsIn } from '../support/kubectl.js';
import * as o from '../support/objects.js';
import { firstWay } from '../support/walk.js';
import { DATA } from '../support/world.js';
import { eventually, must, scratchFile } from '../support/processes.js';

const SEAWEED = 'seaweedfs.objectstorage.k8s.io';
const LINODE = 'objectstorage.cosi.linode.com';
const account = (namespace, name = 'provisioner') => `system:serviceaccount:${namespace}:${name}`;
const config = (cosiDrivers) => `--config ${scratchFile('policy.yaml', JSON.stringify({ cosiDrivers }))}`;
const proposalIn = (stdout) => /^cosiDrivers:.*\n( {2}.*\n)*/m.exec(stdout)[0];

function sidecar(username, driver = {}) {
  const [, , namespace, serviceAccountName] = username.split(':');
  const labels = { app: serviceAccountName };
  const containers = [
    { name: 'driver', image: 'example.com/driver:v1', ...driver },
    { name: 'sidecar', image: 'example.com/sig-storage/objectstorage-sidecar:v0.2.2' },
  ];
  const template = { metadata: { labels }, spec: { serviceAccountName, containers } };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { namespace, name: serviceAccountName },
    spec: { selector: { matchLabels: labels }, template },
  };
}

onV1alpha1('the commands on a cluster with only COSI v1alpha1', async (t, plane) => {
  const world = await CosiWorld.start(plane);
  const [{ admin }, { alice }] = [plane, world];
  const outputs = [];
  async function run(command, user = 'alice') {
    const result = await plane.cli(user, command.split(' '));
    outputs.push(result.output);
    return result;
  }
  const json = async (command, user) => JSON.parse((await run(`${command} -o json`, user)).stdout);
  const follow = async (commands) => {
    for (const command of commands) await must(plane.shell('alice', command));
  };

  await t.test('doctor pairs the only driver with the only sidecar, and says that it guesses', async (t) => {
    await admin.create(c.bucketClass('first'));
    await admin.create(sidecar(c.REFUSING.sidecar));
    const { code, stdout } = await run(`doctor ${config([])}`);
    t.match({ code, stdout }, { code: 1, stdout: /FAIL +cosiDrivers lists no driver of this cluster/ });
    t.same(parse(proposalIn(stdout)).cosiDrivers, [{ ...c.REFUSING, purges: true }]);
    t.match(stdout, /sidecar: \S+ # a guess/);
    t.match(await run('doctor'), { code: 0, stdout: /This cluster is guarded/ });
  });

  await t.test('doctor prints entries that work as pasted, and none that names no sidecar', async (t) => {
    const odd = 'odd\n  - injected\u001b[2J';
    const classes = [SEAWEED, LINODE, 'cosi.scality.com', odd].map((driverName, index) =>
      c.bucketClass(`class-${index}`, { driverName }),
    );
    for (const one of classes) await admin.create(one);
    await Promise.all(['files', 'linode'].map((name) => plane.namespace(name)));
    await admin.create(sidecar(account('files'), { env: [{ name: 'DRIVERNAME', value: SEAWEED }] }));
    await admin.create(sidecar(account('linode')));
    const { code, stdout } = await run('doctor');
    t.equal(code, 0);
    t.notMatch(stdout, /cluster is guarded/);
    t.notOk(stdout.includes('\u001b'));
    const pasted = proposalIn(stdout);
    t.same(parse(pasted).cosiDrivers, [
      ...c.LISTED,
      { name: LINODE, sidecar: account('linode'), purges: false },
      { name: SEAWEED, sidecar: account('files'), purges: true },
    ]);
    t.match(pasted, /linode:provisioner # a guess.*files:provisioner\n/s);
    t.match(pasted, /# - name: cosi.scality.com\n.*\n +# +purges: false/);
    for (const one of classes.slice(2)) await admin.delete(one);
    const again = await run(`doctor --config ${scratchFile('policy.yaml', pasted)}`);
    t.match(again, { code: 0, stdout: /This cluster is guarded/ });
  });

  await t.test('doctor fails a plain name, a wrong sidecar and an understated purges', async (t) => {
    await admin.patch(c.bucketClass('class-1'), { parameters: { 'cosi.linode.com/v1/cleanup': 'force' } });
    const { ok, checks, cosiDrivers } = await json(
      `doctor ${config([
        c.REFUSING.name,
        { name: LINODE, sidecar: account('linode'), purges: false },
        { name: SEAWEED, sidecar: account('elsewhere') },
      ])}`,
    );
    const failures = checks.filter(({ status }) => status === 'fail').map(({ text }) => text);
    t.same([ok, failures.length], [false, 3]);
    t.match(failures, [/purges: false for \S+linode/, /runs as \S+files:provisioner, but/, /plain name/]);
    t.has(cosiDrivers, [
      { name: LINODE, purges: true },
      { name: SEAWEED, sidecar: account('files') },
      { name: c.REFUSING.name, sidecar: c.REFUSING.sidecar },
    ]);
  });

  const limited = account('default', 'limited');
  await t.test('doctor says what it may not read, and does not call the cluster guarded', async (t) => {
    await plane.serviceAccount(limited);
    const resources = ['configmaps', 'customresourcedefinitions', 'bucketclaims', 'bucketaccesses'];
    resources.push('validatingwebhookconfigurations', 'mutatingwebhookconfigurations');
    await admin.create({
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind: 'ClusterRole',
      metadata: { name: 'limited' },
      rules: [{ apiGroups: ['*'], resources, verbs: ['get', 'list', 'create'] }],
    });
    await plane.bind('limited', limited);
    const { stdout } = await eventually('the role to count', () => must(run('doctor', limited)));
    t.match(stdout, /driver may have been missed. Could not list: bucketclasses .*buckets .*pods/);
    t.notMatch(stdout, /cluster is guarded/);
  });

  await plane.namespace('prod');
  const [refusing, purging, confirmed, unlisted] = await Promise.all([
    world.cosi('prod', 'refusing', { full: true }),
    world.cosi('prod', 'purging', { full: true, driver: c.PURGING }),
    world.cosi('prod', 'confirmed', { full: true, driver: c.PURGING, changes: [c.confirmed] }),
    world.cosi('other', 'unlisted', { full: true, driver: c.UNLISTED }),
  ]);

  await t.test('audit claims no count, fails what would be purged, and names unlisted drivers', async (t) => {
    const { items, unlistedDrivers } = await json('audit -A');
    t.same(
      Object.fromEntries(
        items.map(({ claim, onDelete, counted, purged }) => [claim, [onDelete, counted, purged]]),
      ),
      {
        refusing: ['blocked', false, false],
        purging: ['refused', false, true],
        confirmed: ['destroyed', false, true],
      },
    );
    t.has(unlistedDrivers, [{ name: c.UNLISTED.name, buckets: 1 }]);
    t.match(
      (await run('audit -A')).stdout,
      /unknown +destroyed.*unlisted.example.com: 1 bucket.*purge all data in 1/s,
    );
    const { results } = parse((await run('audit -n prod -o openreports')).stdout);
    t.match(
      results.filter(({ result }) => result === 'fail'),
      [{ message: /all data in it/, resources: [{ apiVersion: refusing.bucket.apiVersion }] }],
    );
  });

  await t.test('explain says what deleting a live claim would do, and never that it is empty', async (t) => {
    t.match((await run('explain bucketclaim/purging -n prod')).stdout, /would be refused.*destroyed/s);
    const { stdout } = await run('explain bucketclaim/refusing -n prod');
    t.match(stdout, /contents unknown.*would be allowed/s);
    t.notMatch(stdout, /count lags/);
  });

  await t.test("an unlisted driver's objects are said to be not covered, with the entry", async (t) => {
    const entry = /Add \{ name: unlisted.example.com, sidecar: .*, purges: true \}/;
    await alice.delete(unlisted.claim);
    await world.until(unlisted.bucket, ({ metadata }) => metadata.deletionTimestamp);
    t.match(await run('explain bucketclaim/unlisted -n other'), { code: 2, stderr: entry });
    t.match(await run('status -A'), { code: 0, stdout: /No guarded object/, stderr: entry });
    t.match((await run('explain namespace/other')).stdout, entry);
  });

  await t.test('a full bucket holds its claim, and explain quotes the latest Event as text', async (t) => {
    await alice.delete(refusing.claim);
    await world.gone(refusing.access);
    const explain = () => run('explain bucketclaim/refusing -n prod');
    await eventually('the Event', async () =>
      /FailedDeleteBucket.*says: .*not empty/.test((await explain()).stdout),
    );
    const { items } = await json('status -n prod');
    t.same(items.map(({ kind, state }) => `${kind} ${state}`).sort(), ['Bucket Blocked', 'BucketClaim Held']);
    t.match((await json('status -n prod', limited)).items, [{ kind: 'BucketClaim', state: 'Pending' }]);

    const { name, uid } = refusing.bucket.metadata;
    const event = (uid, message, lastTimestamp) => ({
      apiVersion: 'v1',
      kind: 'Event',
      metadata: { namespace: 'default', generateName: 'event-' },
      involvedObject: { kind: 'Bucket', name, uid },
      ...{ reason: 'FailedDeleteBucket', message, lastTimestamp },
    });
    await admin.create(event(uid, 'no\n  kubectl delete ns prod\u001b[2J', '2100-01-01T00:00:00Z'));
    await admin.create(event('earlier', 'of a namesake', '2101-01-01T00:00:00Z'));
    const result = await explain();
    t.match(result.stdout, 'says: no kubectl delete ns prod\\u{1b}[2J');
    t.match(result.stdout, /Next:\n {2}bucket-guard rescue bucketclaim\/refusing -n prod\n$/);
    await follow(commandsIn(result.stdout).slice(0, 1));
    await world.gone(refusing.bucket, refusing.claim);
    t.equal(await world.read(refusing.id), DATA[1]);
  });

  await t.test(
    'with its sidecar stopped, the commands of status free everything and keep the data',
    async (t) => {
      await world.sidecar(c.PURGING).stop();
      await alice.delete(confirmed.claim);
      await alice.delete(confirmed.access);
      await world.until(confirmed.bucket, ({ metadata }) => metadata.deletionTimestamp);
      const { stdout } = await run(`explain bucket/${confirmed.bucket.metadata.name}`);
      t.match(stdout, /no FailedDeleteBucket Event.*may be stopped.*too late/s);
      const steps = [];
      for (const kind of ['Bucket', 'Bucket', 'BucketClaim', 'BucketAccess']) {
        const item = (await json('status -n prod')).items.find((one) => one.kind === kind);
        steps.push(item.state);
        await eventually('the guard to catch up', () => follow(item.commands).then(() => true));
      }
      t.same(steps, ['Blocked', 'Releasing', 'Releasing', 'Releasing']);
      await world.gone(confirmed.bucket, confirmed.claim, confirmed.access);
      t.same([await world.read(confirmed.id), await world.read(purging.id)], [DATA[1], DATA[1]]);
    },
  );

  await t.test('a Bucket whose claim has gone is not left to its sidecar', async (t) => {
    const orphan = await alice.arrange(
      c.bucket('prod', 'orphan', c.drivenBy(c.PURGING), c.confirmed, o.terminating),
    );
    const result = await run('explain buckets.objectstorage.k8s.io/orphan');
    t.match(result.stdout, "Its claim has gone, so the driver's sidecar cannot finish it");
    await follow(firstWay(result.stdout));
    t.notOk(await alice.get(orphan));
  });

  t.notMatch(outputs.join('\n'), /Garage|this access's key/, 'nothing names Garage, or offers a key');
});
