// Which charts, HelmReleases and ConfigMaps may have to do with a bucket. Most do not, and are never rendered or followed.
import { textAt, type Json } from '../../model/json.js';
import { bucketsEmbeddedIn } from '../files/embedded.js';
import { isManifestName } from '../files/file.js';
import { typeOf } from '../files/kinds.js';
import { LEADING } from '../files/traits.js';
import { chartIn } from '../renderers/chart.js';
import { holds, type Recipe } from '../renderers/recipe.js';
import { joinPath } from '../trees/names.js';
import type { Tree } from '../trees/tree.js';

/** The charts that may make an object with one of those traits, even if only from the values that they are given. */
export function chartsOfConcern(tree: Tree): string[] {
  const isOfConcern = (chart: string): boolean =>
    embeddersIn(tree).length > 0 ||
    [...chartIn(tree, chart).copies.values(), ...tree.walk(chart, () => false)].some((file) =>
      [...LEADING, 'release' as const].some((trait) => tree.has(file, trait)),
    );
  return tree.once('charts of concern', () => [...tree.charts].filter(isOfConcern));
}

export const holdsValues = (tree: Tree, file: string): boolean =>
  tree.objects(file).some((object) => !('apiVersion' in object && 'kind' in object));

/** The files with a bucket inside another object, or in values. */
export function embeddersIn(tree: Tree): string[] {
  // A file of nothing but buckets has no more kinds than documents, and need not be parsed.
  const mayEmbed = (text: string): boolean => /^[ \t-]+apiVersion|["{, ]apiVersion\\?["']?\s*:/m.test(text);
  const embeds = (file: string): boolean =>
    mayEmbed(tree.text(file)) &&
    tree.objects(file).some((object) => !typeOf(object) && bucketsEmbeddedIn(object).length > 0);
  return tree.once('embedders', () => tree.filesWith('bucket').filter(embeds));
}

/** Whether a HelmRelease in the text may name such a chart, have a Namespace in its values, or take a bucket from values elsewhere. */
export function leadsOnFromRelease(text: string, tree: Tree): boolean {
  const charts = chartsOfConcern(tree);
  const mayBe = (path: string): boolean =>
    /[${]|HelmChart/.test(path) || charts.some((chart) => `/${chart}`.endsWith(`/${joinPath('', path)}`));
  const named = text.match(/(?<=\bchart["']?: *["']?)[^\s"',}]+|HelmChart/g) ?? [];
  return (
    (charts.length > 0 && named.some(mayBe)) ||
    /^ [ -]+kind: Namespace$/m.test(text) ||
    (text.includes('valuesFrom') && embeddersIn(tree).length > 0)
  );
}

export function mayGiveSources(recipe: Recipe, tree: Tree): boolean {
  if (holds(recipe, tree, 'source')) return true;
  if (!holds(recipe, tree, 'release')) return false;
  if (recipe.isTemplated && holds(recipe, tree, 'bucket')) return true;
  return (
    recipe.files.some(
      (file) =>
        embeddersIn(tree).includes(file) ||
        (tree.has(file, 'release') && leadsOnFromRelease(tree.text(file), tree)),
    ) || leadsOnFromRelease(recipe.inline ?? '', tree)
  );
}

/** The names of the ConfigMaps and Secrets that variables, or the values of a release of concern, may come from. */
export function settingsTakenIn(tree: Tree): string[] {
  const take = (text: string): string[] => {
    const takesValues = chartsOfConcern(tree).length + embeddersIn(tree).length > 0;
    const [, ...rests] = text.split(takesValues ? /(?:substitute|values)From/ : /substituteFrom/);
    const lists = rests.map((rest) => /^[^]{0,1000}?(?=\n {0,2}\w|\n---|$)/.exec(rest)?.[0] ?? rest);
    return lists.flatMap((list) => list.match(/(?<=\bname["']?: *["']?)[^\s"',]+/g) ?? []);
  };
  return tree.once('settings taken', () => {
    const texts = tree.files.filter(isManifestName).map(tree.text);
    return [...new Set(texts.filter((text) => text.includes('From')).flatMap(take))];
  });
}

/** Whether the file may define an object with one of the names, by itself or through a generator. */
export function definesAny(tree: Tree, file: string, names: string[]): boolean {
  const stem = (name: string): string => name.split('${')[0]?.replace(/\}$/, '') ?? '';
  const text = tree.text(file);
  if (!names.some((name) => text.includes(stem(name))) && !/\bname: .*\$\{/.test(text)) return false;
  const own = tree
    .objects(file)
    .flatMap(({ kind, metadata, configMapGenerator, secretGenerator }) =>
      [kind === 'Kustomization' ? [] : metadata, configMapGenerator, secretGenerator].flat(),
    )
    .map((named) => textAt(named, 'name'));
  const mayBe = (name: string, other: string): boolean =>
    name.includes('${') ? other.startsWith(stem(name)) : name.replace(/\}$/, '') === other;
  return own.some((name) => name !== '' && names.some((other) => mayBe(name, other) || mayBe(other, name)));
}

export const withoutWorkloads = (fields: Json): Json => ({ ...fields, images: null, replicas: null });
