// One check, from the paths that someone names to its findings. Most changes end here, before the rules are even loaded.
import { InputError } from '../../config/text-file.js';
import { isManifestName, type StoredFile } from '../../gitops/files/file.js';
import { looksLikeObject } from '../../gitops/files/traits.js';
import { suspectsAmong } from '../../gitops/pipeline/reach.js';
import { Catalog } from '../../gitops/sources/catalog.js';
import { changedFiles, type Tree } from '../../gitops/trees/tree.js';
import type { Policy } from '../../model/policy.js';
import type { CheckOutcome, CheckSettings, TreeChange } from './change.js';
import { sidesOf, type CheckPaths } from './input/sides.js';

const NOT_REACHED = 'The change reaches no bucket, so nothing was built.';
const TWO_POLICIES =
  'The change alters the policy, so it was judged by the stricter of the old one and the new one.';

/** `namespace` is for the objects that state none. */
export async function runCheck(given: CheckPaths, namespace: string, policy: Policy): Promise<CheckOutcome> {
  const { repository, plain, otherPolicy } = sidesOf(given);
  const settings = { namespace, policies: [policy, ...(await policiesIn(otherPolicy))] };
  const outcomes = [
    ...(repository ? [await checkRepository(repository, settings)] : []),
    ...(plain ? [await (await import('./plain.js')).checkPlain(plain, settings)] : []),
  ];
  return {
    findings: outcomes.flatMap(({ findings }) => findings),
    checked: outcomes.reduce((sum, { checked }) => sum + checked, 0),
    notes: [
      ...new Set(outcomes.flatMap(({ notes }) => notes)),
      ...(settings.policies.length > 1 ? [TWO_POLICIES] : []),
    ],
  };
}

/** A policy that cannot be read was never in force, and must not block the change that mends it. */
async function policiesIn(file: StoredFile | undefined): Promise<Policy[]> {
  try {
    return file ? [(await import('../../config/policy-file.js')).parsePolicy(file.text, file.name)] : [];
  } catch (error) {
    if (error instanceof InputError) return [];
    throw error;
  }
}

async function checkRepository(change: TreeChange, settings: CheckSettings): Promise<CheckOutcome> {
  const { base, head } = change;
  if (!base) requireManifests(change);
  const catalog = new Catalog(base ? [head, base] : [head], change.remoteUrls);
  const changed = base ? changedFiles(base, head).filter((file) => !head.isExcluded(file)) : [];
  const suspects = base ? await suspectsAmong(changed, base, head, catalog) : [];
  const notes = base && suspects.length === 0 ? [NOT_REACHED] : [];
  if (notes.length > 0 && !hasOnlyPlainManifests(head)) return { findings: [], checked: 0, notes };
  const outcome = await (await import('./pipeline.js')).checkPipeline(change, catalog, suspects, settings);
  return { ...outcome, notes: [...outcome.notes, ...notes] };
}

/** Those cost no build, and are judged whatever has changed. */
function hasOnlyPlainManifests(tree: Tree): boolean {
  const loose = tree.files.filter((file) => isManifestName(file) && !tree.isBesideKustomization(file));
  const isBucket = (file: string): boolean => tree.has(file, 'bucket') && tree.chartOf(file) === undefined;
  // The first test is the last one's quick case, which spares reading most files.
  return (
    !loose.some((file) => tree.has(file, 'source') && tree.chartOf(file) === undefined) &&
    loose.some(isBucket) &&
    tree.filesWith('source').length === 0
  );
}

/** With no base, a folder that holds nothing to check is more likely a wrong path than a clean one. */
function requireManifests({ head, show }: TreeChange): void {
  const isManifest = (file: string): boolean => isManifestName(file) && looksLikeObject(head.text(file));
  if (head.kustomizations.size + head.charts.size > 0 || head.files.some(isManifest)) return;
  const problem = 'empty input, with no Kubernetes object. Name a folder that holds manifests';
  throw new InputError(show('', 'head'), undefined, problem);
}
