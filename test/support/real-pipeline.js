// The buckets that a repository comes to, by the real kustomize and helm on its own files. It shares no code with `check`.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { parse, parseAllDocuments } from 'yaml';
import { binary } from '../../tools/binaries.js';
import { folderOf, writeFiles } from './trees.js';

function objectsFrom(program, args, cwd) {
  const output = execFileSync(binary(program), args, { cwd, encoding: 'utf8', stdio: 'pipe' });
  return parseAllDocuments(output).flatMap((document) => document.toJS() ?? []);
}

function kustomize(folder, edits = {}) {
  const wrapper = folderOf({});
  writeFiles(wrapper, { 'kustomization.yaml': { resources: [relative(wrapper, folder)], ...edits } });
  const flags = [
    '--load-restrictor=LoadRestrictionsNone',
    '--enable-helm',
    `--helm-command=${binary('helm')}`,
  ];
  return objectsFrom('kustomize', ['build', ...flags], wrapper);
}

/** Each of the values is a file's path, or an object. */
function helm(chart, name, namespace, values, flags = []) {
  const files = values.map((layer) =>
    typeof layer === 'string' ? layer : join(folderOf({ 'values.yaml': layer ?? {} }), 'values.yaml'),
  );
  const args = [
    'template',
    name,
    '.',
    `--namespace=${namespace}`,
    ...files.map((file) => `--values=${file}`),
  ];
  return objectsFrom('helm', [...args, ...flags], chart);
}

const inNamespace = (namespace, objects) =>
  objects.map((object) => ({ ...object, metadata: { namespace, ...object.metadata } }));

/** What each kind of source gives. `siblings` are the objects that came with it. */
const RENDER = {
  Kustomization: ({ spec }, top) =>
    kustomize(join(top, spec.path), { namespace: spec.targetNamespace, patches: spec.patches }),

  HelmRelease({ metadata, spec }, top, siblings) {
    const taken = (spec.valuesFrom ?? []).map(({ name }) =>
      parse(siblings.find((other) => other.metadata.name === name).data['values.yaml']),
    );
    const [chart, name] = [join(top, spec.chart.spec.chart), spec.releaseName ?? metadata.name];
    return inNamespace(metadata.namespace, helm(chart, name, metadata.namespace, [...taken, spec.values]));
  },

  Application({ metadata, spec: { source, destination } }, top) {
    const { namespace = 'default' } = destination;
    const folder = join(top, source.path);
    if (!source.path.startsWith('charts/'))
      return inNamespace(namespace, kustomize(folder, source.kustomize));
    const { releaseName = metadata.name, valueFiles = [], valuesObject, parameters = [] } = source.helm ?? {};
    const flags = parameters.map(({ name, value = '' }) => `--set=${name}=${value}`);
    return inNamespace(namespace, helm(folder, releaseName, namespace, [...valueFiles, valuesObject], flags));
  },

  ApplicationSet: ({ spec }) =>
    spec.generators
      .flatMap(({ list }) => list.elements)
      .map((element) => JSON.stringify(spec.template).replace(/\{\{(\w+)\}\}/g, (_, key) => element[key]))
      .map((filled) => ({ apiVersion: 'argoproj.io/v1alpha1', kind: 'Application', ...JSON.parse(filled) })),
};

/** Each as NAMESPACE/NAME, starting from the source in the file `root`. Throws if anything does not render. */
export function bucketsOf(top, root) {
  const queue = [[parse(readFileSync(join(top, root), 'utf8')), []]];
  const [buckets, seen] = [new Set(), new Set()];
  for (const [object, siblings] of queue) {
    const { apiVersion, kind, metadata } = object;
    const name = `${metadata.namespace}/${metadata.name}`;
    if (kind === 'GarageBucket' && apiVersion.startsWith('garage.rajsingh.info/')) buckets.add(name);
    if (!(kind in RENDER) || seen.has(kind + name)) continue;
    seen.add(kind + name);
    const given = RENDER[kind](object, top, siblings);
    queue.push(...given.map((one) => [one, given]));
  }
  return buckets;
}
