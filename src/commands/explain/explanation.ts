// Works out what holds a terminating object, or what deleting a live one would do.
import { endingsUnder } from '../../impact/governance.js';
import { consultOrFail } from '../../inventory/view.js';
import { UserError } from '../../model/errors.js';
import type { Named, Resource } from '../../model/objects.js';
import { coverageOf } from '../../model/relations.js';
import { remedy, rescueCommand } from '../../model/remedy.js';
import { isContainer, isGuarded, isStoragePart } from '../../model/resource-type.js';
import { saveDataRemedies } from '../../policy/advice/storage.js';
import { withContext } from '../../policy/evaluate.js';
import { forecastDelete } from '../../policy/on-delete.js';
import type { Context } from '../../policy/request.js';
import { CUSTOM_TYPES } from '../../providers/index.js';
import { show } from '../../text/line.js';
import { someOf } from '../../text/printable.js';
import type { Connection } from '../connection.js';
import { firstCommands } from '../diagnose/diagnosis.js';
import { canRetain } from '../diagnose/next-step.js';
import { retainObstacles } from '../diagnose/retain-trial.js';
import { unlistedAmong } from '../diagnose/unlisted.js';
import { rescueObstacle } from '../rescue/obstacles.js';
import { chainOf, type Chain, type TreeNode } from './chain.js';
import { ifDeleted, type DeleteOutlook } from './if-deleted.js';
import { waitingCollector } from './owners.js';
import { ADVISED, waysOutOf } from './ways-out.js';
import type { Advice, Section } from './advice.js';

export interface Explanation extends Omit<Chain, 'nodes'>, Advice {
  deleting?: DeleteOutlook;
}

/** Undefined if there is no such object. */
export async function explainObject(target: Named, connection: Connection): Promise<Explanation | undefined> {
  const { setting } = connection;
  const root = await consultOrFail(setting.source, (view) => view.get(target));
  if (!root) return undefined;
  const { forecast, nodes, unlisted, isCovered, saving, ...chain } = await withContext(setting, (context) => {
    const forecast = context.view.checking(() => forecastDelete(root, context));
    const coverage = coverageOf(root, context);
    const inside =
      root.role === 'namespace'
        ? CUSTOM_TYPES.flatMap((type) => (type.namespaced ? context.view.list(type, root.name) : []))
        : [root];
    return {
      ...chainOf(forecast.value.impact, context),
      forecast,
      saving: savingVolumes(root, context),
      unlisted: unlistedAmong(inside, context, connection.spelling),
      isCovered: coverage === 'full' || (coverage === 'label' && root.protected),
    };
  });
  if (!isCovered) throw notCovered(root, [...unlisted.keys()], connection);

  const advice = isStuck(chain.tree)
    ? await waysOutOf(root, nodes, connection)
    : { deleting: await ifDeleted(forecast, connection), ...(await beforeRetain(nodes, connection)) };
  const uncovered = [...unlisted].map(([how, objects]) => ({
    title: `Not covered, beyond a claim's protect label: ${someOf(objects.map((object) => show(object)))}`,
    remedies: [remedy(`${how}.`)],
  }));
  const { sections, next } = await withRescue(chain.tree, advice, connection);
  const mayWait = isContainer(root) || (forecast.value.isRefused && !isStoragePart(root));
  const first = [
    ...saving,
    ...(mayWait && !root.terminating ? await waitingCollector(root, connection.api) : []),
  ];
  const urgent = firstCommands(first.flatMap(({ remedies }) => remedies));
  const all = [...first, ...without(saving, sections), ...uncovered];
  return { ...chain, ...advice, sections: all, next: urgent.length > 0 ? urgent : next };
}

/** Nothing is more urgent than volumes that are going with data on them. */
function savingVolumes(root: Resource, context: Context): Section[] {
  const endings = context.view.lastKnown(() => endingsUnder(root, context));
  return endings.slice(0, ADVISED).map((ending) => ({
    title: `The storage of ${show(ending)} is going, and may hold data.`,
    remedies: saveDataRemedies(ending),
  }));
}

/** Each bucket on that storage would repeat how to save its volumes. */
function without(said: Section[], sections: Section[]): Section[] {
  const known = new Set(said.flatMap(({ remedies }) => remedies.map(({ say }) => say)));
  return sections.map(({ title, remedies }) => ({
    title,
    remedies: remedies.filter(({ say }) => !known.has(say)),
  }));
}

function notCovered(root: Resource, [how]: string[], { policyAssumed }: Connection): UserError {
  const assumed = policyAssumed ? `. The default policy was assumed, because ${policyAssumed}` : '';
  return new UserError(`${show(root)} is not one that the guard covers${how ? `: ${how}${assumed}` : ''}`);
}

/** A claim stays live while the bucket behind it is deleted, and a bucket may while its claim is. */
function isStuck({ object, assessment, remark, children }: TreeNode): boolean {
  const losesBucket = object.role === 'claim' && children.some((child) => child.object.terminating);
  return (
    object.terminating ||
    losesBucket ||
    (assessment?.hold ?? assessment?.ownWaysOut ?? remark?.failure) !== undefined
  );
}

/** What a delete is answered with advises Retain, without knowing whether that would be refused. */
async function beforeRetain(nodes: TreeNode[], connection: Connection): Promise<Advice> {
  const buckets = nodes
    .map(({ object }) => object)
    .filter((object) => isGuarded(object) && canRetain(object));
  const sections = [...(await retainObstacles(buckets, connection))]
    .slice(0, ADVISED)
    .map(([bucket, { remedies }]) => ({
      title: `${show(bucket)} cannot be switched to Retain now:`,
      remedies,
    }));
  return { sections, next: firstCommands(sections.flatMap(({ remedies }) => remedies)) };
}

/** `rescue` is offered only where its own pre-flight passes. */
async function withRescue(tree: TreeNode, advice: Advice, connection: Connection): Promise<Advice> {
  const { object, remark, claimGone } = tree;
  if (!(isStuck(tree) || claimGone) || !['bucket', 'claim', 'namespace'].includes(object.role)) return advice;
  const obstacle = await rescueObstacle(object, connection);
  if (obstacle === undefined) {
    const goal = object.terminating
      ? 'To undo the deletion and keep using the data:'
      : 'To use its data again:';
    const rescue = remedy(goal, rescueCommand(object));
    return {
      sections: [...advice.sections, { title: 'It can be rescued.', remedies: [rescue] }],
      next: rescue.run,
    };
  }
  if (!remark?.failure) return advice;
  const { remedies } = obstacle;
  return {
    sections: [...advice.sections, { title: 'It cannot be rescued yet.', remedies }],
    next: firstCommands(remedies),
  };
}
