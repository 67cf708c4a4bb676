// Renders a chart with the real `helm template`, on a copy. A chart that is not here is judged by its values.
import { at, recordAt, textAt, type Json } from '../../model/json.js';
import { showName } from '../../text/printable.js';
import { merged } from '../files/embedded.js';
import { StoredFile } from '../files/file.js';
import { READ_TYPES } from '../files/kinds.js';
import { LEADING } from '../files/traits.js';
import { toJson } from '../files/yaml.js';
import { childOf } from '../trees/names.js';
import { scratchFolder, type ScratchFiles } from '../trees/scratch.js';
import type { Tree } from '../trees/tree.js';
import { chartIn, type Chart } from './chart.js';
import type { Programs } from './programs.js';
import {
  guessFromValues,
  objectsInOutput,
  setsAny,
  together,
  type Recipe,
  type Rendering,
} from './recipe.js';

/** Helm is given the text as it was written, and so reads `n` or `0.0` in its own way. */
export interface InlineValues {
  text: string;
}

export const inlineValues = (values: unknown): InlineValues => ({
  text: typeof values === 'string' ? values : toJson(recordAt(values)),
});

export interface Release {
  name: string;
  namespace: string;
  /** Files of the tree and inline values. A later one beats an earlier one. */
  values: (string | InlineValues)[];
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

function inputsOf(tree: Tree, { values }: Release): Omit<Recipe, 'render' | 'settings'> {
  const named = values.filter((layer) => typeof layer === 'string');
  return {
    files: named.flatMap((file) => (tree.file(file) && tree.realPath(file)) ?? []),
    missing: named.filter((file) => !tree.file(file)),
    manifests: [],
    inline: values.flatMap((layer) => (typeof layer === 'string' ? [] : layer.text)).join('\n---\n'),
    isTemplated: true,
  };
}

/** Throws if a file is missing, or if values do not parse. */
function valuesOf(tree: Tree, { values }: Release, missing: string[]): Json {
  if (missing[0] !== undefined) throw new Error(`${missing[0]} is not in the repository, or does not parse`);
  const read = (layer: Release['values'][number]): unknown => {
    const [name, file] =
      typeof layer === 'string'
        ? [layer, tree.file(layer)]
        : ['its inline values', new StoredFile('', Buffer.from(layer.text))];
    const fault = file?.faultAs(name);
    if (fault) throw fault;
    return merged(...(file?.objects ?? []));
  };
  return merged(...values.map(read));
}

/** `chart` is its name, and `version` all else that says which chart it is. `file` declares the release. */
export function remoteChart(
  tree: Tree,
  release: Release,
  chart: string,
  version: unknown,
  file: string,
): Recipe {
  const inputs = inputsOf(tree, release);
  const identity = [chart, version, release.name, release.namespace];
  const where = `the values of the chart ${showName(chart)}`;
  const guess = () =>
    guessFromValues(valuesOf(tree, release, inputs.missing), where, identity, file, release.flags);
  return { ...inputs, settings: [identity, release], render: () => Promise.resolve().then(guess) };
}

/** The chart without the templates that show nothing of concern. Undefined if one of those may include a bucket. */
function withoutWorkloads(tree: Tree, chart: Chart): Chart | undefined {
  const isTemplate = (name: string): boolean => /(^|\/)templates\/(.*\/)?[^_/][^/]*$/.test(name);
  const isShown = (file: string): boolean => LEADING.some((trait) => tree.has(file, trait));
  const kept = [...chart.copies].filter(([name, file]) => !isTemplate(name) || isShown(file));
  const isIncluded = kept.some(
    ([name, file]) => !isTemplate(name) && name !== 'values.yaml' && isShown(file),
  );
  return isIncluded ? undefined : { ...chart, copies: new Map(kept) };
}

/** `isGuess` if the values that it is really given are not known. */
export function localChart(tree: Tree, release: Release, folder: string, isGuess = false): Recipe {
  const chart = chartIn(tree, folder, release.flux !== undefined);
  const { files, missing, ...given } = inputsOf(tree, release);
  const inputs = {
    ...given,
    files: [...new Set([...chart.copies.values(), ...files])],
    missing: [...chart.missing, ...missing],
    settings: [folder, release],
  };
  const render = async (programs: Programs): Promise<Rendering> => {
    const values = merged(chart.defaults, valuesOf(tree, release, inputs.missing));
    const file = childOf(folder, 'Chart.yaml');
    let ofSkipped: Rendering = { objects: [] };
    // A workload's template may need a remote library, or a value that only the real release has.
    const output = await template(programs, tree, chart, release).catch((error: unknown) => {
      const part = (isGuess || chart.remotes.length > 0) && withoutWorkloads(tree, chart);
      if (!part) throw error;
      const skipped = [...chart.copies].filter(([name]) => !part.copies.has(name));
      const identity = [
        skipped.map(([, own]) => tree.text(own)),
        chart.remotes,
        release.name,
        release.namespace,
      ];
      ofSkipped = guessFromValues(
        values,
        `the values of the chart ${showName(chart.name)}`,
        identity,
        file,
        release.flags,
      );
      return template(programs, tree, part, release);
    });
    const templateOf = (text: string): string =>
      chart.copies.get(/^# Source: [^/]*\/(.*)/m.exec(text)?.[1] ?? '') ?? file;
    return together([
      ofSkipped,
      { objects: objectsInOutput(output, (_, text) => templateOf(text)) },
      ...chart.remotes.map(({ keys, dependency }) => {
        const switches = ['tags', ...textAt(dependency, 'condition').split(/ *, */)];
        const { name, namespace, flags = [] } = release;
        const identity = [
          [dependency, name, namespace],
          switches.map((path) => at(values, ...path.split('.'))),
          flags.filter((flag) => setsAny(flag, switches) || flag.includes(`=${keys.join('.')}=`)),
        ];
        return guessFromValues(
          merged({ global: values.global }, at(values, ...keys)),
          `the values of the dependency ${showName(keys.join('.'))}`,
          identity,
          file,
          flags.map((flag) => flag.replace(`=${keys.join('.')}.`, '=')),
        );
      }),
    ]);
  };
  return { ...inputs, render };
}

/** Helm's output, for kustomize to build on. */
export function template(programs: Programs, tree: Tree, chart: Chart, release: Release): Promise<string> {
  const stored = (file: string): StoredFile | string => tree.file(file) ?? '';
  const idsOf = (some: ScratchFiles): string =>
    JSON.stringify([...some].map(([path, file]) => [path, typeof file === 'string' ? file : file.id]));
  const files: ScratchFiles = new Map([...chart.copies].map(([path, file]) => [path, stored(file)]));
  if (release.flux?.replacesDefaults) files.delete('values.yaml');
  const layers = release.values.map((layer) => (typeof layer === 'string' ? stored(layer) : layer.text));
  const values: ScratchFiles = new Map(layers.map((layer, index) => [`${index}.yaml`, layer]));
  // Many releases share one copy of a chart.
  const copy = (): string => scratchFolder(new Map([...files, ...chart.texts]));
  const folder = programs.commandOf('helm') ? programs.once(idsOf(files), copy) : '';
  const args = [...FLAGS, `--namespace=${release.namespace}`, ...(release.flags ?? [])];
  args.push(...[...values.keys()].map((name) => `--values=${name}`), '--', release.name, folder);
  const run = (): Promise<string> => programs.run('helm', args, () => scratchFolder(values));
  return programs.once(JSON.stringify(args) + idsOf(values), run);
}
