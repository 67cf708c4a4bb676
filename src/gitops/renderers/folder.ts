// What Flux and Argo CD take from a folder that has no kustomization file.
import { argoMatcher, globMatcher, type PathTest } from '../trees/glob.js';
import { below, childOf, foldersAbove } from '../trees/names.js';
import type { Tree } from '../trees/tree.js';

export interface ArgoDirectory {
  recurse: boolean;
  include: string;
  exclude: string;
}

/** With any of its options set, Argo CD reads the folder's files, even if it is a chart or a kustomization. */
export const isExplicit = (directory?: ArgoDirectory): boolean =>
  Object.values(directory ?? {}).some(Boolean);

// Flux's source controller leaves these out of every artifact.
const NOT_IN_ARTIFACT =
  /(^|\/)(\.github\/|\.circleci\/|(\.travis|\.gitlab-ci|appveyor|\.drone|\.goreleaser|codeship-services|codeship-steps)\.yml$|(cloudbuild|\.sops|\.flux)\.yaml$)/;

/** Whether a .sourceignore above the path leaves it out of Flux's artifact. */
export function isSourceIgnored(tree: Tree, path: string): boolean {
  return foldersAbove(path.replace(/\/$/, '')).some((folder) => {
    const file = childOf(folder, '.sourceignore');
    const matches = tree.once<PathTest>(file, () => globMatcher(tree.text(file).match(/.+/g) ?? []));
    return matches(below(folder, path));
  });
}

/** YAML at any depth. A subfolder with a kustomization is taken whole. */
export function takenByFlux(tree: Tree, folder: string): string[] {
  const isKept = (path: string): boolean =>
    !NOT_IN_ARTIFACT.test(below(folder, path)) && !isSourceIgnored(tree, path);
  return tree
    .walk(folder, (path) => isKept(`${path}/`) && !tree.kustomizations.has(tree.realPath(path) ?? path))
    .filter((path) => (tree.isFolder(path) ? isKept(`${path}/`) : /\.ya?ml$/.test(path) && isKept(path)));
}

export function takenByArgo(tree: Tree, folder: string, directory: ArgoDirectory): string[] {
  const { recurse, include, exclude } = directory;
  const isIncluded = include ? argoMatcher(include) : () => true;
  const isExcluded = exclude ? argoMatcher(exclude) : () => false;
  // Argo CD passes over other YAML and JSON. A link that leads nowhere is kept, and fails the build.
  const mayBeManifest = (text: string): boolean =>
    !text.includes('+argocd:skip-file-rendering') &&
    ['apiVersion', 'kind', 'metadata'].every((key) => text.includes(key));
  return tree
    .walk(folder, () => recurse)
    .filter((path) => /\.(ya?ml|json|jsonnet)$/.test(path) && !tree.isFolder(path))
    .filter((path) => isIncluded(below(folder, path)) && !isExcluded(below(folder, path)))
    .filter((path) => path.endsWith('.jsonnet') || !tree.file(path) || mayBeManifest(tree.text(path)));
}
