// Renders a chart with the real `helm template`, on a copy. A chart that is not here is judged by its values.
import { at, textAt, type Json } from '../../model/json.js';
import { showName } from '../../text/printable.js';
import { merged } from '../files/embedded.js';
import type { StoredFile } from '../files/file.js';
import { READ_TYPES } from '../files/kinds.js';
import { toJson, toYaml } from '../files/yaml.js';
import { childOf } from '../trees/names.js';
import { scratchFolder, type ScratchFiles } from '../trees/scratch.js';
import type { Tree } from '../trees/tree.js';
import { chartIn, type Chart } from './chart.js';
import type { Programs } from './programs.js';
import { guessFromValues, objectsInOutput, together, type Recipe, type Rendering } from './recipe.js';

export interface Release {
  name: string;
  namespace: string;
  /** Files of the tree and inline values. A later one beats an earlier one. */
  values: (string | Json)[];
  /** Such as `--set=a=b`. */
  flags?: string[];
  /** Flux leaves out what .sourceignore names, and its `valuesFiles` take the place of the chart's own values. */
  flux?: { replacesDefaults: boolean };
}

// A template may ask whether the cluster has an API before it writes a bucket.
const APIS = [
  ...READ_TYPES.flatMap(({ group, versions, kind }) =>
    versions.map((version) => `${childOf(group, version)}/${kind}`),
  ),
  'argoproj.io/v1alpha1/Application',
  'argoproj.io/v1alpha1/ApplicationSet',
].flatMap((api) => [api, api.replace(/\/\w+$/, '')]);

const FLAGS = [
  `--api-versions=${[...new Set(APIS)].join(',')}`,
  '--kube-version=1.34.0',
  '--skip-tests',
  // A schema may name a URL, which helm would fetch.
  '--skip-schema-validation',
];

function valuesOf(
  tree: Tree,
  { values }: Release,
): Omit<Recipe, 'render' | 'settings'> & { all: () => Json } {
  const named = values.filter((layer) => typeof layer === 'string');
  const given = values.filter((layer) => typeof layer !== 'string');
  return {
    files: named.flatMap((file) => (tree.file(file) && tree.realPath(file)) ?? []),
    missing: named.filter((file) => !tree.file(file)),
    manifests: [],
    inline: given.map(toYaml).join('---\n'),
    isTemplated: true,
    all: () => merged(...values.map((layer) => (typeof layer === 'string' ? tree.objects(layer)[0] : layer))),
  };
}

function requireFiles(tree: Tree, missing: string[], { values }: Release): void {
  if (missing[0] !== undefined) throw new Error(`${missing[0]} is not in the repository, or does not parse`);
  for (const file of values.filter((layer) => typeof layer === 'string')) {
    const fault = tree.file(file)?.faultAs(file);
    if (fault) throw fault;
  }
}

/** `chart` is its name, and `version` all else that says which chart it is. `file` declares the release. */
export function remoteChart(
  tree: Tree,
  release: Release,
  chart: string,
  version: unknown,
  file: string,
): Recipe {
  const { all, ...inputs } = valuesOf(tree, release);
  const identity = [chart, version, release.name, release.namespace];
  const render = (): Rendering => {
    requireFiles(tree, inputs.missing, release);
    const values = all();
    // A parameter may set anything, but only one under a key that holds a bucket is likely to alter that.
    return together(
      Object.entries(values).map(([key, value]) => {
        const flags = release.flags?.filter((flag) => flag.includes(`=${key}`));
        return guessFromValues(
          { [key]: value },
          `the values of the chart ${showName(chart)}`,
          [identity, flags],
          file,
        );
      }),
    );
  };
  return { ...inputs, settings: [identity, release], render: () => Promise.resolve().then(render) };
}

export function localChart(tree: Tree, release: Release, folder: string): Recipe {
  const chart = chartIn(tree, folder, release.flux !== undefined);
  const { all, files, missing, ...given } = valuesOf(tree, release);
  const inputs = {
    ...given,
    files: [...new Set([...chart.copies.values(), ...files])],
    missing: [...chart.missing, ...missing],
    settings: [folder, release],
  };
  const render = async (programs: Programs): Promise<Rendering> => {
    requireFiles(tree, inputs.missing, release);
    const output = await template(programs, tree, chart, release);
    const file = childOf(folder, 'Chart.yaml');
    const templateOf = (text: string): string =>
      chart.copies.get(/^# Source: [^/]*\/(.*)/m.exec(text)?.[1] ?? '') ?? file;
    const values = chart.remotes.length > 0 ? merged(chart.defaults, all()) : {};
    return together([
      { objects: objectsInOutput(output, (_, text) => templateOf(text)) },
      ...chart.remotes.map(({ keys, dependency }) => {
        const switches = textAt(dependency, 'condition')
          .split(',')
          .map((path) => at(values, ...path.trim().split('.')));
        const flags = release.flags?.filter((flag) => flag.includes(`=${keys.join('.')}.`));
        const identity = [dependency, switches, values.tags, flags, release.name, release.namespace];
        return guessFromValues(
          at(values, ...keys),
          `the values of the dependency ${showName(keys.join('.'))}`,
          identity,
          file,
        );
      }),
    ]);
  };
  return { ...inputs, render };
}

/** Helm's output, for kustomize to build on. */
export function template(programs: Programs, tree: Tree, chart: Chart, release: Release): Promise<string> {
  const stored = (file: string): StoredFile | string => tree.file(file) ?? '';
  const files: ScratchFiles = new Map([...chart.copies].map(([path, file]) => [path, stored(file)]));
  if (release.flux?.replacesDefaults) files.delete('values.yaml');
  const key = JSON.stringify(
    [...files].map(([path, file]) => [path, typeof file === 'string' ? file : file.id]),
  );
  const copy = (): string => scratchFolder(new Map([...files, ...chart.texts]));
  const values: ScratchFiles = new Map(
    release.values.map((layer, index) => [
      `${index}.yaml`,
      typeof layer === 'string' ? stored(layer) : toJson(layer),
    ]),
  );
  // Many releases share one copy of a chart.
  const folder = programs.commandOf('helm') ? programs.once(key, copy) : '';
  const args = [...FLAGS, `--namespace=${release.namespace}`, ...(release.flags ?? [])];
  args.push(...[...values.keys()].map((name) => `--values=${name}`), '--', release.name, folder);
  const ids = [...values.values()].map((file) => (typeof file === 'string' ? file : file.id));
  return programs.once(JSON.stringify([args, ids]), () =>
    programs.run('helm', args, () => scratchFolder(values)),
  );
}
