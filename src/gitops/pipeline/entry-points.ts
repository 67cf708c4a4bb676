// Where the pipeline enters a repository, as Flux declares it. Each such entry point is a cluster.
import { textAt } from '../../model/json.js';
import { kindOf } from '../files/kinds.js';
import { FLUX_KUSTOMIZATION, writtenIn, type Catalog } from '../sources/catalog.js';
import { syncsOfInstance } from '../sources/flux.js';
import { declarationOf, readAsWritten } from '../sources/index.js';
import type { Declaration } from '../sources/source.js';
import type { Tree } from '../trees/tree.js';
import type { EntryPoint } from './comparison.js';

const GENERIC_FOLDER = /^(flux|flux-system|clusters?|config|kubernetes|k8s|bootstrap|ks|argocd)$/;

export function clusterName(path: string): string {
  return path.split('/').findLast((folder) => folder !== '' && !GENERIC_FOLDER.test(folder)) ?? (path || '.');
}

interface Root {
  declaration: Declaration;
  path: string;
}

/** The Flux Kustomizations that apply themselves, and what Flux Operator is told to sync. */
function rootsIn(tree: Tree, catalog: Catalog): Root[] {
  const synced = tree
    .filesWith('entry')
    .flatMap((file) =>
      tree.objects(file).flatMap((document) => syncsOfInstance(document).map((object) => ({ object, file }))),
    )
    .filter(({ object, file }) => catalog.rootOf(textAt(object, 'spec', 'path'), file) !== undefined);
  const written = writtenIn(tree).filter(({ object }) => kindOf(object) === FLUX_KUSTOMIZATION);
  return [...written, ...synced].flatMap(({ object, file }, index) => {
    const declaration = declarationOf(object, file) as Declaration;
    const { recipe, paths } = readAsWritten(declaration, tree, catalog);
    const isRoot = index >= written.length || recipe.manifests.includes(file);
    return isRoot ? paths.map((path) => ({ declaration, path })) : [];
  });
}

/** The same entry point at head, where it may have another path. One that has gone still runs in its cluster. */
function successorOf(root: Root, before: Root[], after: Root[]): Root {
  const namesakes = after.filter(({ declaration }) => declaration.id === root.declaration.id);
  const moved = namesakes.filter((next) => !before.some(({ path }) => path === next.path));
  const gone = before.filter((other) => !after.some(({ path }) => path === other.path));
  return (
    namesakes.find(({ path }) => path === root.path) ??
    moved.find(({ declaration }) => declaration.file === root.declaration.file) ??
    (moved.length === 1 && gone.length === 1 ? moved[0] : undefined) ??
    root
  );
}

export function declaredEntryPoints(base: Tree | undefined, head: Tree, catalog: Catalog): EntryPoint[] {
  const [before, after] = [base ? rootsIn(base, catalog) : [], rootsIn(head, catalog)];
  // They are taken from the base: at head, something that was just unwired looks like a new one.
  const entries = [
    ...before.map((root) => ({ was: root.declaration, ...successorOf(root, before, after) })),
    ...after.map((root) => ({ was: undefined, ...root })),
  ].filter((entry, index, all) => all.findIndex(({ path }) => path === entry.path) === index);
  return entries.map(({ was, declaration, path }) => {
    const isShared = entries.filter((other) => clusterName(other.path) === clusterName(path)).length > 1;
    return { name: isShared ? path : clusterName(path), guessed: false, base: was, head: declaration };
  });
}
