// Duplicates, approvals and a made-up bucket API, on a real API server. The guard and its chart both have that API.
import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CHART, renderChart } from '../../tools/chart.js';
import { pathOf } from '../support/api-client.js';
import { onCluster } from '../support/cluster-test.js';
import { crdOf, OWN_CRDS } from '../support/crds.js';
import { answersProbe, onLoopback, parseManifests, startReplica } from '../support/install.js';
import { apiOutcome, commandsIn, outcome } from '../support/kubectl.js';
import { VAULT } from '../support/made-up-api.js';
import * as o from '../support/objects.js';
import { COMPILED_MAIN, eventually, freePort, must, ROOT, run, scratch } from '../support/processes.js';
import { LEFTOVERS } from '../support/world.js';

// Only now, with the made-up API registered.
const { generatedTemplates } = await import('../../dist/chart/generated.js');

const WITH_VAULTS = [process.execPath, '--import', join(ROOT, 'test/support/made-up-api.js'), COMPILED_MAIN];
const openAPIV3Schema = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
const VAULT_CRD = crdOf(VAULT.group, VAULT.kind, 'Namespaced', [
  { name: 'v1', served: true, storage: true, subresources: { status: {} }, schema: { openAPIV3Schema } },
]);
const vault = (namespace, name, ...changes) =>
  o.merge(
    {
      apiVersion: `${VAULT.group}/v1`,
      kind: VAULT.kind,
      metadata: { namespace, name, finalizers: VAULT.finalizers },
      spec: {},
      status: { vaultId: `id-${name}` },
    },
    ...changes,
  );

async function installWithVaults(plane) {
  const [chart, port] = [scratch(), await freePort()];
  cpSync(CHART, chart, { recursive: true });
  writeFileSync(join(chart, 'templates/_generated.tpl'), generatedTemplates());
  await plane.namespace('bucket-guard');
  const manifests = onLoopback(parseManifests(renderChart({}, 'bucket-guard', chart)), port);
  await must(plane.shell('admin', 'kubectl apply --server-side -f -', manifests));
  const guard = await startReplica(plane, { port, command: WITH_VAULTS });
  await eventually('the API server to call the guard', () => answersProbe(plane));
  return guard;
}

onCluster(
  'holders',
  async (t, plane) => {
    const guard = await installWithVaults(plane);
    const { operator } = plane;
    const alice = plane.as('alice');
    for (const name of ['prod', 'drill', 'vaults']) await plane.namespace(name);
    const send = (method, object, body, query = '') => alice.request(method, pathOf(object) + query, body);
    const tryDelete = async (object) => apiOutcome(await send('DELETE', object, undefined, '?dryRun=All'));
    const audit = async (namespace) => {
      const [program, ...args] = [...WITH_VAULTS, 'audit', '-n', namespace, '-o', 'json'];
      const { items } = JSON.parse((await run(program, args, { env: plane.env('alice') })).stdout);
      return items.map(({ name, onDelete }) => `${name} ${onDelete}`);
    };

    await t.test('a bucket API that one file adds is guarded like any other', async (t) => {
      const plain = await operator.arrange(vault('vaults', 'plain'));
      const precious = await operator.arrange(vault('vaults', 'precious', o.protect));
      t.equal(plain.spec.whenRemoved, 'Delete', 'its policy is filled in');
      t.equal(await tryDelete(precious), 'denied DeleteProtected');
      t.equal(await tryDelete(o.namespace('vaults')), 'denied DeleteProtected');
      t.equal(await tryDelete(VAULT_CRD), 'denied DeleteProtected');
      t.same(await audit('vaults'), ['plain blocked', 'precious refused']);

      await alice.delete(plain);
      const { message } = (await send('PATCH', plain, o.stripped)).json;
      t.match(message, /\[BucketBlocked\].*set whenRemoved: Retain/s);
      t.equal(outcome(await plane.shell('alice', commandsIn(message)[0])), 'warned BucketRetained');
      t.equal(
        apiOutcome(await send('PATCH', plain, { spec: { whenRemoved: 'Delete' } })),
        'denied PolicyLocked',
      );
      await operator.patch(plain, o.stripped);
      const leftover = await eventually('its Leftover', async () => (await alice.list(LEFTOVERS))[0]);
      t.has(leftover.spec, {
        cause: 'Retained',
        bucketId: 'id-plain',
        manifest: { spec: { vaultId: 'id-plain' } },
      });
    });

    await t.test('a restore drill cannot destroy the buckets that it copied', async (t) => {
      await operator.arrange(o.garageBucket('prod', 'ledger', o.protect));
      const copy = await operator.arrange(o.garageBucket('drill', 'ledger', o.usingCluster('prod')));
      t.equal(await tryDelete(copy), 'denied BucketShared');
      t.same(await audit('drill'), ['ledger refused']);
      const { message } = (await send('DELETE', o.namespace('drill'))).json;
      t.match(message, /\[BucketShared\].*GarageBucket prod\/ledger/);
      await must(plane.shell('alice', commandsIn(message)[0]));
      t.equal(await tryDelete(o.namespace('drill')), 'warned BucketRetained');
    });

    await t.test('a bucket whose reconcile is failing is not taken for empty', async (t) => {
      const failing = await operator.arrange(
        o.garageBucket('prod', 'failing', o.failing('key "app" not found')),
      );
      t.equal(await tryDelete(failing), 'warned BucketNotEmpty');
      t.same(await audit('prod'), ['failing blocked', 'ledger refused']);
    });

    await t.test('audit --fail-on believes a refusal once the guard has answered its probe', async (t) => {
      const gate = (policy) => plane.cli('alice', ['audit', '-n', 'prod', '--fail-on', policy]);
      t.same([(await gate('destroyed')).code, (await gate('blocked')).code], [0, 1]);
    });

    const approved = await operator.arrange(o.garageBucket('prod', 'old', o.protect));
    const annotationsOf = async (object) => (await alice.get(object)).metadata.annotations;
    const forged = o.approvedBy('admin');

    await t.test('any kubectl can approve, and only the guard stamps', async (t) => {
      const annotate = 'kubectl -n prod annotate garagebucket old --overwrite bucket-guard/approve=replaced';
      t.equal(outcome(await plane.shell('alice', annotate)), 'warned Approved');
      const stamped = await annotationsOf(approved);
      t.equal(stamped['bucket-guard/approved-by'], 'alice');
      t.equal(await tryDelete(approved), 'allowed');
      await alice.patch(
        approved,
        o.merge(forged, { metadata: { annotations: { 'bucket-guard/approve': 'replaced' } } }),
      );
      t.same(await annotationsOf(approved), stamped, 'an edit of the stamps is undone');
      const restored = await operator.arrange(o.garageBucket('prod', 'restored', o.protect, forged));
      t.same(Object.keys(restored.metadata.annotations), ['bucket-guard/approve']);
      t.equal(await tryDelete(restored), 'denied DeleteProtected');
      t.equal(
        apiOutcome(await send('PATCH', o.namespace('prod'), forged, '/status')),
        'denied UnprotectNotAuthorized',
      );
    });

    await t.test('nor can anyone write a stamp while the guard is down', async (t) => {
      await guard.stop();
      const gate = await plane.cli('alice', ['audit', '-n', 'prod', '--fail-on', 'destroyed']);
      t.match(gate, { code: 1, stdout: /not seen to enforce in prod/ });
      const later = { metadata: { annotations: { 'bucket-guard/approved-at': '2099-01-01T00:00:00Z' } } };
      const created = o.garageBucket('prod', 'copy', forged);
      t.equal(apiOutcome(await send('PATCH', approved, later)), 'unreachable');
      t.equal(apiOutcome(await send('PATCH', o.garageBucket('prod', 'ledger'), forged)), 'unreachable');
      t.equal(
        apiOutcome(await alice.request('POST', pathOf(created).replace('/copy', ''), created)),
        'unreachable',
      );
      t.equal(apiOutcome(await send('PATCH', approved, { metadata: { labels: { team: 'a' } } })), 'allowed');
      const withdrawn = { metadata: { annotations: { 'bucket-guard/approve': null } } };
      t.equal(apiOutcome(await send('PATCH', approved, withdrawn)), 'allowed');
    });
  },
  { programs: ['helm'], crds: () => [...OWN_CRDS, VAULT_CRD] },
);
