// A chart as helm is given it: with the dependencies that are in the repository, and without the others.
import { listAt, textAt, type Json } from '../../model/json.js';
import { merged } from '../files/embedded.js';
import { toJson } from '../files/yaml.js';
import { below, childOf, resolved } from '../trees/names.js';
import type { Tree } from '../trees/tree.js';
import { isSourceIgnored } from './folder.js';

export interface Chart {
  name: string;
  /** The tree's files, and the rewritten Chart.yaml files, by their paths in the copy. */
  copies: Map<string, string>;
  texts: Map<string, string>;
  /** The charts and dependencies that are named but absent. */
  missing: string[];
  /** Each with the keys that lead to its values. */
  remotes: { keys: string[]; dependency: unknown }[];
  defaults: Json;
}

const ALWAYS_READ = /^((templates|charts|crds)\/|(values|Chart|requirements)\.yaml$|\.helmignore$)/;

/** Per-app values often lie beside the templates, and are no part of the chart unless a template reads files. */
function filesOf(tree: Tree, folder: string, isForFlux: boolean): string[] {
  const all = tree
    .walk(folder)
    .filter((path) => tree.file(path) && !(isForFlux && isSourceIgnored(tree, path)));
  const read = all.filter((path) => ALWAYS_READ.test(below(folder, path)));
  return read.some((path) => tree.text(path).includes('Files')) ? all : read;
}

/** `users` are the charts that depend on it, which it cannot depend on in turn. */
function read(tree: Tree, folder: string, isForFlux: boolean, users: string[]): Chart {
  const first = (name: string): Json => tree.objects(childOf(folder, name))[0] ?? {};
  const metadata = first('Chart.yaml');
  const chart: Chart = {
    name: textAt(metadata, 'name'),
    copies: new Map(
      filesOf(tree, folder, isForFlux).map((path) => [below(folder, path), tree.realPath(path) ?? path]),
    ),
    texts: new Map(),
    missing: [],
    remotes: [],
    defaults: merged(...tree.objects(childOf(folder, 'values.yaml'))),
  };
  if (chart.name === '' || users.includes(tree.realPath(folder) ?? ''))
    return { ...chart, missing: [childOf(folder, 'Chart.yaml')] };
  const vendored = tree.folders.get(tree.realPath(childOf(folder, 'charts')) ?? '/') ?? [];
  const listed = [metadata, first('requirements.yaml')].flatMap((list) => listAt(list, 'dependencies'));
  const dependencies = listed.filter((dependency) => {
    const [name, repository] = [textAt(dependency, 'name'), textAt(dependency, 'repository')];
    const key = textAt(dependency, 'alias') || name;
    const nameIn = (entry: string): string =>
      textAt(tree.objects(childOf(folder, `charts/${entry}/Chart.yaml`))[0], 'name') ||
      entry.replace(/-v?\d+\.\d+\.\d+.*\.tgz$/, '');
    if (vendored.some((entry) => nameIn(entry) === name)) return true;
    if (!repository.startsWith('file://')) chart.remotes.push({ keys: [key], dependency });
    else
      include(
        chart,
        key,
        read(tree, resolved(folder, repository.slice(7)), isForFlux, [...users, tree.realPath(folder) ?? '']),
      );
    return repository.startsWith('file://');
  });
  chart.texts.set('Chart.yaml', toJson({ ...metadata, dependencies, kubeVersion: undefined }));
  if (chart.copies.has('requirements.yaml')) chart.texts.set('requirements.yaml', '{}');
  return chart;
}

function include(chart: Chart, key: string, dependency: Chart): void {
  const { name, copies, texts, missing, remotes, defaults } = dependency;
  const folder = `charts/${name.replace(/[^\w-]/g, '-')}`;
  for (const [path, file] of copies) chart.copies.set(`${folder}/${path}`, file);
  for (const [path, text] of texts) chart.texts.set(`${folder}/${path}`, text);
  chart.missing.push(...missing);
  chart.remotes.push(...remotes.map((remote) => ({ ...remote, keys: [key, ...remote.keys] })));
  chart.defaults = merged({ [key]: defaults }, chart.defaults);
}

export function chartIn(tree: Tree, folder: string, isForFlux = false): Chart {
  return tree.once(`chart ${String(isForFlux)} ${folder}`, () => read(tree, folder, isForFlux, []));
}
