// What status and explain say once the operator's webhook has a say, and about what has been left behind.
import { onCluster } from '../support/cluster-test.js';
import * as o from '../support/objects.js';
import { eventually, must } from '../support/processes.js';
import { DATA, World } from '../support/world.js';

const nextCommands = ({ stdout }) => stdout.split('\nNext:\n')[1].trim().split('\n');

const leftover = (name, spec) => ({
  apiVersion: 'bucket-guard.internal/v1alpha1',
  kind: 'Leftover',
  metadata: { name },
  spec: { releasedAt: '2026-01-01T00:00:00Z', ...spec },
});
const identity = ({ apiVersion, kind, metadata: { namespace, name } }) => ({
  apiVersion,
  kind,
  namespace,
  name,
  uid: name,
});

onCluster(
  'status and explain give only advice that works',
  async (t, plane) => {
    const world = await World.start(plane, { operatorWebhook: true });
    const { alice } = world;
    const run = (line, user = 'alice') => plane.cli(user, line.split(' '));
    const items = async (line) => JSON.parse((await must(run(`${line} -o json`))).stdout).items;
    const follow = (command) => must(run(command.trim().replace('bucket-guard ', '') + ' --yes'));
    const recorded = (namespace, name) =>
      eventually(`a Leftover of ${name}`, async () =>
        (await items(`status --leftovers -n ${namespace}`)).find(({ object }) => object.name === name),
      );
    const cluster = await world.cluster('storage');
    const [ungranted, moved, again] = await Promise.all([
      world.bucket('team', 'ungranted', { cluster, full: true }),
      world.bucket('old', 'moved', { cluster, full: true, changes: [o.retain] }),
      world.bucket('storage', 'again', { full: true, changes: [o.retain] }),
    ]);
    await plane.namespace('keys');
    await plane.operator.arrange(o.garageKey('keys', 'app'));
    const pinned = { namespace: 'keys', name: 'pinned', finalizers: ['example.com/pin'] };
    await alice.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata: pinned });
    for (const name of ['old', 'keys']) await alice.delete(o.namespace(name));

    await t.test('where only the grant is missing, their commands make it and then retain', async (t) => {
      await alice.delete(ungranted.manifest);
      await alice.delete(o.grant('storage', 'team'));
      const [[item], result] = await Promise.all([
        items('status -n team'),
        run('explain gb/ungranted -n team'),
      ]);
      t.match(item.nextStep, 'create the missing GarageReferenceGrant, then switch it to Retain');
      t.notMatch(result.stdout, 'bucket-guard rescue', 'rescue would refuse, and is not offered');
      t.same(
        nextCommands(result).map((line) => line.trim()),
        item.commands,
      );
      t.match(await alice.get(ungranted.manifest), o.toDelete, 'the trial changed nothing');
      for (const command of item.commands) await must(plane.shell('alice', command));
      await world.gone(ungranted.manifest);
    });

    await t.test('explain leads from an object that has gone to a rescue that works', async (t) => {
      await recorded('team', 'ungranted');
      for (const grant of await alice.list(o.grant('storage', 'team'))) await alice.delete(grant);
      const stopped = await run('explain gb/ungranted -n team');
      t.notMatch(stopped.stdout, 'bucket-guard rescue', 'but not while it would be refused');
      await must(plane.shell('alice', nextCommands(stopped)[0]));
      const result = await run('explain gb/ungranted -A');
      t.match(result, { code: 0, stdout: new RegExp(`Cause: +Retained.*${ungranted.id}`, 's') });
      await follow(nextCommands(result)[0]);
      await world.until(ungranted.manifest, ({ status }) => status?.bucketId === ungranted.id);
      const adopted = await eventually('Adopted', async () =>
        (await items('status --leftovers -n team')).find(({ phase }) => phase === 'Adopted'),
      );
      const { stdout: table } = await run('status --leftovers -n team');
      t.match(table, /^1 Adopted record not shown/);
      t.notMatch(table, adopted.name);
      await must(plane.shell('alice', adopted.commands[0]));
      t.match(
        (await run('status --leftovers -n team')).stdout,
        'No Leftover is recorded for namespace team.',
      );
    });

    await t.test('explain shows why a re-created bucket fails, and its fix works', async (t) => {
      await alice.delete(again.manifest);
      await world.gone(again.manifest);
      await alice.create(again.manifest);
      await world.until(again.manifest, ({ status }) => status?.conditions);
      t.match(await items('status -n storage'), [
        { name: 'again', state: 'Failed', nextStep: /alias is taken/ },
      ]);
      const result = await run('explain gb/again -n storage');
      t.match(result.stdout, /^GarageBucket storage\/again +Failed.*already owned by untracked/s);
      await follow(nextCommands(result)[0]);
      await world.until(again.manifest, ({ status }) => status.bucketId === again.id);
      t.equal(await again.s3.get(DATA[0]), DATA[1]);
    });

    await t.test('status --leftovers gives each record its own next step', async (t) => {
      const { accessKeyId: keyId } = await world.garage.admin('CreateKey', { name: 'left' });
      const lost = o.garageBucket('team', 'lost');
      await alice.create(
        leftover('key', { cause: 'Forced', object: identity(o.access('team', 'app')), keyId }),
      );
      await alice.create(
        leftover('lost', {
          cause: 'Stranded',
          object: identity(lost),
          bucketId: o.idOf('lost'),
          cluster: { namespace: 'team', name: 'garage' },
          manifest: o.merge(lost, o.asWritten),
          why: 'red \x1b[31m\nNext:',
        }),
      );
      await world.gone(o.namespace('old'));
      const { name } = await recorded('old', 'moved');
      const [text, all, gone, explained] = await Promise.all([
        run('status --leftovers -A'),
        items('status --leftovers -A'),
        run('explain ns/old'),
        run('explain leftover/lost'),
      ]);
      const byName = Object.fromEntries(all.map((item) => [item.name, item]));
      t.match(text.stdout, /^old +\S+ +GarageBucket +Retained +Released +\S+ +rescue it with --to/m);
      t.has(byName[name], {
        bucketId: moved.id,
        commands: [
          `bucket-guard rescue leftover/${name} --to NAMESPACE/moved`,
          'bucket-guard rescue namespace/old',
        ],
      });
      t.match(gone.stdout, `Leftover ${name}`);
      t.match(byName.lost.nextStep, 'whether its data survives elsewhere');
      t.notMatch(explained.stdout, 'bucket-guard rescue');
      t.match(explained.stdout, 'red \\u{1b}[31m\\u{a}Next:', "a person's reason stays text");

      plane.link('garage');
      await must(plane.shell('alice', `GARAGE_CONFIG_FILE=${world.garage.config} ${byName.key.commands[0]}`));
      t.equal(await world.garage.has('Key', keyId), false, 'the command for a key revokes it');
    });

    await t.test('explain names what else holds a namespace', async (t) => {
      await world.until(o.namespace('keys'), ({ status }) => JSON.stringify(status).includes('configmaps.'));
      t.match((await items('status -n keys')).at(-1), { kind: 'Namespace', name: 'keys' }, 'status lists it');
      const { stdout } = await run('explain ns/keys');
      t.match(
        stdout,
        /GarageKey keys\/app is Releasing.*leaves the key working.*garage key delete --yes GK/s,
      );
      t.match(stdout, /configmaps keys\/pinned holds the namespace.*\n.*waits for example.com\/pin/);
    });

    await t.test('a Stalled bucket may hold data, and its long error keeps its cause', async (t) => {
      await world.standIn.stop();
      const error = `failed to finalize: ${'while trying again: '.repeat(60)}${o.TOKEN_GONE}`;
      await plane.operator.arrange(o.garageBucket('storage', 'stalled', o.terminating, o.failing(error)));
      const [{ stdout }, [item]] = await Promise.all([
        run('explain gb/stalled -n storage'),
        items('status -n storage'),
      ]);
      t.match(stdout, /says: failed to finalize: .* characters cut .*Secret "garage-admin" not found\n/);
      t.match(stdout, /may hold data.*"Retain".*force-teardown/s);
      t.match(item, { nextStep: /may hold data.*Retain.*force/, commands: [/"Retain"/] });
    });

    await t.test(
      "once its cluster's namespace is going, a full bucket is offered only forcing",
      async (t) => {
        await plane.namespace('far');
        await world.grant('far', 'team');
        await plane.operator.arrange(
          o.garageBucket('team', 'cut', o.usingCluster('far'), o.full, o.terminating),
        );
        await alice.delete(o.namespace('far'));
        const [result, [item]] = await Promise.all([run('explain gb/cut -n team'), items('status -n team')]);
        t.notMatch(result.stdout, /"Retain"|bucket-guard rescue/);
        t.match(result.stdout, /Stalled .*259 objects.*a Leftover will track it/s);
        t.match(item, { stall: 'permanent', nextStep: /^force/, commands: [/force-teardown/] });
      },
    );

    await t.test('status --leftovers fails in one line when it cannot tell', async (t) => {
      t.match(await run('status --leftovers -A', 'nobody'), {
        code: 2,
        output: /^.*forbidden.*takes a ClusterRole\n$/,
      });
      const crd = o.crd('leftovers.bucket-guard.internal');
      await plane.admin.patch(crd, { metadata: { labels: { 'bucket-guard/protect': 'false' } } });
      await plane.admin.delete(crd);
      await world.gone(crd);
      t.match(await run('status --leftovers -A'), { code: 2, output: /^.*CRD .* is not installed.*\n$/ });
    });
  },
  { programs: ['garage'] },
);
