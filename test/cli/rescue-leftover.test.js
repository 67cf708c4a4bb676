import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { REASON_PLACEHOLDER } from '../../dist/model/names.js';
import { onCluster } from '../support/cluster-test.js';
import { answersProbe, startReplica } from '../support/install.js';
import { commandsIn, deleteCommand } from '../support/kubectl.js';
import * as o from '../support/objects.js';
import { eventually, freePort, must, ROOT, scratch } from '../support/processes.js';
import { startRelay } from '../support/relay.js';
import { DATA, World } from '../support/world.js';

const leftover = (name, spec) => ({
  apiVersion: 'bucket-guard.internal/v1alpha1',
  kind: 'Leftover',
  metadata: { name },
  spec,
});

onCluster(
  'rescue from a Leftover',
  async (t, plane) => {
    const port = await freePort();
    const world = await World.start(plane, { operatorWebhook: true, port });
    const { alice } = world;
    const cluster = await world.cluster('prod');
    const rescue = (line, { user = 'alice', cwd = scratch(), env } = {}) =>
      plane.cli(user, ['rescue', ...line.split(' '), '--yes'], { cwd, env });
    const recordOf = (object) =>
      eventually(`the Leftover of ${object.metadata.name}`, async () =>
        (await alice.list(leftover())).find(({ spec }) => spec.object.uid === object.metadata.uid),
      );
    const byHand = (name, of, spec) =>
      alice.create(
        leftover(name, {
          cause: 'Retained',
          object: {
            apiVersion: 'garage.rajsingh.info/v1beta1',
            kind: 'GarageBucket',
            namespace: 'prod',
            name: of,
            uid: name,
          },
          cluster: { namespace: 'prod', name: 'garage' },
          ...spec,
        }),
      );
    async function released(name) {
      const bucket = await world.bucket('prod', name, { full: true, changes: [o.retain] });
      await alice.delete(bucket.object);
      return { ...bucket, record: await recordOf(bucket.object) };
    }
    async function blocked(namespace, name) {
      const bucket = await world.bucket(namespace, name, { full: true, cluster });
      await alice.delete(bucket.object);
      return bucket;
    }
    async function isBack(t, result, namespace, name, { id, s3 }) {
      t.match(result, { code: 0, stdout: `${namespace}/${name} is back` });
      const stored = await alice.get(o.garageBucket(namespace, name));
      t.has(stored, { spec: { bucketId: id, deletionPolicy: 'Retain' }, status: { bucketId: id } });
      t.equal(await s3.get(DATA[0]), DATA[1]);
      return stored;
    }
    const pasteGrant = ({ stderr }) => must(plane.shell('alice', /^ +echo .*/m.exec(stderr)[0]));

    // Started now, because a namespace takes some seconds to go.
    const doomed = await world.bucket('team', 'backups', {
      full: true,
      cluster,
      changes: [o.retain, { spec: { globalAlias: null } }],
    });
    await alice.delete(o.namespace('team'));

    await t.test('a bucket that has gone is found by its name, and only once', async (t) => {
      const bucket = await released('plain');
      await alice.create(
        o.garageKey('prod', 'app', o.asWritten, {
          spec: { bucketPermissions: [{ bucketRef: { name: 'plain' } }] },
        }),
      );
      const result = await rescue('gb/plain -A');
      await isBack(t, result, 'prod', 'plain', bucket);
      t.notMatch(result.stdout, 'new credentials', 'it still has a key');
      t.match(await rescue(`leftover/${bucket.record.metadata.name} --to prod/twin`), {
        code: 1,
        stderr: 'prod/plain has already adopted',
      });
    });

    await t.test('an object that was created again and collides with its bucket is mended', async (t) => {
      const bucket = await released('restored');
      const again = await alice.create(o.merge(bucket.manifest, o.toDelete));
      await world.until(again, ({ status }) => status?.conditions);
      const stored = await isBack(t, await rescue('gb/restored -n prod'), 'prod', 'restored', bucket);
      t.equal(stored.metadata.uid, again.metadata.uid);

      const thief = await alice.create(o.merge(bucket.manifest, { metadata: { name: 'thief' } }));
      await world.until(thief, ({ status }) => status?.conditions);
      t.match(
        await rescue('gb/thief -n prod'),
        { code: 1, stderr: 'prod/restored has already adopted' },
        'unless a live object has that bucket',
      );
    });

    await t.test('a COSI bucket comes back as a GarageBucket, by the name of its claim', async (t) => {
      const cosi = await world.cosi('prod', 'media', cluster, { full: true, policy: 'Retain' });
      const s3 = await world.garage.s3(cosi.id);
      for (const object of [cosi.access, cosi.claim, cosi.bucket]) await alice.delete(object);
      await world.gone(cosi.claim, cosi.bucket, cosi.shadow);
      await recordOf(cosi.bucket);
      t.match(await rescue(`bucket/${cosi.bucket.metadata.name} --dry-run`), { code: 0, stdout: cosi.id });
      await isBack(t, await rescue('bucketclaim/media -n prod'), 'prod', 'media', { id: cosi.id, s3 });
    });

    await t.test(
      'a missing grant stops it before any change, and the command shown mends that',
      async (t) => {
        const bucket = await blocked('tenant', 'ungranted');
        await alice.delete(o.grant('prod', 'tenant'));
        const cwd = scratch();
        const refused = await rescue('gb/ungranted -n tenant', { cwd });
        t.match(refused, { code: 1, stderr: /cannot be switched to Retain.*create a GarageReferenceGrant/ });
        t.same([readdirSync(cwd), (await alice.get(bucket.object)).spec.deletionPolicy], [[], 'Delete']);
        await pasteGrant(refused);
        await isBack(
          t,
          await rescue('gb/ungranted -n tenant --to tenant/renamed'),
          'tenant',
          'renamed',
          bucket,
        );
      },
    );

    await t.test(
      'a webhook that would refuse the new object stops it before the old one is let go',
      async (t) => {
        const bucket = await blocked('prod', 'kept');
        t.match(await rescue('gb/kept -n prod --to default/kept'), {
          code: 1,
          stderr: /could not be created again.*denied the request/,
        });
        t.equal((await alice.get(bucket.object)).spec.deletionPolicy, 'Delete');
      },
    );

    await t.test(
      'a file saved by the released version finishes its rescue, unless it is cut short',
      async (t) => {
        const bucket = await released('released');
        await alice.delete(bucket.record);
        const text = readFileSync(join(ROOT, 'test/fixtures/released.rescue.yaml'), 'utf8')
          .replace(/https:[^"]+/, plane.server)
          .replace(/[0-9a-f]{64}/, bucket.id);
        const cwd = scratch();
        const file = join(cwd, 'prod.released.ec3a9cf1.rescue.yaml');
        writeFileSync(file, text.slice(0, -33));
        t.match(await rescue('gb/released -n prod', { cwd }), { code: 2, stderr: 'is cut short' });
        writeFileSync(file, `---\n${text}`);
        const stored = await isBack(
          t,
          await rescue('gb/released -n prod', { cwd }),
          'prod',
          'released',
          bucket,
        );
        t.same(stored.spec.quotas, { maxObjects: 1000 });
      },
    );

    await t.test('of several Leftovers it asks which, and an adoption that fails is an error', async (t) => {
      for (const name of ['first', 'second']) await byHand(name, 'twice', { bucketId: o.idOf(name) });
      const asked = await rescue('gb/twice -n prod');
      t.equal(asked.code, 1);
      t.same(asked.stderr.match(/rescue leftover\/\w+/g).sort(), [
        'rescue leftover/first',
        'rescue leftover/second',
      ]);
      t.match(await rescue('leftover/first --timeout=2s'), {
        code: 2,
        stderr: /has not adopted the bucket: the operator says: .*404/,
      });
    });

    await t.test(
      'what cannot be rescued is refused with the next step, which is never explain',
      async (t) => {
        const object = {
          apiVersion: 'objectstorage.k8s.io/v1alpha2',
          kind: 'BucketAccess',
          namespace: 'prod',
          name: 'reader',
          uid: 'key',
        };
        await byHand('key', 'reader', { cause: 'Forced', object, keyId: 'GK123' });
        await byHand('stranded', 'stranded', {
          bucketId: o.idOf('stranded'),
          cluster: { namespace: 'prod', name: 'absent' },
        });
        const cases = [
          ['leftover/key', /create a new BucketAccess.*\n +garage key delete --yes GK123/],
          ['gb/stranded -n prod', /GarageCluster prod\/absent is gone/],
          ['gb/never -n prod', /has no Leftover.*\n +kubectl get leftovers/],
          ['garagecluster/garage -n prod', /only buckets and namespaces can be rescued/],
          ['leftover/first', /may not read Leftovers/, 'nobody'],
        ];
        const results = await Promise.all(cases.map(([line, , user]) => rescue(line, { user })));
        t.match(
          results,
          cases.map(([, stderr]) => ({ code: 1, stderr })),
        );
        t.notMatch(results.map(({ output }) => output).join(), 'explain');
      },
    );

    await t.test(
      'a Retain bucket that went with its namespace is found after a restart, and rescued into another',
      async (t) => {
        await world.gone(o.namespace('team'));
        const { metadata } = await recordOf(doomed.object);
        await world.guard.stop();
        await startReplica(plane, { port });
        await eventually('the guard to be back', () => answersProbe(plane));
        t.match(
          (await plane.shell('alice', 'kubectl get leftovers')).stdout,
          new RegExp(`Released +Retained +GarageBucket +team +backups .*${doomed.id}`),
        );
        t.match(await rescue('gb/backups -n team'), {
          code: 1,
          stderr: /namespace is gone.*\n.* --to NAMESPACE\/NAME/,
        });

        await plane.namespace('new');
        const line = `leftover/${metadata.name} --to new/archive`;
        await pasteGrant(await rescue(line));
        const result = await rescue(line);
        const { spec } = await isBack(t, result, 'new', 'archive', doomed);
        t.has(spec, { clusterRef: { namespace: 'prod', name: 'garage' }, globalAlias: 'backups' });
        t.match(result.stdout, 'the application needs new credentials');
        await world.until(leftover(metadata.name), ({ status }) => status.phase === 'Adopted');
      },
    );

    await t.test('a live bucket is moved by the commands that --to prints', async (t) => {
      const marks = {
        labels: { 'kustomize.toolkit.fluxcd.io/name': 'apps', 'app.kubernetes.io/managed-by': 'Helm' },
        annotations: { 'argocd.argoproj.io/tracking-id': 'apps:x', 'meta.helm.sh/release-name': 'apps' },
      };
      const bucket = await world.bucket('prod', 'moving', {
        full: true,
        changes: [o.protect, { metadata: marks }],
      });
      const elsewhere = async () => (await rescue('gb/moving -n prod --to archive/moved')).stderr;
      t.match(await elsewhere(), /"Namespace".*archive.*Switch it/s, 'what the new place lacks comes first');
      await plane.namespace('archive');
      t.match(await elsewhere(), /"GarageReferenceGrant".*archive.*Switch it/s);
      const line = 'gb/moving -n prod --to prod/moved';
      const { code, stderr } = await rescue(line);
      t.match([code, stderr], [1, 'bucket-guard rescue garagebucket/moving -n prod --to prod/moved']);
      for (const command of commandsIn(stderr))
        await must(plane.shell('alice', command.replace(REASON_PLACEHOLDER, 'a new name')));
      await recordOf(bucket.object);
      const { stdout } = await rescue(`${line} --dry-run -o yaml`);
      const { metadata } = await isBack(t, await rescue(line), 'prod', 'moved', bucket);
      const expected = { name: 'moved', namespace: 'prod', labels: o.protect.metadata.labels };
      t.same(parse(stdout).metadata, expected, 'the dry run prints only the manifest');
      t.same([metadata.labels, metadata.annotations], [expected.labels, undefined]);
    });

    await t.test('the old data of a Rebound object comes back beside it, under another name', async (t) => {
      const bucket = await world.bucket('prod', 'rebound', { full: true, changes: [o.retain] });
      const { id } = await world.garage.admin('CreateBucket', { globalAlias: 'replacement' });
      await world.standIn.stop();
      await plane.operator.patch(bucket.object, { status: { bucketId: id } }, '/status');
      world.standIn.start();
      const { spec, metadata } = await recordOf(bucket.object);
      t.equal(spec.cause, 'Rebound');
      for (const line of ['gb/rebound -n prod', `leftover/${metadata.name}`])
        t.match(await rescue(line), {
          code: 1,
          stderr: `rescue leftover/${metadata.name} --to NAMESPACE/NAME`,
        });
      const stored = await isBack(
        t,
        await rescue(`leftover/${metadata.name} --to prod/old`),
        'prod',
        'old',
        bucket,
      );
      t.equal(stored.spec.globalAlias, 'prod-old');
      t.equal((await alice.get(bucket.object)).status.bucketId, id);
    });

    await t.test(
      'a fenced adoption that was Stranded comes back once the printed grant is there',
      async (t) => {
        const bucket = await released('fenced');
        await world.grant('prod', 'default');
        world.standIn.fenceAdoptions(true);
        t.teardown(() => world.standIn.fenceAdoptions(false));
        const adopting = o.merge(bucket.manifest, o.toDelete, o.usingCluster('prod'), {
          metadata: { namespace: 'default' },
          spec: { bucketId: bucket.id },
        });
        const fenced = await world.until(await alice.create(adopting), ({ status }) => status?.conditions);
        await alice.delete(fenced);
        const { spec, metadata } = await recordOf(fenced);
        t.equal(spec.cause, 'Stranded');
        const refused = await rescue(`leftover/${metadata.name}`);
        t.match(refused, { code: 2, stderr: /has not adopted the bucket.*any untracked bucket/s });
        await pasteGrant(refused);
        await world.until(fenced, ({ status }) => status.bucketId);
        t.match(await alice.get(fenced), {
          spec: { deletionPolicy: 'Retain' },
          status: { bucketId: bucket.id },
        });
        t.equal(await bucket.s3.get(DATA[0]), DATA[1]);
      },
    );

    await t.test('a bucket that has its ID but is Failed is not called back', async (t) => {
      const bucket = await released('failed');
      await world.standIn.stop();
      t.teardown(() => world.standIn.start());
      const KUBECONFIG = await startRelay(plane, async (relay) => {
        const answer = await relay();
        const status = { ...o.failing('a quota could not be set').status, bucketId: bucket.id };
        await plane.operator.patch(bucket.object, { status }, '/status');
        return answer;
      });
      const stderr = /has the bucket, but is Failed.*a quota could not be set/;
      const result = await rescue('gb/failed -n prod --timeout=1s', { env: { KUBECONFIG } });
      t.match(result, { code: 2, stderr });
      t.notMatch(result.stdout, 'is back');
      t.match(await rescue('gb/failed -n prod'), { code: 1, stderr }, 'nor by a second run');
    });

    await t.test('a bucket that Vanished in a restore of etcd comes back by its name', async (t) => {
      const restore = await plane.snapshot();
      const bucket = await world.bucket('prod', 'young', { full: true });
      await eventually('the guard to see the count', async () => {
        const { output } = await plane.shell('alice', deleteCommand(bucket.object, '--dry-run=server'));
        return output.includes('BucketNotEmpty');
      });
      await restore();
      await plane.restartApiServer();
      t.equal((await recordOf(bucket.object)).spec.cause, 'Vanished');
      const stored = await isBack(t, await rescue('gb/young -n prod'), 'prod', 'young', bucket);
      t.equal(stored.spec.globalAlias, 'prod-young');
    });
  },
  { programs: ['garage'] },
);
