// The changed files that are known to be harmless. Most are, and if all are, nothing is rendered.
import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { listAt, recordAt, textAt, type Json } from '../../model/json.js';
import { walk } from '../files/embedded.js';
import { isManifestName } from '../files/file.js';
import { identityIn } from '../files/kinds.js';
import { LEADING, looksLikeObject } from '../files/traits.js';
import { kustomizeRecipe } from '../renderers/kustomize/build.js';
import { nestedLayer } from '../renderers/kustomize/kustomization.js';
import { kustomizationsIn } from '../renderers/kustomize/layer.js';
import { holds } from '../renderers/recipe.js';
import type { Catalog } from '../sources/catalog.js';
import { argoMatcher } from '../trees/glob.js';
import { foldersAbove, parentOf } from '../trees/names.js';
import { isKustomizationFile, type Tree } from '../trees/tree.js';
import { bundlesIn, isBundle } from './bundles.js';
import { chartsOfConcern, definesAny, embeddersIn, leadsOnFromRelease } from './concern.js';
import { holdsValues, settingsTakenIn, withoutWorkloads } from './concern.js';

/** The others, for which the pipeline has to be followed. */
export async function suspectsAmong(
  changed: string[],
  base: Tree,
  head: Tree,
  catalog: Catalog,
): Promise<string[]> {
  const trees = [base, head];
  const matters = (file: string): boolean =>
    trees.some((tree) => mattersItself(file, tree, catalog) || mayFeedTemplates(file, tree, trees));
  const suspects = new Set(changed.filter(matters));
  const open = changed.filter((file) => !suspects.has(file) && !isRoutineEdit(file, base, head));
  if (open.length === 0) return [...suspects];
  const { isReadOnTheWay } = await import('./readers.js');
  return [...suspects, ...open.filter((file) => isReadOnTheWay(file, base, head, catalog))].sort();
}

function mattersItself(file: string, tree: Tree, catalog: Catalog): boolean {
  if (file.endsWith('.sourceignore') || isBundle(tree, file)) return true;
  if (!tree.file(file) && /(^|\/)(kustomization\.ya?ml|Kustomization|Chart\.yaml)$/.test(file)) {
    // Without that file, its folder is read in another way.
    const inside = kustomizeRecipe(tree, { path: parentOf(file) });
    return LEADING.some((trait) => holds(inside, tree, trait));
  }
  if (!isManifestName(file)) return false;
  if ([...LEADING, 'entry' as const, 'cluster' as const].some((trait) => tree.has(file, trait))) return true;
  if (tree.has(file, 'release') && leadsOnFromRelease(tree.text(file), tree)) return true;
  const isUsed = (origin: Json): boolean => {
    const name = textAt(origin, 'metadata', 'name');
    return catalog.isOwnOrigin(name, origin.kind !== 'OCIRepository') || givesChartOfBucket(name, tree);
  };
  if (tree.has(file, 'origin') && tree.objects(file).some(isUsed)) return true;
  return tree.has(file, 'settings') && definesAny(tree, file, settingsTakenIn(tree));
}

/** Whether a release may take its chart from there, and have a bucket in its values: its own, a patch's or a ConfigMap's. */
function givesChartOfBucket(origin: string, tree: Tree): boolean {
  const embedders = embeddersIn(tree).map(tree.text);
  const mayHaveBucket = (release: Json): boolean =>
    'valuesFrom' in recordAt(release, 'spec') ||
    embedders.some(
      (text) => text.includes('HelmRelease') && text.includes(textAt(release, 'metadata', 'name')),
    );
  const isUser = (file: string): boolean => tree.text(file).includes(origin);
  return (
    embedders.length > 0 && tree.filesWith('release').filter(isUser).flatMap(tree.objects).some(mayHaveBucket)
  );
}

/** Only following the pipeline tells which files a chart, a generator or another tool reads. */
function mayFeedTemplates(file: string, tree: Tree, trees: Tree[]): boolean {
  if (!tree.file(file)) return false;
  if (foldersAbove(file).some((folder) => tree.charts.has(folder) && chartsOfConcern(tree).includes(folder)))
    return true;
  if (file.includes('.argocd-source')) return true;
  if (!file.endsWith('.md') && !looksLikeObject(tree.text(file)) && hasPlugin(tree)) return true;
  const isValues = mayBeValues(file, tree) || isFoundByGenerator(file, tree);
  // A generator may look for a folder, or for a file of any kind.
  const stays = (side: Tree): boolean =>
    side.isFolder(parentOf(file)) && (!isManifestName(file) || side.file(file) !== undefined);
  if (!isValues && trees.every(stays)) return false;
  return (
    tree.filesWith('generator').length > 0 ||
    (isValues && chartsOfConcern(tree).length + bundlesIn(tree).length > 0) ||
    (chartsOfConcern(tree).length > 0 && !trees.every((side) => side.isFolder(parentOf(file))))
  );
}

const hasPlugin = (tree: Tree): boolean =>
  tree.filesWith('argo').some((file) => /\bplugin\W*:/.test(tree.text(file)));

/** A git generator may take its parameters from any file, even a manifest. Its pattern then has the file's name. */
function isFoundByGenerator(file: string, tree: Tree): boolean {
  // Workloads change most often, and finding the generators takes reading every file.
  if (/^apiVersion: (apps|batch)\//m.test(tree.text(file))) return false;
  const patterns = tree.once('generator files', () =>
    [...walk(tree.filesWith('generator').flatMap(tree.objects))].flatMap(([, git]) => listAt(git, 'files')),
  );
  const names = patterns.map((entry) => posix.basename(textAt(entry, 'path')).replace(/\{\{.*?\}\}/g, '*'));
  return names.some((name) => argoMatcher(name)(posix.basename(file)));
}

/** Values are YAML or JSON that is no object, unless some source names a file with another ending. */
function mayBeValues(file: string, tree: Tree): boolean {
  if (isKustomizationFile(file) || file.endsWith('.md')) return false;
  const ending = posix.extname(file) || posix.basename(file);
  const namesEnding = (other: string): boolean =>
    isManifestName(other) && tree.text(other).includes(ending) && tree.has(other, 'source');
  if (!isManifestName(file)) return tree.files.some(namesEnding);
  return tree.objects(file).length === 0 || holdsValues(tree, file);
}

/** An edit inside objects of other kinds, such as a new image. It takes little reading to tell. */
function isRoutineEdit(file: string, base: Tree, head: Tree): boolean {
  if ([base, head].some((tree) => [...tree.links.keys()].some((link) => tree.realPath(link) === file)))
    return false;
  if (!isManifestName(file)) return !isKustomizationFile(file) && !isUsedByKustomization(file, [], head);
  if (!base.file(file) || !head.file(file) || (head.has(file, 'release') && embeddersIn(head).length > 0))
    return false;
  const [before, after] = [base.objects(file), head.objects(file)];
  if (isKustomizationFile(file))
    return after.length > 0 && isDeepStrictEqual(before.map(withoutWorkloads), after.map(withoutWorkloads));
  const identities = (objects: Json[]): string[] => objects.map((object) => identityIn('', object));
  const words = after
    .flatMap((object) => [textAt(object, 'kind'), textAt(object, 'metadata', 'name')])
    .filter(Boolean);
  return (
    isDeepStrictEqual(identities(before), identities(after)) && !isUsedByKustomization(file, words, head)
  );
}

// With the first a kustomization reads files that are not resources. With the second, it copies between objects.
const TAKES_OTHER_FILES = /patch|generator|helm|configurations/i;
const COPIES_FIELDS = /replacements|transformers|vars["']?\s*:/i;

/** As anything but a resource that holds those kinds and names: as a patch, a payload, or the source of a replacement. */
function isUsedByKustomization(file: string, words: string[], tree: Tree): boolean {
  const name = posix.basename(file);
  return [...tree.kustomizations].some((folder) => {
    const text = tree.text(kustomizationsIn(tree, folder)[0] ?? '');
    const copies = COPIES_FIELDS.test(text);
    if (!copies && !(text.includes(name) && (words.length === 0 || TAKES_OTHER_FILES.test(text))))
      return false;
    const { files, manifests, charts, problems } = nestedLayer(tree, folder);
    const others = [
      ...files.filter((input) => words.length === 0 || !manifests.includes(input)),
      ...charts.flatMap((chart) => chart.files),
    ];
    if (others.includes(file) || problems.some(({ path }) => path === file)) return true;
    return copies && others.some((input) => words.some((word) => tree.text(input).includes(word)));
  });
}
