// COSI v1alpha1 from end to end: the shipped chart, a real guard, the stand-ins, and real Garage behind the drivers.
import { pathOf } from '../support/api-client.js';
import * as c from '../support/cosi-v1alpha1/objects.js';
import { CosiWorld, onV1alpha1 } from '../support/cosi-v1alpha1/world.js';
import { apiOutcome, outcome } from '../support/kubectl.js';
import * as o from '../support/objects.js';
import { eventually, must } from '../support/processes.js';
import { firstWay, startLink } from '../support/walk.js';
import { DATA, LEFTOVERS } from '../support/world.js';

const POLICY = {
  namespaces: [
    { match: ['sandbox-*'], mode: 'warn' },
    { match: ['vault'], protectByDefault: true },
    { match: ['strict'], nonEmptyDelete: 'deny' },
  ],
};
const EVENTS = { apiVersion: 'v1', kind: 'Event', metadata: { namespace: 'default' } };
const DRY_RUN = '?dryRun=All';
const isTerminating = ({ metadata }) => metadata.deletionTimestamp;

/** Alice, who gets each answer in short, and keeps all that the guard has said. */
class Person {
  said = [];

  constructor(world) {
    this.world = world;
  }

  async #send(...request) {
    const answer = await this.world.alice.request(...request);
    this.last = answer.status === 403 ? answer.json.message : answer.warnings.join('\n');
    this.said.push(this.last);
    return apiOutcome(answer);
  }

  create = (object) => this.#send('POST', pathOf(object).replace(/\/[^/]+$/, ''), object);
  delete = (object, query = '') => this.#send('DELETE', pathOf(object) + query);
  patch = (object, change, suffix = '') => this.#send('PATCH', pathOf(object) + suffix, change);

  /** With what was written in Git: no finalizers. */
  async replace({ apiVersion, kind, metadata: { namespace, name }, spec }) {
    const manifest = { apiVersion, kind, metadata: { namespace, name }, spec };
    const result = await this.world.plane.shell('alice', 'kubectl replace -f -', manifest);
    this.said.push(result.stderr);
    return outcome(result);
  }

  async followFirstWay() {
    await must(this.world.plane.shell('alice', firstWay(this.last).join(' &&\n')));
  }
}

onV1alpha1('COSI v1alpha1 is guarded for any listed driver', async (t, plane) => {
  const link = await startLink(plane);
  const world = await CosiWorld.start(plane, { policy: POLICY, ...link.ports });
  const alice = new Person(world);

  const leftoversOf = async ({ metadata }) =>
    (await world.alice.list(LEFTOVERS))
      .map(({ spec }) => spec)
      .filter(({ object }) => object.uid === metadata.uid);
  const leftoverOf = (object) => eventually('its Leftover', async () => (await leftoversOf(object))[0]);
  const failedDelete = ({ metadata }) =>
    eventually('FailedDeleteBucket', async () =>
      (await world.alice.list(EVENTS)).find(
        ({ reason, involvedObject }) =>
          reason === 'FailedDeleteBucket' && involvedObject.uid === metadata.uid,
      ),
    );
  const refusals = () => world.standIns.flatMap((standIn) => standIn.refusals.splice(0));
  /** What went with its data, or is not the guard's business. */
  const unrecorded = [];

  /** A full bucket whose claim has been deleted, and whose driver has refused. */
  async function stuck(namespace, name) {
    const cosi = await world.cosi(namespace, name, { full: true });
    await alice.delete(cosi.claim);
    await Promise.all([failedDelete(cosi.bucket), world.gone(cosi.access)]);
    return cosi;
  }

  await t.test('an empty bucket is deleted with its claim and its key', async (t) => {
    const { claim, bucket, access, id, keyId } = await world.cosi('prod', 'empty');
    t.match(await alice.delete(claim), /^(allowed|warned)/);
    await world.gone(claim, bucket, access);
    t.equal(await world.s3(id), undefined);
    t.notOk(await world.garage.has('Key', keyId));
    unrecorded.push(bucket, access);
  });

  await t.test('a full bucket resists every edit that would strand it, and goes once emptied', async (t) => {
    const { claim, bucket, access, id, keyId } = await stuck('prod', 'full');
    t.notOk(await world.garage.has('Key', keyId), 'its key is gone already');
    for (const [trap, expected, ...request] of [
      ['a strip', 'BucketBlocked', bucket, o.stripped],
      ['only bucket-protection', 'BucketBlocked', bucket, { metadata: { finalizers: [c.IN_USE_FINALIZER] } }],
      [
        'only the other finalizer',
        'BucketBlocked',
        bucket,
        { metadata: { finalizers: [c.BUCKET_FINALIZER] } },
      ],
      ['another driver', 'IdentityLocked', bucket, c.drivenBy({ name: 'nobody.example.com' })],
      ['another claim', 'IdentityLocked', bucket, { spec: { bucketClaim: { name: 'other' } } }],
      ['another ID', 'IdentityLocked', bucket, { status: { bucketID: 'other' } }, '/status'],
      ['no ID', 'IdentityLocked', bucket, { status: { bucketID: null } }, '/status'],
      ['the policy "delete"', 'PolicyLocked', bucket, { spec: { deletionPolicy: 'delete' } }],
      ["the claim's strip", 'ClaimHeld', claim, o.stripped],
    ]) {
      t.equal(await alice.patch(...request), `denied ${expected}`, trap);
    }
    t.equal(await alice.replace(bucket), 'denied BucketBlocked');
    t.match(alice.said.at(-1), /administrator for credentials/, 'no revoked key is offered');
    t.equal(await world.read(id), DATA[1]);

    await (await world.s3(id)).remove(DATA[0]);
    await world.gone(claim, bucket);
    t.equal(await world.s3(id), undefined);
    t.same(refusals(), [], 'the controller and the sidecar were refused nothing');
    unrecorded.push(bucket, access);
  });

  await t.test(
    "a second driver's sidecar cannot strip it, and Retain finishes it with a Leftover",
    async (t) => {
      const { claim, bucket, id } = await stuck('prod', 'contested');
      for (const driver of [c.PURGING, c.UNLISTED]) {
        const other = world.sidecar(driver);
        const { blindTo } = other;
        other.blindTo = [];
        t.match(await eventually('its strip', () => other.refusals[0]), '[BucketBlocked]', driver.name);
        await other.stop();
        Object.assign(other, { blindTo, refusals: [] }).start();
      }
      await alice.patch(bucket, o.stripped);
      await alice.followFirstWay();
      await world.gone(claim, bucket);
      t.equal(await world.read(id), DATA[1]);
      t.match(await leftoverOf(bucket), {
        cause: 'Retained',
        by: 'alice',
        bucketId: id,
        driver: c.REFUSING.name,
        claim: { namespace: 'prod', name: 'contested' },
        manifest: { spec: { existingBucketID: id, deletionPolicy: 'Retain' } },
      });
      t.same(refusals(), []);
    },
  );

  await t.test("a second driver's sidecar may finish an access, whose key is then recorded", async (t) => {
    const { access, keyId } = await world.cosi('prod', 'taken');
    const [own, other] = [world.sidecar(c.REFUSING), world.sidecar(c.PURGING)];
    const { blindTo } = other;
    await Promise.all([own.stop(), other.stop()]);
    await alice.delete(access);
    await Object.assign(other, { blindTo: [c.UNLISTED.name] }).step();
    t.notOk(await world.alice.get(access));
    t.ok(await world.garage.has('Key', keyId), 'the wrong driver revoked nothing');
    t.match(await leftoverOf(access), { cause: 'Stripped', by: c.PURGING.sidecar, keyId });
    for (const sidecar of [own, Object.assign(other, { blindTo })]) sidecar.start();
    t.same(refusals(), []);
  });

  await t.test(
    'a claim whose deletion the controller missed is woken by the edit in its denial',
    async (t) => {
      for (const name of ['missed', 'missed-too']) {
        const { claim, bucket } = await world.cosi('prod', name, { policy: 'Retain' });
        await world.controller.stop();
        world.controller.missDeletionOf(claim);
        await alice.delete(claim);
        for (let pass = 0; pass < 2; pass++) await world.controller.step();
        t.notOk(isTerminating(await world.alice.get(bucket)));
        t.equal(await alice.patch(claim, o.stripped), 'denied ClaimHeld');
        t.match(firstWay(alice.last), [/patch bucketclaims\S+ missed/]);
        for (let paste = 0; paste < 2; paste++) await alice.followFirstWay();
        world.controller.start();
        await world.gone(claim, bucket);
      }
    },
  );

  await t.test('a live bucket keeps its finalizers and its claim', async (t) => {
    const { claim, bucket, access, id } = await world.cosi('prod', 'live', { full: true });
    for (const object of [claim, bucket, access]) {
      t.equal(await alice.replace(object), 'warned FinalizerKept', object.kind);
      t.strictSame((await world.alice.get(object)).metadata.finalizers, object.metadata.finalizers);
    }
    const second = c.claim('prod', 'second', o.asWritten);
    t.equal(await alice.create(o.merge(second, c.adopting(bucket.metadata.name))), 'denied IdentityLocked');
    t.equal(await alice.create(second), 'allowed');
    t.equal(await alice.patch(second, c.adopting(bucket.metadata.name)), 'denied IdentityLocked');
    const status = { bucketReady: true, bucketName: bucket.metadata.name };
    t.equal(await alice.patch(second, { status }, '/status'), 'denied IdentityLocked');

    await alice.delete(bucket);
    await failedDelete(bucket);
    t.equal(
      await alice.patch(bucket, o.stripped),
      'denied BucketBlocked',
      'also when it is deleted directly',
    );
    await alice.followFirstWay();
    await world.gone(bucket);
    t.equal(await world.read(id), DATA[1]);
    t.same(refusals(), []);
  });

  await t.test('a Retain bucket stays Retain, leaves a Leftover, and can be adopted from that', async (t) => {
    const { claim, bucket, access, id } = await world.cosi('prod', 'kept', { full: true, policy: 'Retain' });
    t.equal(await alice.patch(bucket, o.toDelete), 'denied PolicyLocked');
    await alice.delete(claim);
    await world.gone(claim, bucket, access);
    await world.sidecar().stop();
    world.sidecar().start();
    t.equal(await alice.create((await leftoverOf(bucket)).manifest), 'allowed');
    await world.until(bucket, ({ status }) => status?.bucketReady);
    t.equal(
      await alice.create(c.claim('prod', 'kept', o.asWritten, c.adopting(bucket.metadata.name))),
      'allowed',
    );
    const { key } = await world.access('prod', 'kept', 'prod-kept');
    t.equal(await (await world.s3(id, key)).get(DATA[0]), DATA[1]);
    t.same(refusals(), []);
  });

  await t.test("a purging driver's bucket cannot be deleted until it is Retain", async (t) => {
    const { claim, bucket, id } = await world.cosi('media', 'photos', { full: true, driver: c.PURGING });
    for (const object of [o.namespace('media'), bucket, claim]) {
      t.equal(await alice.delete(object), 'denied DeleteProtected', object.kind);
      t.match(alice.last, /would be destroyed[^]*Retain before deleting/);
    }
    await alice.followFirstWay();
    for (const object of [o.namespace('media'), bucket])
      t.match(await alice.delete(object, DRY_RUN), /^(allowed|warned)/, object.kind);
    await alice.delete(claim);
    await world.gone(claim, bucket);
    t.equal(await world.read(id), DATA[1]);
    t.match(await leftoverOf(bucket), { cause: 'Retained', driver: c.PURGING.name });
    t.same(refusals(), []);
  });

  for (const labelled of ['claim', 'bucket']) {
    await t.test(`the label "false" on its ${labelled} confirms a purge`, async (t) => {
      const cosi = await world.cosi('media', labelled, { full: true, driver: c.PURGING });
      await alice.patch(cosi[labelled], c.confirmed);
      for (const object of [o.namespace('media'), cosi.bucket])
        t.match(await alice.delete(object, DRY_RUN), /^(allowed|warned)/, object.kind);
      t.match(await alice.delete(cosi.claim), /^(allowed|warned)/);
      await world.gone(cosi.claim, cosi.bucket, cosi.access);
      t.equal(await world.s3(cosi.id), undefined);
      t.same(refusals(), []);
      unrecorded.push(cosi.bucket, cosi.access);
    });
  }

  await t.test("an unlisted driver's objects are left alone, apart from the label on a claim", async (t) => {
    const { claim, bucket, access } = await world.cosi('other', 'data', { full: true, driver: c.UNLISTED });
    await alice.patch(claim, o.protect);
    for (const object of [claim, o.namespace('other')])
      t.equal(await alice.delete(object), 'denied DeleteProtected', object.kind);
    await alice.followFirstWay();
    t.equal(await alice.delete(o.namespace('other'), DRY_RUN), 'allowed');
    for (const object of [claim, bucket, access])
      t.equal(await alice.patch(object, o.stripped, DRY_RUN), 'allowed', `a live ${object.kind}`);
    t.equal(await alice.delete(claim), 'allowed');
    await Promise.all([failedDelete(bucket), world.gone(access)]);
    t.equal(await alice.patch(bucket, { spec: { deletionPolicy: 'delete' } }, DRY_RUN), 'allowed');
    for (const object of [claim, bucket])
      t.equal(await alice.patch(object, o.stripped), 'allowed', `a terminating ${object.kind}`);
    t.same(refusals(), []);
    unrecorded.push(bucket, access);
  });

  await t.test("a Bucket has the policy of its claim's namespace", async (t) => {
    const [vault, strict, purged, sandbox] = await Promise.all([
      world.cosi('vault', 'data', { policy: 'Retain' }),
      world.cosi('strict', 'data', { full: true }),
      world.cosi('sandbox-1', 'purged', { driver: c.PURGING }),
      stuck('sandbox-2', 'data'),
    ]);
    for (const kind of ['claim', 'bucket']) {
      t.equal(await alice.delete(vault[kind]), 'denied DeleteProtected', `protectByDefault: ${kind}`);
      t.equal(await alice.delete(strict[kind], DRY_RUN), 'allowed', `there is no count to deny by: ${kind}`);
      t.match(await alice.delete(purged[kind], DRY_RUN), /^warned DeleteProtected/, `mode: ${kind}`);
    }
    t.equal(await alice.patch(sandbox.bucket, o.stripped), 'warned BucketBlocked');
    t.match(await leftoverOf(sandbox.bucket), { cause: 'Stripped', by: 'alice' });
  });

  await t.test(
    'an access that its namespace has wedged can be stripped, with a warning and a Leftover',
    async (t) => {
      const { bucket, access, keyId } = await world.cosi('doomed', 'data', { full: true });
      await world.sidecar().stop();
      await alice.delete(access);
      t.equal(
        await alice.patch(access, o.stripped),
        'denied CleanupPending',
        'not while the sidecar could finish it',
      );
      await alice.delete(o.namespace('doomed'));
      await world.until(c.secretOf(access), isTerminating);
      world.sidecar().start();
      await failedDelete(bucket);
      t.equal(await alice.patch(access, o.stripped), 'warned AccessOrphaned');
      t.match(await leftoverOf(access), { cause: 'Stripped', by: 'alice', keyId });
      await alice.patch(bucket, o.retain);
      await world.gone(bucket);
      t.same(refusals(), []);
    },
  );

  await t.test('while the guard is down', async (t) => {
    const [blocked, purged] = await Promise.all([
      stuck('prod', 'outage'),
      world.cosi('media', 'outage', { full: true, driver: c.PURGING }),
    ]);
    link.set(false);
    t.teardown(() => link.set(true));

    await t.test("a Bucket's strip and the delete of any claim not labelled false are refused", async (t) => {
      const foreign = await world.cosi('other', 'outage', { driver: c.UNLISTED });
      t.equal(await alice.patch(blocked.bucket, o.stripped), 'unreachable');
      for (const object of [purged.claim, purged.bucket, foreign.claim])
        t.equal(await alice.delete(object), 'unreachable', object.kind);
    });

    await t.test(
      "edits of a claim's or an access's finalizers, and a namespace's delete, go through",
      async (t) => {
        for (const object of [blocked.claim, purged.access])
          t.equal(await alice.patch(object, o.stripped, DRY_RUN), 'allowed', object.kind);
        t.equal(await alice.delete(o.namespace('media'), DRY_RUN), 'allowed');
      },
    );

    await t.test(
      'a sidecar that is not known to purge provisions and deletes, and Retain finishes a stuck deletion',
      async (t) => {
        for (const driver of [c.REFUSING, c.UNLISTED]) {
          const name = driver.name.split('.')[0];
          const { claim, bucket, access } = await world.cosi('prod', name, {
            driver,
            changes: [c.confirmed],
          });
          t.equal(await alice.delete(claim), 'allowed', driver.name);
          await world.gone(claim, bucket, access);
        }
        t.equal(await alice.patch(blocked.bucket, o.retain), 'allowed');
        await world.gone(blocked.claim, blocked.bucket);
        t.match(await leftoverOf(blocked.bucket), { cause: 'Retained' });
        t.same(refusals(), []);
      },
    );

    await t.test('a confirmed purge waits until the guard is back', async (t) => {
      const made = await world.cosi('prod', 'purging', {
        full: true,
        driver: c.PURGING,
        changes: [c.confirmed],
      });
      t.equal(await alice.delete(made.claim), 'allowed');
      await eventually('the controller to be turned away', () => refusals().length > 0);
      t.equal(await world.read(made.id), DATA[1]);
      link.set(true);
      await world.gone(made.claim, made.bucket);
    });
  });

  await t.test('what went cleanly, or was not guarded, has no Leftover', async (t) => {
    t.same((await Promise.all(unrecorded.map(leftoversOf))).flat(), []);
  });

  await t.test('no message says Garage', async (t) => {
    t.same(
      alice.said.filter((message) => /garage/i.test(message)),
      [],
    );
    t.same(
      world.standIns.flatMap(({ errors }) => [...errors]),
      [],
    );
  });
});
