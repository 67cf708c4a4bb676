// The history, from two replicas on a real API server. The test plays the operator.
import { mapLimited } from '../../dist/cluster/limit.js';
import { pathOf } from '../support/api-client.js';
import { onCluster } from '../support/cluster-test.js';
import { applyManifests, startReplica } from '../support/install.js';
import * as o from '../support/objects.js';
import { eventually, must } from '../support/processes.js';
import { Recorded, refuseWritesBy } from '../support/records.js';

const FORCE = { metadata: { ...o.forced('=Garage is gone').metadata, finalizers: [] } };
const ENTRY = { apiVersion: 'bucket-guard.internal/v1alpha1', kind: 'HistoryEntry' };
// bench/records.js does the same with 1,000.
const MANY = 40;

onCluster(
  'the history',
  async (t, plane) => {
    plane.startControllers();
    const world = await Recorded.start(plane, { args: ['--max-teardown-wait=0'] });
    const { admin, operator } = plane;
    const [alice, mallory] = [plane.as('alice'), plane.as('nobody')];
    await refuseWritesBy(plane, 'nobody');
    for (const name of ['prod', 'storage', 'tenant', 'many', 'lost']) await plane.namespace(name);
    await operator.arrange(o.garageCluster('prod', 'garage'));
    const onProd = o.usingCluster('prod');

    const specsOf = async ({ metadata }, namespace = metadata.namespace) =>
      (await world.entries(namespace))
        .map(({ spec }) => spec)
        .filter(({ object }) => object.uid === metadata.uid);
    const deleted = (object, outcome, namespace) =>
      eventually(`${object.metadata.name} to be ${outcome}`, async () =>
        (await specsOf(object, namespace)).find((spec) => spec.outcome === outcome),
      );
    const terminating = (object) =>
      eventually('its deletion', async () => (await admin.get(object)).metadata.deletionTimestamp);
    const leftoverOf = ({ metadata }, check) =>
      eventually('its Leftover', async () =>
        (await world.leftovers())
          .map(({ spec }) => spec)
          .find((spec) => spec.object.uid === metadata.uid && check(spec)),
      );

    await t.test('each act is listed once, newest first, and no dry run or refused write is', async (t) => {
      const bucket = await operator.arrange(o.garageBucket('prod', 'ledger', o.protect));
      await t.rejects(alice.delete(bucket), /DeleteProtected/);
      await admin.call('PATCH', `${pathOf(bucket)}?dryRun=All`, o.unprotect);
      await t.rejects(mallory.patch(bucket, o.unprotect), /refused by another/);
      await alice.patch(bucket, o.unprotect);
      await admin.call('DELETE', `${pathOf(bucket)}?dryRun=All`);
      await t.rejects(mallory.delete(bucket), /refused by another/);
      await alice.delete(bucket);
      t.equal((await deleted(bucket, 'Pending')).by, 'alice');
      await admin.patch(bucket, FORCE);
      await deleted(bucket, 'Forced');
      const what = {
        kind: 'GarageBucket',
        namespace: 'prod',
        name: 'ledger',
        bucketId: o.idOf('ledger'),
        via: null,
      };
      const items = await world.history('gb/ledger', '-n', 'prod');
      t.equal(items.length, 3);
      t.has(items, [
        { ...what, action: 'Forced', by: 'admin', why: '=Garage is gone', outcome: null },
        { ...what, action: 'Deleted', by: 'alice', outcome: 'Forced' },
        { ...what, action: 'Unprotected', by: 'alice' },
      ]);
      const lines = world.logged('history').filter(({ name }) => name === 'ledger');
      t.same(lines.map(({ action }) => action).sort(), ['Deleted', 'Forced', 'Unprotected']);
    });

    await t.test(
      'the command prints a table or a spreadsheet, and explain tells what has gone',
      async (t) => {
        const run = async (...args) => (await must(plane.cli('admin', args))).stdout;
        t.match(await run('history', '-A'), /prod +GarageBucket +ledger +Deleted +alice +- +- +Forced/);
        t.match(
          await run('history', '-n', 'prod', '--since=1d', '--output=csv'),
          /,Forced,admin,,,'=Garage is gone,\n/,
        );
        t.same([await world.history('-n', 'tenant'), await world.history('-A', '--since=0s')], [[], []]);
        t.match(
          await run('explain', 'gb/ledger', '-n', 'prod'),
          /has gone[^]*Deleted +alice[^]*Deleted by: +alice/,
        );
        t.match(await plane.cli('admin', ['history', '--since=soon']), { code: 2, stderr: /duration/ });
      },
    );

    await t.test('a Leftover names who retained it and who deleted its namespace', async (t) => {
      const bucket = await operator.arrange(o.garageBucket('tenant', 'kept', onProd));
      await t.rejects(mallory.patch(bucket, o.retain), /refused by another/);
      await admin.patch(bucket, o.retain);
      await t.rejects(mallory.delete(bucket), /refused by another/);
      await alice.delete(o.namespace('tenant'));
      await terminating(bucket);
      await operator.patch(bucket, o.stripped);
      t.has(await deleted(bucket, 'Retained'), { by: 'alice', via: { kind: 'Namespace', name: 'tenant' } });
      t.equal((await leftoverOf(bucket, ({ by, deletedBy }) => by && deletedBy === 'alice')).by, 'admin');
      t.same(
        (await world.history('-n', 'tenant')).map(({ action, by, via }) => [action, by, via]),
        [
          ['Deleted', 'alice', 'Namespace tenant'],
          ['Retained', 'admin', null],
        ],
      );
    });

    await t.test('a cascade through a cluster or a claim names its root', async (t) => {
      const cluster = await operator.arrange(o.garageCluster('storage', 'garage'));
      const bucket = await operator.arrange(o.garageBucket('prod', 'remote', o.usingCluster('storage')));
      await alice.delete(o.namespace('storage'));
      const claim = await operator.arrange(o.claim('prod', 'media'));
      const bound = await operator.arrange(o.cosiBucket('prod', 'media'));
      const shadow = await operator.arrange(o.shadow('media', onProd));
      await admin.delete(claim);
      await terminating(cluster);
      for (const object of [bucket, bound, shadow]) await operator.delete(object);
      for (const object of [bucket, shadow, bound, cluster]) await operator.patch(object, o.stripped);
      for (const object of [bucket, cluster])
        t.has(await deleted(object, 'Destroyed'), {
          by: 'alice',
          via: { kind: 'Namespace', name: 'storage' },
        });
      await deleted(bound, 'Destroyed', 'prod');
      const items = await world.history('bucketclaim/media', '-n', 'prod');
      t.equal(items.length, 1);
      t.has(items, [
        { kind: 'Bucket', by: 'admin', via: 'BucketClaim prod/media', bucketId: o.idOf('media') },
      ]);
      const { stdout } = await must(plane.cli('admin', ['explain', 'gb/remote', '-A']));
      t.match(stdout, /Deleted +alice +Namespace storage +- +Destroyed/);
    });

    await t.test('an approval is listed, and is on the delete that it let through', async (t) => {
      const bucket = await operator.arrange(o.garageBucket('prod', 'approved', o.protect));
      await admin.patch(bucket, {
        metadata: { annotations: { 'bucket-guard/approve': 'The project has ended' } },
      });
      await alice.delete(bucket);
      await operator.patch(bucket, o.stripped);
      await deleted(bucket, 'Destroyed');
      const approval = { approvedBy: 'admin', why: 'The project has ended' };
      t.has(await world.history('gb/approved', '-n', 'prod'), [
        { action: 'Deleted', by: 'alice', ...approval },
        { action: 'Approved', by: 'admin', ...approval },
      ]);
    });

    await t.test('a delete that the guard never saw has an unknown asker', async (t) => {
      const bucket = await operator.arrange(o.garageBucket('prod', 'unseen'));
      await operator.delete(bucket);
      await operator.patch(bucket, o.stripped);
      await deleted(bucket, 'Destroyed');
      t.has(await world.history('gb/unseen', '-A'), [{ by: null }]);
    });

    await t.test('names and Leftovers survive a rolling update, and each entry is logged once', async (t) => {
      const blocked = await operator.arrange(o.garageBucket('prod', 'blocked', o.full));
      const buckets = await world.buckets('many', MANY, onProd);
      const lost = await operator.arrange(o.garageCluster('lost', 'garage', o.stripped));
      const stranded = await world.buckets('lost', MANY, o.terminating);
      await operator.delete(lost);
      await admin.delete(blocked);
      await alice.delete(o.namespace('many'));
      const update = world.rollingUpdate();
      await terminating(buckets.at(-1));
      await eventually('every deletion', async () =>
        (await admin.list(buckets[0])).every(({ metadata }) => metadata.deletionTimestamp),
      );
      await world.release([...buckets, ...stranded]);
      await update;
      await alice.patch(blocked, o.retain);
      await operator.patch(blocked, o.stripped);
      t.equal((await deleted(blocked, 'Retained')).by, 'admin');
      t.equal((await leftoverOf(blocked, ({ by }) => by === 'alice')).deletedBy, 'admin');
      const count = async (records, has) => (await records).filter(({ spec }) => has(spec)).length === MANY;
      await eventually('every Leftover', () => count(world.leftovers(), ({ cause }) => cause === 'Stranded'));
      await eventually('every outcome', () =>
        count(world.entries('many'), ({ outcome }) => outcome === 'Destroyed'),
      );
      const items = await world.history('-n', 'many');
      t.same(
        items.map(({ by, via, outcome }) => `${by}, ${via}, ${outcome}`),
        Array(MANY).fill('alice, Namespace many, Destroyed'),
      );
      t.equal(
        world.logged('history').filter(({ namespace, kind }) => namespace === 'many' && kind !== 'Namespace')
          .length,
        MANY,
      );
    });

    await t.test('entries go after keepHistory, unless their deletion is still under way', async (t) => {
      const waiting = await operator.arrange(o.garageBucket('prod', 'waiting', o.full));
      await alice.delete(waiting);
      await deleted(waiting, 'Pending');
      for (const replica of world.running) t.equal(await replica.metric('internal_errors_total'), 0);
      await applyManifests(plane, world.service.port, { policy: { keepHistory: '1s' } });
      const replica = await startReplica(plane);
      await eventually('the others to go', async () => (await world.entries('prod')).length === 1);
      t.has(await specsOf(waiting), [{ by: 'alice', outcome: 'Pending' }]);
      await replica.stop();
    });

    await t.test("past 1,000 entries a namespace loses its oldest, and no other namespace's", async (t) => {
      const [before, began] = [(await world.entries('prod')).length, Date.now() - 3_600_000];
      const entry = (i) => ({
        ...ENTRY,
        metadata: { name: `old-${i}`, labels: { 'bucket-guard/namespace': 'default' } },
        spec: {
          time: new Date(began + i).toISOString(),
          action: 'Retained',
          object: { apiVersion: 'v1', kind: 'Thing', name: `old-${i}`, uid: `${i}` },
        },
      });
      await mapLimited(Array(1000).keys(), (i) => admin.create(entry(i)));
      const bucket = await operator.arrange(o.garageBucket('default', 'churned', onProd));
      await alice.patch(bucket, o.retain);
      await eventually('the oldest to go', async () => !(await admin.get(entry(0))));
      t.same([(await world.entries('default')).length, (await world.entries('prod')).length], [1000, before]);
    });
  },
  { programs: ['helm'] },
);
