// Promise 3. Each walk takes random steps as a user, as the operator and as bad luck. Then a user who knows
// nothing but the guard's messages has to get everything deleted, with the data kept and on record.
// The bucket `remote` is in another namespace than its cluster, so the operator's webhook wants a grant for it.
// SEED picks other walks, and WALKS takes more of them.
import fc from 'fast-check';
import { onCluster } from '../support/cluster-test.js';
import { outcome, withReason } from '../support/kubectl.js';
import * as o from '../support/objects.js';
import * as s from '../support/storage.js';
import { startLink, takeWalks, Walk } from '../support/walk.js';
import { adminSecret, DATA, World } from '../support/world.js';

const OBJECTS = ['claim', 'access', 'bucket', 'shadow', 'plain', 'remote', 'cluster'];
const target = fc.constantFrom(...OBJECTS);
const step = fc.oneof(
  { weight: 5, arbitrary: fc.tuple(fc.constant('delete'), fc.constantFrom(...OBJECTS, 'namespace')) },
  { weight: 4, arbitrary: fc.tuple(fc.constantFrom('protect', 'retain', 'toDelete', 'stripped'), target) },
  { weight: 4, arbitrary: fc.constant(['reconcile']) },
  { weight: 2, arbitrary: fc.tuple(fc.constantFrom('toggleGuard', 'loseToken', 'loseGrant')) },
);
const walk = fc.record({
  steps: fc.array(step, { minLength: 6, maxLength: 14 }),
  operatorSurvives: fc.boolean(),
  order: fc.shuffledSubarray(OBJECTS, { minLength: OBJECTS.length }),
});

const fixed = (operatorSurvives, ...steps) => ({
  steps,
  operatorSurvives,
  order: ['remote', ...OBJECTS.filter((name) => name !== 'remote')],
});
const FIXED_WALKS = [
  // The grant goes with the cluster's namespace, so Retain is refused for good: after the bucket's delete, or before.
  fixed(true, ['delete', 'namespace'], ['delete', 'cluster'], ['reconcile'], ['reconcile']),
  fixed(false, ['delete', 'namespace']),
  // The last key of a protected bucket, a volume, and then the namespace with the other volume.
  fixed(
    false,
    ['addStorage'],
    ['protect', 'plain'],
    ['insist', 'key'],
    ['insist', 'disk'],
    ['insist', 'namespace'],
  ),
];

class GarageWalk extends Walk {
  names = OBJECTS;

  async setUp(name) {
    const { world } = this;
    world.standIn.start();
    const cluster = await world.cluster(name);
    const [plain, remote, cosi] = await Promise.all([
      world.bucket(name, 'plain', { full: true }),
      world.bucket(`${name}-team`, 'remote', { cluster, full: true }),
      world.cosi(name, 'cosi', cluster, { full: true }),
    ]);
    await world.standIn.stop();
    this.objects = {
      ...cosi,
      plain: plain.object,
      remote: remote.object,
      cluster,
      namespace: o.namespace(name),
    };
    this.bucketIds = [plain.id, remote.id, cosi.id];
    this.keyId = cosi.keyId;
    this.grant = o.grant(name, `${name}-team`);
  }

  async take([action, name]) {
    if (action === 'loseToken') await this.alice.delete(adminSecret(this.objects.namespace.metadata.name));
    else if (action === 'loseGrant') await this.alice.delete(this.grant);
    else if (action === 'addStorage') await this.addStorage(this.objects.namespace.metadata.name);
    else if (action === 'insist') await this.insist(name);
    else await super.take([action, name]);
    // The namespace controller would, but only after some seconds.
    if (name === 'namespace' && (await this.isNamespaceGoing())) await this.alice.delete(this.grant);
  }

  async addStorage(namespace) {
    const [disk, other] = ['data', 'metadata'].map((name) => s.volume(namespace, `${name}-garage-0-0`));
    const key = o.garageKey(namespace, 'app', s.opening('plain'));
    for (const object of [disk, other, key]) await this.world.plane.operator.arrange(object);
    for (const claim of [disk, other]) await this.alice.create(s.persistentVolume(claim));
    Object.assign(this.objects, { disk, other, key });
    this.names = [...OBJECTS, 'disk', 'other', 'key'];
  }

  /** Follows each denial of its delete, of which there has to be one. */
  async insist(name) {
    const { names } = this;
    this.names = [...names, name];
    let tries = 0;
    for (; !(await this.alice.get(this.objects[name])).metadata.deletionTimestamp; tries += 1) {
      if (tries > 3) throw new Error(`no way to delete ${name}: ${this.trace.join('\n')}`);
      await this.push(name);
    }
    if (tries < 2) throw new Error(`nothing refused the delete of ${name}`);
    this.names = names;
  }

  findTheWayOut(plan) {
    return super.findTheWayOut({ ...plan, order: [...new Set([...plan.order, ...this.names])] });
  }

  async isNamespaceGoing() {
    return (await this.alice.get(this.objects.namespace))?.status.phase !== 'Active';
  }

  otherRefusal(command, { stderr }) {
    return stderr.includes('vgaragebucket.kb.io') && this.askExplain(command);
  }

  /** The operator's refusal has no commands of the guard's, so the user asks `explain`. */
  async askExplain(refused) {
    const [, namespace, name] = /-n (\S+) patch \S+ (\S+)/.exec(refused);
    const { stdout, output } = await this.world.plane.cli('alice', [
      'explain',
      `gb/${name}`,
      '-n',
      namespace,
    ]);
    if (!stdout.includes('\nNext:\n')) throw new Error(`explain gave no advice: ${output}`);
    const commands = stdout.split('\nNext:\n')[1].trimEnd().split('\n');
    for (const command of commands) {
      const result = await this.world.plane.shell('alice', withReason(command));
      this.trace.push(`explain: ${command.trim().slice(0, 100)}: ${outcome(result)}`);
      if (result.code !== 0) throw new Error("explain's advice does not work");
    }
  }

  reconcile() {
    return this.world.standIn.step();
  }

  canRetain(name) {
    return name === 'remote'
      ? this.isNamespaceGoing().then((going) => !going)
      : ['bucket', 'plain'].includes(name);
  }

  async read(id) {
    return (await this.world.garage.s3(id)).get(DATA[0]);
  }
}

for (const [index, nonEmptyDelete] of ['warn', 'deny'].entries()) {
  onCluster(
    `there is always a way out, with nonEmptyDelete: ${nonEmptyDelete}`,
    async (t, plane) => {
      const link = await startLink(plane);
      const values = { policy: { nonEmptyDelete, maxTeardownWait: '1s' } };
      const world = await World.start(plane, {
        values,
        operatorWebhook: true,
        ...link.ports,
      });
      await world.standIn.stop();
      await plane.bind('bucket-guard-force-teardown', 'alice');

      const seed = 2 * Number(process.env.SEED ?? 1) + index;
      // Under `deny` the namespace could not be deleted.
      const plans = [
        ...(nonEmptyDelete === 'warn' ? FIXED_WALKS : []),
        ...fc.sample(walk, { seed, numRuns: Number(process.env.WALKS ?? 1) }),
      ];
      await takeWalks(t, plans, () => new GarageWalk(world, link));
    },
    { programs: ['garage', 'helm'] },
  );
}
