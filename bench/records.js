// What the records cost, and whether they are complete under load. Two replicas, and the script plays the operator.
import { setTimeout as sleep } from 'node:timers/promises';
import { pathOf } from '../test/support/api-client.js';
import { ControlPlane } from '../test/support/control-plane.js';
import { OWN_CRDS } from '../test/support/crds.js';
import { sumMetric } from '../test/support/http.js';
import { webhookCalls } from '../test/support/install.js';
import * as o from '../test/support/objects.js';
import { eventually } from '../test/support/processes.js';
import { Recorded } from '../test/support/records.js';
import { IMAGE_COMMAND } from './contenders.js';
import { cpuSeconds, peakMiB, report, scaled, timed } from './measure.js';

const [BUCKETS, BLOATED] = [scaled(1000), scaled(600)];
const count = (number) => number.toLocaleString('en');

/** Resolves to how many there are once that is all of them, or after a minute. */
async function settled(find, wanted) {
  let found = [];
  await eventually(
    'the records',
    async () => (found = await find()).length >= wanted || sleep(1000),
    60_000,
  ).catch(() => undefined);
  return found.length;
}

async function namespaceDeleted(world, namespace, meanwhile) {
  const { plane } = world;
  await plane.namespace(namespace);
  const buckets = await world.buckets(namespace, BUCKETS, o.usingCluster('storage'));
  const complete = async () =>
    (await world.entries(namespace)).filter(
      ({ spec }) => spec.by === 'alice' && spec.via?.name === namespace && spec.outcome === 'Destroyed',
    );
  await plane.as('alice').delete(o.namespace(namespace));
  const other = meanwhile?.();
  await eventually(
    'every deletion',
    async () =>
      (await plane.admin.list(buckets[0])).every(({ metadata }) => metadata.deletionTimestamp) || sleep(1000),
  );
  await world.release(buckets);
  let found;
  const lagMs = await timed(async () => (found = await settled(complete, BUCKETS)));
  await other;
  return { found, lagMs };
}

async function history(world) {
  const spent = () => world.running.reduce((sum, replica) => sum + cpuSeconds(replica), 0);
  const [cpu, requests] = [spent(), await requestsFor(world.plane, 'historyentries')];
  const { lagMs } = await namespaceDeleted(world, 'steady');
  await sleep(5000);
  report(
    `history of ${count(BUCKETS)} buckets: CPU of both replicas, for each`,
    ((spent() - cpu) * 1000) / BUCKETS,
    'ms',
  );
  report('  requests for each', ((await requestsFor(world.plane, 'historyentries')) - requests) / BUCKETS);
  report('  bytes stored for each', JSON.stringify(await world.entries('steady')).length / BUCKETS, 'B');
  report('  complete, after the last bucket has gone', lagMs, 'ms');
  const { found } = await namespaceDeleted(world, 'rolling', () => world.rollingUpdate());
  report('  entries with name and outcome, across a rolling update', found, '', { atLeast: BUCKETS });
}

async function requestsFor(plane, resource) {
  const { text } = await plane.admin.request('GET', '/metrics');
  return sumMetric(text, 'apiserver_request_total', { resource });
}

async function stranded(world, namespace, what, next) {
  const { plane } = world;
  await plane.namespace(namespace);
  const cluster = await plane.operator.arrange(o.garageCluster(namespace, 'garage', o.stripped));
  const buckets = await world.buckets(namespace, BUCKETS, o.full, o.terminating);
  await plane.operator.delete(cluster);
  await world.release(buckets);
  await next();
  const recorded = async () =>
    (await world.leftovers()).filter(
      ({ spec }) => spec.cause === 'Stranded' && spec.object.namespace === namespace,
    );
  report(`stranded buckets recorded, ${what}`, await settled(recorded, BUCKETS), '', { atLeast: BUCKETS });
}

async function bloated(world) {
  const { plane } = world;
  await plane.namespace('bloated');
  const annotations = { 'example.com/blob': 'x'.repeat(250_000) };
  const buckets = await world.buckets('bloated', BLOATED, o.usingCluster('storage'), o.retain, {
    metadata: { annotations },
  });
  await world.add();
  const peak = Math.max(...world.running.map(peakMiB));
  report(`peak memory with ${BLOATED} Retain buckets of 250 kB`, peak, 'MiB', { atMost: 192 });
  for (const bucket of buckets) await plane.operator.call('DELETE', pathOf(bucket));
  await world.release(buckets);
  await settled(async () => (await world.leftovers()).filter(({ spec }) => spec.omitted), BLOATED);
  report('  and once they have all gone', Math.max(...world.running.map(peakMiB)), 'MiB', { atMost: 192 });
}

async function ordinaryWrites({ plane }) {
  const bucket = await plane.operator.arrange(o.garageBucket('storage', 'ordinary'));
  const calls = async () => Object.values(await webhookCalls(plane)).reduce((sum, one) => sum + one);
  const before = await calls();
  for (let i = 0; i < 50; i++) {
    await plane.as('alice').patch(bucket, { metadata: { labels: { round: `${i}` } } });
    await plane.operator.patch(bucket, { status: { size: `${i} B` } }, '/status');
  }
  report('calls to the guard for 100 ordinary writes', (await calls()) - before, '', { atMost: 0 });
}

export async function records() {
  console.log('History and Leftovers, with two replicas');
  const plane = await ControlPlane.start(OWN_CRDS);
  plane.startControllers();
  const world = await Recorded.start(plane, { command: IMAGE_COMMAND });
  await plane.namespace('storage');
  await plane.operator.arrange(o.garageCluster('storage', 'garage'));
  await ordinaryWrites(world);
  await history(world);
  const createAgain = () => plane.operator.arrange(o.garageCluster('again', 'garage'));
  await stranded(world, 'again', 'with their cluster created again', createAgain);
  await stranded(world, 'updated', 'across a rolling update', () => world.rollingUpdate());
  await bloated(world);
  await plane.stop();
}
