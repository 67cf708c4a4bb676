import { issueLeaf } from '../../dist/tls/issue.js';
import { renderChart } from '../../tools/chart.js';
import { pathOf } from '../support/api-client.js';
import { onCluster } from '../support/cluster-test.js';
import { OWN_CRDS } from '../support/crds.js';
import { FaultyApi } from '../support/faulty-api.js';
import { startGuard } from '../support/guard-process.js';
import { installGuard, parseManifests, startReplica } from '../support/install.js';
import { obcCrds } from '../support/obc/crds.js';
import * as b from '../support/obc/objects.js';
import * as o from '../support/objects.js';
import { eventually, freePort, scratchFile } from '../support/processes.js';
import { startPrometheus } from './prometheus.js';

const MONITORING = {
  prometheusRule: { enabled: true, blockedForSeconds: 1 },
  grafanaDashboard: { enabled: true },
};
const LEFTOVER = { apiVersion: 'bucket-guard.internal/v1alpha1', kind: 'Leftover' };

const BUCKETS = {
  refused: o.garageBucket('prod', 'refused', o.protect),
  lifted: o.garageBucket('prod', 'lifted', o.protect),
  kept: o.garageBucket('prod', 'kept', o.retain),
  blocked: o.garageBucket('prod', 'blocked', o.full, o.terminating),
  stalled: o.garageBucket('prod', 'stalled', o.terminating),
  scratch: o.garageBucket('dev', 'scratch'),
  warned: o.garageBucket('dev', 'warned', o.protect),
};

/** A replica whose certificate ends tomorrow, and whose log nobody reads. */
async function startAilingReplica(plane, metricsPort) {
  const { cert, key } = await issueLeaf('bucket-guard', 86_400_000);
  const files = [
    `--tls-cert-file=${scratchFile('tls.crt', cert)}`,
    `--tls-key-file=${scratchFile('tls.key', key)}`,
  ];
  const replica = plane.adopt(await startGuard(['serve', ...files], { metricsPort }));
  const loseALine = () => {
    replica.child.stdout.destroy();
    return replica.post('/validate', o.deleting(BUCKETS.refused), { ca: cert });
  };
  return { loseALine, stop: replica.stop };
}

async function alertsAndDashboard(t, plane) {
  const shipped = parseManifests(renderChart(MONITORING));
  const { spec } = shipped.find(({ kind }) => kind === 'PrometheusRule');
  const dashboard = shipped.find(({ metadata }) => metadata.labels?.grafana_dashboard === '1');
  const [port, metricsPort, ailingPort] = [await freePort(), await freePort(), await freePort()];
  const { query, firing } = await startPrometheus(plane, spec, [metricsPort, ailingPort]);
  const { admin } = plane;
  for (const name of ['prod', 'dev']) await plane.namespace(name);
  for (const bucket of Object.values(BUCKETS)) await admin.arrange(bucket);
  const api = await FaultyApi.start(plane);
  const replica = { port, metricsPort, server: api.server, args: ['--max-teardown-wait=1s'] };
  const values = { policy: { obcProvisioners: [b.ROOK], namespaces: [{ match: ['dev'], mode: 'warn' }] } };
  const [guard, ailing] = await Promise.all([
    installGuard(plane, { ...replica, values }),
    startAilingReplica(plane, ailingPort),
  ]);
  await eventually('every target to be scraped', async () => (await query('up == 1')).length === 3);

  const [fired, cleared] = [new Set(), new Set()];
  const until = (names, isFiring, seen) =>
    eventually(`${names} to ${isFiring ? 'fire' : 'clear'}`, async () => {
      const now = await firing();
      for (const name of names) if (now.includes(name) === isFiring) seen.add(name);
      const waiting = names.filter((name) => !seen.has(name));
      if (waiting.length > 0) throw new Error(`still waiting for ${waiting}`);
      return true;
    });
  const fire = (...names) => until(names, true, fired);
  const clear = (...names) => until(names, false, cleared);
  const dryDelete = (object) => admin.request('DELETE', `${pathOf(object)}?dryRun=All`);

  await t.test('the gauge of buckets tells what one delete would do', async (t) => {
    const counts = await eventually('a count', async () => {
      const samples = await query('bucket_guard_buckets');
      return samples.length > 0 && samples.map(({ labels, value }) => [labels.on_delete, value]);
    });
    t.same(Object.fromEntries(counts), { refused: 2, kept: 1, blocked: 1, destroyed: 3 });
  });

  await t.test('a dry run raises no alert, and the first real removal of protection does', async (t) => {
    await admin.call('PATCH', `${pathOf(BUCKETS.lifted)}?dryRun=All`, o.unprotect);
    const scraped = 'bucket_guard_admission_reasons_total{reason="ProtectionRemoved", dry_run="true"} == 1';
    await eventually('the scrape', async () => (await query(scraped)).length > 0);
    const { expr } = spec.groups[0].rules.find(({ alert }) => alert.endsWith('ProtectionRemoved'));
    t.same(await query(expr), []);
    await admin.patch(BUCKETS.lifted, o.unprotect);
    await t.resolves(fire('ProtectionRemoved'));
  });

  await t.test('each fault fires its alert', async (t) => {
    await ailing.loseALine();
    await t.rejects(admin.delete(BUCKETS.refused), /DeleteProtected/);
    t.match((await admin.request('DELETE', pathOf(BUCKETS.warned))).warnings, [/DeleteProtected/]);
    await admin.patch(BUCKETS.stalled, o.merge(o.forced(), { metadata: { finalizers: [] } }));
    await admin.arrange(b.claim('prod', 'held', o.terminating));
    await admin.arrange(b.bucket('prod', 'held'));
    await fire('AuditLinesLost', 'TeardownForced', 'DeletionBlocked', 'PurgeHeld');
    t.has(await query('ALERTS{alertname="BucketGuardTeardownForced"}'), [
      { labels: { namespace: 'prod', name: 'stalled', reason: 'timed_out', severity: 'warning' } },
    ]);
    api.fail('503');
    t.match((await admin.request('DELETE', pathOf(o.namespace('dev')))).warnings, [/NotChecked/]);
    await fire('DeleteUnchecked', 'InventoryStale', 'CertificateExpiring');
    t.same(await query('bucket_guard_buckets'), [], 'no bucket is called safe while the guard cannot tell');
  });

  await t.test('each query of the dashboard returns data', async (t) => {
    api.recover();
    await clear('InventoryStale');
    const { panels } = JSON.parse(dashboard.data['bucket-guard.json']);
    for (const { title, targets } of panels) {
      for (const { expr } of targets) {
        const hasData = async () =>
          (await query(expr.replace(/\$__(rate_interval|range)/g, '10m'))).some(({ value }) =>
            Number.isFinite(value),
          );
        await t.resolves(eventually(expr, hasData), title);
      }
    }
  });

  await t.test('the alerts clear once the faults are mended or past', async (t) => {
    for (const bucket of [BUCKETS.blocked, BUCKETS.warned]) await plane.operator.patch(bucket, o.stripped);
    await admin.patch(b.bucket('prod', 'held'), b.retain);
    await clear('PurgeHeld', 'DeletionBlocked', 'ProtectionRemoved', 'AuditLinesLost', 'DeleteUnchecked');
    await ailing.stop();
    await clear('CertificateExpiring');
    t.notOk((await firing()).includes('FailedOpen'), 'and nothing has failed open so far');
  });

  await t.test(
    'the forced-teardown alert lasts through an outage and a restart, until its Leftover goes',
    async (t) => {
      await guard.stop();
      t.equal((await dryDelete(o.namespace('prod'))).status, 200);
      await fire('Down', 'FailedOpen');
      const restarted = await startReplica(plane, replica);
      await clear('Down');
      t.equal(await restarted.metric('teardown_force_drop_total'), 0);
      t.ok((await firing()).includes('TeardownForced'));
      // The time at which an alert began changes if it clears for even one evaluation.
      const [{ history }] = await query('ALERTS_FOR_STATE{alertname="BucketGuardTeardownForced"}[1h]');
      t.equal(new Set(history.map(({ value }) => value)).size, 1, 'it began once');
      for (const leftover of await admin.list(LEFTOVER)) await admin.delete(leftover);
      await clear('TeardownForced', 'FailedOpen');
    },
  );

  const all = spec.groups[0].rules.map(({ alert }) => alert.replace('BucketGuard', '')).sort();
  t.same([[...fired].sort(), [...cleared].sort()], [all, all], 'every shipped alert has fired and cleared');
}

onCluster('a real Prometheus that scrapes the guard', alertsAndDashboard, {
  programs: ['helm', 'prometheus'],
  crds: () => [...OWN_CRDS, ...obcCrds('rook')],
});
