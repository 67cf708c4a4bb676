// The charts that a kustomization inflates. Helm renders one that is in the repository, and kustomize builds on that.
import { asText, at, listAt, textAt } from '../../../model/json.js';
import { childOf, resolved } from '../../trees/names.js';
import { chartIn } from '../chart.js';
import { inlineValues, localChart, remoteChart, template, type Release } from '../helm.js';
import type { Layer } from './layer.js';

/** The older generator's fields have other names. */
export function chart(value: unknown, layer: Layer): undefined {
  const { tree, folder, written } = layer;
  const field = (...keys: string[]): string => keys.map((key) => textAt(value, key)).join('');
  const name = field('name', 'chartName');
  const either = (key: string, older: string): unknown => at(value, key) ?? at(value, older);
  const version = either('version', 'chartVersion');
  const own = [field('valuesFile', 'values')].filter(Boolean);
  const inline = inlineValues(either('valuesInline', 'valuesLocal'));
  const layers = { merge: [inline, ...own], replace: [inline] }[field('valuesMerge')] ?? [...own, inline];
  const isUrl = (entry: unknown): boolean => typeof entry === 'string' && entry.includes('://');
  const all = [...layers, ...listAt(value, 'additionalValuesFiles').map(asText)];
  const release: Release = {
    name: field('releaseName') || 'release-name',
    namespace: field('namespace', 'releaseNamespace') || textAt(written, 'namespace') || 'default',
    values: all
      .filter((entry) => !isUrl(entry))
      .map((entry) => (typeof entry === 'string' ? resolved(folder, entry) : entry)),
    flags: at(value, 'includeCRDs') === true ? ['--include-crds'] : [],
  };
  for (const url of all.filter(isUrl)) layer.locate(url);

  const charts = field('chartHome') || textAt(written, 'helmglobals', 'chartHome') || 'charts';
  const home = resolved(folder, charts);
  const repository = field('repo', 'chartRepoUrl');
  const path = resolved(repository && version ? childOf(home, `${name}-${field('version')}`) : home, name);
  if (repository !== '' && !tree.file(childOf(path, 'Chart.yaml'))) {
    layer.charts.push(remoteChart(tree, release, name, [repository, version], layer.file));
    if (name === 'bucket-guard') layer.remotes.push({ what: 'the chart of bucket-guard itself', state: '' });
    return;
  }
  const recipe = localChart(tree, release, path);
  // Its objects come out of the build, so only what it does without is taken from here.
  layer.charts.push({
    ...recipe,
    render: async (programs) => ({ ...(await recipe.render(programs)), objects: [] }),
  });
  layer.add(layer.write((programs) => template(programs, tree, chartIn(tree, path), release)));
}
