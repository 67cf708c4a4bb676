// Rewrites a kustomization so that it names nothing but copies of files in the tree. kustomize has no offline switch.
import { isRecord, listAt, recordAt, textAt, type Json } from '../../../model/json.js';
import { showName } from '../../../text/printable.js';
import type { Tree } from '../../trees/tree.js';
import { isExplicit, takenByArgo, takenByFlux, type ArgoDirectory } from '../folder.js';
import { chart } from './charts.js';
import { configs } from './configs.js';
import { each, folded, GENERATOR, inlineOrInput, input, mapping, mappingsIn, resource } from './fields.js';
import { rewriteFields, withPath, type Fields } from './fields.js';
import { kustomizationsIn, Layer } from './layer.js';

export interface BuildRequest {
  /** A folder. */
  path: string;
  /** How Argo CD reads it if it has no kustomization file. Without this, it is read as Flux does. */
  directory?: ArgoDirectory;
  edits?: ReturnType<typeof editsIn>;
}

/** What a source does to its folder's kustomization: texts replace that one's values, and the rest is added. */
export const editsIn = (fields: Json) => ({
  namespace: textAt(fields, 'namespace'),
  namePrefix: textAt(fields, 'namePrefix'),
  nameSuffix: textAt(fields, 'nameSuffix'),
  patches: listAt(fields, 'patches'),
  components: listAt(fields, 'components'),
  commonLabels: recordAt(fields, 'commonLabels'),
  commonAnnotations: recordAt(fields, 'commonAnnotations'),
});

const NAME_FILES: Fields = {
  resources: each(resource),
  bases: each(resource),
  components: each(resource),
  crds: each(input),
  configurations: each(input),
  // Before version 5, an entry could be a bare path.
  patches: each((patch, layer) => withPath(isRecord(patch) ? patch : { path: patch }, layer)),
  patchesjson6902: each(withPath),
  patchesstrategicmerge: each(inlineOrInput),
  replacements: each(withPath),
  configmapgenerator: each(mapping(GENERATOR)),
  secretgenerator: each(mapping(GENERATOR)),
  openapi: withPath,
  transformers: each(configs),
  generators: each(configs),
  validators: each(configs),
  helmcharts: each(chart),
  helmchartinflationgenerator: each(chart),
  helmglobals: () => undefined,
};

// A field in neither list is refused: a later kustomize may fetch what it names.
const NAME_NO_FILE = new Set(
  `apiversion kind metadata namespace nameprefix namesuffix commonlabels labels commonannotations images imagetags
   replicas vars sortoptions generatoroptions buildmetadata`.split(/\s+/),
);

/** The layer's kustomization with its keys in lower case, which kustomize reads just as well. */
function read(layer: Layer): Json {
  const files = kustomizationsIn(layer.tree, layer.folder);
  if (files.length > 1) layer.refuse(`${files.join(' and ')} are in one folder`);
  const fields = Object.entries((files.length > 0 ? mappingsIn(layer.file, layer)?.[0] : {}) ?? {});
  for (const [key] of fields) {
    if (!Object.hasOwn(NAME_FILES, folded(key)) && !NAME_NO_FILE.has(folded(key)))
      layer.refuse(`${layer.file} has the unknown field ${key}`);
  }
  return (layer.written = Object.fromEntries(fields.map(([key, value]) => [folded(key), value])));
}

/** A base or a component. */
export function nestedLayer(tree: Tree, folder: string): Layer {
  return tree.once(`layer ${folder}`, () => {
    const layer = new Layer(tree, folder);
    if (!tree.kustomizations.has(folder)) layer.refuse(`${folder || '.'} has no kustomization file`);
    return layer.finish(rewriteFields(read(layer), NAME_FILES, layer));
  });
}

/** The request's own folder. Flux edits its kustomization, where a wrapper would stack prefixes. */
export function topLayer(tree: Tree, { path, directory, edits }: BuildRequest): Layer {
  const folder = tree.realPath(path) ?? path;
  const layer = new Layer(tree, folder);
  if (!tree.isFolder(folder)) layer.refuse(`${folder} is not a folder in the repository`);
  const isPlain = isExplicit(directory) || !tree.kustomizations.has(folder);
  const edited = Object.assign(isPlain ? layer.written : read(layer), {
    buildmetadata: ['originAnnotations'],
  }) as Json;
  for (const [key, value] of Object.entries(edits ?? {})) {
    const own = edited[folded(key)] ?? [];
    if (typeof value === 'string') edited[folded(key)] = value || edited[folded(key)];
    else if (isRecord(value)) edited[folded(key)] = { ...recordAt(own), ...value };
    else if (Array.isArray(own)) edited[folded(key)] = [...(own as unknown[]), ...value];
  }
  if (isPlain)
    for (const taken of directory ? takenByArgo(tree, folder, directory) : takenByFlux(tree, folder))
      take(layer, taken);
  return layer.finish(rewriteFields(edited, NAME_FILES, layer));
}

function take(layer: Layer, path: string): void {
  const real = layer.tree.realPath(path);
  if (real === undefined) layer.refuse(`${path} is a link to something that is not in the repository`, path);
  else if (!path.endsWith('.jsonnet')) layer.add(layer.resource(real));
  else {
    // It is never run, so it is as unknown as a remote entry, and changes when its content does.
    layer.files.push(real);
    layer.remotes.push({ what: showName(path), state: layer.tree.text(real) });
  }
}
