// Which charts and HelmReleases may have to do with a bucket. Most do not, and are never rendered or followed.
import { bucketsEmbeddedIn } from '../files/embedded.js';
import { typeOf } from '../files/kinds.js';
import type { Trait } from '../files/traits.js';
import { chartIn } from '../renderers/chart.js';
import { holds, type Recipe } from '../renderers/recipe.js';
import { joinPath } from '../trees/names.js';
import type { Tree } from '../trees/tree.js';

export const LEADING: Trait[] = ['bucket', 'context', 'source', 'guard'];

/** The charts that may make an object with one of those traits, even if only from the values that they are given. */
export function chartsOfConcern(tree: Tree): string[] {
  const isOfConcern = (chart: string): boolean =>
    embeddersIn(tree).length > 0 ||
    [...chartIn(tree, chart).copies.values(), ...tree.walk(chart, () => false)].some((file) =>
      [...LEADING, 'release' as const].some((trait) => tree.has(file, trait)),
    );
  return tree.once('charts of concern', () => [...tree.charts].filter(isOfConcern));
}

/** The files with a bucket inside another object, or in values. */
export function embeddersIn(tree: Tree): string[] {
  // A file of nothing but buckets has no more kinds than documents, and need not be parsed.
  const mayEmbed = (text: string): boolean => /^[ \t-]+apiVersion|["{, ]apiVersion\\?["']?\s*:/m.test(text);
  const embeds = (file: string): boolean =>
    mayEmbed(tree.text(file)) &&
    tree.objects(file).some((object) => !typeOf(object) && bucketsEmbeddedIn(object).length > 0);
  return tree.once('embedders', () => tree.filesWith('bucket').filter(embeds));
}

/** Whether a HelmRelease in the text may name such a chart, or take a bucket from values elsewhere. */
export function leadsOnFromRelease(text: string, tree: Tree): boolean {
  const charts = chartsOfConcern(tree);
  const mayBe = (path: string): boolean =>
    /[${]|HelmChart/.test(path) || charts.some((chart) => `/${chart}`.endsWith(`/${joinPath('', path)}`));
  const named = text.match(/(?<=\bchart["']?: *["']?)[^\s"',}]+|HelmChart/g) ?? [];
  return (
    (charts.length > 0 && named.some(mayBe)) || (text.includes('valuesFrom') && embeddersIn(tree).length > 0)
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
