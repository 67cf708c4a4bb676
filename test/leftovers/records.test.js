// The server's records, from two replicas on a real API server. The test plays the operator.
import { once } from 'node:events';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathOf } from '../support/api-client.js';
import { onCluster } from '../support/cluster-test.js';
import { FaultyApi } from '../support/faulty-api.js';
import { applyManifests, GUARD_ACCOUNT, installGuard, startReplica, VALIDATING } from '../support/install.js';
import { apiOutcome, commandsIn } from '../support/kubectl.js';
import { keepAsking } from '../support/load.js';
import * as o from '../support/objects.js';
import { eventually, must } from '../support/processes.js';

const FORCE = { metadata: { ...o.forced('Garage is gone').metadata, finalizers: [] } };
const ROLE = {
  apiVersion: 'rbac.authorization.k8s.io/v1',
  kind: 'ClusterRole',
  metadata: { name: 'bucket-guard' },
};

/** Another webhook, which allows everything after 200 ms. */
async function addSlowWebhook(plane) {
  const seen = { calls: 0 };
  const server = createServer(plane.tls, async (request, response) => {
    const review = await json(request);
    seen.calls += 1;
    await sleep(200);
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ ...review, response: { uid: review.request.uid, allowed: true } }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  plane.adopt({ stop: () => server.close().closeAllConnections() });
  const webhook = {
    name: 'slow.example.com',
    rules: [
      { apiGroups: [o.DRIVER], apiVersions: ['*'], operations: ['UPDATE'], resources: ['garagebuckets'] },
    ],
    matchConditions: [{ name: 'people', expression: "request.userInfo.username == 'admin'" }],
    clientConfig: { url: `https://127.0.0.1:${server.address().port}/`, caBundle: btoa(plane.ca) },
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
  };
  return {
    seen,
    configuration: await plane.admin.create({
      ...VALIDATING,
      metadata: { name: 'slow' },
      webhooks: [webhook],
    }),
  };
}

onCluster(
  'Leftovers',
  async (t, plane) => {
    const api = await FaultyApi.start(plane);
    const args = ['--max-teardown-wait=0'];
    const guard = await installGuard(plane, { args, server: api.server });
    const other = await startReplica(plane, { args, server: api.server });
    const { operator, admin } = plane;
    const alice = plane.as('alice');
    await plane.namespace('prod');
    await operator.arrange(o.garageCluster('prod', 'garage'));

    const all = async () => (await admin.call('GET', '/apis/bucket-guard.internal/v1alpha1/leftovers')).items;
    const of = async ({ metadata }) => (await all()).filter(({ spec }) => spec.object.uid === metadata.uid);
    const recordOf = (object, check = () => true) =>
      eventually(`the record of ${object.metadata.name}`, async () =>
        (await of(object)).find((one) => check(one.spec, one.status)),
      );
    const finish = async (object) => {
      await alice.delete(object);
      await operator.patch(object, o.stripped);
    };
    /** Both replicas have dealt with all that went before it. */
    let serial = 0;
    const barrier = async () => {
      const marker = await operator.arrange(o.garageBucket('prod', `marker-${serial++}`, o.retain));
      await finish(marker);
      await recordOf(marker, ({ by }) => by);
      await sleep(500);
    };

    await t.test('a Retain bucket gets one, with what re-adopts it, and is then Adopted', async (t) => {
      const written = { metadata: { labels: { team: 'a' } }, spec: { globalAlias: 'prod-kept' } };
      const bucket = await operator.arrange(o.garageBucket('prod', 'kept', o.retain, o.full, written));
      await alice.delete(bucket);
      t.same(await of(bucket), [], 'none while it is only terminating');
      await operator.patch(bucket, o.stripped);
      const { spec, status, metadata } = await recordOf(bucket, ({ by }) => by);
      const { releasedAt, manifest, ...rest } = spec;
      t.same(rest, {
        cause: 'Retained',
        object: {
          apiVersion: bucket.apiVersion,
          kind: 'GarageBucket',
          namespace: 'prod',
          name: 'kept',
          uid: bucket.metadata.uid,
        },
        bucketId: o.idOf('kept'),
        alias: 'prod-kept',
        by: 'alice',
        deletedBy: 'alice',
        cluster: { namespace: 'prod', name: 'garage' },
        objectCount: 259,
        sizeBytes: 2 ** 32,
      });
      t.same([status.phase, Date.parse(releasedAt) > 0], ['Released', true]);
      t.same(
        manifest,
        o.garageBucket('prod', 'kept', o.asWritten, o.retain, written, {
          spec: { bucketId: o.idOf('kept') },
        }),
      );
      const { stdout } = await must(plane.shell('alice', 'kubectl get leftovers'));
      t.match(
        stdout,
        new RegExp(`${metadata.name} +Released +Retained +GarageBucket +prod +kept +259 +${o.idOf('kept')}`),
      );

      await alice.create(manifest);
      await barrier();
      t.match(await of(bucket), [{ status: { phase: 'Released' } }], 'asking to adopt it is not enough');
      await operator.patch(manifest, { status: { bucketId: o.idOf('kept') } }, '/status');
      await recordOf(bucket, (_spec, { phase }) => phase === 'Adopted');
      await eventually(
        'the gauge',
        async () => (await other.metric('leftovers', { cause: 'Retained', phase: 'Adopted' })) === 1,
      );
      t.equal((await of(bucket)).length, 1);
    });

    await t.test('a dry run gets none, nor does a Delete bucket that the operator finished', async (t) => {
      const finished = await operator.arrange(o.garageBucket('prod', 'finished', o.full));
      await finish(finished);
      const tried = await operator.arrange(o.garageBucket('prod', 'tried', o.terminating));
      t.equal(
        apiOutcome(await admin.request('PATCH', `${pathOf(tried)}?dryRun=All`, FORCE)),
        'warned TeardownForced',
      );
      await operator.patch(tried, o.stripped);
      await barrier();
      t.same([await of(finished), await of(tried)], [[], []]);
    });

    await t.test('a bucket is Stranded only if it went after its cluster', async (t) => {
      const cluster = await operator.arrange(o.garageCluster('prod', 'short-lived'));
      const on = { spec: { clusterRef: { name: 'short-lived' } } };
      const before = await operator.arrange(o.garageBucket('prod', 'before', on, o.terminating));
      const after = await operator.arrange(o.garageBucket('prod', 'after', on, o.terminating));
      await operator.delete(cluster);
      for (const object of [before, cluster, after]) await operator.patch(object, o.stripped);
      t.match(await recordOf(after), { spec: { cause: 'Stranded', bucketId: o.idOf('after') } });
      await barrier();
      t.same(await of(before), []);
    });

    await t.test(
      'a cluster that is created again hides no stranded bucket, and strands no other',
      async (t) => {
        const on = o.usingCluster('prod', 'reborn');
        const cluster = await operator.arrange(o.garageCluster('prod', 'reborn', o.stripped));
        const [early, late] = await Promise.all(
          ['early', 'late'].map((name) => operator.arrange(o.garageBucket('prod', name, on, o.terminating))),
        );
        const lasting = await operator.arrange(o.garageBucket('prod', 'lasting', on));
        await barrier();
        await operator.delete(cluster);
        await operator.patch(early, o.stripped);
        await operator.arrange(o.garageCluster('prod', 'reborn'));
        await operator.patch(late, o.stripped);
        await finish(lasting);
        for (const bucket of [early, late]) t.equal((await recordOf(bucket)).spec.cause, 'Stranded');
        t.ok(
          other.log().some(({ leftoverCause, id }) => leftoverCause === 'Stranded' && id === o.idOf('early')),
        );
        await barrier();
        t.same(await of(lasting), []);
      },
    );

    await t.test('an ID that a controller replaces is Rebound, each time that it is lost', async (t) => {
      const bucket = await operator.arrange(o.garageBucket('prod', 'rebound', o.full));
      const bind = (name) => operator.patch(bucket, { status: { bucketId: o.idOf(name) } }, '/status');
      const isFirst =
        (wanted) =>
        (spec, { phase }) =>
          spec.bucketId === o.idOf('rebound') && phase === wanted;
      await bind('second');
      t.has((await recordOf(bucket, isFirst('Released'))).spec, {
        cause: 'Rebound',
        objectCount: 259,
        manifest: { spec: { bucketId: o.idOf('rebound'), deletionPolicy: 'Retain' } },
      });
      await bind('rebound');
      await recordOf(bucket, isFirst('Adopted'));
      await recordOf(bucket, ({ bucketId }) => bucketId === o.idOf('second'));
      await bind('third');
      await t.resolves(recordOf(bucket, isFirst('Released')));
    });

    await t.test('an adoption that the operator has fenced is Stranded', async (t) => {
      const conditions = [o.condition('Ready', 'False', 'BucketScopeDenied', 'the grant does not allow it')];
      const fenced = { spec: { bucketId: o.idOf('fenced') }, status: { conditions } };
      const bucket = await operator.arrange(o.garageBucket('prod', 'fenced', fenced));
      await finish(bucket);
      t.has(await recordOf(bucket), {
        spec: { cause: 'Stranded', manifest: { spec: { bucketId: o.idOf('fenced') } } },
        status: { phase: 'Released' },
      });
    });

    await t.test('only the last holder of a bucket leaves a Released record', async (t) => {
      await operator.arrange(o.garageCluster('prod', 'apart'));
      const holder = (name, ...changes) =>
        operator.arrange(
          o.garageBucket('prod', name, o.retain, { status: { bucketId: o.idOf('shared') } }, ...changes),
        );
      const holders = [await holder('first'), await holder('second'), await holder('last', o.terminating)];
      await holder('copy-in-other-storage', o.usingCluster('prod', 'apart'));
      const phases = [];
      for (const bucket of holders) {
        await finish(bucket);
        phases.push((await recordOf(bucket)).status.phase);
      }
      t.same(phases, ['Adopted', 'Adopted', 'Released']);
      await barrier();
      t.match(await of(holders[2]), [{ status: { phase: 'Released' } }]);
    });

    await t.test('a manifest that is too large is cut, and the record says what it lacks', async (t) => {
      const metadata = { labels: { team: 'a' }, annotations: { blob: 'x'.repeat(250_000), note: 'small' } };
      const bucket = await operator.arrange(o.garageBucket('prod', 'bloated', o.retain, { metadata }));
      await finish(bucket);
      const { manifest, omitted } = (await recordOf(bucket)).spec;
      t.same(omitted, ['metadata.annotations.blob']);
      t.same([manifest.metadata.labels, manifest.metadata.annotations], [{ team: 'a' }, { note: 'small' }]);
      t.has(manifest.spec, {
        bucketId: o.idOf('bloated'),
        deletionPolicy: 'Retain',
        clusterRef: { name: 'garage' },
      });
    });

    await t.test("a COSI bucket gets one record, with its shadow's count and a GarageBucket", async (t) => {
      const on = { spec: { clusterRef: { namespace: 'prod' }, globalAlias: 'media' } };
      const shadow = await operator.arrange(o.shadow('media', on, o.full));
      const bucket = await operator.arrange(o.cosiBucket('prod', 'media', o.retain));
      await alice.delete(bucket);
      await operator.delete(shadow);
      for (const object of [shadow, bucket]) await operator.patch(object, o.stripped);
      t.has((await recordOf(bucket)).spec, {
        cause: 'Retained',
        driver: o.DRIVER,
        claim: { namespace: 'prod', name: 'media' },
        objectCount: 259,
        manifest: o.garageBucket('prod', 'media', o.asWritten, o.retain, on, {
          spec: { bucketId: o.idOf('media') },
        }),
      });
      await barrier();
      t.same(await of(shadow), []);
    });

    await t.test('a forced access leaves its key ID, once its other finalizer has gone too', async (t) => {
      const finalizers = [o.DRIVER_FINALIZER, 'example.com/other'];
      const access = await operator.arrange(
        o.access('prod', 'key', o.terminating, { metadata: { finalizers } }),
      );
      await admin.patch(access, o.merge(FORCE, { metadata: { finalizers: finalizers.slice(1) } }));
      await barrier();
      t.same(await of(access), []);
      await admin.patch(access, o.stripped);
      t.has((await recordOf(access, ({ by }) => by)).spec, {
        cause: 'Forced',
        keyId: access.status.accountID,
        by: 'admin',
        why: 'Garage is gone',
      });
    });

    await t.test(
      "every forced teardown is recorded, under the operator's churn and beside a slow webhook",
      async (t) => {
        const names = Array.from({ length: 8 }, (_, i) => `churned-${i}`);
        const buckets = await Promise.all(
          names.map((name) => operator.arrange(o.garageBucket('prod', name, o.terminating))),
        );
        const { seen, configuration } = await addSlowWebhook(plane);
        await eventually(
          'the slow webhook',
          async () => (await admin.request('PATCH', `${pathOf(buckets[0])}?dryRun=All`, FORCE), seen.calls),
        );
        const rewrite = (bucket) =>
          operator.request('PATCH', pathOf(bucket), {
            metadata: { annotations: { 'garage.rajsingh.info/finalization-retries': `${serial++}` } },
          });
        for (const bucket of buckets) {
          const churn = keepAsking(async () => (await rewrite(bucket)).status, 1);
          await admin.patch(bucket, FORCE);
          t.ok((await churn.stop())[200] > 0);
        }
        for (const bucket of buckets)
          t.has((await recordOf(bucket)).spec, { cause: 'Forced', by: 'admin', why: 'Garage is gone' });
        const counts = () =>
          Promise.all(names.map((name) => guard.metric('teardown_force_drop_total', { name })));
        await eventually('the counts', async () => (await counts()).every((count) => count === 1));
        const { items } = await admin.call('GET', '/apis/events.k8s.io/v1/events');
        t.same(
          items
            .map(({ regarding }) => regarding.name)
            .filter((name) => names.includes(name))
            .sort(),
          names,
        );
        await admin.delete(configuration);
      },
    );

    await t.test('a release during a broken watch is recorded when the watch is back', async (t) => {
      const known = await operator.arrange(
        o.garageBucket('prod', 'known', o.retain, { spec: { globalAlias: 'known' } }),
      );
      const switched = await operator.arrange(o.garageBucket('prod', 'switched'));
      await barrier();
      api.fail('503');
      await operator.delete(known);
      await operator.patch(known, o.stripped);
      await alice.patch(switched, o.retain);
      await finish(switched);
      const unseen = await operator.arrange(o.garageBucket('prod', 'unseen', o.retain));
      await finish(unseen);
      // The history is gone too, so only a list can show what has happened.
      api.fail('compaction');
      t.has((await recordOf(known)).spec, {
        cause: 'Retained',
        manifest: { spec: { globalAlias: 'known' } },
      });
      for (const bucket of [switched, unseen])
        t.has((await recordOf(bucket, ({ by }) => by)).spec, { cause: 'Retained', by: 'alice' });
      api.recover();
    });

    await t.test('a write that fails changes no verdict, and is logged, counted and retried', async (t) => {
      const { rules } = await admin.get(ROLE);
      await admin.patch(ROLE, { rules: rules.filter(({ resources }) => !resources.includes('leftovers')) });
      await eventually(
        'RBAC',
        async () => (await plane.shell(GUARD_ACCOUNT, 'kubectl auth can-i create leftovers')).code,
      );
      const bucket = await operator.arrange(o.garageBucket('prod', 'late', o.retain, o.terminating));
      const before = await guard.metric('leftover_write_failures_total');
      t.equal(apiOutcome(await alice.request('PATCH', pathOf(bucket), o.stripped)), 'warned BucketRetained');
      await eventually(
        'a second attempt',
        async () => (await guard.metric('leftover_write_failures_total')) > before + 1,
      );
      t.ok(
        guard.log().some(({ msg, id }) => msg.startsWith('cannot write a Leftover') && id === o.idOf('late')),
      );
      await admin.patch(ROLE, { rules });
      t.equal((await recordOf(bucket)).spec.cause, 'Retained');
    });

    await t.test('their CRD cannot be deleted while one is Released, unless it is labelled', async (t) => {
      const crd = o.crd('leftovers.bucket-guard.internal');
      const remove = () => admin.request('DELETE', `${pathOf(crd)}?dryRun=All`);
      const refusal = await remove();
      t.equal(apiOutcome(refusal), 'denied DeleteProtected');
      await must(plane.shell('admin', commandsIn(refusal.json.message).at(-1)));
      t.equal(apiOutcome(await remove()), 'allowed');
      await admin.patch(crd, o.unprotect);
    });

    await t.test('a strip that mode: warn lets through is Stripped', async (t) => {
      t.equal(await guard.metric('internal_errors_total'), 0);
      await guard.stop();
      const crd = `${pathOf(o.crd('leftovers.bucket-guard.internal'))}?dryRun=All`;
      t.equal(apiOutcome(await admin.request('DELETE', crd)), 'allowed', 'an outage does not hold their CRD');
      await applyManifests(plane, guard.port, { policy: { mode: 'warn' } });
      await startReplica(plane, { port: guard.port });
      const bucket = await operator.arrange(o.garageBucket('prod', 'stripped', o.terminating, o.full));
      const strip = async (query = '') =>
        apiOutcome(await alice.request('PATCH', pathOf(bucket) + query, o.stripped));
      await eventually('the new mode', async () => (await strip('?dryRun=All')) === 'warned BucketBlocked');
      await strip();
      t.has((await recordOf(bucket)).spec, { cause: 'Stripped', by: 'alice', objectCount: 259 });
    });
  },
  { programs: ['helm'] },
);
