// Today's server beside the released one, among many buckets. BENCH_SCALE=0.1 makes every size and wait a tenth.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathOf } from '../test/support/api-client.js';
import { send } from '../test/support/http.js';
import { apiOutcome } from '../test/support/kubectl.js';
import * as o from '../test/support/objects.js';
import { reportAudit, timeAudit } from './audit.js';
import { labelled } from './fixture.js';
import { LargeCluster, onStorage, range, STORAGE, verdictOnDelete } from './large-cluster.js';
import {
  alternate,
  cpuSeconds,
  median,
  peakMiB,
  ratio,
  report,
  residentMiB,
  scaled,
  timed,
} from './measure.js';

const [FEW, MANY] = [scaled(1000), scaled(10_000)];
const PREVIEWS = scaled(100);
const [BLOCKED, REWRITES_A_SECOND, CHURN_MS] = [scaled(50), 18, scaled(60_000)];
// The mean life of a watch.
const IDLE_MS = scaled(120_000);

const WARNED = 'warned BucketNotEmpty';
const count = (number) => number.toLocaleString('en');

/** Only today's server is held to a target. */
const reportOf = (name, what, value, unit, target) =>
  report(`${name}: ${what}`, value, unit, name === 'today' ? target : {});

const eachServer = ({ servers }, work) =>
  Object.fromEntries(Object.entries(servers).map(([name, server]) => [name, work(server)]));

async function timeVerdicts(cluster, object) {
  const contenders = eachServer(
    cluster,
    (server) => () => timed(async () => assert.equal(await verdictOnDelete(server, object), WARNED)),
  );
  await alternate(1, contenders);
  return alternate(7, contenders);
}

async function verdicts(cluster) {
  await cluster.growTo(FEW);
  const few = await timeVerdicts(cluster, STORAGE);
  const auditOfFew = await timeAudit(cluster, FEW);
  await cluster.growTo(MANY);
  const many = await timeVerdicts(cluster, STORAGE);
  const tenant = await timeVerdicts(cluster, o.namespace('tenant-0'));
  for (const name of Object.keys(cluster.servers)) {
    const [small, large] = [median(few[name]), median(many[name])];
    reportOf(name, `the verdict on a GarageCluster with ${count(MANY)} buckets`, large, 'ms');
    reportOf(name, `the same, against ${count(FEW)}`, large / small, 'x', { atMost: MANY / FEW });
    reportOf(name, 'the verdict on a namespace of ten buckets', median(tenant[name]), 'ms');
  }
  report('the verdict on the GarageCluster, today / released', ratio(many.today, many.released), 'x', {
    atMost: 1,
  });
  reportAudit(auditOfFew, await timeAudit(cluster, MANY));
}

function peakMemory(cluster, when) {
  const peaks = eachServer(cluster, ({ server }) => peakMiB(server));
  for (const [name, peak] of Object.entries(peaks)) reportOf(name, `peak memory ${when}`, peak, 'MiB');
  report('the same, today / released', peaks.today / peaks.released, 'x', { atMost: 1 });
}

/** Keeps to the rate if the API server can, and resolves to how many writes it made. */
async function rewrite(plane, bucket, until) {
  const started = performance.now();
  let writes = 0;
  while (performance.now() < until) {
    await plane.operator.patch(bucket, { status: { observedGeneration: ++writes } }, '/status');
    const early = started + (writes * 1000) / REWRITES_A_SECOND - performance.now();
    if (early > 0) await sleep(early);
  }
  return writes;
}

/** Protects a bucket or stops protecting it, and asks at once about its namespace, whose verdict must follow. */
async function followLabel(plane, contender, namespace, until) {
  const seen = { stale: [], ms: [], resident: [] };
  for (let isProtected = true; performance.now() < until; isProtected = !isProtected) {
    await plane.admin.patch(o.garageBucket(namespace, namespace), isProtected ? o.protect : o.unprotect);
    const asked = performance.now();
    const verdict = await verdictOnDelete(contender, o.namespace(namespace));
    seen.ms.push(performance.now() - asked);
    if (verdict !== (isProtected ? 'denied DeleteProtected' : WARNED)) seen.stale.push(verdict);
    seen.resident.push(residentMiB(contender.server));
    await sleep(250);
  }
  return seen;
}

const quarter = (values, index) =>
  values.slice(Math.floor((values.length * index) / 4), Math.ceil((values.length * (index + 1)) / 4));

async function churn(cluster) {
  const { plane, servers } = cluster;
  const names = Object.keys(servers);
  const bucket = (namespace, name, ...changes) =>
    o.garageBucket(namespace, name, onStorage, labelled, o.full, ...changes);
  const blocked = range(BLOCKED).map((i) =>
    bucket('default', `blocked-${i}`, o.refusedByGarage, o.terminating),
  );
  await cluster.arrange([blocked, ...names.map((name) => [o.namespace(name), bucket(name, name)])]);

  const cpu = eachServer(cluster, ({ server }) => cpuSeconds(server));
  const until = performance.now() + CHURN_MS;
  const [writes, seen] = await Promise.all([
    Promise.all(blocked.map((object) => rewrite(plane, object, until))),
    Promise.all(names.map((name) => followLabel(plane, servers[name], name, until))),
  ]);
  const rate = Math.round((median(writes) * 1000) / CHURN_MS);
  report(`rewrites a second of each of ${BLOCKED} blocked buckets`, rate, '', { atLeast: REWRITES_A_SECOND });
  for (const [i, name] of names.entries()) {
    const { stale, ms, resident } = seen[i];
    const growth = median(quarter(resident, 3)) / median(quarter(resident, 1));
    const busy = (cpuSeconds(servers[name].server) - cpu[name]) / (CHURN_MS / 1000);
    reportOf(name, `verdicts meanwhile that were not current, of ${ms.length}`, stale.length, '', {
      atMost: 0,
    });
    for (const verdict of new Set(stale)) console.log(`    such as: ${verdict}`);
    reportOf(name, 'the slowest of them', Math.max(...ms), 'ms');
    reportOf(name, 'resident memory, last quarter / second quarter', growth, 'x', { atMost: 1.05 });
    reportOf(name, 'CPU meanwhile', busy, 'cores');
  }
}

async function idle(cluster) {
  // The last writes are still on their way down the watches, and into the history.
  await sleep(10_000);
  const before = eachServer(cluster, ({ used }) => ({ ...used }));
  await sleep(IDLE_MS);
  for (const [name, { used }] of Object.entries(cluster.servers)) {
    const aMinute = (figure) => ((used[figure] - before[name][figure]) * 60_000) / IDLE_MS;
    reportOf(name, 'idle, requests a minute', aMinute('requests'), '', { atMost: 15 });
    reportOf(name, 'idle, traffic a minute', aMinute('bytes') / 1000, 'kB', { atMost: 50 });
  }
}

async function burst(cluster) {
  const { server, ca, admin } = cluster.plane;
  const previews = range(PREVIEWS).map((i) => `preview-${i}`);
  await cluster.arrange(
    previews.map((name) => [
      o.namespace(name),
      o.garageCluster(name, 'garage'),
      o.garageBucket(name, 'data', o.full),
    ]),
  );
  // Each on its own connection: the client's pool would queue them.
  const options = { method: 'DELETE', ca, agent: false, headers: { authorization: `Bearer ${admin.token}` } };
  const remove = async (name) =>
    apiOutcome(await send(`${server}${pathOf(o.namespace(name))}?dryRun=All`, options));
  for (const name of Object.keys(cluster.servers)) {
    await cluster.route(name);
    const started = performance.now();
    const outcomes = await Promise.all(previews.map(remove));
    // A webhook that times out is ignored, and leaves no NotChecked.
    const unchecked = outcomes.filter((outcome) => outcome !== WARNED).length;
    reportOf(name, `${PREVIEWS} namespaces deleted at once, in`, performance.now() - started, 'ms');
    reportOf(name, 'of those, NotChecked or unanswered', unchecked, '', { atMost: 0 });
  }
}

export async function scale() {
  console.log(`At ${count(FEW)} and ${count(MANY)} buckets`);
  const cluster = await LargeCluster.start();
  await verdicts(cluster);
  peakMemory(cluster, 'after loading and those verdicts');
  await churn(cluster);
  await idle(cluster);
  await burst(cluster);
  peakMemory(cluster, 'over all of that');
  await cluster.stop();
}
