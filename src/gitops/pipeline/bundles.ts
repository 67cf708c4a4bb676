// The files of tools that are not followed, such as helmfile, Fleet and Jsonnet.
import { posix } from 'node:path';
import { BUCKET_GROUPS } from '../files/kinds.js';
import { chartIn } from '../renderers/chart.js';
import { kustomizeRecipe } from '../renderers/kustomize/build.js';
import { parentOf, resolved } from '../trees/names.js';
import type { Tree } from '../trees/tree.js';

const NAMES =
  /(^|\/)(helmfile[^/]*|helmfile\.d\/[^/]+|(fleet|skaffold|helmwave|devspace|werf)\.ya?ml|Tiltfile)$|\.(jsonnet|libsonnet|cue|tf|nix|j2|gotmpl|tmpl|tftpl)$/;

export const isBundle = (tree: Tree, file: string): boolean =>
  tree.file(file) !== undefined && (NAMES.test(file) || (/\.ya?ml$/.test(file) && tree.has(file, 'bundle')));

export function bundlesIn(tree: Tree): string[] {
  return tree.once('bundles', () =>
    tree.files.filter((file) => isBundle(tree, file) && !tree.isExcluded(file)),
  );
}

function filesAt(tree: Tree, path: string): string[] {
  if (tree.charts.has(path)) return [...chartIn(tree, path).copies.values()];
  if (tree.kustomizations.has(path)) return kustomizeRecipe(tree, { path }).files;
  return tree.file(path) ? [path] : tree.walk(path);
}

/** The files with buckets that a bundle with this text may apply: itself, and those at any path that it names. */
export function bucketFilesOfBundle(tree: Tree, file: string, text = tree.text(file)): string[] {
  const folder = parentOf(file);
  const words = new Set(text.replace(/@[\w-]+\//g, ' ').match(/[\w./-]*\w[\w./-]*/g));
  const paths = [...words].flatMap((word) => [resolved(folder, word), resolved('', word.replace(/^\//, ''))]);
  const named = [
    ...paths.filter((path) => path !== ''),
    ...(posix.basename(file).startsWith('fleet.') ? [folder] : []),
  ];
  const held = named
    .flatMap((path) => filesAt(tree, path))
    .filter((other) => /\.(ya?ml|json|tpl)$/.test(other) && tree.has(other, 'bucket'));
  return BUCKET_GROUPS.some((group) => tree.text(file).includes(`${group}/`)) ? [file, ...held] : held;
}
