// The changed files that are known to be harmless. Most are, and if all are, nothing is rendered.
import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { textAt, type Json } from '../../model/json.js';
import { isManifestName } from '../files/file.js';
import { identityIn } from '../files/kinds.js';
import { kustomizeRecipe } from '../renderers/kustomize/build.js';
import { nestedLayer } from '../renderers/kustomize/kustomization.js';
import { kustomizationsIn } from '../renderers/kustomize/layer.js';
import { holds, type Recipe } from '../renderers/recipe.js';
import { writtenIn, type Catalog } from '../sources/catalog.js';
import { declarationOf } from '../sources/index.js';
import { foldersAbove, parentOf } from '../trees/names.js';
import { isKustomizationFile, type Tree } from '../trees/tree.js';
import { bundlesIn, isBundle } from './bundles.js';
import { chartsOfConcern, embeddersIn, LEADING, leadsOnFromRelease, mayGiveSources } from './concern.js';

/** The others, for which the pipeline has to be followed. */
export function suspectsAmong(changed: string[], base: Tree, head: Tree, catalog: Catalog): string[] {
  const trees = [base, head];
  return changed.filter(
    (file) =>
      trees.some((tree) => mattersItself(file, tree, catalog) || mayFeedTemplates(file, tree, trees)) ||
      (!isRoutineEdit(file, base, head) && isReadOnTheWay(file, base, head, catalog)),
  );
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
  const isOwn = (origin: Json): boolean =>
    catalog.isOwnOrigin(textAt(origin, 'metadata', 'name'), origin.kind !== 'OCIRepository');
  if (tree.has(file, 'origin') && (embeddersIn(tree).length > 0 || tree.objects(file).some(isOwn)))
    return true;
  return tree.has(file, 'settings') && definesAny(tree, file, settingsTakenIn(tree));
}

/** The names of the ConfigMaps and Secrets that variables, or the values of a release of concern, may come from. */
function settingsTakenIn(tree: Tree): string[] {
  const take = (text: string): string[] => {
    const field =
      chartsOfConcern(tree).length + embeddersIn(tree).length > 0
        ? /(substitute|values)From/
        : /substituteFrom/;
    const lists = text
      .split(field)
      .slice(1)
      .map((rest) => /^[^]{0,1000}?(?=\n {0,2}\w|\n---|$)/.exec(rest)?.[0] ?? rest);
    return lists.flatMap((list) => list.match(/(?<=\bname["']?: *["']?)[^\s"',]+/g) ?? []);
  };
  return tree.once('settings taken', () => [
    ...new Set(
      tree.files
        .filter(isManifestName)
        .map(tree.text)
        .filter((text) => text.includes('From'))
        .flatMap(take),
    ),
  ]);
}

/** Whether the file may define an object with one of the names, by itself or through a generator. */
export function definesAny(tree: Tree, file: string, names: string[]): boolean {
  const stem = (name: string): string => name.split('${')[0]?.replace(/\}$/, '') ?? '';
  const text = tree.text(file);
  if (!names.some((name) => text.includes(stem(name))) && !/\bname: .*\$\{/.test(text)) return false;
  const own = tree
    .objects(file)
    .flatMap(({ kind, metadata, configMapGenerator, secretGenerator }) =>
      [kind === 'Kustomization' ? [] : metadata, configMapGenerator, secretGenerator]
        .flat()
        .map((named) => textAt(named, 'name')),
    );
  const mayBe = (name: string, other: string): boolean =>
    name.includes('${') ? other.startsWith(stem(name)) : name.replace(/\}$/, '') === other;
  return own.some((name) => name !== '' && names.some((other) => mayBe(name, other) || mayBe(other, name)));
}

/** Only following the pipeline tells which files a chart, a generator or another tool reads. */
function mayFeedTemplates(file: string, tree: Tree, trees: Tree[]): boolean {
  if (!tree.file(file)) return false;
  if (foldersAbove(file).some((folder) => tree.charts.has(folder) && chartsOfConcern(tree).includes(folder)))
    return true;
  const isInFolderThatStays = trees.every((side) => side.isFolder(parentOf(file)));
  const objects = isManifestName(file) && !file.includes('.argocd-source') ? tree.objects(file) : [];
  const isNoValues =
    /\.(md|png|jpe?g|svg)$/.test(file) ||
    isKustomizationFile(file) ||
    (objects.length > 0 && objects.every((object) => 'apiVersion' in object));
  if (isInFolderThatStays && isNoValues && trees.every((side) => side.file(file) ?? file.endsWith('.md')))
    return false;
  const hasGenerators = tree.filesWith('generator').length > 0;
  return (
    hasGenerators ||
    (chartsOfConcern(tree).length > 0 && !(isNoValues && isInFolderThatStays)) ||
    (!isNoValues && bundlesIn(tree).length > 0) ||
    file.includes('.argocd-source')
  );
}

const withoutWorkloads = (kustomization: Json): Json => ({ ...kustomization, images: null, replicas: null });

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
  const kinds = after.map((object) => textAt(object, 'kind')).filter(Boolean);
  return (
    isDeepStrictEqual(identities(before), identities(after)) && !isUsedByKustomization(file, kinds, head)
  );
}

// With the first a kustomization reads files that are not resources. With the second, it copies between objects.
const TAKES_OTHER_FILES = /patch|generator|helm|configurations/i;
const COPIES_FIELDS = /replacements|transformers|vars["']?\s*:/i;

/** As anything but a resource that holds those kinds: as a patch, a payload, or the source of a replacement. */
function isUsedByKustomization(file: string, kinds: string[], tree: Tree): boolean {
  const name = posix.basename(file);
  return [...tree.kustomizations].some((folder) => {
    const text = tree.text(kustomizationsIn(tree, folder)[0] ?? '');
    const copies = COPIES_FIELDS.test(text);
    if (!copies && !(text.includes(name) && (kinds.length === 0 || TAKES_OTHER_FILES.test(text))))
      return false;
    const { files, manifests, charts, problems } = nestedLayer(tree, folder);
    const others = [
      ...files.filter((input) => kinds.length === 0 || !manifests.includes(input)),
      ...charts.flatMap((chart) => chart.files),
    ];
    if (others.includes(file) || problems.some(({ path }) => path === file)) return true;
    return copies && others.some((input) => kinds.some((kind) => tree.text(input).includes(kind)));
  });
}

/** The recipes of every kustomization, and of every source as it is written. */
function recipesIn(tree: Tree, catalog: Catalog): Recipe[] {
  return tree.once('recipes', () => {
    const declared = writtenIn(tree).flatMap(({ object, file }) => declarationOf(object, file) ?? []);
    return [
      ...[...tree.kustomizations].map((path) => kustomizeRecipe(tree, { path })),
      ...declared.map((one) => one.read(one, { tree, catalog, lookUp: () => undefined }).recipe),
    ];
  });
}

function isReadOnTheWay(file: string, base: Tree, head: Tree, catalog: Catalog): boolean {
  const readers = (tree: Tree): Recipe[] =>
    recipesIn(tree, catalog).filter(({ files, missing }) => files.includes(file) || missing.includes(file));
  // A component may be patched into any Kustomization.
  const isComponent = (input: string): boolean =>
    isKustomizationFile(input) && base.objects(input)[0]?.kind === 'Component';
  const mayLead = (recipe: Recipe, tree: Tree): boolean =>
    holds(recipe, tree, 'bucket') ||
    holds(recipe, tree, 'guard') ||
    mayGiveSources(recipe, tree) ||
    recipe.files.some(
      (input) => tree.has(input, 'settings') && definesAny(tree, input, settingsTakenIn(tree)),
    ) ||
    // What was missing may have been a bucket.
    (tree === base && (recipe.missing.length > 0 || isComponent(recipe.files[0] ?? '')));
  if ([base, head].some((tree) => readers(tree).some((recipe) => mayLead(recipe, tree)))) return true;
  // Beside a Namespace or a remote entry, only a plain manifest of another kind may come, go or change.
  const isPlain = (tree: Tree): boolean =>
    readers(tree).every(
      (recipe) =>
        recipe.manifests.includes(file) || !(recipe.hasRemotes === true || holds(recipe, tree, 'context')),
    );
  return !(isPlain(base) && isPlain(head)) && !onlyListsOtherFiles(file, base, head);
}

/** A kustomization that gains or loses plain files which are of no concern. */
function onlyListsOtherFiles(file: string, base: Tree, head: Tree): boolean {
  const essence = (tree: Tree): unknown => {
    const { written, bases, manifests, remotes, problems } = nestedLayer(tree, parentOf(file));
    const kept = manifests.filter((input) => tree.has(input, 'context'));
    return [
      { ...withoutWorkloads(written), resources: null, configmapgenerator: null },
      bases,
      kept,
      remotes,
      problems,
    ];
  };
  return isKustomizationFile(file) && isDeepStrictEqual(essence(base), essence(head));
}
