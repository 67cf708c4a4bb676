// Works out what holds a terminating object, or what deleting a live one would do.
import type { KubeApi } from '../cluster/api.js';
import { UserError } from '../model/errors.js';
import { isGuarded, objectKey, type GarageBucket, type Named, type Resource } from '../model/objects.js';
import { guardedFinalizers, isOurs } from '../model/relations.js';
import { walkCascade } from '../policy/cascade.js';
import type { Way } from '../policy/finding.js';
import { deleteCommand, kubectl } from '../policy/messages/commands.js';
import { show } from '../policy/messages/line.js';
import { printable } from '../policy/messages/text.js';
import type { Context } from '../policy/request.js';
import { standingOf, type Standing } from '../policy/standing.js';
import { applyRules } from '../policy/validate.js';
import { verdictOf } from '../policy/verdict.js';
import { obstacleTo } from '../rescue/prepare.js';
import { adviceFor } from './advice.js';
import { deadWebhookOn, reviveWays } from './dead-webhooks.js';

export interface TreeNode {
  object: Resource;
  standing?: Standing;
  children: TreeNode[];
}

export interface Explanation {
  tree: TreeNode;
  /** How many objects the tree leaves out. */
  hidden: number;
  failure?: string;
  deleting?: { headline: string; messages: string[] };
  sections: { title: string; ways: Way[] }[];
  /** The last section's bucket, if `rescue` would take it. */
  rescuable?: GarageBucket;
  next: string[];
}

const SHOWN = 40;
const ADVISED = 3;
const URGENCY = ['Blocked', 'Stalled', 'Held', 'Pending', 'Releasing', 'Live'];

export async function explainObject(target: Named, api: KubeApi, context: Context): Promise<Explanation> {
  const root = await context.cluster.get(target.kind, target);
  if (!root)
    throw new UserError(`${show(target)} not found. Check the name${target.namespace ? ', and -n' : ''}`);
  if (!isOurs(root, context.policy.cosiDrivers))
    throw new UserError(`${show(root)} is not one that the guard covers`);
  const { nodes, ...chain } = await chainOf(root, context);
  return {
    ...chain,
    ...(await (root.terminating ? waysOut(root, nodes, api, context) : ifDeleted(root, context))),
  };
}

async function chainOf(
  root: Resource,
  context: Context,
): Promise<Pick<Explanation, 'tree' | 'hidden' | 'failure'> & { nodes: TreeNode[] }> {
  const found = new Map<string, { object: Resource; parent?: Named; weight: number }>();
  const failure = await walkCascade(root, context, (page) => {
    for (const { object, via, full, protectors } of page) {
      const weight =
        4 * Number(object.terminating) + 2 * Number(protectors.length > 0) + Number(full === true);
      if (via ?? !found.has(objectKey(object))) found.set(objectKey(object), { object, parent: via, weight });
    }
    return false;
  });
  found.delete(objectKey(root));
  const shown = [...found.values()].sort((a, b) => b.weight - a.weight).slice(0, SHOWN);

  const nodeOf = async (object: Resource): Promise<TreeNode> => ({
    object,
    standing: isGuarded(object) ? await standingOf(object, context) : undefined,
    children: [],
  });
  const [tree, ...below] = await Promise.all([nodeOf(root), ...shown.map(({ object }) => nodeOf(object))]);
  const byKey = new Map([tree, ...below].map((node) => [objectKey(node.object), node]));
  below.forEach((node, index) => {
    const parent = shown[index]?.parent;
    ((parent && byKey.get(objectKey(parent))) ?? tree).children.push(node);
  });
  // What an access or a shadow waits for is not something that it takes down.
  for (const { standing, children } of [tree, ...below]) {
    if (!standing?.owner || byKey.has(objectKey(standing.owner))) continue;
    const owner = await nodeOf(standing.owner);
    byKey.set(objectKey(owner.object), owner);
    children.push(owner);
  }
  return {
    tree,
    nodes: [...byKey.values()],
    hidden: found.size - shown.length,
    failure: failure ?? tree.standing?.failure,
  };
}

type Advice = Pick<Explanation, 'deleting' | 'sections' | 'rescuable' | 'next'>;

async function ifDeleted(root: Resource, context: Context): Promise<Advice> {
  const user = { username: 'you' };
  const findings = await applyRules(
    { operation: 'DELETE', stored: root, user, byController: false },
    context,
  );
  const { allowed, outcomes } = verdictOf(findings, user, context.policy);
  const messages = outcomes.map(({ message }) => message);
  const plain =
    root.kind === 'BucketAccess'
      ? 'Its key would be revoked at once.'
      : 'No bucket that goes with it is protected, or reported to hold data. The count lags by minutes.';
  return {
    deleting: {
      headline: `Deleting it would be ${allowed ? 'allowed' : 'refused'}:`,
      messages: messages.length > 0 ? messages : [plain],
    },
    sections: [],
    next: [`${deleteCommand(root)} --dry-run=server`],
  };
}

async function waysOut(root: Resource, nodes: TreeNode[], api: KubeApi, context: Context): Promise<Advice> {
  const holders = nodes
    .flatMap(({ object, standing }) => (standing && isGuarded(object) ? [{ object, standing }] : []))
    // A shadow's way out is its Bucket's, and needs saying only once.
    .filter(
      ({ object, standing }) =>
        guardedFinalizers(object).length > 0 && (object.terminating || !standing.ownerName),
    )
    .sort((a, b) => URGENCY.indexOf(a.standing.state) - URGENCY.indexOf(b.standing.state))
    .slice(0, ADVISED);
  const sections = holders.map(({ object, standing }) => ({
    title: `${show(object)} is ${standing.state}:`,
    ways: [...lastError(object.report.lastError, standing), ...adviceFor(object, standing, context)],
  }));

  const bucket = holders.map(({ object }) => object).find((object) => object.kind === 'GarageBucket');
  const dead = bucket && (await deadWebhookOn(api, bucket));
  if (dead)
    sections.unshift({
      title: `The webhook ${dead} is down, and blocks every way out:`,
      ways: await reviveWays(api, dead),
    });
  if (sections.length === 0) {
    const say =
      'Its own controller, or a finalizer that the guard does not cover, still has to finish. To see which:';
    sections.push({
      title: 'No guarded object holds it.',
      ways: [{ say, run: [`${kubectl('get', root)} -o yaml`] }],
    });
  }
  const canRescue =
    !dead &&
    root.kind === 'GarageBucket' &&
    holders.length === 1 &&
    (await obstacleTo(root, context).catch(() => '')) === undefined;
  const next = sections[0]?.ways.find(({ run }) => run.length > 0)?.run ?? [];
  return { sections, rescuable: canRescue ? root : undefined, next };
}

function lastError(error: string, { state }: Standing): Way[] {
  if (error === '' || state === 'Held') return [];
  return [{ say: `The operator says: ${printable(error.replace(/\s+/g, ' ').slice(0, 200))}`, run: [] }];
}
