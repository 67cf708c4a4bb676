// The configs under `transformers`, `generators` and `validators`, which name files of their own, or plugins.
import { posix } from 'node:path';
import { isUnset, listAt, textAt, type Json } from '../../../model/json.js';
import { showName } from '../../../text/printable.js';
import { toJson } from '../../files/yaml.js';
import { chart } from './charts.js';
import { each, GENERATOR, inlineIn, inlineOrInput, input, mappingsIn, rewriteFields } from './fields.js';
import { withPath, type Fields, type Rewrite } from './fields.js';
import { kustomizationsIn, type Layer } from './layer.js';

const BUILT_IN = new Map<string, Fields>([
  ['ConfigMapGenerator', GENERATOR],
  ['SecretGenerator', GENERATOR],
  ['PatchTransformer', { path: input }],
  ['PatchJson6902Transformer', { path: input }],
  ['PatchStrategicMergeTransformer', { paths: each(inlineOrInput) }],
  ['ReplacementTransformer', { replacements: each(withPath) }],
  ['ValueAddTransformer', { targetfilepath: input }],
  ...'Annotations Hash ImageTag Label Namespace PrefixSuffix Prefix ReplicaCount Suffix'
    .split(' ')
    .map((name): [string, Fields] => [`${name}Transformer`, {}]),
  ['IAMPolicyGenerator', {}],
]);

// Any other field could write a path into a config after it has been looked at.
const ONLY_LISTS = new Set(['apiVersion', 'kind', 'metadata', 'resources', 'bases']);

function configsInFolder(folder: string, layer: Layer, seen: Set<string>): Json[] {
  const [file] = kustomizationsIn(layer.tree, folder);
  const kustomization = file === undefined ? undefined : mappingsIn(file, layer)?.[0];
  if (!kustomization || !Object.keys(kustomization).every((key) => ONLY_LISTS.has(key))) {
    layer.refuse(
      `${folder} holds transformers or generators, so it needs a kustomization that only lists them`,
      file ?? folder,
    );
    return [];
  }
  const entries = [...listAt(kustomization, 'resources'), ...listAt(kustomization, 'bases')];
  return entries.flatMap((entry) => configsAt(layer.locate(entry, folder), layer, seen));
}

function configsAt(path: string | undefined, layer: Layer, seen: Set<string>): Json[] {
  if (path === undefined) return [];
  if (seen.has(path)) {
    layer.refuse(`${layer.file} takes in ${path} twice`);
    return [];
  }
  seen.add(path);
  return layer.tree.isFolder(path) ? configsInFolder(path, layer, seen) : (mappingsIn(path, layer) ?? []);
}

/** ksops only decrypts, and an encrypted file's kinds can be read, so those that matter are built as they are,
 * unless their names are encrypted too. */
function ksops(config: Json, layer: Layer): void {
  for (const file of listAt(config, 'files').flatMap((entry) => layer.locate(entry) ?? [])) {
    layer.files.push(file);
    const { tree } = layer;
    if (/^ +name(space)?: ENC\[/m.test(tree.text(file))) {
      if (tree.has(file, 'bucket'))
        layer.remotes.push({ what: `the encrypted ${showName(file)}`, state: tree.text(file) });
    } else if ((['bucket', 'context', 'source'] as const).some((trait) => tree.has(file, trait)))
      layer.add(layer.resource(file));
  }
}

function rewriteConfig(config: Json, layer: Layer): Json | undefined {
  const kind = textAt(config, 'kind');
  const fields = config.apiVersion === 'builtin' ? BUILT_IN.get(kind) : undefined;
  if (!fields) {
    if (kind === 'HelmChartInflationGenerator') chart(config, layer);
    else if (kind === 'ksops') ksops(config, layer);
    else layer.refuse(`${layer.file} needs the plugin ${kind}, and plugins are never run`);
    return undefined;
  }
  const rewritten = rewriteFields(config, fields, layer);
  // Its default is the folder's name, which a scratch copy does not keep.
  if (kind === 'ValueAddTransformer' && isUnset(config.value)) rewritten.value = posix.basename(layer.folder);
  const lostItsFiles =
    Object.values(rewritten).includes(undefined) ||
    (listAt(rewritten, 'paths').length === 0 &&
      listAt(config, 'paths').length > 0 &&
      isUnset(config.patches));
  return lostItsFiles ? undefined : rewritten;
}

/** Whether the entry is inline, a file or a folder, kustomize is given one new file. */
export const configs: Rewrite = (entry, layer) => {
  const found = inlineIn(entry) ?? configsAt(layer.locate(entry), layer, new Set());
  const kept = found.flatMap((config) => rewriteConfig(config, layer) ?? []);
  return kept.length === 0
    ? undefined
    : layer.write(kept.map((config) => `---\n${toJson(config)}\n`).join(''));
};
