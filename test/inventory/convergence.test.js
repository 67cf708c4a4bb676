import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { ListedSource } from '../../dist/inventory/listed.js';
import { WatchedInventory } from '../../dist/inventory/watched.js';
import { GARAGE_CLUSTER } from '../../dist/providers/garage/cluster.js';
import { GARAGE_BUCKET } from '../../dist/providers/garage/resources.js';
import { CUSTOM_TYPES } from '../../dist/providers/index.js';
import { watchLogger } from '../../dist/server/faults.js';
import { createLogger } from '../../dist/server/log.js';
import { runs } from '../support/arbitraries.js';
import { onCluster } from '../support/cluster-test.js';
import { FAULTS, FaultyApi } from '../support/faulty-api.js';
import { applyManifests, GUARD_ACCOUNT, MUTATING, VALIDATING } from '../support/install.js';
import * as o from '../support/objects.js';
import { eventually, freePort } from '../support/processes.js';
import { apiAs } from './shared.js';

const SCOPES = CUSTOM_TYPES.map((type) => ({ type }));
const [NAMESPACES, NAMES] = [
  ['one', 'two'],
  ['a', 'b', 'c'],
];

const write = fc.record({
  make: fc.constantFrom(o.garageBucket, o.garageBucket, o.garageCluster, o.cosiBucket, o.claim, o.access),
  namespace: fc.constantFrom(...NAMESPACES),
  name: fc.constantFrom(...NAMES),
  change: fc.constantFrom(
    'delete',
    o.protect,
    o.unprotect,
    o.stripped,
    ...NAMES.map((name) => ({ spec: { clusterRef: { name } } })),
  ),
});
const episode = fc.record({
  fault: fc.constantFrom(...FAULTS, undefined),
  writes: fc.array(write, { minLength: 3, maxLength: 8 }),
  pauseMs: fc.nat(120),
});

/** Every fact, and the index of the clusters' buckets. */
function contentsOf(inventory) {
  const show = (objects) =>
    [...objects]
      .map((object) => JSON.stringify(object, (key, value) => (key === 'type' ? value.kind : value)))
      .sort();
  const clusters = NAMESPACES.flatMap((namespace) =>
    [...NAMES, 'garage'].map((name) => ({ type: GARAGE_CLUSTER, namespace, name })),
  );
  return {
    objects: CUSTOM_TYPES.flatMap((type) => show(inventory.list(type))),
    index: clusters.map((cluster) => show(inventory.referrers(GARAGE_BUCKET, cluster))),
  };
}

onCluster('the watched inventory', async (t, plane) => {
  const { admin } = plane;
  // Only the ServiceAccount's rights are wanted: no webhook stands before the writes.
  await applyManifests(plane, await freePort());
  await Promise.all([admin.delete(VALIDATING), admin.delete(MUTATING), plane.serviceAccount(GUARD_ACCOUNT)]);
  for (const name of NAMESPACES) await plane.namespace(name);

  const proxy = await FaultyApi.start(plane);
  const [lines, counted] = [[], { internalErrors: 0 }];
  const log = createLogger({ write: (line) => lines.push(JSON.parse(line)) }, () => counted.internalErrors++);
  const api = await apiAs(plane, GUARD_ACCOUNT, proxy.server);
  const watched = plane.adopt(new WatchedInventory(api, (resource) => watchLogger(log, resource)));
  watched.start();

  const untilCurrent = () =>
    eventually('every resource to be current', async () => {
      const source = watched.forRequest(7000);
      await source.refresh(SCOPES);
      return SCOPES.every((scope) => source.freshness(scope) === 'current');
    });
  const perform = async ({ make, namespace, name, change }) => {
    const object = make(namespace, name);
    if (!(await admin.get(object))) await admin.create(object);
    else await (change === 'delete' ? admin.delete(object) : admin.patch(object, change));
  };
  const freshList = async () => {
    const listed = new ListedSource(await apiAs(plane, 'admin'));
    await listed.refresh(SCOPES);
    return contentsOf(listed.inventory);
  };

  await t.test(
    'after random writes and faults, it equals a fresh list as soon as it says it is current',
    async (t) => {
      const histories = fc.sample(fc.array(episode, { minLength: 4, maxLength: 6 }), {
        seed: runs(0).seed,
        numRuns: 4,
      });
      for (const history of histories) {
        for (const { fault, writes, pauseMs } of history) {
          if (fault) proxy.fail(fault);
          for (const one of writes) await perform(one);
          proxy.recover();
          await sleep(pauseMs);
        }
        await untilCurrent();
        t.strictSame(
          contentsOf(watched.inventory),
          await freshList(),
          history.map(({ fault }) => fault ?? 'well').join(', '),
        );
      }
      t.ok(contentsOf(watched.inventory).objects.length > 10);
      t.equal(counted.internalErrors, 0);
    },
  );

  await t.test(
    'a programming error is logged once with its stack and counted, even during an outage',
    async (t) => {
      const failures = () =>
        lines.filter(({ resource, msg }) => resource.startsWith('garagebuckets') && msg.startsWith('cannot'));
      const before = contentsOf(watched.inventory);
      lines.length = 0;
      proxy.fail('nonsense');
      await eventually('the outage to be logged', () => failures().length > 0);
      t.strictSame(contentsOf(watched.inventory), before, 'an answer that is no list empties nothing');

      let thrown = 0;
      const restore = t.capture(watched.inventory, 'put', () => {
        thrown++;
        throw new TypeError('a bug');
      }).restore;
      await admin.create(o.garageBucket('one', 'trigger'));
      proxy.recover();
      await eventually('the error to repeat', () => thrown > 1);
      t.match(failures(), [{ cause: /resourceVersion/ }, { err: { stack: /TypeError: a bug\n +at / } }]);
      t.equal(counted.internalErrors, 1);

      restore();
      await untilCurrent();
      t.strictSame(contentsOf(watched.inventory), await freshList());
    },
  );
});
