import t from 'tap';
import { Inventory } from '../../dist/inventory/inventory.js';
import { ClusterView, consult, consultOrFail } from '../../dist/inventory/view.js';
import { COSI_BUCKET } from '../../dist/providers/garage/cosi-resources.js';
import { GARAGE_CLUSTER } from '../../dist/providers/garage/cluster.js';
import { GARAGE_BUCKET } from '../../dist/providers/garage/resources.js';
import { ALL_TYPES } from '../../dist/providers/index.js';
import { clusterOf, factsOf, staleCluster } from '../support/judge.js';
import * as o from '../support/objects.js';

const bucket = (namespace, name, cluster = 'garage') =>
  factsOf(o.garageBucket(namespace, name, { spec: { clusterRef: { namespace: 'prod', name: cluster } } }));
const cluster = (name) => ({ type: GARAGE_CLUSTER, namespace: 'prod', name });
const names = (objects) => [...objects].map(({ namespace, name }) => `${namespace}/${name}`).sort();
const bucketsOn = (inventory, name) => names(inventory.referrers(GARAGE_BUCKET, cluster(name)));

function inventoryOf(...objects) {
  const inventory = new Inventory(ALL_TYPES);
  for (const object of objects) inventory.put(object);
  return inventory;
}

t.test('objects are found by type, namespace and name', async (t) => {
  const [here, there] = [bucket('prod', 'a'), bucket('team', 'a')];
  const inventory = inventoryOf(here, there, factsOf(o.garageCluster('prod', 'a')));
  t.equal(inventory.get({ type: GARAGE_BUCKET, namespace: 'team', name: 'a' }), there);
  t.equal(inventory.get({ type: GARAGE_BUCKET, namespace: 'other', name: 'a' }), undefined);
  t.same(names(inventory.list(GARAGE_BUCKET)), ['prod/a', 'team/a']);
  t.same(names(inventory.list(GARAGE_BUCKET, 'prod')), ['prod/a']);
  t.same(inventory.list(GARAGE_BUCKET, 'other'), []);
});

t.test('buckets, shadows and handles are found by what they refer to', async (t) => {
  const shadow = factsOf(o.shadow('data', { spec: { clusterRef: { namespace: 'prod' } } }));
  const handle = factsOf(o.garageCluster('prod', 'handle', o.handle({ name: 'garage' })));
  const inventory = inventoryOf(bucket('team', 'a'), bucket('team', 'b', 'other'), shadow, handle);
  t.same(bucketsOn(inventory, 'garage'), [...names([shadow]), 'team/a']);
  t.same(names(inventory.referrers(GARAGE_CLUSTER, cluster('garage'))), ['prod/handle']);
  const owner = { type: COSI_BUCKET, namespace: '', name: 'data' };
  t.same(names(inventory.referrers(GARAGE_BUCKET, owner)), names([shadow]));
});

t.test('a rewritten object is indexed once, under what it refers to now', async (t) => {
  const inventory = inventoryOf(bucket('prod', 'a'), bucket('prod', 'a'));
  t.same(bucketsOn(inventory, 'garage'), ['prod/a']);
  inventory.put(bucket('prod', 'a', 'other'));
  t.same([bucketsOn(inventory, 'garage'), bucketsOn(inventory, 'other')], [[], ['prod/a']]);
});

t.test('a removed object leaves the index that it was stored in, and its neighbours stay', async (t) => {
  const inventory = inventoryOf(bucket('prod', 'a'), bucket('prod', 'b'));
  inventory.remove(bucket('prod', 'a', 'other'));
  inventory.remove(bucket('prod', 'unknown'));
  t.same([names(inventory.list(GARAGE_BUCKET)), bucketsOn(inventory, 'garage')], [['prod/b'], ['prod/b']]);
});

t.test('staleness belongs to the reads that met it, and to those around them', async (t) => {
  const view = new ClusterView(staleCluster(['GarageBucket', 'Bucket']));
  const staleKindOf = (type) => view.checking(() => view.list(type)).stale?.type.kind;
  const { value, stale } = view.checking(() => [GARAGE_BUCKET, GARAGE_CLUSTER, COSI_BUCKET].map(staleKindOf));
  t.strictSame(value, ['GarageBucket', undefined, 'Bucket']);
  t.equal(stale.type, GARAGE_BUCKET);
});

t.test('an answer that must be certain fails only on what it read', async (t) => {
  const source = staleCluster(['GarageBucket']);
  t.same(await consultOrFail(source, (view) => view.list(GARAGE_CLUSTER)), []);
  await t.rejects(
    consultOrFail(source, (view) => view.list(GARAGE_BUCKET)),
    /down/,
  );
});

t.test('what was read is brought up to date first, and then each permission is asked once', async (t) => {
  const calls = [];
  const source = {
    ...clusterOf([]),
    freshness: () => (calls.length > 0 ? 'current' : undefined),
    async refresh(scopes) {
      calls.push(...scopes.map(({ type, namespace }) => `list ${type.kind} in ${namespace}`));
      source.inventory.put(bucket('prod', 'late'));
    },
    async authorize(user, verb) {
      calls.push(`may ${verb}`);
      return verb === 'get';
    },
  };
  const answer = await consult(source, (view) => [
    names(view.list(GARAGE_BUCKET, 'prod')),
    ...['get', 'delete'].map((verb) => view.may({ username: 'alice' }, verb, cluster('garage'))),
  ]);
  t.strictSame(answer, [['prod/late'], true, false]);
  t.same(calls, ['list GarageBucket in prod', 'may get', 'may delete']);
});

t.test('an answer is worked out again only if bringing its facts up to date changed them', async (t) => {
  async function passes(refreshed, meanwhile = []) {
    const inventory = inventoryOf(bucket('prod', 'a'));
    let freshness;
    const refresh = async () => {
      freshness = refreshed;
      for (const object of meanwhile) inventory.put(object);
    };
    const seen = [];
    await consult({ inventory, freshness: () => freshness, refresh }, (view) =>
      seen.push(view.list(GARAGE_BUCKET).length),
    );
    return seen;
  }
  t.same(await passes('current'), [1]);
  t.same(await passes('current', [bucket('prod', 'b')]), [1, 2]);
  t.same(await passes(new Error('down')), [1, 1]);
});
