// Pastes the commands that the messages suggest into a shell: each twice over, and for two buckets.
import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathOf } from '../support/api-client.js';
import { onRealCrds } from '../support/cluster-test.js';
import { outcome, withReason } from '../support/kubectl.js';
import * as o from '../support/objects.js';
import { eventually, MAIN, must, ROOT, scratchFile } from '../support/processes.js';
import { DATA, LEFTOVERS, World } from '../support/world.js';

const PAIR = ['one', 'two'];
const GUIDE = readFileSync(join(ROOT, 'docs/delete.md'), 'utf8');
/** A second paste may find that the first has finished the job. */
const ALREADY_DONE = /\(NotFound\)|it is not being deleted/;

/** The commands of each way out in a denial. */
const waysIn = (message) => (message.match(/(^ {4}\S.*\n?)+/gm) ?? []).map((way) => way.trim().split(/\n +/));

function guideBlocks(heading) {
  const [section] = GUIDE.split(`\n## ${heading}\n`)[1].split('\n## ');
  return [...section.matchAll(/```sh\n(.*?)```/gs)].map(([, block]) => block);
}

onRealCrds(
  'the commands in messages work when they are pasted',
  async (t, plane) => {
    const policy = { maxTeardownWait: '1s', namespaces: [{ match: ['strict'], nonEmptyDelete: 'deny' }] };
    const world = await World.start(plane, { operatorWebhook: true, values: { policy } });
    const { alice, garage } = world;
    chmodSync(MAIN, 0o755);
    plane.link('bucket-guard', MAIN);
    for (const program of ['garage', 'aws']) plane.link(program);
    const cluster = await world.cluster('prod');

    // The AWS CLI reads no settings of this machine, and talks only to the test's Garage.
    const none = scratchFile('empty', '');
    const environment = `export GARAGE_CONFIG_FILE=${garage.config} ENDPOINT=${garage.s3Url} AWS_CONFIG_FILE=${none} AWS_SHARED_CREDENTIALS_FILE=${none} AWS_EC2_METADATA_DISABLED=true NO_PROXY=127.0.0.1`;
    const shell = (script) => plane.shell('admin', `${environment}\n${script}`, 'y\n');
    async function paste(t, commands) {
      const results = [];
      for (const isAgain of [false, true]) {
        for (const command of commands) {
          const result = await shell(withReason(command));
          const works = result.code === 0 || (isAgain && ALREADY_DONE.test(result.output));
          t.ok(works, `${isAgain ? 'again: ' : ''}${command.slice(0, 110)}`, { output: result.output });
          results.push(result);
        }
      }
      return results;
    }
    const strip = (object) => ['PATCH', pathOf(object), o.stripped];
    const remove = (object) => ['DELETE', pathOf(object)];
    const denial = (reason, [method, path, body]) =>
      eventually(`the denial ${reason}`, async () => {
        const { message } = (await alice.request(method, `${path}?dryRun=All`, body)).json;
        if (message?.includes(`[${reason}]`)) return message;
        throw new Error(message);
      });
    const forBoth = (body) => Promise.all(PAIR.map(body));
    async function blocked(namespace, name, options) {
      const bucket = await world.bucket(namespace, name, { full: true, ...options });
      await alice.delete(bucket.manifest);
      return bucket;
    }
    const wayWith = async (pattern, { manifest }) =>
      waysIn(await denial('BucketBlocked', strip(manifest))).find((way) => pattern.test(way));

    await t.test("the rescue in a delete's warning undoes that delete", (t) =>
      forBoth(async (name) => {
        const { manifest, id, s3 } = await world.bucket('prod', `undo-${name}`, { full: true });
        const { stderr } = await shell(`kubectl -n prod delete gb undo-${name} --wait=false`);
        const [command] = /bucket-guard rescue .*/.exec(stderr);
        t.same(await wayWith(/rescue/, { manifest }), [command], 'the denial has the same one');
        await paste(t, [command]);
        t.has(await alice.get(manifest), { spec: { bucketId: id, deletionPolicy: 'Retain' } });
        t.equal(await s3.get(DATA[0]), DATA[1]);
      }),
    );

    await t.test('each blocked bucket gets one GarageKey of its own, which expires', async (t) => {
      await forBoth(async (name) =>
        paste(t, await wayWith(/GarageKey/, await blocked('prod', `key-${name}`))),
      );
      const keys = (await alice.list(o.garageKey('prod', 'any'))).map(({ spec }) => spec);
      t.same(keys.map(({ bucketPermissions: [{ bucketRef }] }) => bucketRef.name).sort(), [
        'key-one',
        'key-two',
      ]);
      t.ok(keys.every(({ expiresAt }) => Date.parse(expiresAt) > Date.now()));
    });

    await t.test('without its grant, a bucket is told to create one, and Retain then works', (t) =>
      forBoth(async (name) => {
        const bucket = await blocked(`team-${name}`, 'remote', { cluster });
        await alice.delete(o.grant('prod', `team-${name}`));
        const retain = await wayWith(/"Retain"/, bucket);
        t.match((await shell(retain[0])).stderr, 'create a GarageReferenceGrant');
        await paste(t, await wayWith(/GarageReferenceGrant/, bucket));
        await paste(t, retain);
        await world.gone(bucket.manifest);
      }),
    );

    await t.test("the guide's recipe deletes a Leftover's data, its bucket, its key and its record", (t) =>
      forBoth(async (name) => {
        const { metadata, spec } = await eventually('its Leftover', async () =>
          (await alice.list(LEFTOVERS)).find(({ spec }) => spec.object.namespace === `team-${name}`),
        );
        t.match((await shell(`bucket-guard explain leftover/${metadata.name}`)).stdout, 'docs/delete.md');
        const steps = guideBlocks('Delete a retained bucket').join('');
        const { stdout } = await must(
          shell(`set -e\nLEFTOVER=${metadata.name}\n${steps}echo "$AWS_ACCESS_KEY_ID"`),
        );
        t.match(stdout, DATA[0]);
        t.notOk(await garage.has('Bucket', spec.bucketId));
        t.notOk(await garage.has('Key', stdout.trim().split('\n').at(-1)));
        t.notOk(await alice.get({ ...LEFTOVERS, metadata }));
      }),
    );

    await t.test(
      "where no GarageKey can be made, Garage's own key and the guide empty the bucket",
      async (t) => {
        const doomed = await world.cluster('storage');
        const buckets = await forBoth((name) => blocked('storage', name));
        await alice.delete(doomed);
        for (const bucket of buckets) {
          const [, { stdout }] = await paste(t, await wayWith(/garage key create/, bucket));
          const field = (name) => new RegExp(`^${name}: +(\\S+)`, 'm').exec(stdout)[1];
          t.ok((await garage.admin(`GetKeyInfo?id=${field('Key ID')}`)).expiration, 'the key expires');
          const credentials = `export AWS_ACCESS_KEY_ID=${field('Key ID')} AWS_SECRET_ACCESS_KEY=${field('Secret key')} AWS_DEFAULT_REGION=garage`;
          const empty = guideBlocks('Empty a bucket').at(-1);
          await must(shell(`${credentials}\nALIAS=${bucket.manifest.spec.globalAlias}\n${empty}`));
          await world.gone(bucket.manifest);
          t.notOk(await garage.has('Bucket', bucket.id));
        }
      },
    );

    await world.standIn.stop();
    await plane.namespace('strict');
    await world.grant('prod', 'strict');
    const arrange = (object) => plane.operator.arrange(object);
    const bucket = (name, ...changes) => arrange(o.garageBucket('prod', name, ...changes));
    const edit = (object, change) => ['PATCH', pathOf(object), change];
    const retainedCopy = (name) => arrange(o.garageBucket('strict', name, o.usingCluster('prod'), o.retain));
    // [the denial, a request that gets it for a new object of that name, how many ways out have commands]
    const DENIALS = [
      ['DeleteProtected', async (name) => remove(await bucket(name, o.protect)), 2],
      ['BucketNotEmpty', async (name) => remove(await arrange(o.garageBucket('strict', name, o.full))), 1],
      ['BucketShared', async (name) => (await retainedCopy(name)) && remove(await bucket(name)), 1],
      ['TeardownStalled', async (name) => strip(await bucket(name, o.terminating)), 2],
      [
        'IdentityLocked',
        async (name) => edit(await bucket(name), { spec: { clusterRef: { name: 'other' } } }),
        1,
      ],
      [
        'ShadowManaged',
        async (name) => (await arrange(o.cosiBucket('prod', name))) && remove(await arrange(o.shadow(name))),
        1,
      ],
    ];
    for (const [reason, request, count] of DENIALS) {
      await t.test(`every way out of ${reason} works`, async (t) => {
        for (let way = 0; way < count; way++) {
          await forBoth(async (name) => {
            const ways = waysIn(
              await denial(reason, await request(`${reason.toLowerCase()}-${way}-${name}`)),
            );
            t.equal(ways.length, count);
            await paste(t, ways[way]);
          });
        }
      });
    }

    await t.test('the command that forces is refused until it has a reason', async (t) => {
      const stalled = await bucket('unexplained', o.terminating);
      const [command] = waysIn(await denial('TeardownStalled', strip(stalled))).at(-1);
      const result = await shell(command);
      t.equal(outcome(result), 'denied TeardownStalled');
      t.match(result.stderr, 'put a reason in place of YOUR REASON');
    });
  },
  { programs: ['garage', 'helm', 'aws'] },
);
