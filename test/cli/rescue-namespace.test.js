import { readdirSync } from 'node:fs';
import { parseAllDocuments } from 'yaml';
import { onCluster } from '../support/cluster-test.js';
import * as o from '../support/objects.js';
import { eventually, MAIN, must, scratch, start } from '../support/processes.js';
import { startRelay } from '../support/relay.js';
import { DATA, LEFTOVERS, World } from '../support/world.js';

const LABELLED = { metadata: { labels: { team: 'on' } } };

onCluster(
  'rescue of a namespace',
  async (t, plane) => {
    const world = await World.start(plane, { operatorWebhook: true });
    const { alice } = world;
    const cluster = await world.cluster('storage');
    const rescue = (name, flags = '--yes', options = {}) =>
      plane.cli('alice', ['rescue', `namespace/${name}`, ...flags.split(' ').filter(Boolean)], {
        cwd: scratch(),
        ...options,
      });
    const make = (namespace, name, ...changes) =>
      world.bucket(namespace, name, { full: true, cluster, changes });
    const recordOf = ({ object }) =>
      eventually(`the Leftover of ${object.metadata.name}`, async () =>
        (await alice.list({ ...LEFTOVERS, metadata: {} })).find(
          ({ spec }) => spec.object.uid === object.metadata.uid,
        ),
      );
    const isTerminating = ({ metadata }) => metadata.deletionTimestamp;
    async function isBack(t, { object, id, s3 }) {
      const stored = await alice.get(object);
      t.has(stored, { spec: { bucketId: id, deletionPolicy: 'Retain' }, status: { bucketId: id } });
      t.notOk(isTerminating(stored));
      t.equal(await s3.get(DATA[0]), DATA[1]);
      return stored;
    }

    // A namespace takes some seconds to go, and each test has its own.
    t.jobs = 7;

    t.test('a terminating namespace comes back with every bucket, after one question', async (t) => {
      const blocked = await make('shop', 'blocked', LABELLED);
      const retained = await make('shop', 'retained', o.retain);
      const retired = await make('shop', 'retired', o.retain);
      const empty = await world.bucket('shop', 'empty', { cluster });
      const cosi = await world.cosi('shop', 'media', cluster, { full: true });
      const archived = await world.cosi('shop', 'archived', cluster, { full: true, policy: 'Retain' });
      for (const object of [archived.access, archived.claim, retired.object]) await alice.delete(object);
      await world.gone(archived.access, archived.claim);
      const { metadata: record } = await recordOf(retired);
      await alice.patch(o.namespace('shop'), LABELLED);
      await alice.delete(o.namespace('shop'));
      await world.gone(retained.object, empty.object);
      await world.until(cosi.bucket, isTerminating);
      const cwd = scratch();
      const { stdout: plan } = await eventually('the history', async () => {
        const shown = await must(rescue('shop', '--dry-run', { cwd }));
        return /empty: destroyed/.test(shown.stdout) && shown.stdout.includes(retained.id) && shown;
      });
      t.match(plan, /cannot bring back:.*shop\/empty: destroyed.*BucketAccess shop\/media.*workloads/s);
      t.match(plan, `rescue leftover/${record.name}`, 'what was retired before is only mentioned');

      const { stdout: yaml } = await rescue('shop', '--dry-run -o yaml', { cwd });
      t.same(
        parseAllDocuments(yaml)
          .map((document) => `${document.get('kind')} ${document.getIn(['metadata', 'name'])}`)
          .sort(),
        ['GarageBucket blocked', 'GarageBucket media', 'GarageBucket retained', 'Namespace shop'],
      );
      t.match(await rescue('shop', '', { cwd, input: 'n\n' }), { code: 1, stdout: 'Nothing was changed' });
      t.match(await rescue('shop', '--yes --to a/b', { cwd }), { code: 1, stderr: 'Leave out --to' });
      t.same([readdirSync(cwd), (await alice.get(blocked.object)).spec.deletionPolicy], [[], 'Delete']);

      const done = await rescue('shop', '', { cwd, input: 'y\n' });
      t.match(done, { code: 0, stdout: /3 of 3 done.*shop\/media is back/s }, done.stderr);
      t.equal(done.stdout.split('Go ahead?').length, 2);
      t.has((await isBack(t, blocked)).metadata, LABELLED.metadata);
      await isBack(t, retained);
      await isBack(t, {
        object: o.garageBucket('shop', 'media'),
        id: cosi.id,
        s3: await world.garage.s3(cosi.id),
      });
      t.has(await alice.get(o.namespace('shop')), LABELLED);
      t.equal(await alice.get(retired.object), undefined);
      t.notOk(isTerminating(await alice.get(archived.bucket)), 'a Bucket that was retained before stays');
    });

    t.test('a namespace that has gone comes back from its Leftovers', async (t) => {
      const buckets = [await make('gone', 'one', o.retain), await make('gone', 'two', o.retain)];
      await alice.delete(o.namespace('gone'));
      await world.gone(o.namespace('gone'));
      await Promise.all(buckets.map(recordOf));
      t.match(await rescue('gone'), {
        code: 0,
        stdout: /own labels and annotations.*Created Namespace gone/s,
      });
      for (const bucket of buckets) await isBack(t, bucket);
    });

    t.test('the objects that a pipeline has created again are bound to their old buckets', async (t) => {
      const [raced, forgotten] = [
        await make('piped', 'raced', o.retain),
        await make('piped', 'forgotten', o.retain),
      ];
      await alice.delete(o.namespace('piped'));
      await world.gone(o.namespace('piped'));
      await Promise.all([raced, forgotten].map(recordOf));
      await alice.create(o.namespace('piped'));
      const theirs = await alice.create(o.merge(raced.manifest, o.toDelete));
      await world.until(theirs, ({ status }) => status?.conditions);
      t.match(await rescue('piped'), { code: 0, stdout: 'which exists again' });
      t.equal((await isBack(t, raced)).metadata.uid, theirs.metadata.uid);
      await isBack(t, forgotten);
    });

    t.test('killed after each of its writes in turn, it goes on and loses nothing', async (t) => {
      const bucket = await make('cut', 'data', LABELLED);
      await alice.patch(o.namespace('cut'), LABELLED);
      await alice.delete(o.namespace('cut'));
      await world.until(bucket.object, isTerminating);
      let running;
      const KUBECONFIG = await startRelay(plane, async (relay) => {
        await relay();
        await running.stop('SIGKILL');
      });
      const [options, endings] = [{ cwd: scratch(), env: { KUBECONFIG } }, []];
      do {
        running = start(process.execPath, [MAIN, 'rescue', 'namespace/cut', '--yes'], options);
        endings.push(await running.ended);
      } while (running.code === 'SIGKILL' && endings.length < 10);
      // The switch, the namespace, the bucket, and the handing back of its fields.
      t.same(endings, ['SIGKILL', 'SIGKILL', 'SIGKILL', 'SIGKILL', 0], running.stderr);
      t.has((await isBack(t, bucket)).metadata, LABELLED.metadata);
      t.has(await alice.get(o.namespace('cut')), LABELLED);
    });

    t.test('a protected bucket that holds its namespace up comes back protected', async (t) => {
      const bucket = await make('guarded', 'ledger', o.protect);
      // As a delete during an outage of the guard, this one is not judged for what it takes.
      await plane.operator.delete(o.namespace('guarded'));
      const result = await rescue('guarded');
      t.match(result, { code: 0, stdout: /\d\. Approve, in your name/ }, result.stderr);
      const { metadata } = await isBack(t, bucket);
      t.same([metadata.labels, metadata.annotations], [o.protect.metadata.labels, undefined]);
    });

    t.test('a bucket that is held up does not stop the others, and a second run finishes', async (t) => {
      const other = await world.cluster('second-storage');
      const free = await make('half', 'free', o.retain);
      const held = await world.bucket('half', 'held', { full: true, cluster: other, changes: [o.retain] });
      await alice.delete(o.namespace('half'));
      await world.gone(o.namespace('half'));
      await Promise.all([free, held].map(recordOf));
      await alice.delete(o.grant('second-storage', 'half'));
      const first = await rescue('half');
      t.match(first, { code: 2, stdout: 'half/free is back', stderr: /1 of 2 buckets.*half\/held.*Grant/s });
      await must(plane.shell('alice', /^ +echo .*/m.exec(first.stderr)[0]));
      t.match(await rescue('half'), { code: 0 });
      for (const bucket of [free, held]) await isBack(t, bucket);
    });

    t.test('it changes nothing if the storage is going, or if there is nothing to undo', async (t) => {
      const own = await world.cluster('all-in-one');
      const inside = await world.bucket('all-in-one', 'inside', { full: true });
      const outside = await world.bucket('client', 'outside', { full: true, cluster: own });
      for (const name of ['client', 'all-in-one']) await plane.operator.delete(o.namespace(name));
      const cwd = scratch();
      for (const [name, stderr] of [
        ['all-in-one', /the storage itself is going: GarageCluster all-in-one\/garage/],
        ['client', /the storage itself is going/],
        ['storage', /it is not being deleted/],
        ['never', /it was not found/],
      ])
        t.match(await rescue(name, '--yes', { cwd }), { code: 1, stderr });
      t.same(readdirSync(cwd), []);
      t.equal(await alice.get(o.namespace('never')), undefined);
      for (const { object } of [inside, outside])
        t.equal((await alice.get(object)).spec.deletionPolicy, 'Delete');
    });
  },
  { programs: ['garage'] },
);
