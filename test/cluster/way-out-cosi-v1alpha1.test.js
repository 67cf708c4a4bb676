// Promise 3 for COSI v1alpha1. After each walk of random steps, a user who knows nothing but the guard's messages
// has to get everything deleted, with the data kept and on record, whether or not the sidecar still runs.
// SEED picks other walks, and WALKS takes more of them.
import fc from 'fast-check';
import * as c from '../support/cosi-v1alpha1/objects.js';
import { CosiWorld, onV1alpha1 } from '../support/cosi-v1alpha1/world.js';
import * as o from '../support/objects.js';
import { startLink, takeWalks, Walk } from '../support/walk.js';

const OBJECTS = ['claim', 'access', 'bucket'];
const target = fc.constantFrom(...OBJECTS);
const BUCKET_EDITS = {
  retain: o.retain,
  toDelete: o.toDelete,
  typo: { spec: { deletionPolicy: 'delete' } },
  disown: c.drivenBy(c.UNLISTED),
};
const step = fc.oneof(
  { weight: 5, arbitrary: fc.tuple(fc.constant('delete'), fc.constantFrom(...OBJECTS, 'namespace')) },
  { weight: 3, arbitrary: fc.tuple(fc.constantFrom('protect', 'stripped'), target) },
  { weight: 2, arbitrary: fc.tuple(fc.constantFrom(...Object.keys(BUCKET_EDITS)), fc.constant('bucket')) },
  { weight: 4, arbitrary: fc.constant(['reconcile']) },
  { weight: 2, arbitrary: fc.constant(['toggleGuard']) },
);
const walk = fc.record({
  steps: fc.array(step, { minLength: 4, maxLength: 12 }),
  driver: fc.constantFrom(...c.LISTED),
  order: fc.shuffledSubarray(OBJECTS, { minLength: OBJECTS.length }),
});

const fixed = (driver, ...steps) => ({ steps, driver, order: OBJECTS });
const FIXED_WALKS = [
  fixed(c.PURGING),
  fixed(c.REFUSING, ['delete', 'claim'], ['reconcile']),
  // In an outage a claim can be stripped, which wedges its Bucket and its access.
  fixed(c.REFUSING, ['delete', 'claim'], ['toggleGuard'], ['stripped', 'claim']),
];

class CosiWalk extends Walk {
  names = OBJECTS;
  changes = { ...o, ...BUCKET_EDITS };

  async setUp(name, { driver }) {
    const { world } = this;
    this.driver = driver;
    this.standIns = [world.controller, world.sidecar(driver)];
    for (const standIn of this.standIns) standIn.start();
    const cosi = await world.cosi(name, 'data', { full: true, driver });
    await Promise.all(this.standIns.map((standIn) => standIn.stop()));
    this.objects = { ...cosi, namespace: o.namespace(name) };
    this.bucketIds = [cosi.id];
    this.keyId = cosi.keyId;
  }

  /** In an outage, the guard learns nothing of an access that is stripped. */
  async take([action, name]) {
    if (!this.link.up && name === 'access' && action === 'stripped') this.keyId = undefined;
    await super.take([action, name]);
  }

  async reconcile() {
    for (const standIn of this.standIns) await standIn.step();
  }

  canRetain = (name) => name === 'bucket';
  read = (id) => this.world.read(id);

  /** The Secret's finalizer is the sidecar's too, and the guard leaves Secrets to anyone. */
  async deleteNamespace() {
    const secret = await this.alice.get(c.secretOf(this.objects.access));
    if (secret) await this.alice.patch(secret, o.stripped);
    await super.deleteNamespace();
  }
}

onV1alpha1(
  'there is always a way out of COSI v1alpha1, with the sidecar running and gone',
  async (t, plane) => {
    const link = await startLink(plane);
    const world = await CosiWorld.start(plane, { policy: { maxTeardownWait: '1s' }, ...link.ports });
    await Promise.all(world.standIns.map((standIn) => standIn.stop()));
    await plane.bind('bucket-guard-force-teardown', 'alice');

    const options = { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.WALKS ?? 2) };
    const plans = [...FIXED_WALKS, ...fc.sample(walk, options)].flatMap((plan) =>
      [true, false].map((operatorSurvives) => ({ ...plan, operatorSurvives })),
    );
    const walks = await takeWalks(t, plans, () => new CosiWalk(world, link));
    const said = walks.flatMap((finished) => finished.said);
    for (const reason of ['BucketBlocked', 'ClaimHeld', 'DeleteProtected', 'AccessOrphaned'])
      t.match(said.join(), `[${reason}]`, `some walk met ${reason}`);
    t.same(
      said.filter((message) => /garage/i.test(message)),
      [],
      'no message says Garage',
    );
  },
);
