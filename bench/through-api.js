// What the guard costs a client of the API server. Each contender gets a copy of the GarageBucket CRD in a
// group of its own, so that they can take turns request by request, with nothing reinstalled in between.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathOf } from '../test/support/api-client.js';
import { ControlPlane } from '../test/support/control-plane.js';
import { OWN_CRDS } from '../test/support/crds.js';
import { installGuard, MUTATING, parseManifests, startReplica, VALIDATING } from '../test/support/install.js';
import * as o from '../test/support/objects.js';
import { eventually, freePort } from '../test/support/processes.js';
import { asInPod, asReleasedPod, installedContender, startFloor } from './contenders.js';
import { labelled, STRICT_POLICY } from './fixture.js';
import { alternate, median, report, scaled, timed } from './measure.js';
import { released } from './released.js';

const GROUPS = {
  guard: o.DRIVER,
  bare: 'bare.example.com',
  conditions: 'conditions.example.com',
  idle: 'idle.example.com',
  policy: 'policy.example.com',
  floor: 'floor.example.com',
};
const ROUNDS = scaled(1500);
const ADMISSION = 'admissionregistration.k8s.io/v1';

const inGroup = (object, group) =>
  JSON.parse(JSON.stringify(object).replaceAll(`"${o.DRIVER}"`, `"${group}"`));
const copyOfCrd = (group) =>
  o.merge(inGroup(OWN_CRDS[0], group), {
    metadata: { name: `garagebuckets.${group}` },
    spec: { names: { shortNames: null } },
  });

function admissionPolicy(group) {
  const holds = (object) => `'${o.BUCKET_FINALIZER}' in ${object}.metadata.?finalizers.orValue([])`;
  const validation = {
    expression: `request.userInfo.username == '${o.OPERATOR}' || !(${holds('oldObject')}) || ${holds('object')}
      || !has(oldObject.metadata.deletionTimestamp) || oldObject.spec.deletionPolicy != 'Delete'
      || oldObject.?status.?quotaUsage.?objectCount.orValue(0) == 0`,
    messageExpression: "'[BucketBlocked] GarageBucket ' + oldObject.metadata.name + ' is not empty'",
    reason: 'Forbidden',
  };
  const resourceRules = [
    { apiGroups: [group], apiVersions: ['*'], operations: ['UPDATE'], resources: ['garagebuckets'] },
  ];
  const metadata = { name: 'peer' };
  return [
    {
      apiVersion: ADMISSION,
      kind: 'ValidatingAdmissionPolicy',
      metadata,
      spec: { matchConstraints: { resourceRules }, validations: [validation] },
    },
    {
      apiVersion: ADMISSION,
      kind: 'ValidatingAdmissionPolicyBinding',
      metadata,
      spec: { policyName: 'peer', validationActions: ['Deny'] },
    },
  ];
}

/** The entries for that group's GarageBuckets alone, each with a change. */
function copyOfWebhooks({ apiVersion, kind, webhooks }, group, change) {
  const forBuckets = (rule) => ({
    ...rule,
    apiGroups: [group],
    resources: rule.resources.filter((resource) => resource.split('/')[0] === 'garagebuckets'),
  });
  const entries = webhooks
    .map((entry) => ({
      ...entry,
      rules: entry.rules.map(forBuckets).filter((rule) => rule.resources.length > 0),
      ...change,
    }))
    .filter((entry) => entry.rules.length > 0);
  return { apiVersion, kind, metadata: { name: group }, webhooks: entries };
}

function releasedWebhooks() {
  const manifests = parseManifests(readFileSync(join(released().root, 'manifests/install.yaml'), 'utf8'));
  return manifests.filter((object) => object.webhooks);
}

/** The released server knows only the real group, so it takes the buckets there that have a label. */
async function installReleased(plane, shipped, labels) {
  const { port, ca } = await installedContender(await startReplica(plane, asReleasedPod({})), plane);
  const others = { matchExpressions: Object.keys(labels).map((key) => ({ key, operator: 'DoesNotExist' })) };
  for (const configuration of shipped) {
    const webhooks = configuration.webhooks.map((entry) => ({ ...entry, objectSelector: others }));
    await plane.admin.patch(configuration, { webhooks });
  }
  for (const configuration of releasedWebhooks()) {
    const url = `https://127.0.0.1:${port}${configuration.webhooks[0].clientConfig.service.path}`;
    const change = { clientConfig: { url, caBundle: btoa(ca) }, objectSelector: { matchLabels: labels } };
    await plane.admin.create(copyOfWebhooks(configuration, GROUPS.guard, change));
  }
}

/** Each one's median, after a warm-up. */
async function race(names, rounds, work) {
  const contenders = Object.fromEntries(names.map((name) => [name, () => timed(() => work(name))]));
  await alternate(scaled(200), contenders);
  return Object.fromEntries(
    Object.entries(await alternate(rounds, contenders)).map(([name, times]) => [name, median(times)]),
  );
}

export async function throughApi() {
  console.log('Through the API server, one request at a time');
  const plane = await ControlPlane.start([...OWN_CRDS, ...Object.values(GROUPS).slice(1).map(copyOfCrd)], {
    realistic: true,
  });
  const policy = process.env.BENCH_POLICY === 'default' ? {} : STRICT_POLICY;
  await installGuard(plane, { ...asInPod(), values: { policy } });
  const shipped = await Promise.all([VALIDATING, MUTATING].map(plane.admin.get));
  const alice = plane.as('alice');
  const bucket = (who, name, ...changes) =>
    o.garageBucket('default', name, labelled, o.full, { apiVersion: `${GROUPS[who]}/v1beta1` }, ...changes);
  for (const who of Object.keys(GROUPS)) {
    await plane.operator.arrange(bucket(who, 'live'));
    await plane.operator.arrange(bucket(who, 'blocked', o.terminating));
  }

  const never = { matchConditions: [{ name: 'never', expression: 'false' }] };
  for (const configuration of shipped)
    await plane.admin.create(copyOfWebhooks(configuration, GROUPS.idle, never));
  // Any write that these send on fails, so only their conditions can be what is timed.
  const nowhere = { clientConfig: { url: `https://127.0.0.1:${await freePort()}/` }, failurePolicy: 'Fail' };
  for (const configuration of shipped)
    await plane.admin.create(copyOfWebhooks(configuration, GROUPS.conditions, nowhere));
  const live = Object.fromEntries(Object.keys(GROUPS).map((who) => [who, bucket(who, 'live')]));
  let serial = 0;
  const written = await race(['guard', 'conditions', 'bare', 'idle'], ROUNDS, async (who) => {
    await alice.patch(live[who], { metadata: { labels: { serial: `${serial++}` } } });
    await plane.operator.patch(live[who], { status: { observedGeneration: serial } }, '/status');
  });
  report("a user's write and the operator's, unguarded", written.bare, 'ms');
  report('ordinary writes, guarded / unguarded', written.guard / written.bare, 'x', { atMost: 1.06 });
  report('the same with the conditions, and no replica that watches', written.conditions / written.bare, 'x');
  report('the same with conditions that are just `false`', written.idle / written.bare, 'x');

  const floor = await startFloor();
  const direct = {
    clientConfig: { url: `https://127.0.0.1:${floor.port}/`, caBundle: btoa(floor.ca) },
    matchConditions: [],
  };
  await plane.admin.create(
    copyOfWebhooks({ ...shipped[0], webhooks: shipped[0].webhooks.slice(0, 1) }, GROUPS.floor, direct),
  );
  for (const object of admissionPolicy(GROUPS.policy)) await plane.admin.create(object);
  const paths = Object.fromEntries(Object.keys(GROUPS).map((who) => [who, pathOf(bucket(who, 'blocked'))]));
  const labels = { contender: 'released' };
  const ofReleased = bucket('guard', 'blocked-released', o.terminating, { metadata: { labels } });
  await plane.operator.arrange(ofReleased);
  await installReleased(plane, shipped, labels);
  paths.released = pathOf(ofReleased);
  const strip = (who, client = alice, query = '') => client.request('PATCH', paths[who] + query, o.stripped);
  const refusals = {
    guard: /webhook.*BucketBlocked/,
    released: /webhook.*BucketBlocked/,
    policy: /ValidatingAdmissionPolicy.*BucketBlocked/,
    floor: /without explanation/,
  };
  for (const [who, refusal] of Object.entries(refusals)) {
    await eventually(`${who} to refuse`, async () =>
      refusal.test((await strip(who, alice, '?dryRun=All')).json.message),
    );
    if (who !== 'floor') assert.equal((await strip(who, plane.operator, '?dryRun=All')).status, 200);
  }
  const refused = await race(Object.keys(refusals), ROUNDS, async (who) =>
    assert.match((await strip(who)).json.message, refusals[who]),
  );
  report('a strip refused by the guard', refused.guard, 'ms');
  report('a refused strip, guard / ValidatingAdmissionPolicy', refused.guard / refused.policy, 'x', {
    atMost: 1.5,
  });
  report('the same for the released server', refused.released / refused.policy, 'x');
  report('the same for the floor as a webhook, with no conditions', refused.floor / refused.policy, 'x');
  await floor.server.stop();
  await plane.stop();
}
