// The tree of what holds an object, or would go with it.
import { assess, type Assessment } from '../../impact/assessment.js';
import { impactOfDelete } from '../../impact/impact.js';
import { objectKey, type Guarded, type Named, type Resource } from '../../model/objects.js';
import { isGuarded } from '../../model/resource-type.js';
import type { Context } from '../../policy/request.js';
import { isFull } from '../../policy/rules/not-empty.js';

export interface TreeNode {
  object: Resource;
  assessment?: Assessment;
  children: TreeNode[];
}

export interface Chain {
  tree: TreeNode;
  nodes: TreeNode[];
  /** How many objects the tree leaves out. */
  hidden: number;
  failure?: string;
}

interface Link {
  object: Resource;
  parent?: Named;
  weight: number;
}

const SHOWN = 40;

/** The stuck ones first, then the protected, and then the full. */
function linksUnder(root: Resource, context: Context): Link[] {
  const { objects, buckets, protections } = impactOfDelete(root, context);
  const guarded = new Set(protections.map(({ object }) => object));
  const full = new Set<Resource>(buckets.filter(isFull).map(({ holder }) => holder.object));
  const found = new Map<string, Link>();
  for (const { object, via } of objects) {
    const weight =
      4 * Number(object.terminating) + 2 * Number(guarded.has(object)) + Number(full.has(object));
    if (via ?? !found.has(objectKey(object))) found.set(objectKey(object), { object, parent: via, weight });
  }
  found.delete(objectKey(root));
  return [...found.values()].sort((a, b) => b.weight - a.weight);
}

export function guardedIn(nodes: TreeNode[]): { object: Guarded; assessment: Assessment }[] {
  return nodes.flatMap(({ object, assessment }) =>
    assessment && isGuarded(object) ? [{ object, assessment }] : [],
  );
}

export function chainOf(root: Resource, context: Context): Chain {
  const nodeOf = (object: Resource): TreeNode => ({
    object,
    assessment: isGuarded(object) ? assess(object, context) : undefined,
    children: [],
  });
  const { value: links, stale } = context.view.checking(() => linksUnder(root, context));
  const tree = nodeOf(root);
  const below = links.slice(0, SHOWN).map(({ object, parent }) => ({ node: nodeOf(object), parent }));
  const byKey = new Map(
    [tree, ...below.map(({ node }) => node)].map((node) => [objectKey(node.object), node]),
  );
  for (const { node, parent } of below)
    ((parent && byKey.get(objectKey(parent))) ?? tree).children.push(node);
  // What an access or a shadow waits for is not something that it takes down.
  for (const { assessment, children } of [...byKey.values()]) {
    if (!assessment?.owner || byKey.has(objectKey(assessment.owner))) continue;
    const owner = nodeOf(assessment.owner);
    byKey.set(objectKey(owner.object), owner);
    children.push(owner);
  }
  const failure = (stale ?? tree.assessment?.stale)?.cause.message;
  return { tree, nodes: [...byKey.values()], hidden: links.length - below.length, failure };
}
