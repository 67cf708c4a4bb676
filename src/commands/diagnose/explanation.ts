// Works out what holds a terminating object, or what deleting a live one would do.
import { consultOrFail } from '../../inventory/view.js';
import { spell } from '../../messages/commands.js';
import { UserError } from '../../model/errors.js';
import type { Named, Resource } from '../../model/objects.js';
import { coverageOf } from '../../model/relations.js';
import { deleteCommand, guardCommand } from '../../model/remedy.js';
import { withContext } from '../../policy/evaluate.js';
import { show } from '../../text/line.js';
import { ADVISED, firstCommands, type Advice, type Asker } from './advice.js';
import { failsOnAlias, mendAlias } from './alias-taken.js';
import { chainOf, guardedIn, type Chain, type TreeNode } from './chain.js';
import { isV1alpha1 } from './cosi/api.js';
import { howToCover, unlistedAmong, unlistedSections } from './cosi/unlisted.js';
import { ifDeleted, type Inquirer } from './if-deleted.js';
import { retainObstacles } from './retain-trial.js';
import { waysOutOf } from './ways-out.js';

export type Explanation = Omit<Chain, 'nodes'> & Advice;

/** Undefined if there is no such object. */
export async function explainObject(target: Named, asker: Inquirer): Promise<Explanation | undefined> {
  const { setting } = asker;
  const root = await consultOrFail(setting.source, (view) => view.get(target));
  if (!root) return undefined;
  const doctor = spell(guardCommand('doctor'), asker.spelling);
  const [driver] = await withContext(setting, (context) => [...unlistedAmong([root], context).keys()]);
  const isLabelled = root.role === 'claim' && root.protected;
  if (
    (await withContext(setting, (context) => coverageOf(root, context))) === 'none' ||
    (driver !== undefined && !isLabelled)
  ) {
    const assumed =
      asker.policyAssumed === undefined
        ? ''
        : `. The default policy was assumed, because ${asker.policyAssumed}`;
    const how = driver === undefined ? '' : `: ${howToCover(driver, doctor)}${assumed}`;
    throw new UserError(`${show(root)} is not one that the guard covers${how}`);
  }
  const { nodes, ...chain } = await withContext(setting, (context) => chainOf(root, context));
  const advice = await adviceOn(root, nodes, asker);
  const unlisted = await withContext(setting, (context) => unlistedSections(root, context, doctor));
  return { ...chain, ...advice, sections: [...advice.sections, ...unlisted] };
}

async function adviceOn(root: Resource, nodes: TreeNode[], asker: Inquirer): Promise<Advice> {
  const { api, setting } = asker;
  // A sidecar leaves a claim live while it deletes the Bucket behind it.
  const losesBucket =
    isV1alpha1(root.type) && nodes.some(({ object }) => object.role === 'bucket' && object.terminating);
  if (root.terminating || losesBucket) return waysOutOf(root, nodes, api, setting);
  if (root.role === 'bucket' && failsOnAlias(root)) return mendAlias(root, asker);
  const next = [`${spell(deleteCommand(root), asker.spelling)} --dry-run=server`];
  return {
    deleting: await ifDeleted(root, asker),
    sections: [],
    next,
    ...(await beforeRetain(nodes, asker)),
  };
}

/** What a delete is answered with advises Retain, without knowing whether that would be refused. */
async function beforeRetain(nodes: TreeNode[], { api, setting }: Asker): Promise<Partial<Advice>> {
  const obstacles = [...(await retainObstacles(guardedIn(nodes), api, setting))].slice(0, ADVISED);
  const sections = obstacles.map(([bucket, { remedies }]) => ({
    title: `${show(bucket)} cannot be switched to Retain now:`,
    remedies,
  }));
  const next = firstCommands(sections.flatMap(({ remedies }) => remedies));
  return next.length > 0 ? { sections, next } : { sections };
}
