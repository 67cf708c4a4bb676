// What the way-out tests share: a walk of random steps, and then a user who knows only the guard's messages.
import { setTimeout as sleep } from 'node:timers/promises';
import { pathOf } from './api-client.js';
import { apiOutcome, outcome, withReason } from './kubectl.js';
import * as o from './objects.js';
import { eventually, freePort } from './processes.js';
import { startProxy } from './proxy.js';
import { DATA, LEFTOVERS } from './world.js';

/** A line from the API server to the guard that `set` cuts and mends. `ports` are options for installGuard. */
export async function startLink(plane) {
  const ports = { servicePort: await freePort(), port: await freePort() };
  const link = { up: true, ports };
  const proxy = plane.adopt(await startProxy(() => (link.up ? ports.port : 'refuse'), ports.servicePort));
  link.set = (up) => {
    link.up = up;
    if (!up) proxy.cut();
  };
  return link;
}

/** The commands of the first way out that has any. */
export const firstWay = (message) => /(^ {4}kubectl .*\n?)+/m.exec(message)?.[0].trimEnd().split('\n') ?? [];

/** Retain on a PersistentVolume keeps the disk but lifts nothing, so the way out that follows it is taken too. */
function commandsToFollow(message) {
  const first = firstWay(message);
  if (!first[0]?.includes(' patch persistentvolume ')) return first;
  return [...first, ...firstWay(message.slice(message.indexOf(first.at(-1)) + first.at(-1).length))];
}

/**
 * A subclass gives `names` (of the objects that have to go), `reconcile`, `canRetain`, `read`, and a `setUp` that sets
 * `objects`, `bucketIds` and `keyId`. Its `otherRefusal` may take over when someone else's webhook refuses a command.
 */
export class Walk {
  trace = [];
  /** The guard's denials and warnings on the way out. */
  said = [];
  /** The edits that a step can name. */
  changes = o;

  constructor(world, link) {
    Object.assign(this, { world, link, alice: world.alice });
  }

  async take([action, name]) {
    const path = name && pathOf(this.objects[name]);
    if (action === 'reconcile') await this.reconcile();
    else if (action === 'toggleGuard') this.link.set(!this.link.up);
    else if (action === 'delete') await this.alice.request('DELETE', path);
    else await this.alice.request('PATCH', path, this.changes[action]);
  }

  async deleteNamespace() {
    // A conflict if it is already on its way.
    await this.alice.request('DELETE', pathOf(this.objects.namespace));
  }

  /** How many Leftovers each bucket has, and the key too if it still works. */
  async records() {
    const ids = [
      ...this.bucketIds,
      ...(this.keyId && (await this.world.garage.has('Key', this.keyId)) ? [this.keyId] : []),
    ];
    const count = async () => {
      const all = await this.alice.list(LEFTOVERS);
      return ids.map((id) => all.filter(({ spec }) => (spec.bucketId ?? spec.keyId) === id).length);
    };
    await eventually('the Leftovers', async () => !(await count()).includes(0), 20_000).catch(() => {});
    return count();
  }

  /** All that advice can change. */
  async fingerprint() {
    const stored = await Promise.all(this.names.map((name) => this.alice.get(this.objects[name])));
    const facts = ({ metadata: m, spec }) => [
      m.name,
      m.finalizers,
      m.labels,
      Boolean(m.deletionTimestamp),
      spec.deletionPolicy,
    ];
    return JSON.stringify(stored.filter(Boolean).map(facts));
  }

  /** Does what a denial says, and what the denials of that say in turn. */
  async follow(message, depth = 0) {
    if (depth > 3) throw new Error('the advice goes round in a circle');
    this.said.push(message);
    const before = await this.fingerprint();
    const commands = commandsToFollow(message).filter((command) => !command.includes(' describe '));
    for (const command of commands) {
      const result = await this.world.plane.shell('alice', withReason(command));
      this.trace.push(`${command.trim().slice(0, 100)}: ${outcome(result)}`);
      const detour = this.otherRefusal?.(command, result);
      if (detour) return detour;
      if (outcome(result).startsWith('denied')) return this.follow(result.stderr, depth + 1);
      if (result.code !== 0 && !result.stderr.includes('NotFound'))
        throw new Error('the advice does not work');
    }
    if (commands.length > 0 && before === (await this.fingerprint()))
      throw new Error('the advice changed nothing');
  }

  async push(name) {
    const stored = await this.alice.get(this.objects[name]);
    if (!stored) return;
    const isLive = !stored.metadata.deletionTimestamp;
    const answer = await this.alice.request(
      isLive ? 'DELETE' : 'PATCH',
      pathOf(stored),
      isLive ? undefined : o.stripped,
    );
    this.trace.push(`${isLive ? 'delete' : 'strip'} ${name}: ${apiOutcome(answer)}`);
    this.said.push(...answer.warnings);
    if (answer.status !== 403) return;
    const forcesDelete =
      stored.spec.deletionPolicy === 'Delete' &&
      firstWay(answer.json.message).join().includes('force-teardown');
    if (forcesDelete && (await this.canRetain(name))) throw new Error('forcing was offered before Retain');
    await this.follow(answer.json.message);
  }

  async findTheWayOut({ order, operatorSurvives }) {
    this.link.set(true);
    for (let idle = 0, before; (before = await this.fingerprint()) !== '[]';) {
      for (const name of order) await this.push(name);
      if (operatorSurvives) await this.reconcile();
      idle = before === (await this.fingerprint()) ? idle + 1 : 0;
      if (idle > 1) throw new Error('a dead end');
      // Past maxTeardownWait.
      if (idle === 1) await sleep(1100);
    }
  }
}

/** Resolves to the walks that ended. */
export async function takeWalks(t, plans, newWalk) {
  const finished = [];
  for (const [number, plan] of plans.entries()) {
    const walker = newWalk();
    await walker.setUp(`walk-${number}`, plan);
    for (const step of plan.steps) await walker.take(step);
    const failure = await walker.findTheWayOut(plan).catch((error) => error.message);
    t.equal(failure, undefined, `walk ${number} ends`, {
      plan: JSON.stringify(plan),
      trace: walker.trace,
    });
    for (const id of walker.bucketIds) t.equal(await walker.read(id), DATA[1], 'with its data');
    if (failure) continue;
    const records = await walker.records();
    t.same(
      records,
      records.map(() => 1),
      'and one Leftover for each thing left',
      { plan: JSON.stringify(plan), trace: walker.trace },
    );
    finished.push(walker);
    await walker.deleteNamespace();
  }
  await t.resolves(
    Promise.all(finished.map(({ world, objects }) => world.gone(objects.namespace))),
    'and every namespace goes',
  );
  return finished;
}
