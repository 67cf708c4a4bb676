import { pathOf } from '../support/api-client.js';
import { onCluster } from '../support/cluster-test.js';
import { apiOutcome } from '../support/kubectl.js';
import { OWN_CRDS } from '../support/crds.js';
import { applyManifests, startReplica } from '../support/install.js';
import * as o from '../support/objects.js';
import { eventually, freePort } from '../support/processes.js';
import { startProxy } from '../support/proxy.js';

onCluster(
  "the guard's reads",
  async (t, plane) => {
    let route = plane.port;
    const proxy = plane.adopt(await startProxy(() => route));
    const port = await freePort();
    await applyManifests(plane, port);
    const guard = await startReplica(plane, {
      port,
      server: `https://127.0.0.1:${proxy.port}`,
      args: ['--max-teardown-wait=0'],
    });
    await plane.namespace('prod');
    const dryRun = async (method, object, body) =>
      apiOutcome(await plane.admin.request(method, `${pathOf(object)}?dryRun=All`, body));
    const namespace = o.namespace('prod');

    await t.test('a CRD that is not installed means none, until it is', async (t) => {
      t.equal(await dryRun('DELETE', namespace), 'allowed');
      await plane.installCrds(OWN_CRDS);
      await plane.operator.arrange(o.garageBucket('prod', 'blocked', o.terminating, o.full));
      t.equal(await dryRun('DELETE', namespace), 'warned BucketNotEmpty');
    });

    await t.test('a protected bucket is found beyond the first page', async (t) => {
      await plane.namespace('many');
      await Promise.all(
        Array.from({ length: 520 }, (_, i) => plane.operator.create(o.garageBucket('many', `b${i}`))),
      );
      t.equal(await dryRun('DELETE', o.namespace('many')), 'allowed');
      await plane.operator.create(o.garageBucket('many', 'z', o.protect));
      t.equal(await dryRun('DELETE', o.namespace('many')), 'denied DeleteProtected');
    });

    const stalled = await plane.operator.arrange(o.garageBucket('prod', 'stalled', o.terminating));
    const force = { metadata: { ...o.forced().metadata, finalizers: [] } };
    const faults = {
      slow: () => (route = 'hang'),
      unreachable: () => (route = 'refuse'),
      refusing: async () => {
        route = plane.port;
        await plane.admin.delete({
          apiVersion: 'rbac.authorization.k8s.io/v1',
          kind: 'ClusterRoleBinding',
          metadata: { name: 'bucket-guard' },
        });
      },
    };
    t.equal(
      await dryRun('PATCH', stalled, force),
      'warned TeardownForced',
      'forcing works while the API does',
    );
    for (const [fault, cause] of Object.entries(faults)) {
      await t.test(`with the API ${fault}`, async (t) => {
        await cause();
        proxy.cut();
        const order = [];
        const noting = (name, promise) => promise.finally(() => order.push(name));
        const [cascade, forced, strip] = await Promise.all([
          noting(
            'cascade',
            eventually(
              'the fault',
              async () => (await dryRun('DELETE', namespace)).match(/.*NotChecked/)?.[0],
            ),
          ),
          fault === 'refusing'
            ? eventually(
                'the fault',
                async () => (await dryRun('PATCH', stalled, force)).match(/denied.*/)?.[0],
              )
            : dryRun('PATCH', stalled, force),
          noting('strip', dryRun('PATCH', o.garageBucket('prod', 'blocked'), o.stripped)),
        ]);
        t.same(
          [cascade, forced, strip],
          ['warned NotChecked', 'denied ForceNotAuthorized', 'denied BucketBlocked'],
        );
        if (fault === 'slow')
          t.same(order, ['strip', 'cascade'], 'the rule with no look-up did not wait for one');
        t.equal((await guard.probe('/readyz')).status, 200);
      });
    }
  },
  { crds: () => [] },
);
