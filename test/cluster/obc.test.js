// ObjectBucketClaims from end to end: a real API server, the installed guard, the stand-in provisioner and real Garage.
import { pathOf } from '../support/api-client.js';
import { startReplica, webhookCalls } from '../support/install.js';
import { apiOutcome } from '../support/kubectl.js';
import * as b from '../support/obc/objects.js';
import { onObc } from '../support/obc/world.js';
import * as o from '../support/objects.js';
import { eventually, scratch, scratchFile } from '../support/processes.js';
import { firstWay } from '../support/walk.js';
import { DATA, LEFTOVERS } from '../support/world.js';

const POLICY = {
  namespaces: [
    { match: ['slow*'], purgeDelay: '1h' },
    { match: ['quick'], purgeDelay: '2s' },
  ],
};

onObc('ObjectBucketClaims', POLICY, async (t, world) => {
  const { alice, plane } = world;
  const cli = (line, cwd = scratch()) => plane.cli('alice', line.split(' '), { cwd });
  const json = async (line) => JSON.parse((await cli(`${line} -o json`)).stdout);
  const remove = (object) => alice.request('DELETE', pathOf(object));
  const strip = (object) => alice.request('PATCH', pathOf(object), o.stripped);
  const held = ({ bucket }, sign = '[PurgeHeld]') =>
    eventually(`the purge to be refused with ${sign}`, () =>
      world.provisioner.refusals.find(
        (text) => text.includes(sign) && (sign[0] !== '[' || text.includes(bucket.metadata.name)),
      ),
    );
  const leftoverOf = ({ bucket }) =>
    eventually('its Leftover', async () =>
      (await alice.list(LEFTOVERS)).find(({ spec }) => spec.object.uid === bucket.metadata.uid),
    );
  const confirmed = (namespace, name) => world.claim(namespace, name, { changes: [b.confirmed] });
  async function isBack(t, { code, output }, claim) {
    t.equal(code, 0, output);
    t.equal(await (await world.s3(claim)).get(DATA[0]), DATA[1], "the new claim's key reads the old objects");
    t.equal(
      (await alice.get(b.bucket(claim.metadata.namespace, claim.metadata.name))).spec.reclaimPolicy,
      'Retain',
    );
  }

  await t.test('provisioning, an edit of a quota and a restart call no webhook', async (t) => {
    await plane.namespace('prod');
    const before = await webhookCalls(plane);
    const { claim, bucket } = await world.claim('prod', 'plain');
    await alice.patch(claim, {
      metadata: { labels: { team: 'a' } },
      spec: { additionalConfig: { maxSize: '1G' } },
    });
    await world.provisioner.restart();
    await alice.patch(bucket, { metadata: { annotations: { note: 'a' } } });
    t.same(await webhookCalls(plane), before);
    t.equal(apiOutcome(await remove(claim)), 'denied DeleteProtected');
    t.equal(apiOutcome(await remove(o.namespace('prod'))), 'denied DeleteProtected');
    t.has((await json('audit -n prod')).items, [
      { kind: 'ObjectBucket', claim: 'plain', onDelete: 'refused' },
    ]);
  });

  await t.test(
    "Retain and a label outlast Rook's restart, and the Leftover can be rescued elsewhere",
    async (t) => {
      const made = await world.claim('prod', 'kept');
      await alice.patch(made.bucket, o.merge(b.retain, { metadata: { labels: { team: 'a' } } }));
      await world.provisioner.restart();
      t.has(await alice.get(made.bucket), { metadata: { labels: { team: 'a' } }, ...b.retain });
      t.same(world.provisioner.refusals, []);
      t.equal(apiOutcome(await remove(made.claim)), 'warned BucketRetained');
      t.has((await leftoverOf(made)).spec, {
        cause: 'Retained',
        bucketId: made.id,
        claim: { name: 'kept' },
        deletedBy: 'alice',
      });
      await world.gone(made.claim);
      await alice.delete(made.storageClass);
      await isBack(
        t,
        await cli('rescue obc/kept -n prod --to prod/moved --yes'),
        b.newClaim('prod', 'moved'),
      );
    },
  );

  await t.test('a claim that is deleted by mistake is rescued inside the window', async (t) => {
    const made = await confirmed('slow', 'data');
    t.match(
      (await remove(made.claim)).warnings[0],
      /PurgeHeld.*purged in 1h.*rescue objectbucketclaim\/data -n slow/,
    );
    await held(made);
    const [status, explained] = await Promise.all([cli('status -n slow'), cli('explain obc/data -n slow')]);
    for (const { stdout } of [status, explained])
      t.match(stdout, /held for another (1h|59m).*rescue objectbucketclaim\/data/s);
    t.equal(await world.guard.metric('purges_held', { cause: 'delay' }), 1);

    await world.provisioner.stop();
    const cwd = scratch();
    const waited = await cli('rescue obc/data -n slow --yes --timeout 1s', cwd);
    t.match(waited, {
      code: 2,
      stdout: /^Rook drops the bucket's policy and its lifecycle rules/,
      stderr: /17 minutes/,
    });
    world.provisioner.start();
    await isBack(t, await cli('rescue obc/data -n slow --yes', cwd), made.claim);
  });

  await t.test('once the window has passed, the bucket is purged', async (t) => {
    const made = await confirmed('quick', 'data');
    await alice.delete(made.claim);
    await held(made);
    await world.gone(made.claim, made.bucket);
    t.equal(await world.read(made.id), undefined);
  });

  await t.test("a claim whose class is missing is released by the guard's own commands", async (t) => {
    const made = await confirmed('prod', 'classless');
    await alice.delete(made.storageClass);
    await alice.delete(made.claim);
    for (const command of (await strip(made.claim)).json.message
      .split('\n')
      .filter((line) => /^ +kubectl/.test(line)))
      t.has(await plane.shell('alice', command), { code: 0 }, command);
    await world.gone(made.claim, made.bucket);
    t.equal(await world.read(made.id), DATA[1]);
    t.equal((await leftoverOf(made)).spec.cause, 'Retained');
  });

  await t.test('a delete that got through in an outage purges nothing', async (t) => {
    const made = await confirmed('prod', 'outage');
    await world.guard.stop();
    await alice.delete(made.claim);
    await held(made, 'failed calling webhook');
    await alice.patch(made.claim, o.unprotect);
    const reverting = await plane
      .as(b.ROOK.controller)
      .request('PATCH', pathOf(b.bucket('slow', 'data')), { spec: { reclaimPolicy: 'Delete' } });
    t.match(reverting.json.message, /failed calling webhook/, 'nor can Rook undo Retain meanwhile');
    world.guard = await startReplica(plane, { port: world.guard.port });
    const denial = await held(made);
    t.equal(await world.read(made.id), DATA[1]);
    await plane.shell('alice', firstWay(denial)[0]);
    await world.gone(made.claim);
    t.equal(await world.read(made.id), DATA[1], 'and Retain ends the deletion');
  });

  await t.test(
    'doctor prints the entry for a provisioner that is not listed, from its Deployment',
    async (t) => {
      const labels = { app: 'rook-ceph-operator' };
      const pod = { serviceAccountName: 'renamed', containers: [{ name: 'operator', image: 'rook/ceph' }] };
      await alice.create({
        apiVersion: 'apps/v1',
        kind: 'Deployment',
        metadata: { namespace: 'prod', name: 'operator' },
        spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod } },
      });
      const { obcProvisioners } = await json(
        `doctor --config ${scratchFile('policy.yaml', 'mode: enforce')}`,
      );
      t.has(obcProvisioners, [{ name: b.ROOK.name, controller: 'system:serviceaccount:prod:renamed' }]);
    },
  );

  await world.switchToNooBaa();

  await t.test(
    "with NooBaa's CRDs, a claim is found, protected, rescued and recorded without a claimRef",
    async (t) => {
      const made = await world.claim('slow2', 'data');
      t.same(made.bucket.spec.claimRef, {});
      t.equal(apiOutcome(await remove(made.claim)), 'denied DeleteProtected');
      await alice.patch(made.claim, b.confirmed);
      await alice.delete(made.claim);
      await held(made);
      t.has((await json('status -n slow2')).items, [
        { name: 'data', state: 'Held', purgeHeld: { cause: 'delay' } },
      ]);
      const rescued = await cli('rescue obc/data -n slow2 --yes');
      await isBack(t, rescued, made.claim);
      t.notMatch(rescued.output, /Rook/);
      t.has((await leftoverOf(made)).spec, {
        claim: { namespace: 'slow2', name: 'data' },
        deletedBy: 'alice',
      });
      await eventually('the history of its namespace to name the deleter', async () =>
        (await json('history -n slow2')).items.some(
          ({ kind, action, by }) => [kind, action, by].join() === 'ObjectBucket,Deleted,alice',
        ),
      );
      t.notMatch((await cli('history -A')).stdout, /StorageClass/, 'a class has no history');
    },
  );

  await t.test('a namespace that is deleted by mistake is rescued inside the window', async (t) => {
    const made = await confirmed('slow3', 'data');
    t.match((await remove(o.namespace('slow3'))).warnings[0], /purged in 1h.*rescue namespace\/slow3/);
    t.match(await held(made), /rescue namespace\/slow3/);
    await isBack(t, await cli('rescue namespace/slow3 --yes'), made.claim);
  });
});
