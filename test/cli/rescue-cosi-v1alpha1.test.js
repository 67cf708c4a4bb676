import { readdirSync } from 'node:fs';
import * as c from '../support/cosi-v1alpha1/objects.js';
import { CosiWorld, onV1alpha1 } from '../support/cosi-v1alpha1/world.js';
import * as o from '../support/objects.js';
import { eventually, MAIN, scratch, start } from '../support/processes.js';
import { startRelay } from '../support/relay.js';
import { DATA } from '../support/world.js';

const LEFTOVER = { apiVersion: 'bucket-guard.internal/v1alpha1', kind: 'Leftover', metadata: {} };
const LABELLED = { metadata: { labels: { team: 'on' }, annotations: { note: 'kept' } } };

onV1alpha1('rescue on COSI v1alpha1', async (t, plane) => {
  const world = await CosiWorld.start(plane, {
    policy: { namespaces: [{ match: ['slow'], purgeDelay: '1h' }] },
  });
  const { alice } = world;
  async function cli(line, { user = 'alice', cwd = scratch(), env } = {}) {
    const result = await plane.cli(user, line.split(' '), { cwd, env });
    t.notMatch(result.stdout + result.stderr, /garage/i, `${line} does not speak of Garage`);
    return result;
  }
  const rescue = (line, options) => cli(`rescue ${line} --yes`, options);
  const recordOf = ({ metadata }, phase = 'Released') =>
    eventually(`the ${phase} Leftover of ${metadata.name}`, async () =>
      (await alice.list(LEFTOVER)).find(
        ({ spec, status }) => spec.object.uid === metadata.uid && status.phase === phase,
      ),
    );
  const make = (name, options, namespace = 'prod') =>
    world.cosi(namespace, name, { full: true, changes: [LABELLED], ...options });
  async function block(made) {
    await alice.patch(made.claim, c.confirmed);
    await alice.delete(made.claim);
    await world.until(made.bucket, ({ metadata }) => metadata.deletionTimestamp);
    return made;
  }
  async function released(name, options) {
    const made = await make(name, { policy: 'Retain', ...options });
    await alice.delete(made.claim);
    await world.gone(made.claim, made.bucket);
    return { ...made, record: await recordOf(made.bucket) };
  }
  async function isBack(t, result, { bucket, claim, id }, to = claim.metadata) {
    t.match(result, { code: 0, stdout: /exists again.*proves nothing.*BucketAccesses.*Create them again/s });
    const stored = await alice.get(c.claim(to.namespace, to.name));
    const bucketName = bucket.metadata.name;
    t.has(stored, { spec: { existingBucketName: bucketName }, status: { bucketReady: true, bucketName } });
    await world.until(stored, ({ metadata }) => metadata.finalizers?.includes(c.CLAIM_FINALIZER));
    t.has(await alice.get(bucket), {
      spec: {
        existingBucketID: id,
        deletionPolicy: 'Retain',
        bucketClaim: { name: to.name, namespace: to.namespace },
      },
      status: { bucketReady: true },
    });
    t.equal(await world.read(id), DATA[1]);
    return stored;
  }
  const policyOf = async ({ bucket }) => (await alice.get(bucket)).spec.deletionPolicy;

  await t.test('a full bucket comes back with its objects, though its class has gone', async (t) => {
    const made = await block(await make('data'));
    await alice.delete(c.bucketClass('prod-data'));
    await world.gone(made.access);
    const cwd = scratch();
    t.match(await rescue('bucketclaim/data -n prod --dry-run', { cwd }), {
      code: 0,
      stdout: /kind: Bucket\n.*---.*kind: BucketClaim/s,
    });
    t.same([readdirSync(cwd), await policyOf(made)], [[], 'Delete']);

    const result = await rescue('bucketclaim/data -n prod', { cwd });
    const { metadata } = await isBack(t, result, made);
    t.notMatch(result.stdout, 'too late', 'this driver refuses a full bucket');
    t.same([metadata.labels, metadata.annotations], [{ team: 'on' }, { note: 'kept' }]);
    const { key } = await world.access('prod', 'data', 'prod-data');
    t.equal(await (await world.s3(made.id, key)).get(DATA[0]), DATA[1], 'a new access reads it');
    await recordOf(made.bucket, 'Adopted');
    t.match(await rescue('bucketclaim/data -n prod'), { code: 1, stderr: 'not being deleted' });
  });

  await t.test('a claim that outlives its Bucket is kept, and cannot be moved', async (t) => {
    const made = await make('direct');
    await alice.delete(made.bucket);
    const target = `bucket/${made.bucket.metadata.name}`;
    t.match(await rescue(`${target} --to prod/other`), { code: 1, stderr: /is live.*Retain now/s });
    t.equal((await isBack(t, await rescue(target), made)).metadata.uid, made.claim.metadata.uid);
  });

  await t.test('from a terminating namespace, the claim has to move', async (t) => {
    const made = await make('moved', {}, 'team');
    await block(made);
    await alice.delete(o.namespace('team'));
    t.match(await rescue('bucketclaim/moved -n team'), {
      code: 1,
      stderr: /namespace is terminating.*--to/s,
    });
    t.match(await rescue('bucketclaim/moved -n team --to nowhere/new'), {
      code: 1,
      stderr: 'namespace is gone',
    });
    t.match(await rescue('bucketclaim/moved -n team --to prod/data'), {
      code: 1,
      stderr: 'is bound to Bucket',
    });
    t.equal(await policyOf(made), 'Delete');
    const to = { namespace: 'prod', name: 'new' };
    const stored = await isBack(t, await rescue('bucketclaim/moved -n team --to prod/new'), made, to);
    t.same(stored.metadata.labels, { team: 'on' });
  });

  await t.test('a tenant is told whom to ask, and nothing changes', async (t) => {
    const made = await block(await make('tenant'));
    await plane.admin.create({
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind: 'RoleBinding',
      metadata: { namespace: 'prod', name: 'tenant' },
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'editor' },
      subjects: [{ kind: 'User', name: 'nobody' }],
    });
    t.match(await rescue('bucketclaim/tenant -n prod', { user: 'nobody' }), {
      code: 1,
      stderr: /forbidden.*Ask a cluster admin/s,
    });
    t.equal(await policyOf(made), 'Delete');
  });

  // Its writes are the switch, and the create and the handing back of fields for the Bucket and for the claim.
  for (const write of [0, 1, 2, 3, 4]) {
    await t.test(`killed at write ${write + 1}, it goes on from its file`, async (t) => {
      const made = await block(await make(`cut-${write}`));
      const target = write % 2 ? `bucket/${made.id}` : `bucketclaim/cut-${write} -n prod`;
      const sameAgain = await killedAt(write, target);
      const { metadata } = await isBack(t, await rescue(target, sameAgain), made);
      t.same(metadata.labels, { team: 'on' });
      t.same(metadata.managedFields.find(({ manager }) => manager === 'bucket-guard').fieldsV1, {
        'f:spec': { 'f:existingBucketName': {} },
      });
    });
  }
  /** The writes before that one are made, and that one is not. A file is tied to the relay's address. */
  async function killedAt(write, target) {
    let writes = 0;
    const KUBECONFIG = await startRelay(plane, async (relay) => {
      if (writes++ !== write) return relay();
      await running.stop('SIGKILL');
    });
    const args = [MAIN, 'rescue', ...target.split(' '), '--yes'];
    const options = { cwd: scratch(), env: { KUBECONFIG } };
    const running = start(process.execPath, args, options);
    await running.ended;
    return options;
  }

  await t.test("another driver's bucket with the same ID does not adopt a Leftover", async (t) => {
    const made = await released('kept');
    const witness = await released('witness');
    const adopting = (name, existingBucketID, driver) =>
      c.bucket('prod', name, o.asWritten, o.retain, c.drivenBy(driver), {
        spec: { existingBucketID, parameters: {} },
      });
    await world.until(await alice.create(adopting('namesake', made.id, c.PURGING)), (b) => b.status);
    await alice.create(adopting('heir', witness.id, c.REFUSING));
    await recordOf(witness.bucket, 'Adopted');
    await recordOf(made.bucket, 'Released');

    const name = `leftover/${made.record.metadata.name}`;
    t.match(await cli('explain bucketclaim/kept -n prod'), { stdout: `rescue ${name}\n` });
    await isBack(t, await rescue(name), made);
    t.match(await rescue(name), { code: 1, stderr: 'nothing to do' });
  });

  await t.test('a rescue from a Leftover that stopped before the claim is finished', async (t) => {
    const made = await released('half');
    await killedAt(2, 'bucketclaim/half -n prod');
    await recordOf(made.bucket, 'Adopted');
    t.match(await cli('status --leftovers -n prod'), { stdout: /prod\.half.*finish its rescue/ });
    await isBack(t, await rescue('bucketclaim/half -n prod'), made);
  });

  await t.test('a namespace comes back with its claims', async (t) => {
    t.jobs = 2;
    t.test('while it is terminating, although an access is wedged', async (t) => {
      const made = [await make('one', {}, 'shop'), await make('two', { policy: 'Retain' }, 'shop')];
      await alice.delete(o.namespace('shop'));
      await world.until(made[0].bucket, ({ metadata }) => metadata.deletionTimestamp);
      const result = await rescue('namespace/shop');
      for (const one of made) await isBack(t, result, one);
    });

    t.test('after a pipeline has given its claim a new bucket, which is kept too', async (t) => {
      const made = await make('data', { policy: 'Retain' }, 'piped');
      await alice.delete(made.access);
      await world.gone(made.access);
      await alice.delete(o.namespace('piped'));
      await world.gone(o.namespace('piped'));
      await recordOf(made.bucket);
      await alice.create(o.namespace('piped'));
      await alice.patch(c.bucketClass('piped-data'), { deletionPolicy: 'Delete' });
      const theirs = await world.until(
        await alice.create(made.manifest),
        ({ status }) => status?.bucketReady,
      );
      const second = await world.until(
        c.bucket('', theirs.status.bucketName),
        ({ status }) => status?.bucketID,
      );
      await (await world.s3(second.status.bucketID)).put(...DATA);
      const result = await rescue('namespace/piped');
      t.match(result.stdout, 'It replaces the BucketClaim piped/data');
      await isBack(t, result, made);
      await recordOf(second);
      t.equal(await world.read(second.status.bucketID), DATA[1]);
    });
  });

  await t.test(
    'the stand-in, like the real sidecar, never readies a Bucket that is written too early',
    async (t) => {
      const adopting = (name) =>
        c.bucket('prod', name, o.asWritten, o.retain, { spec: { existingBucketID: name, parameters: {} } });
      const sidecar = world.sidecar();
      await sidecar.stop();
      await sidecar.step();
      const early = await alice.patch(await alice.create(adopting('early')), LABELLED);
      const untouched = await alice.create(adopting('untouched'));
      sidecar.start();
      await world.until(untouched, ({ status }) => status?.bucketReady);
      t.notOk((await alice.get(early)).status?.bucketReady);
    },
  );

  const purging = { driver: c.PURGING };
  await t.test('a claim of a driver that purges comes back inside the undo window', async (t) => {
    const made = await make('window', { ...purging, changes: [c.confirmed] }, 'slow');
    await alice.delete(made.claim);
    await eventually('the purge to be held', () => world.controller.refusals.join().includes('[PurgeHeld]'));
    await isBack(t, await rescue('bucketclaim/window -n slow --timeout=4s'), made);
  });

  const late = await make('late', purging);
  const saved = await make('saved', purging);
  await world.sidecar(c.PURGING).stop();

  await t.test('with the sidecar gone it releases both, and finishes once that is back', async (t) => {
    await block(saved);
    await block(late);
    const cwd = scratch();
    t.match(await rescue('bucketclaim/saved -n prod --timeout=3s', { cwd }), {
      code: 2,
      stdout: /may be too late.*Released it.*not finished/s,
      stderr: 'may be down',
    });
    t.equal(await alice.get(saved.claim), undefined, 'the claim waits for the Bucket');
    const sameAgain = await killedAt(0, 'bucketclaim/late -n prod');
    world.sidecar(c.PURGING).start();
    const result = await rescue('bucketclaim/saved -n prod', { cwd });
    await isBack(t, result, saved);
    t.match(result.stdout, /has not been checked.*purges buckets.*too late/s);
    t.notMatch(result.stdout, /is back|No data was touched/);

    await world.gone(late.claim, late.bucket);
    t.equal(await world.read(late.id), undefined);
    for (const options of [sameAgain, {}])
      t.match(await rescue('bucketclaim/late -n prod', options), { code: 1, stderr: /too late.*destroyed/ });
    t.equal(await alice.get(late.bucket), undefined, 'no Bucket pretends to have the data');
  });
});
