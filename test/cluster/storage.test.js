// Each act that was seen to lose data or access beneath a bucket, through a real API server.
import { pathOf } from '../support/api-client.js';
import { onRealCrds } from '../support/cluster-test.js';
import { installGuard, webhookCalls } from '../support/install.js';
import { apiOutcome, commandsIn, outcome, withReason } from '../support/kubectl.js';
import * as o from '../support/objects.js';
import { eventually } from '../support/processes.js';
import * as s from '../support/storage.js';
import { LEFTOVERS, Observer } from '../support/world.js';

const SECRET = 'an-imported-secret-that-nobody-may-see';
const LOST = 'denied DataWouldBeLost';
const APPROVE = { metadata: { annotations: { 'bucket-guard/approve': 'it is not needed' } } };
const UNCONFIRMED = { metadata: { ...o.unprotect.metadata, annotations: { 'bucket-guard/approve': null } } };
const noFinalizers = o.stripped;

onRealCrds('what the data stands on', async (t, plane) => {
  plane.startControllers(['namespace', 'garbagecollector', 'persistentvolumeclaim-protection-controller']);
  const guard = await installGuard(plane);
  const { operator, admin } = plane;
  const alice = plane.as('alice');
  const observer = Object.assign(new Observer(plane), { standIns: [] });
  const ask = (method, object, body) =>
    method === 'DELETE'
      ? alice.request(method, `${pathOf(object)}?${new URLSearchParams({ dryRun: 'All', ...body })}`)
      : alice.request(method, `${pathOf(object)}?dryRun=All`, body);
  const tries = async (...request) => apiOutcome(await ask(...request));
  const printed = async (args, user = 'alice') => (await plane.cli(user, args.split(' '))).stdout;
  const setLabel = (object, value) =>
    alice.patch(object, { metadata: { labels: { 'bucket-guard/protect': value } } });
  /** The outcome as it is, and then with the label `false` on `labelled`. */
  const withoutAndWith = async (labelled, ...request) => {
    const without = await tries(...request);
    await setLabel(labelled, 'false');
    const confirmed = await tries(...request);
    await setLabel(labelled, null);
    return [without, confirmed];
  };
  /** With no finalizers, since no operator runs here to take them off. */
  const site = async (name, bucketChanges = []) => {
    const namespace = await plane.namespace(name);
    const objects = {
      cluster: o.garageCluster(name, 'garage', noFinalizers),
      bucket: o.garageBucket(name, name, noFinalizers, ...bucketChanges),
      disk: s.volume(name, 'data-garage-0-0'),
      node: s.statefulSet(name, 'garage-0'),
    };
    for (const object of Object.values(objects)) await operator.arrange(object);
    return { namespace, ...objects };
  };
  const { namespace, cluster, bucket, disk, node } = await site('store', [o.full]);
  const imported = { spec: { importKey: { accessKeyId: `GK${'0'.repeat(24)}`, secretAccessKey: SECRET } } };
  const key = await operator.arrange(o.garageKey('store', 'app', s.opening('store'), imported));
  const crd = (plural) => o.crd(`${plural}.garage.rajsingh.info`);
  const WITH_BUCKETS = [LOST, 'warned DataWouldBeLost,BucketNotEmpty'];
  const ALONE = [LOST, 'warned DataWouldBeLost'];

  await t.test('with the default retention, only a PVC and its namespace take the data', async (t) => {
    for (const labelled of [namespace, cluster])
      t.same(await withoutAndWith(labelled, 'DELETE', namespace), WITH_BUCKETS);
    for (const labelled of [disk, cluster]) t.same(await withoutAndWith(labelled, 'DELETE', disk), ALONE);
    for (const propagationPolicy of ['Foreground', 'Background'])
      t.same(await withoutAndWith(cluster, 'DELETE', cluster, { propagationPolicy }), [
        'warned BucketNotEmpty',
        'warned BucketNotEmpty',
      ]);
    for (const object of [node, crd('garagenodes')])
      t.same(await withoutAndWith(cluster, 'DELETE', object), ['allowed', 'allowed']);
    const all = await alice.request('DELETE', '/api/v1/namespaces/store/persistentvolumeclaims?dryRun=All');
    t.equal(apiOutcome(all), LOST, 'a delete of the whole collection is judged too');
  });

  await t.test('the commands in each denial work when pasted', async (t) => {
    const behind = await admin.create(s.persistentVolume(disk));
    const [retain] = commandsIn((await ask('DELETE', disk)).json.message);
    t.equal(outcome(await plane.shell('admin', retain)), 'allowed');
    t.equal((await admin.get(behind)).spec.persistentVolumeReclaimPolicy, 'Retain');

    await setLabel(bucket, 'true');
    for (const [reason, ...request] of [
      ['DataWouldBeLost', 'DELETE', disk],
      ['LastKey', 'DELETE', key],
      ['DestructiveEdit', 'PATCH', cluster, s.deletesVolumes],
    ]) {
      const [label, approve] = commandsIn((await ask(...request)).json.message).slice(-2);
      for (const [command, said] of [
        [label, 'ProtectionRemoved'],
        [withReason(approve), 'Approved'],
      ]) {
        t.equal(outcome(await plane.shell('alice', command)), `warned ${said}`);
        t.equal(await tries(...request), `warned ${reason}`);
        await alice.patch(request[1], UNCONFIRMED);
      }
    }
    await setLabel(bucket, null);
  });

  await t.test(
    'each destructive edit warns, and is refused under a protected bucket until it is confirmed',
    async (t) => {
      for (const [name, edit] of Object.entries(s.DESTRUCTIVE_EDITS))
        t.equal(await tries('PATCH', cluster, edit), 'warned DestructiveEdit', name);
      await setLabel(bucket, 'true');
      for (const [name, edit] of Object.entries(s.DESTRUCTIVE_EDITS))
        t.same(
          await withoutAndWith(cluster, 'PATCH', cluster, edit),
          ['denied DestructiveEdit', 'warned DestructiveEdit'],
          name,
        );
      t.equal(await tries('PATCH', bucket, { spec: { globalAlias: 'other' } }), 'warned AliasChanged');
    },
  );

  await t.test("a protected bucket's last key stays until it is confirmed or rotated", async (t) => {
    for (const object of [key, crd('garagekeys')])
      t.same(await withoutAndWith(key, 'DELETE', object), ['denied LastKey', 'warned LastKey']);
    await alice.create(o.garageKey('store', 'next', o.asWritten, s.opening('store')));
    t.equal(apiOutcome(await alice.request('DELETE', pathOf(key))), 'allowed');
    await setLabel(bucket, null);
    t.equal(await tries('PATCH', bucket, { spec: { globalAlias: 'other' } }), 'allowed');
  });

  await t.test('a stripped key gets a Leftover, and its secret is nowhere', async (t) => {
    t.same(await withoutAndWith(key, 'PATCH', key, o.stripped), [
      'warned AccessOrphaned',
      'warned AccessOrphaned',
    ]);
    const shown = await Promise.all(
      [
        ['status', '-A'],
        ['explain', 'gk/app', '-n', 'store'],
      ].map((args) => plane.cli('alice', args)),
    );
    for (const { stdout } of shown) t.match(stdout, /GarageKey/);
    await alice.patch(key, o.stripped);
    const { spec } = await eventually('its Leftover', async () => (await alice.list(LEFTOVERS))[0]);
    t.match(spec, { cause: 'Stripped', by: 'alice', keyId: key.status.accessKeyId });
    t.notMatch(JSON.stringify([spec, shown, guard.log()]), SECRET);
  });

  await t.test('with whenDeleted: Delete, whatever takes the StatefulSet takes the data', async (t) => {
    await alice.patch(cluster, o.merge(s.deletesVolumes, APPROVE));
    await alice.patch(cluster, UNCONFIRMED);
    await operator.patch(node, s.withItsVolumes);
    for (const labelled of [node, cluster]) t.same(await withoutAndWith(labelled, 'DELETE', node), ALONE);
    t.equal(await tries('DELETE', node, { propagationPolicy: 'Orphan' }), 'allowed');
    for (const propagationPolicy of ['Foreground', 'Background'])
      t.same(await withoutAndWith(cluster, 'DELETE', cluster, { propagationPolicy }), WITH_BUCKETS);
    t.same(await withoutAndWith(crd('garageclusters'), 'DELETE', crd('garageclusters')), WITH_BUCKETS);
    t.same(await withoutAndWith(cluster, 'DELETE', crd('garagenodes')), ALONE);
  });

  await t.test(
    "other people's PVCs and StatefulSets, and ordinary writes, never reach the guard",
    async (t) => {
      const before = await webhookCalls(plane);
      for (const make of [s.volume, s.statefulSet])
        for (const whose of [s.someoneElses, s.ofNode('gateway')]) {
          const object = await alice.create(
            make('store', `other-${whose.metadata.labels ? 'gateway' : 'app'}`, whose),
          );
          await setLabel(object, 'false');
          await alice.delete(object);
        }
      for (const object of [disk, node, cluster])
        await alice.patch(object, { metadata: { annotations: { note: 'a' } } });
      await alice.patch(cluster, { spec: { image: 'garage:next' } });
      t.same(await webhookCalls(plane), before);
    },
  );

  await t.test(
    'a namespace of empty buckets and a confirmed one go to the end, and one with an owner waits',
    async (t) => {
      const [empty, lost, owned] = [
        await site('empty'),
        await site('lost', [o.full]),
        await site('owned', [o.full]),
      ];
      const tenant = await admin.create({
        apiVersion: 'rbac.authorization.k8s.io/v1',
        kind: 'ClusterRole',
        metadata: { name: 'tenant' },
      });
      const { apiVersion, kind, metadata } = tenant;
      await alice.patch(owned.namespace, {
        metadata: { ownerReferences: [{ apiVersion, kind, name: metadata.name, uid: metadata.uid }] },
      });
      await setLabel(lost.namespace, 'false');
      const earlier = guard.log().length;
      for (const object of [empty.namespace, lost.namespace, tenant]) await admin.delete(object);
      await observer.gone(empty.namespace, lost.namespace);
      const refused = () =>
        guard
          .log()
          .slice(earlier)
          .filter(({ decision }) => decision === 'deny');
      await eventually("the garbage collector's delete", () => refused().length > 0);
      t.same(
        [...new Set(refused().map(({ user, name, reason }) => [user, name, reason].join()))],
        [`${o.GARBAGE_COLLECTOR},owned,DataWouldBeLost`],
      );
      t.match(
        await printed('explain ns/owned', 'admin'),
        /DataWouldBeLost.*garbage collector is waiting.*ClusterRole tenant/s,
      );
    },
  );

  await t.test('a Released Leftover keeps the volumes after their cluster has gone', async (t) => {
    const kept = await site('kept', [o.full, o.retain]);
    for (const object of [kept.bucket, kept.cluster]) await alice.delete(object);
    await eventually('its Leftover', async () =>
      (await alice.list(LEFTOVERS)).some(({ spec }) => spec.cluster?.namespace === 'kept'),
    );
    t.same([await tries('DELETE', kept.disk), await tries('DELETE', kept.namespace)], [LOST, LOST]);
    t.match(await printed('explain gb/kept -n kept'), /PVCs remain.*again does not bring.*existingClaim/s);

    await alice.patch(kept.disk, APPROVE);
    await alice.delete(kept.disk);
    await observer.gone(kept.disk);
    t.match(await printed('status --leftovers -n kept'), /its storage has gone/);
  });

  await t.test(
    'an approval on a PVC or a StatefulSet is stamped, counts, and cannot be forged',
    async (t) => {
      for (const object of [disk, node]) {
        const forged = await alice.request('PATCH', `${pathOf(object)}/status`, o.approvedBy('bob'));
        t.equal(apiOutcome(forged), 'denied UnprotectNotAuthorized');
        const { metadata } = await alice.patch(object, o.approvedBy('bob'));
        t.equal(metadata.annotations['bucket-guard/approved-by'], 'alice');
        t.equal(await tries('DELETE', object), 'warned DataWouldBeLost');
        await alice.patch(object, UNCONFIRMED);
        t.equal(await tries('DELETE', object), LOST);
        for (const patch of [s.someoneElses, o.approvedBy('bob'), s.ofNode('storage')])
          await alice.patch(object, patch);
        t.equal(await tries('DELETE', object), LOST, "not even while it lacks the operator's labels");
        await alice.patch(object, UNCONFIRMED);
      }
    },
  );

  await t.test('the history has the edit, the key and the volume', async (t) => {
    const wanted = [
      'Edited GarageCluster garage alice',
      'Unprotected GarageKey app null',
      'Deleted GarageKey app null',
      'Deleted PersistentVolumeClaim data-garage-0-0 alice',
    ];
    const byAlice = async () =>
      JSON.parse(await printed('history -A -o json', 'admin'))
        .items.filter(({ by }) => by === 'alice')
        .map(({ action, kind, name, approvedBy }) => `${action} ${kind} ${name} ${approvedBy}`);
    await t.resolves(
      eventually(
        'the entries',
        async () => await byAlice().then((found) => wanted.every((one) => found.includes(one))),
      ),
    );
  });

  await t.test('explain and audit see the volumes and the keys', async (t) => {
    t.match(await printed('explain pvc/data-garage-0-0 -n store'), /would be refused.*DataWouldBeLost/s);
    t.match(await printed('explain gc/garage -n store'), /garage +Live +its data goes with it/);
    const [{ storage }] = JSON.parse(await printed('audit -n store -o json', 'admin')).items;
    t.match(storage, { onVolumeDelete: 'refused', keys: [/store\/next/] });

    const doomed = await site('doomed', [o.full]);
    await alice.patch(
      doomed.disk,
      o.merge(s.confirmed, { metadata: { finalizers: ['example.com/in-use'] } }),
    );
    await alice.delete(doomed.disk);
    t.match(
      await printed('explain pvc/data-garage-0-0 -n doomed'),
      /\nNext:\n.*patch persistentvolume .*Retain/,
    );
  });

  await t.test('a caller who may not list keys gets a note, and the same exit code', async (t) => {
    const rules = [
      {
        apiGroups: ['garage.rajsingh.info'],
        resources: ['garagebuckets', 'garageclusters'],
        verbs: ['get', 'list'],
      },
      {
        apiGroups: ['', 'objectstorage.k8s.io', 'objectbucket.io', 'bucket-guard.internal'],
        resources: ['*'],
        verbs: ['get', 'list'],
      },
    ];
    await admin.create({
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind: 'ClusterRole',
      metadata: { name: 'no-keys' },
      rules,
    });
    await plane.bind('no-keys', 'carol');
    for (const args of ['status -A', 'audit -A', 'explain ns/store']) {
      const { code, stderr } = await plane.cli('admin', [...args.split(' '), '--as', 'carol']);
      t.match({ code, stderr }, { code: 0, stderr: /note: you may not list every GarageKey/ }, args);
    }
  });

  await t.test('while the guard is down, all this fails open, but no approval can be forged', async (t) => {
    const stuck = await operator.arrange(o.garageKey('store', 'stuck', o.terminating));
    await guard.stop();
    for (const object of [disk, node, namespace]) t.equal(await tries('DELETE', object), 'allowed');
    t.equal(await tries('PATCH', stuck, o.stripped), 'allowed');
    const paths = [disk, node].flatMap((object) => [pathOf(object), `${pathOf(object)}/status`]);
    for (const path of [...paths, pathOf(cluster), pathOf(stuck)])
      t.match(
        (await alice.request('PATCH', path, o.approvedBy('bob'))).json.message,
        'failed calling webhook',
        path,
      );
    await t.resolves(alice.create(s.volume('store', 'theirs', s.someoneElses, o.approvedBy('bob'))));
  });
});
