import { once } from 'node:events';
import { Agent, request } from 'node:https';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { pathOf } from '../support/api-client.js';
import { onCluster } from '../support/cluster-test.js';
import { apiOutcome } from '../support/kubectl.js';
import { startGuard } from '../support/guard-process.js';
import { applyManifests, startReplica } from '../support/install.js';
import { keepAsking } from '../support/load.js';
import * as o from '../support/objects.js';
import { eventually, freePort } from '../support/processes.js';
import { startProxy } from '../support/proxy.js';

const blocked = o.garageBucket('default', 'blocked', o.terminating, o.full);

t.test('on SIGTERM it goes unready, keeps answering, finishes what is in flight and exits 0', async (t) => {
  const guard = await startGuard();
  const review = (uid) => o.updating(blocked, o.stripped, { uid });
  const agent = new Agent({ keepAlive: true });
  const { headers } = await guard.post('/validate', review('before'), { agent });
  t.ok(Number(/timeout=(\d+)/.exec(headers['keep-alive'])[1]) > 90, "keep-alive outlasts the API server's");

  guard.child.kill('SIGTERM');
  await eventually('unreadiness', async () => (await guard.probe('/readyz')).status === 503);
  t.equal((await guard.probe('/healthz')).status, 200);
  t.match(await guard.post('/validate', review('draining'), { agent }), {
    status: 200,
    headers: { connection: 'close' },
  });

  const body = JSON.stringify(review('in flight'));
  const slow = request(`https://127.0.0.1:${guard.port}/validate`, { method: 'POST', ca: guard.ca() });
  slow.write(body.slice(0, 10));
  const isClosed = () =>
    guard.post('/validate', {}, { agent: false }).then(
      () => false,
      () => true,
    );
  await eventually('the port to close', isClosed);
  slow.end(body.slice(10));
  const [response] = await once(slow, 'response');
  t.equal((await json(response)).response.uid, 'in flight');

  t.equal(await guard.ended, 0);
  t.same(
    guard.log().flatMap(({ uid }) => uid ?? []),
    ['before', 'draining', 'in flight'],
    'with the audit log flushed',
  );
});

onCluster('a rollout fails none of the requests that the API server sends', async (t, plane) => {
  const port = await freePort();
  await applyManifests(plane, port);
  await plane.operator.arrange(blocked);
  const old = await startReplica(plane);
  let endpoint = old;
  plane.adopt(await startProxy(() => endpoint.port, port));
  const strip = async () =>
    apiOutcome(await plane.admin.request('PATCH', `${pathOf(blocked)}?dryRun=All`, o.stripped));
  await eventually('the guard', async () => (await strip()) === 'denied BucketBlocked');

  const load = keepAsking(strip);
  const fresh = await startReplica(plane);
  const ended = old.stop('SIGTERM');
  // Endpoints lag behind the signal, and open connections never move by themselves.
  await sleep(1000);
  endpoint = fresh;
  t.equal(await ended, 0);
  await sleep(300);
  t.same(Object.keys(await load.stop()), ['denied BucketBlocked']);
  t.ok(await fresh.metric('admission_requests_total'));
});
