// Policy by namespace, from the chart's values through a real API server.
import { pathOf } from '../support/api-client.js';
import { onCluster } from '../support/cluster-test.js';
import { installGuard, webhookCalls } from '../support/install.js';
import { apiOutcome, outcome, target } from '../support/kubectl.js';
import * as o from '../support/objects.js';
import { eventually } from '../support/processes.js';

const label = (value) => ({ metadata: { labels: { 'bucket-guard/protect': value } } });
const policy = {
  mode: 'warn',
  namespaces: [
    { match: ['payments', 'prod-*'], mode: 'enforce', protectByDefault: true, unprotect: 'authorized' },
  ],
};

onCluster(
  'warn in dev, and enforce in prod',
  async (t, plane) => {
    const guard = await installGuard(plane, { values: { policy } });
    const { operator } = plane;
    const alice = plane.as('alice');
    const each = async (make) => ({
      dev: await operator.arrange(make('dev')),
      prod: await operator.arrange(make('prod-eu')),
    });
    const namespaces = await each((name) => o.namespace(name));
    const spare = await plane.admin.create(o.namespace('prod-spare', label('false')));
    const labelled = await plane.admin.create(o.namespace('payments', o.protect));
    const blocked = await each((namespace) => o.garageBucket(namespace, 'blocked', o.terminating, o.full));
    const plain = await each((namespace) => o.garageBucket(namespace, 'plain'));
    const precious = await each((namespace) => o.garageBucket(namespace, 'precious', o.protect));
    const cosi = await each((namespace) => o.cosiBucket(namespace, namespace));
    const shadow = await operator.arrange(o.shadow('dev'));
    const cluster = await operator.arrange(o.garageCluster('dev', 'garage'));
    const dryRun = async (method, object, body, client = alice, subresource = '') =>
      apiOutcome(await client.request(method, `${pathOf(object)}${subresource}?dryRun=All`, body));
    const both = (method, { dev, prod }, body) =>
      Promise.all([dev, prod].map((object) => dryRun(method, object, body)));
    const clearId = ({ dev, prod }) =>
      Promise.all([dev, prod].map((object) => dryRun('PATCH', object, { status: null }, alice, '/status')));

    await t.test('with the guard up', async (t) => {
      t.same(await both('PATCH', blocked, o.stripped), ['warned BucketBlocked', 'denied BucketBlocked']);
      t.same(await both('PATCH', plain, o.stripped), ['warned CleanupPending', 'warned FinalizerKept']);
      t.same(await clearId(plain), ['warned IdentityLocked', 'denied IdentityLocked']);
      t.same(await both('DELETE', plain), ['allowed', 'denied DeleteProtected']);
      t.same(await both('DELETE', cosi), ['allowed', 'denied DeleteProtected']);
      t.same(await both('DELETE', namespaces), [
        'warned DeleteProtected,BucketNotEmpty',
        'denied DeleteProtected',
      ]);
      t.same(
        [await dryRun('DELETE', spare), await dryRun('DELETE', labelled)],
        ['allowed', 'denied DeleteProtected'],
      );
    });

    await t.test('ordinary writes call it zero times, to namespaces too', async (t) => {
      const before = await webhookCalls(plane);
      for (const object of [namespaces, plain, precious, cosi].flatMap(Object.values)) {
        await alice.patch(object, { metadata: { labels: { team: 'a' } } });
        await operator.patch(object, { metadata: { annotations: { seen: 'yes' } } }, '/status');
      }
      await alice.patch(plain.prod, { spec: { quotas: { maxObjects: 5 } } });
      await alice.create(o.namespace('prod-new'));
      await alice.create(o.garageBucket('prod-new', 'new', o.asWritten));
      t.same(await webhookCalls(plane), before);
    });

    await t.test('a tenant cannot lift protection by any verb or patch type', async (t) => {
      const refuses = async (command, input) =>
        t.equal(
          outcome(await plane.shell('alice', command, input)),
          'denied UnprotectNotAuthorized',
          command,
        );
      for (const object of [precious.prod, labelled]) {
        const stored = o.merge(await alice.get(object), { metadata: { managedFields: null } });
        await refuses(`kubectl label ${target(object)} bucket-guard/protect-`);
        await refuses(
          `kubectl patch ${target(object)} --type=json -p '[{"op":"remove","path":"/metadata/labels"}]'`,
        );
        await refuses('kubectl replace -f -', o.merge(stored, o.unprotect));
        await refuses('kubectl apply --force --timeout=20s -f -', o.merge(stored, label('false')));
        await refuses('kubectl apply --server-side --force-conflicts -f -', o.merge(stored, label('false')));
      }
      await refuses(`kubectl patch namespace payments --type=strategic -p '${JSON.stringify(o.unprotect)}'`);
      await refuses(
        `kubectl patch namespace payments --subresource=status --type=merge -p '${JSON.stringify(o.unprotect)}'`,
      );
      await refuses(
        'kubectl replace --raw /api/v1/namespaces/payments/finalize -f -',
        o.namespace('payments'),
      );
      await refuses(`kubectl label ${target(cosi.prod)} bucket-guard/protect=false`);
      await refuses('kubectl create -f -', o.garageBucket('prod-eu', 'loose', o.asWritten, label('false')));
      await alice.patch(precious.prod, o.unprotect, '/status');
      t.equal(
        (await alice.get(precious.prod)).metadata.labels['bucket-guard/protect'],
        'true',
        "a bucket's status cannot carry it",
      );
      const expiry = { spec: { lifecycle: { rules: [{ id: 'all', expirationDays: 1 }] } } };
      t.same(await both('PATCH', precious, expiry), ['warned ExpiryAdded', 'denied ExpiryAdded']);
    });

    await t.test('the shipped ClusterRole lets her', async (t) => {
      await plane.bind('bucket-guard-unprotect', 'alice');
      for (const object of [precious.prod, labelled, cosi.prod]) {
        await t.resolves(
          eventually(
            'the binding',
            async () => (await dryRun('PATCH', object, label('false'))) === 'warned ProtectionRemoved',
          ),
        );
      }
    });

    await t.test('with the guard down, prod fails closed and dev open', async (t) => {
      await guard.stop();
      const split = ['allowed', 'unreachable'];
      t.same(await both('PATCH', blocked, o.stripped), split);
      t.same(await both('PATCH', precious, o.unprotect), split);
      t.same(await clearId(plain), split);
      for (const objects of [plain, precious, cosi, namespaces])
        t.same(await both('DELETE', objects), split, objects.dev.kind);
      t.same([await dryRun('DELETE', spare), await dryRun('DELETE', labelled)], split);
      for (const object of [shadow, cluster, o.crd('garagebuckets.garage.rajsingh.info')]) {
        t.equal(await dryRun('DELETE', object), 'unreachable', `a ${object.kind} may hold prod's data`);
      }
      t.equal(
        await dryRun('DELETE', plain.prod, undefined, operator),
        'allowed',
        'controllers are not held up',
      );
    });
  },
  { programs: ['helm'] },
);
