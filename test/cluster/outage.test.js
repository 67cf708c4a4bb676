import { pathOf } from '../support/api-client.js';
import { onCluster, onRealCrds } from '../support/cluster-test.js';
import { apiOutcome } from '../support/kubectl.js';
import {
  applyManifests,
  installGuard,
  startReplica,
  VALIDATING,
  MUTATING,
  webhookCalls,
} from '../support/install.js';
import * as o from '../support/objects.js';
import { eventually } from '../support/processes.js';

const STORED = {
  plain: o.garageBucket('prod', 'plain'),
  full: o.garageBucket('prod', 'full', o.full),
  kept: o.garageBucket('prod', 'kept', o.retain),
  precious: o.garageBucket('prod', 'precious', o.protect),
  blocked: o.garageBucket('prod', 'blocked', o.terminating, o.full),
  releasing: o.garageBucket('prod', 'releasing', o.terminating, o.retain),
  cosi: o.cosiBucket('prod', 'cosi'),
  shadow: o.shadow('cosi'),
  claim: o.claim('prod', 'cosi'),
  access: o.access('prod', 'cosi', o.terminating),
  cluster: o.garageCluster('prod', 'garage'),
  goingCluster: o.garageCluster('prod', 'going', o.terminating),
  goingNamespace: o.namespace('going', o.terminating),
};

const GUARDED_CRD = o.crd('garagebuckets.garage.rajsingh.info');

async function setUp(plane, options) {
  const guard = await installGuard(plane, options);
  await plane.namespace('prod');
  for (const object of Object.values(STORED)) await plane.operator.arrange(object);
  const dryRun = async (user, method, path, body) => {
    const headers = { 'impersonate-user': user, 'impersonate-group': 'system:masters' };
    return apiOutcome(await plane.admin.request(method, `${path}?dryRun=All`, body, headers));
  };
  return {
    guard,
    dryRun,
    patch: (object, change, user = 'alice', sub = '') => dryRun(user, 'PATCH', pathOf(object) + sub, change),
    remove: (object, user = 'alice') => dryRun(user, 'DELETE', pathOf(object)),
  };
}

onRealCrds('the guard is out of the way', async (t, plane) => {
  const { guard, dryRun, patch, remove } = await setUp(plane);
  const { operator } = plane;

  await t.test("ordinary writes and the operator's retry loop call it zero times", async (t) => {
    const before = await webhookCalls(plane);
    const alice = plane.as('alice');
    for (const make of [o.garageBucket, o.cosiBucket, o.claim, o.access, o.garageCluster]) {
      const object = make('prod', 'ordinary');
      await alice.create(o.merge(object, o.asWritten));
      await operator.patch(object, { metadata: { finalizers: object.metadata.finalizers ?? [] } });
      if (object.status) await operator.patch(object, { status: object.status }, '/status');
      await alice.patch(object, { metadata: { labels: { team: 'a' } } });
      await operator.delete(object);
      await operator.patch(object, o.stripped).catch((error) => t.equal(error.status, 404));
    }
    for (let retry = 0; retry < 20; retry++) {
      await operator.patch(STORED.blocked, {
        metadata: { annotations: { 'garage.rajsingh.info/finalization-retries': `${retry}` } },
      });
      await operator.patch(STORED.blocked, o.refusedByGarage, '/status');
    }
    t.same(await webhookCalls(plane), before);
    await patch(STORED.blocked, o.stripped);
    t.same(
      await webhookCalls(plane),
      { ...before, enforce: before.enforce + 1 },
      'the count does move for a strip',
    );
  });

  await guard.stop();

  await t.test('while it is down, these still work', async (t) => {
    const works = {
      'the operator removing its finalizer': patch(STORED.blocked, o.stripped, o.OPERATOR),
      'the operator deleting a shadow': remove(STORED.shadow, o.OPERATOR),
      'the COSI controller releasing an access': patch(STORED.access, o.stripped, o.COSI_CONTROLLER),
      'the garbage collector deleting a shadow': remove(STORED.shadow, o.GARBAGE_COLLECTOR),
      'the garbage collector deleting a full bucket': remove(STORED.full, o.GARBAGE_COLLECTOR),
      'the garbage collector orphaning a bucket': patch(
        STORED.blocked,
        { metadata: { ownerReferences: [] } },
        o.GARBAGE_COLLECTOR,
      ),
      'the namespace controller deleting a full bucket': remove(STORED.full, o.NAMESPACE_CONTROLLER),
      'creating a bucket': dryRun(
        'alice',
        'POST',
        '/apis/garage.rajsingh.info/v1beta1/namespaces/prod/garagebuckets',
        o.garageBucket('prod', 'new'),
      ),
      'editing a bucket': patch(STORED.plain, { spec: { globalAlias: 'x' } }),
      'Delete to Retain': patch(STORED.blocked, o.retain),
      'Delete to Retain on a COSI Bucket': patch(STORED.cosi, o.retain),
      'deleting an unprotected bucket': remove(STORED.full),
      'deleting a claim': remove(STORED.claim),
      'deleting a namespace': remove(o.namespace('prod')),
      'deleting a cluster': remove(STORED.cluster),
      'deleting a CRD that is not guarded': remove(o.crd('bucketclasses.objectstorage.k8s.io')),
      'the garbage collector deleting a guarded CRD': remove(GUARDED_CRD, o.GARBAGE_COLLECTOR),
      'finalizing a cluster': patch(STORED.goingCluster, o.stripped),
      'finalizing a namespace': dryRun(
        'alice',
        'PUT',
        '/api/v1/namespaces/going/finalize',
        o.namespace('going', { spec: { finalizers: [] } }),
      ),
    };
    for (const [what, result] of Object.entries(works)) t.equal(await result, 'allowed', what);
  });

  await t.test('while it is down, these are refused', async (t) => {
    const refused = {
      'stripping a Blocked bucket': patch(STORED.blocked, o.stripped),
      'stripping a Releasing bucket': patch(STORED.releasing, o.stripped),
      'stripping a live bucket': patch(STORED.plain, o.stripped),
      'stripping an access': patch(STORED.access, o.stripped),
      'Retain to Delete': patch(STORED.kept, o.toDelete),
      "a shadow's policy": patch(STORED.shadow, o.retain),
      'another cluster': patch(STORED.plain, { spec: { clusterRef: { name: 'other' } } }),
      'clearing the bucket ID': patch(STORED.plain, { status: { bucketId: null } }, 'alice', '/status'),
      'deleting a shadow': remove(STORED.shadow),
      'deleting a guarded CRD': remove(GUARDED_CRD),
      'deleting a protected bucket': remove(STORED.precious),
      'the namespace controller deleting a protected bucket': remove(STORED.precious, o.NAMESPACE_CONTROLLER),
    };
    for (const [what, result] of Object.entries(refused)) t.equal(await result, 'unreachable', what);
  });
});

onCluster(
  "the chart's policy reaches the webhooks",
  async (t, plane) => {
    const { guard, patch, remove } = await setUp(plane, { values: { policy: { nonEmptyDelete: 'deny' } } });
    const becomes = (request, expected) => eventually(expected, async () => (await request()) === expected);

    await t.test(
      'nonEmptyDelete: deny refuses full buckets, and fails closed for buckets and claims',
      async (t) => {
        t.equal(await remove(STORED.full), 'denied BucketNotEmpty');
        t.equal(await remove(STORED.plain), 'allowed');
        t.equal(await remove(STORED.full, o.GARBAGE_COLLECTOR), 'warned BucketNotEmpty');
        await guard.stop();
        for (const name of ['full', 'cosi', 'claim'])
          t.equal(await remove(STORED[name]), 'unreachable', name);
        t.equal(await remove(STORED.full, o.GARBAGE_COLLECTOR), 'allowed');
        t.equal(await remove(o.namespace('prod')), 'allowed');
      },
    );

    for (const [mode, seen] of [
      ['warn', 'warned BucketBlocked'],
      ['audit', 'allowed'],
    ]) {
      await t.test(`mode: ${mode} refuses nothing, up or down`, async (t) => {
        await applyManifests(plane, guard.port, { policy: { mode } });
        const entries = [
          ...(await plane.admin.get(VALIDATING)).webhooks,
          ...(await plane.admin.get(MUTATING)).webhooks,
        ];
        t.same(
          entries.map((entry) => entry.failurePolicy),
          Array(6).fill('Ignore'),
        );
        await becomes(() => patch(STORED.blocked, o.stripped), 'allowed');

        const replica = await startReplica(plane, { port: guard.port });
        t.equal(await patch(STORED.blocked, o.stripped), seen);
        const line = await eventually('the log line', () =>
          replica.log().find(({ reason }) => reason === 'BucketBlocked'),
        );
        t.match(line, { decision: mode, wouldDeny: true, user: 'alice', dryRun: true });
        const live = await plane.as('alice').call('PATCH', `${pathOf(STORED.plain)}?dryRun=All`, o.stripped);
        t.equal(live.metadata.finalizers, undefined, 'finalizers are not put back');
        await replica.stop();
      });
    }
  },
  { programs: ['helm'] },
);
