// Two replicas behind one Service, and what the tests of their records share. The test plays the operator.
import { once } from 'node:events';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { mapLimited } from '../../dist/cluster/limit.js';
import { answersProbe, applyManifests } from './install.js';
import * as o from './objects.js';
import { eventually, must } from './processes.js';
import { startService } from './service.js';

const recordsOf = (plural) => `/apis/bucket-guard.internal/v1alpha1/${plural}`;

export class Recorded {
  /** Every replica that has run, and those that still do. */
  all = [];
  running = [];

  static async start(plane, { values, ...options } = {}) {
    const world = Object.assign(new Recorded(), { plane, options, service: await startService(plane) });
    await applyManifests(plane, world.service.port, values);
    await world.add();
    await world.add();
    await eventually('the API server to call the guard', () => answersProbe(plane));
    return world;
  }

  async add() {
    const replica = await this.service.add(this.options);
    this.all.push(replica);
    this.running.push(replica);
  }

  /** As a Deployment does it: a new replica is ready before an old one is told to stop. */
  async rollingUpdate() {
    const ends = [];
    for (const old of this.running.splice(0)) {
      await this.add();
      ends.push(this.service.terminate(old));
    }
    await Promise.all(ends);
  }

  leftovers = async () => (await this.plane.admin.call('GET', recordsOf('leftovers'))).items;

  entries = async (namespace) =>
    (
      await this.plane.admin.call(
        'GET',
        `${recordsOf('historyentries')}?labelSelector=bucket-guard/namespace=${namespace}`,
      )
    ).items;

  history = async (...args) =>
    JSON.parse((await must(this.plane.cli('admin', ['history', '--output=json', ...args]))).stdout).items;

  logged = (message) => this.all.flatMap((replica) => replica.log()).filter(({ msg }) => msg === message);

  buckets(namespace, count, ...changes) {
    const names = Array.from({ length: count }, (_, i) => `${namespace}-${i}`);
    return mapLimited(names, (name) =>
      this.plane.operator.arrange(o.garageBucket(namespace, name, ...changes)),
    );
  }

  release = (objects) => mapLimited(objects, (object) => this.plane.operator.patch(object, o.stripped));
}

/** Has the API server refuse every write to a bucket by that user, after the guard has allowed it. */
export async function refuseWritesBy(plane, user) {
  const server = createServer(plane.tls, async (request, response) => {
    const review = await json(request);
    // The API server asks its webhooks side by side, and the guard has to have answered.
    await sleep(300);
    const answer = { uid: review.request.uid, allowed: false, status: { message: 'refused by another' } };
    response
      .setHeader('content-type', 'application/json')
      .end(JSON.stringify({ ...review, response: answer }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  plane.adopt({ stop: () => server.close().closeAllConnections() });
  const operations = ['CREATE', 'UPDATE', 'DELETE'];
  await plane.bind('editor', user);
  await plane.admin.create({
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'ValidatingWebhookConfiguration',
    metadata: { name: 'refuser' },
    webhooks: [
      {
        name: 'refuser.example.com',
        rules: [{ apiGroups: [o.DRIVER], apiVersions: ['*'], operations, resources: ['garagebuckets'] }],
        matchConditions: [{ name: 'one-user', expression: `request.userInfo.username == '${user}'` }],
        clientConfig: { url: `https://127.0.0.1:${server.address().port}/`, caBundle: btoa(plane.ca) },
        sideEffects: 'None',
        admissionReviewVersions: ['v1'],
      },
    ],
  });
  const path = '/apis/garage.rajsingh.info/v1beta1/namespaces/default/garagebuckets?dryRun=All';
  await eventually('the other webhook', async () =>
    (await plane.as(user).request('POST', path, o.garageBucket('default', 'probe'))).text.includes(
      'by another',
    ),
  );
}
