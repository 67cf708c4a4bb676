// Whether anything that reads a changed file may lead to a bucket, told from the recipes with nothing rendered.
import { isDeepStrictEqual } from 'node:util';
import { at, textAt, type Json } from '../../model/json.js';
import { kustomizeRecipe } from '../renderers/kustomize/build.js';
import { nestedLayer } from '../renderers/kustomize/kustomization.js';
import { holds, type Recipe } from '../renderers/recipe.js';
import { writtenIn, type Catalog } from '../sources/catalog.js';
import { declarationOf, readAsWritten } from '../sources/index.js';
import { joinPath, parentOf } from '../trees/names.js';
import { isKustomizationFile, type Tree } from '../trees/tree.js';
import { definesAny, mayGiveSources, settingsTakenIn, withoutWorkloads } from './concern.js';

/** The recipes that read the file: of kustomizations, and of sources as they are written. */
function readersOf(file: string, tree: Tree, catalog: Catalog): Recipe[] {
  const reads = ({ files, missing }: Recipe): boolean => files.includes(file) || missing.includes(file);
  const folders = [...tree.kustomizations].filter((path) => reads(kustomizeRecipe(tree, { path })));
  // Most sources name one folder, which is neither one of those nor above them.
  const mayRead = ({ spec }: Json): boolean => {
    const path = joinPath('', textAt(spec, 'path'));
    if (path === '' || at(spec, 'components') || tree.links.size > 0) return true;
    return [file, ...folders].some((place) => `/${place}/`.includes(`/${path}/`));
  };
  const ofSources = writtenIn(tree)
    .flatMap(({ object, file: own }) => (mayRead(object) && declarationOf(object, own)) || [])
    .map((one) => tree.once(`read ${one.id} in ${one.file}`, () => readAsWritten(one, tree, catalog).recipe));
  return [...folders.map((path) => kustomizeRecipe(tree, { path })), ...ofSources.filter(reads)];
}

export function isReadOnTheWay(file: string, base: Tree, head: Tree, catalog: Catalog): boolean {
  const readers = (tree: Tree): Recipe[] =>
    tree.once(`readers of ${file}`, () => readersOf(file, tree, catalog));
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
    const rest = { ...withoutWorkloads(written), resources: null, configmapgenerator: null };
    return [rest, bases, kept, remotes, problems];
  };
  return isKustomizationFile(file) && isDeepStrictEqual(essence(base), essence(head));
}
