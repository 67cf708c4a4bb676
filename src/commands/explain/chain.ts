// The tree of what holds an object, or would go with it.
import { assess, type Assessment } from '../../impact/assessment.js';
import type { Dependent } from '../../impact/cascade.js';
import type { Impact } from '../../impact/impact.js';
import { storageFate } from '../../impact/storage.js';
import type { Remark } from '../../model/diagnostics.js';
import { objectKey, type Resource } from '../../model/objects.js';
import { isGuarded } from '../../model/resource-type.js';
import { absenceOf } from '../../model/view.js';
import { holdSummary } from '../../policy/advice/held-purge.js';
import type { Context } from '../../policy/request.js';
import { isFull } from '../../policy/rules/not-empty.js';
import { printable } from '../../text/printable.js';
import { formatUsage } from '../../text/usage.js';
import { remarkOn } from '../diagnose/providers.js';

export interface TreeNode {
  object: Resource;
  assessment?: Assessment;
  remark?: Remark;
  claimGone: boolean;
  /** For a cluster: what becomes of its data when it goes. */
  storageCase?: string;
  children: TreeNode[];
}

export interface Chain {
  tree: TreeNode;
  nodes: TreeNode[];
  /** How many objects the tree leaves out. */
  hidden: number;
  failure?: string;
}

const SHOWN = 40;

/** Each object once: the stuck ones first, then the protected, and then the full. */
function inOrder({ root, objects, buckets, protections, volumeLosses }: Impact): Dependent[] {
  const guarded = new Set(protections.map(({ object }) => object));
  const full = new Set<Resource>(buckets.filter(isFull).map(({ holder }) => holder.object));
  const weight = ({ object }: Dependent): number =>
    4 * Number(object.terminating) + 2 * Number(guarded.has(object)) + Number(full.has(object));
  const found = new Map<string, Dependent>();
  const volumes = volumeLosses.flatMap((loss) => loss.volumes.map((object): Dependent => ({ object })));
  for (const dependent of [...objects, ...volumes]) {
    const key = objectKey(dependent.object);
    if (dependent.via ?? !found.has(key)) found.set(key, dependent);
  }
  found.delete(objectKey(root));
  return [...found.values()].sort((a, b) => weight(b) - weight(a));
}

function nodeOf(object: Resource, context: Context): TreeNode {
  const claim = object.role === 'bucket' && object.claim?.name ? object.claim : undefined;
  return {
    object,
    assessment: isGuarded(object) ? assess(object, context) : undefined,
    remark: remarkOn(object, context),
    claimGone: claim !== undefined && absenceOf(() => context.view.get(claim), context.view) === 'gone',
    storageCase: storageCaseOf(object, context),
    children: [],
  };
}

export function chainOf(impact: Impact, context: Context): Chain {
  const all = inOrder(impact);
  const tree = nodeOf(impact.root, context);
  const below = all.slice(0, SHOWN).map(({ object, via }) => ({ node: nodeOf(object, context), via }));
  const byKey = new Map(
    [tree, ...below.map(({ node }) => node)].map((node) => [objectKey(node.object), node]),
  );
  for (const { node, via } of below) ((via && byKey.get(objectKey(via))) ?? tree).children.push(node);
  // What an access or a controller's record waits for is not something that it takes down.
  for (const { assessment, children } of [...byKey.values()]) {
    if (!assessment?.owner || byKey.has(objectKey(assessment.owner))) continue;
    const owner = nodeOf(assessment.owner, context);
    byKey.set(objectKey(owner.object), owner);
    children.push(owner);
  }
  const failure = (impact.unseen ?? tree.assessment?.stale)?.cause.message;
  return { tree, nodes: [...byKey.values()], hidden: all.length - below.length, failure };
}

const STORAGE_CASES = {
  drained: 'the other sites keep its data',
  destroyed: 'its data goes with it',
  kept: 'its PVCs outlast it, but not its namespace',
};

function storageCaseOf(object: Resource, { view }: Context): string | undefined {
  if (object.role !== 'cluster') return undefined;
  return object.ownsStorage ? STORAGE_CASES[storageFate(object, object, view)] : 'holds no data itself';
}

/** The facts behind an object's state. */
export function factsOf({ object, assessment, remark, claimGone, storageCase }: TreeNode): string {
  const { state, stall, usage, recordOf, stale } = assessment ?? {};
  const bucket = object.role === 'bucket' ? object : undefined;
  const count = bucket && !bucket.type.count ? 'contents unknown' : state === 'Blocked' && 'not empty';
  const facts = [
    bucket && (recordOf ? bucket.type.words.record : bucket.policy),
    usage ? formatUsage(usage) : count,
    storageCase,
    stall,
    stale && 'not confirmed',
    claimGone && 'its claim has gone',
    assessment?.hold && holdSummary(assessment.hold),
    remark?.text,
    object.protected && 'protected',
  ];
  return printable(facts.filter(Boolean).join(', '));
}
