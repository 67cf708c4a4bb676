import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onCluster } from '../support/cluster-test.js';
import { answersProbe, startReplica } from '../support/install.js';
import * as o from '../support/objects.js';
import { eventually, freePort, must, ROOT, scratch } from '../support/processes.js';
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
    const rescue = (line, { user = 'alice', cwd = scratch() } = {}) =>
      plane.cli(user, ['rescue', ...line.split(' '), '--yes'], { cwd });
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
        writeFileSync(file, text);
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
  },
  { programs: ['garage'] },
);
