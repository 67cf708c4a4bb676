import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { onCluster } from '../support/cluster-test.js';
import { bucketChart } from '../support/helm.js';
import * as o from '../support/objects.js';
import { eventually, MAIN, must, scratch, start } from '../support/processes.js';
import { startRelay } from '../support/relay.js';
import { DATA, World } from '../support/world.js';

onCluster(
  'rescue',
  async (t, plane) => {
    const world = await World.start(plane);
    const { alice } = world;
    const cluster = await world.cluster('prod');
    const sh = (command, input) => plane.shell('alice', command, input);
    const rescue = (name, args = ['--yes'], options = {}) =>
      plane.cli('alice', ['rescue', `gb/${name}`, '-n', 'prod', ...args], { cwd: scratch(), ...options });
    const block = async (object) => {
      await alice.delete(object);
      return world.until(object, ({ status }) => JSON.stringify(status).includes('DeletionBlocked'));
    };
    async function blocked(name, changes) {
      const bucket = await world.bucket('prod', name, { full: true, changes });
      return { ...bucket, object: await block(bucket.object) };
    }
    async function isBack(t, { object, id, s3 }) {
      const stored = await world.until(
        object,
        (b) => b.status?.quotaUsage?.objectCount && b.metadata.uid !== object.metadata.uid,
      );
      t.has(stored, { spec: { bucketId: id, deletionPolicy: 'Retain' }, status: { bucketId: id } });
      t.equal(await s3.get(DATA[0]), DATA[1]);
      return stored;
    }

    await t.test('it asks first, and a dry run changes nothing', async (t) => {
      const bucket = await blocked('asked', [
        { metadata: { labels: { team: 'on' }, annotations: { note: 'kept' } } },
      ]);
      const cwd = scratch();
      t.match(await rescue('asked', ['--dry-run'], { cwd }), { code: 0, stdout: bucket.id });
      for (const input of ['', 'n\n'])
        t.match(await rescue('asked', [], { cwd, input }), { code: 1, stdout: /Nothing was changed/ });
      t.same([readdirSync(cwd), (await alice.get(bucket.object)).spec.deletionPolicy], [[], 'Delete']);

      const done = await rescue('asked', [], { cwd, input: 'y\n' });
      t.match(done, {
        code: 0,
        stdout: new RegExp(`in Git.*bucketId: "?${bucket.id}"?\\n +deletionPolicy: Retain`, 's'),
      });
      t.match(done.stdout, 'prod/asked is back');
      const { metadata } = await isBack(t, bucket);
      t.same(
        [metadata.labels, metadata.annotations],
        [{ team: 'on' }, { note: 'kept' }],
        "less the operator's bookkeeping",
      );
      const saved = parse(readFileSync(join(cwd, readdirSync(cwd)[0]), 'utf8'), { version: '1.1' });
      t.has(saved, {
        apiVersion: 'garage.rajsingh.info/v1beta1',
        metadata: { labels: { team: 'on' } },
        spec: { bucketId: bucket.id },
      });
    });

    await t.test('whoever applied it can change it afterwards without a conflict', async (t) => {
      const manifest = o.garageBucket('prod', 'applied', o.asWritten, {
        metadata: { labels: { team: 'a' } },
      });
      const apply = (...changes) =>
        sh('kubectl apply --server-side --field-manager=pipeline -f -', o.merge(manifest, ...changes));
      await must(apply());
      const bucket = await world.provisioned(manifest, true);
      await block(manifest);
      await must(rescue('applied'));
      t.match((await apply()).stderr, '[PolicyLocked]', 'the old manifest is told what to commit');
      t.match(await apply(o.retain, { metadata: { labels: { team: 'b' } } }), { code: 0 });
      await isBack(t, bucket);
      t.match(await apply(o.retain, { spec: { bucketId: bucket.id } }), { code: 0 });
    });

    await t.test('helm upgrade works afterwards', async (t) => {
      plane.link('helm');
      const chart = bucketChart();
      await must(sh(`helm install charted ${chart} -n prod`));
      const bucket = await world.provisioned(o.garageBucket('prod', 'charted'), true);
      await block(bucket.object);
      await must(rescue('charted'));
      t.match(
        await sh(
          `helm upgrade charted ${chart} -n prod --set policy=Retain,team=b --set-string bucketId=${bucket.id}`,
        ),
        { code: 0 },
      );
      t.equal((await isBack(t, bucket)).metadata.labels.team, 'b');
    });

    // Its writes are the switch, the create and the handing back of fields.
    for (const [step, signal] of [
      [0, 'SIGINT'],
      [1, 'SIGKILL'],
      [4, 'SIGTERM'],
      [5, 'SIGKILL'],
    ]) {
      await t.test(
        `${signal} ${step % 2 ? 'after' : 'before'} write ${(step >> 1) + 1} loses nothing`,
        async (t) => {
          const bucket = await blocked(`cut-${step}`);
          let writes = 0;
          const KUBECONFIG = await startRelay(plane, async (relay) => {
            if (writes++ !== step >> 1) return relay();
            if (step % 2) await relay();
            await running.stop(signal);
          });
          const options = { cwd: scratch(), env: { KUBECONFIG } };
          const running = start(
            process.execPath,
            [MAIN, 'rescue', `gb/cut-${step}`, '-n', 'prod', '--yes'],
            options,
          );
          await running.ended;
          t.match(
            running.stdout,
            signal === 'SIGKILL'
              ? 'run the same command again'
              : `bucket-guard rescue --yes garagebucket/cut-${step} -n prod`,
          );
          await must(rescue(`cut-${step}`, ['--yes'], options));
          const { metadata } = await isBack(t, bucket);
          t.same(metadata.managedFields.find(({ manager }) => manager === 'bucket-guard').fieldsV1, {
            'f:spec': { 'f:bucketId': {} },
          });
        },
      );
    }

    await t.test('a pipeline that gets there first has its object patched', async (t) => {
      const bucket = await blocked('raced');
      let writes = 0;
      let theirs;
      const KUBECONFIG = await startRelay(plane, async (relay) => {
        if (++writes === 2) theirs = await alice.create(bucket.manifest);
        return relay();
      });
      t.match(await rescue('raced', ['--yes'], { env: { KUBECONFIG } }), {
        code: 0,
        stdout: /already been created/,
      });
      t.equal((await isBack(t, bucket)).metadata.uid, theirs.metadata.uid);
    });

    await t.test('an object that took over the name is not switched', async (t) => {
      const bucket = await blocked('reused');
      const KUBECONFIG = await startRelay(plane, async (relay) => {
        await plane.operator.patch(bucket.object, o.stripped);
        await alice.create(o.merge(bucket.manifest, { spec: { globalAlias: 'another' } }));
        return relay();
      });
      t.equal((await rescue('reused', ['--yes'], { env: { KUBECONFIG } })).code, 2);
      t.equal((await alice.get(bucket.object)).spec.deletionPolicy, 'Delete');
    });

    const cosi = await world.cosi('prod', 'cosi', cluster);
    const waiting = await blocked('waiting');
    await world.standIn.stop();

    await t.test(
      'with the operator gone it gives up in time, and the saved file finishes it by hand',
      async (t) => {
        const cwd = scratch();
        const result = await rescue('waiting', ['--yes', '--timeout=1s'], { cwd });
        t.match(result, { code: 2, stdout: /Waiting for it to go/, stderr: /still there after 1s/ });
        await alice.patch(waiting.object, o.stripped);
        await must(sh(`cd ${cwd} && ${/kubectl create .*/.exec(result.stdout)[0]}`));
        await eventually(
          'adoption',
          async () => (await world.standIn.step(), (await alice.get(waiting.object)).status),
        );
        await isBack(t, waiting);
      },
    );

    await t.test('it refuses what cannot work, with the alternative, before changing anything', async (t) => {
      await plane.namespace('closing');
      await plane.operator.arrange(o.garageCluster('prod', 'going', o.terminating));
      const on = (name) => ({ spec: { clusterRef: { namespace: 'prod', name } } });
      const stuck = (...args) => plane.operator.arrange(o.garageBucket(...args, o.terminating));
      const cases = [
        [await plane.operator.delete(cosi.bucket), /COSI cannot re-adopt.*\n +kubectl patch buckets/],
        [await plane.operator.delete(cosi.shadow), /is the shadow of Bucket.*\n +kubectl patch buckets/],
        [await stuck('prod', 'no-id', { status: null }), /no bucket ID.*garage bucket list/],
        [await stuck('closing', 'inside', on('garage')), /namespace is terminating.*another namespace/],
        [await stuck('prod', 'under', on('going')), /GarageCluster prod\/going is terminating.*\n +kubectl/],
        [await stuck('prod', 'lost', on('absent')), /GarageCluster prod\/absent is gone/],
        [
          await stuck('prod', 'finished', { metadata: { finalizers: ['example.com/other'] } }),
          /operator is done with it/,
        ],
        [await alice.get(waiting.object), /not being deleted/],
      ];
      await alice.delete(o.namespace('closing'));
      const cwd = scratch();
      for (const [{ kind, metadata, spec, apiVersion }, stderr] of cases) {
        t.match(await plane.cli('alice', ['rescue', `${kind}/${metadata.name}`, '-A', '--yes'], { cwd }), {
          code: 1,
          stderr,
        });
        t.same((await alice.get({ apiVersion, kind, metadata })).spec, spec);
      }
      t.same(readdirSync(cwd), []);
    });
  },
  { programs: ['garage', 'helm'] },
);
