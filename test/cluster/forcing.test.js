import { setTimeout as sleep } from 'node:timers/promises';
import { pathOf } from '../support/api-client.js';
import { onCluster } from '../support/cluster-test.js';
import {
  apiOutcome,
  commandsIn,
  outcome,
  patchCommand,
  stripCommand,
  withReason,
} from '../support/kubectl.js';
import { sumMetric } from '../support/http.js';
import { GUARD_ACCOUNT, startReplica, VALIDATING } from '../support/install.js';
import * as o from '../support/objects.js';
import { eventually, must } from '../support/processes.js';
import { adminSecret, World } from '../support/world.js';

const FORCE = { metadata: { ...o.forced().metadata, finalizers: [] } };

onCluster(
  'forced teardown',
  async (t, plane) => {
    const world = await World.start(plane, { args: ['--max-teardown-wait=1s'] });
    const { guard, alice, garage } = world;
    const events = async ({ metadata }) =>
      (await plane.admin.call('GET', '/apis/events.k8s.io/v1/events')).items.filter(
        (e) => e.regarding.uid === metadata.uid,
      );
    const count = ({ metadata: { name } }, replica = guard) =>
      replica.metric('teardown_force_drop_total', { name });
    const forceCommand = (object, stall) =>
      eventually(`${object.metadata.name} to stall`, async () => {
        const { stderr } = await plane.shell('alice', stripCommand(object));
        return stderr.includes(`(${stall})`) && withReason(commandsIn(stderr).at(-1));
      });
    async function recorded(t, object, reason) {
      await eventually('the count', () => count(object));
      t.equal(await guard.metric('teardown_force_drop_total', { name: object.metadata.name, reason }), 1);
      const [event, ...more] = await events(object);
      t.match(
        { event, more: more.length },
        { event: { type: 'Warning', reason: 'TeardownForced' }, more: 0 },
      );
      t.match(event.note, new RegExp(`forced the teardown \\(${reason}\\) after waiting \\d+s`));
      return event;
    }

    await t.test('unauthorized: it takes the verb, and a dry run leaves no record', async (t) => {
      await world.cluster('locked');
      const { object, id } = await world.bucket('locked', 'no-token');
      await alice.patch(adminSecret('locked'), { stringData: { 'admin-token': 'wrong' } });
      await alice.delete(object);
      const command = await forceCommand(object, 'unauthorized');
      const denial = await plane.shell('alice', command);
      t.equal(outcome(denial), 'denied ForceNotAuthorized');
      const canI = commandsIn(denial.stderr).at(-1);
      t.equal((await plane.shell('alice', canI)).stdout, 'no\n');

      await plane.bind('bucket-guard-force-teardown', 'developers', 'Group');
      await eventually('the binding', async () => (await plane.shell('alice', canI)).stdout === 'yes\n');
      await eventually(
        'the dry run',
        async () =>
          outcome(await plane.shell('alice', `${command} --dry-run=server`)) === 'warned TeardownForced',
      );
      t.same([await events(object), await count(object)], [[], 0]);

      t.equal(outcome(await plane.shell('alice', command)), 'warned TeardownForced');
      const { note, metadata } = await recorded(t, object, 'unauthorized');
      t.match(note, new RegExp(`^alice .*bucket ${id}.*"cleanup is stalled".*API error \\(status 403\\)`));
      t.equal(metadata.namespace, 'locked');
      t.ok(await garage.has('Bucket', id), 'the bucket is indeed left in Garage');
    });

    await t.test('permanent: an access whose GarageCluster is gone, one finalizer at a time', async (t) => {
      const cluster = await world.cluster('lost');
      const { access, keyId } = await world.cosi('lost', 'orphan', cluster);
      await alice.delete(cluster);
      await world.gone(cluster);
      await alice.delete(access);
      await forceCommand(access, 'permanent');
      const first = o.merge(o.forced('first'), { metadata: { finalizers: [o.COSI_FINALIZER] } });
      t.equal(outcome(await plane.shell('alice', patchCommand(access, first))), 'warned TeardownForced');
      t.match((await recorded(t, access, 'permanent')).note, `key ${keyId}`);
      t.equal(
        outcome(await plane.shell('alice', await forceCommand(access, 'permanent'))),
        'warned TeardownForced',
      );
      await world.gone(access);
      await sleep(500);
      await recorded(t, access, 'permanent');
    });

    await t.test('a Blocked bucket is not forced, even by a cluster admin', async (t) => {
      await world.cluster('prod');
      const { object } = await world.bucket('prod', 'blocked', { full: true });
      await alice.delete(object);
      await sleep(2100);
      t.equal(outcome(await plane.shell('admin', patchCommand(object, FORCE))), 'denied BucketBlocked');
    });

    await world.standIn.stop();
    const stalled = async (namespace, name) => {
      await plane.namespace(namespace);
      const object = await plane.operator.arrange(o.garageBucket(namespace, name, o.terminating));
      return [object, await forceCommand(object, 'timed_out')];
    };

    await t.test('timed_out: in a terminating namespace, which then goes', async (t) => {
      const [object, command] = await stalled('closing', 'abandoned');
      await alice.delete(o.namespace('closing'));
      await must(plane.shell('admin', command));
      t.match(await recorded(t, object, 'timed_out'), {
        metadata: { namespace: 'default' },
        regarding: { namespace: 'closing' },
      });
      await world.gone(o.namespace('closing'));
    });

    await t.test('a request that another webhook refuses leaves no record', async (t) => {
      const [object, command] = await stalled('prod', 'vetoed');
      const [{ rules, clientConfig }] = (await plane.admin.get(VALIDATING)).webhooks;
      const veto = await plane.admin.create({
        ...VALIDATING,
        metadata: { name: 'veto' },
        webhooks: [
          {
            name: 'veto.example.com',
            rules,
            clientConfig: { service: { ...clientConfig.service, path: '/absent' } },
            sideEffects: 'None',
            admissionReviewVersions: ['v1'],
          },
        ],
      });
      await eventually(
        'the veto',
        async () => outcome(await plane.shell('admin', `${command} --dry-run=server`)) === 'unreachable',
      );
      t.equal(outcome(await plane.shell('admin', command)), 'unreachable');
      await eventually('the guard to allow it', () =>
        guard.log().some((line) => line.object?.endsWith('vetoed') && line.why && !line.dryRun),
      );
      await plane.admin.delete(veto);

      // Nor when the object later goes in the ordinary way.
      await eventually(
        'the veto to end',
        async () => apiOutcome(await alice.request('PATCH', pathOf(object), o.retain)) !== 'unreachable',
      );
      await sleep(1000);
      await plane.operator.patch(object, o.stripped);
      await sleep(1000);
      t.same([await events(object), await count(object)], [[], 0]);
    });

    await t.test('a request retried against two replicas is recorded once', async (t) => {
      const [object, command] = await stalled('prod', 'retried');
      const second = await startReplica(plane, { args: ['--max-teardown-wait=1s'] });
      const ca = atob((await plane.admin.get(VALIDATING)).webhooks[0].clientConfig.caBundle);
      const attempt = o.updating(await alice.get(object), FORCE, {
        userInfo: { username: 'admin', groups: ['system:masters'] },
      });
      for (const replica of [guard, second, second])
        t.ok((await replica.post('/validate', attempt, { ca })).json.response.allowed);
      await must(plane.shell('admin', command));
      const total = async () => (await count(object)) + (await count(object, second));
      await eventually('the count', total);
      await sleep(1000);
      t.same([await total(), (await events(object)).length], [1, 1]);
      await second.stop();
    });

    await t.test('the gauges count what is terminating, by state', async (t) => {
      await plane.operator.arrange(o.cosiBucket('prod', 'held', o.terminating));
      await plane.operator.arrange(o.shadow('held', o.full));
      await plane.operator.arrange(o.access('prod', 'held', o.terminating));
      const text = await eventually('the Held access', async () => {
        const { text } = await guard.probe('/metrics');
        return (
          text.includes('terminating_objects{kind="BucketAccess",state="Held"} 1') &&
          text.includes('"Bucket",state="Blocked"} 1') &&
          text
        );
      });
      t.same(
        text.split('\n').filter((line) => /^bucket_guard_terminating_objects.* [1-9]/.test(line)),
        [
          'bucket_guard_terminating_objects{kind="GarageBucket",state="Blocked"} 1',
          'bucket_guard_terminating_objects{kind="Bucket",state="Blocked"} 1',
          'bucket_guard_terminating_objects{kind="BucketAccess",state="Held"} 1',
        ],
      );
      t.ok(
        sumMetric(text, 'bucket_guard_oldest_terminating_seconds', {
          kind: 'GarageBucket',
          state: 'Blocked',
        }) >= 2,
      );
      t.ok(await guard.metric('last_scan_timestamp_seconds'));
    });

    await t.test('an Event that cannot be written changes neither the verdict nor the count', async (t) => {
      const [object, command] = await stalled('prod', 'unrecorded');
      const role = await plane.admin.get({
        apiVersion: 'rbac.authorization.k8s.io/v1',
        kind: 'ClusterRole',
        metadata: { name: 'bucket-guard' },
      });
      await plane.admin.patch(role, {
        rules: role.rules.filter(({ resources }) => !resources.includes('events')),
      });
      await eventually(
        'RBAC',
        async () => (await plane.shell(GUARD_ACCOUNT, 'kubectl auth can-i create events.events.k8s.io')).code,
      );
      t.equal(outcome(await plane.shell('admin', command)), 'warned TeardownForced');
      await eventually('the count', () => count(object));
      t.same(await events(object), []);
    });
  },
  { programs: ['garage'] },
);
