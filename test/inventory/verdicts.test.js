import { onCluster } from '../support/cluster-test.js';
import { FaultyApi, OUTAGES, RETRY_AFTER_S } from '../support/faulty-api.js';
import { installGuard } from '../support/install.js';
import * as o from '../support/objects.js';
import { eventually } from '../support/processes.js';
import { dryRun } from './shared.js';

const PROTECTED = 'denied DeleteProtected';
const ROUNDS = 10;

onCluster('verdicts from the watched inventory', async (t, plane) => {
  const { admin, operator } = plane;
  const proxy = await FaultyApi.start(plane);
  const guard = await installGuard(plane, { server: proxy.server, args: ['--max-teardown-wait=0'] });
  const deleting = (object) => dryRun(plane, 'DELETE', object);
  const arrange = async (object) => {
    await plane.namespace(object.metadata.namespace);
    return operator.arrange(object);
  };

  await t.test('a label written just before a delete counts, and so does its removal', async (t) => {
    const alternate = async (home, storage) => {
      await arrange(o.garageCluster(storage, 'garage'));
      const bucket = await arrange(
        o.garageBucket(home, 'b', { spec: { clusterRef: { namespace: storage } } }),
      );
      const counts = {};
      for (let round = 0; round < ROUNDS; round++) {
        for (const [name, change] of Object.entries({ label: o.protect, unlabel: o.unprotect })) {
          await admin.patch(bucket, change);
          const seen = `${name}: ${await deleting(o.namespace(storage))}`;
          counts[seen] = (counts[seen] ?? 0) + 1;
        }
      }
      return counts;
    };
    const lanes = await Promise.all([
      alternate('within-1', 'within-1'),
      alternate('within-2', 'within-2'),
      alternate('app-1', 'storage-1'),
      alternate('app-2', 'storage-2'),
    ]);
    for (const counts of lanes)
      t.strictSame(counts, { [`label: ${PROTECTED}`]: ROUNDS, 'unlabel: allowed': ROUNDS });
  });

  const cluster = await arrange(o.garageCluster('prod', 'garage'));
  await arrange(o.garageBucket('prod', 'precious', o.protect));
  const spare = await arrange(o.garageCluster('spare', 'garage'));
  const blocked = await arrange(o.garageBucket('leaving', 'blocked', o.terminating, o.full));
  const stalled = await arrange(o.garageBucket('leaving', 'stalled', o.terminating));
  await plane.namespace('emptied');
  const emptied = o.merge(await admin.delete(o.namespace('emptied')), { spec: { finalizers: [] } });
  const force = { metadata: { ...o.forced().metadata, finalizers: [] } };

  // Each request, with its outcome while the API server is well and while it is not.
  const requests = {
    "the protected bucket's namespace": [() => deleting(o.namespace('prod')), PROTECTED, PROTECTED],
    'its cluster': [() => deleting(cluster), PROTECTED, PROTECTED],
    'its CRD': [() => deleting(o.crd('garagebuckets.garage.rajsingh.info')), PROTECTED, PROTECTED],
    'another namespace': [() => deleting(o.namespace('spare')), 'allowed', 'warned NotChecked'],
    'another cluster': [() => deleting(spare), 'allowed', 'denied NotChecked'],
    'another CRD': [
      () => deleting(o.crd('bucketclaims.objectstorage.k8s.io')),
      'allowed',
      'denied NotChecked',
    ],
    'a hand finalize': [
      () => dryRun(plane, 'PUT', emptied, emptied, '/finalize'),
      'allowed',
      'denied NotChecked',
    ],
    'a Blocked strip': [
      () => dryRun(plane, 'PATCH', blocked, o.stripped),
      'denied BucketBlocked',
      'denied BucketBlocked',
    ],
  };
  const expected = (column) =>
    Object.fromEntries(Object.entries(requests).map(([name, row]) => [name, row[column]]));
  /** The keys are in the order of the answers. */
  const askAll = async () => {
    const outcomes = {};
    await Promise.all(Object.entries(requests).map(async ([name, [ask]]) => (outcomes[name] = await ask())));
    return outcomes;
  };
  // Whether an access is Held depends on its bucket, so forcing it needs the inventory.
  const access = await arrange(o.access('leaving', 'key', o.terminating));
  const forcing = (object) => dryRun(plane, 'PATCH', object, force);

  await t.test('every request is judged in full while the API server is well', async (t) => {
    t.strictSame(await askAll(), expected(1));
    for (const object of [stalled, access]) t.equal(await forcing(object), 'warned TeardownForced');
  });

  for (const fault of OUTAGES) {
    await t.test(`under ${fault}, what is known refuses, and the guard catches up afterwards`, async (t) => {
      proxy.fail(fault);
      const [outcomes, ...forced] = await Promise.all([askAll(), ...[access, stalled].map(forcing)]);
      t.strictSame(outcomes, expected(2));
      for (const outcome of forced) t.equal(outcome, 'denied ForceNotAuthorized');
      t.equal(Object.keys(outcomes)[0], 'a Blocked strip', 'a rule that reads nothing waits for nothing');
      t.equal((await guard.probe('/readyz')).status, 200);

      await arrange(o.garageBucket(`during-${fault}`, 'new', o.protect));
      proxy.recover();
      await eventually(
        'the guard to catch up',
        async () =>
          !Object.values(await askAll())
            .join()
            .includes('NotChecked'),
      );
      t.equal(await deleting(o.namespace(`during-${fault}`)), PROTECTED);
      t.strictSame(await askAll(), expected(1));
    });
  }

  await t.test('after a compaction the guard lists again, and so learns what it missed', async (t) => {
    proxy.fail('resets');
    await arrange(o.garageBucket('compacted', 'new', o.protect));
    proxy.fail('compaction');
    const isList = ({ pathname, search }) =>
      pathname.endsWith('/garagebuckets') && search === '?resourceVersion=0';
    const asked = askAll();
    await eventually('a new list', () =>
      proxy.requests.some(({ fault, url }) => fault === 'compaction' && isList(url)),
    );
    proxy.recover();
    t.strictSame(await asked, expected(1));
    t.equal(await deleting(o.namespace('compacted')), PROTECTED);
  });

  await t.test('a resource is left alone for as long as Retry-After says', async (t) => {
    const times = proxy.requests
      .filter(({ fault, url }) => fault === '429' && url.pathname.endsWith('/v1alpha2/bucketclaims'))
      .map(({ at }) => at);
    // The first may cross with the reconnection of the watch that was cut.
    const gaps = times.slice(2).map((at, i) => at - times[i + 1]);
    t.ok(gaps.length > 0);
    t.same(
      gaps.filter((ms) => ms < RETRY_AFTER_S * 950),
      [],
    );
  });

  await t.test("the cluster's faults are logged with a cause, and are no internal errors", async (t) => {
    t.match(
      guard.log().find(({ msg }) => msg.startsWith('cannot keep the inventory')),
      { cause: String, resource: String },
    );
    t.equal(await guard.metric('internal_errors_total'), 0);
  });
});
