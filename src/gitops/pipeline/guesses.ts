// Entry points that nothing declares: whatever no known source reaches, unless it is shown to be dead.
import { posix } from 'node:path';
import { textAt } from '../../model/json.js';
import { identityIn, typeOf } from '../files/kinds.js';
import { LEADING } from '../files/traits.js';
import { chartIn } from '../renderers/chart.js';
import { kustomizeRecipe } from '../renderers/kustomize/build.js';
import { holds } from '../renderers/recipe.js';
import { writtenIn } from '../sources/catalog.js';
import { declarationOf, isSource, readAsWritten } from '../sources/index.js';
import type { Declaration } from '../sources/source.js';
import { plainManifests, topChart, topKustomization } from '../sources/unowned.js';
import { childOf, parentOf } from '../trees/names.js';
import { isKustomizationFile, type Tree } from '../trees/tree.js';
import { bucketFilesOfBundle, bundlesIn } from './bundles.js';
import type { BothSettings, Comparison, EntryPoint } from './comparison.js';
import { chartsOfConcern, embeddersIn, holdsValues, mayGiveSources } from './concern.js';
import { clusterName } from './entry-points.js';
import { Rollout, type RolloutSetting } from './rollout.js';

/** Something that nobody in the repository includes. `file` is the one that whoever applies it must read. */
interface Candidate {
  form: 'kustomization' | 'chart' | 'file' | 'ring';
  path: string;
  file: string;
  declaration: Declaration;
}

function candidatesIn(tree: Tree, namespace: string): Candidate[] {
  const included = new Set([
    ...[...tree.kustomizations].flatMap((path) => kustomizeRecipe(tree, { path }).files.slice(1)),
    ...[...tree.charts].flatMap((path) =>
      [...chartIn(tree, path).copies].flatMap(([name, file]) => (name.startsWith('charts/') ? file : [])),
    ),
  ]);
  const of = (form: Candidate['form'], path: string, declaration: Declaration, file = declaration.file) => ({
    form,
    path,
    file,
    declaration,
  });
  const valuesOf = (chart: string): string[] =>
    tree.walk(chart, () => false).filter((file) => /(^|\/)values[^/]+\.ya?ml$/.test(file));
  const loose = new Set([...LEADING, 'release' as const].flatMap((trait) => tree.filesWith(trait)));
  return [
    ...[...tree.kustomizations].map((path) =>
      of('kustomization', path, topKustomization(tree, path, namespace)),
    ),
    ...chartsOfConcern(tree).flatMap((path) =>
      [undefined, ...valuesOf(path)].map((values) =>
        of('chart', path, topChart(path, values, namespace), childOf(path, 'Chart.yaml')),
      ),
    ),
    ...[...loose]
      .filter((file) => !isKustomizationFile(file))
      .map((file) => of('file', file, plainManifests([file], namespace))),
  ].filter(
    ({ form, file }) =>
      !included.has(file) &&
      !tree.isExcluded(file) &&
      (form !== 'kustomization' ||
        (tree.chartOf(file) === undefined && tree.objects(file)[0]?.kind !== 'Component')),
  );
}

/** Follows each candidate that gives sources, and keeps those that no other one turns out to reach. */
async function unreachedIn(
  setting: RolloutSetting,
  declared: Rollout[],
  namespace: string,
): Promise<Candidate[]> {
  const { tree } = setting;
  const followed = declared.flatMap(({ stages }) => [...stages.values()]);
  const reached = new Set(followed.flatMap(({ recipe }) => recipe.files));
  const isFlux = followed.length > 0;
  const bundled = new Set(bundlesIn(tree).flatMap((file) => bucketFilesOfBundle(tree, file)));
  const recipeOf = ({ declaration }: Candidate) => readAsWritten(declaration, tree, setting.catalog).recipe;
  const isDead = (candidate: Candidate): boolean => {
    const { form, file } = candidate;
    const recipe = recipeOf(candidate);
    if (form === 'chart' || holds(recipe, tree, 'argo') || recipe.files.some((input) => bundled.has(input)))
      return false;
    if (form === 'file' && embeddersIn(tree).includes(file) && holdsValues(tree, file)) return false;
    // A kustomization above it leaves it out. Under Flux, so does one further up, and so does not being reached.
    const isLeftOut = tree.isBesideKustomization(form === 'file' ? file : parentOf(file));
    if (!isFlux) return form === 'file' && isLeftOut;
    if (holds(recipe, tree, 'source')) return isLeftOut;
    return (
      (form === 'file' && isLeftOut) || !followed.some((one) => one.isOpaque || one.source.mayTake?.(file))
    );
  };

  const candidates = candidatesIn(tree, namespace).filter(({ file }) => !reached.has(file));
  const leading = new Set(candidates.filter((candidate) => mayGiveSources(recipeOf(candidate), tree)));
  let roots: Candidate[] = [];
  for (const candidate of [...leading].sort((a, b) => a.file.split('/').length - b.file.split('/').length)) {
    if (reached.has(candidate.file) || isDead(candidate)) continue;
    const stages = [...(await Rollout.follow(candidate.declaration, setting)).stages.values()];
    const below = stages.filter(({ parent }) => parent);
    for (const file of below.flatMap(({ recipe }) => recipe.files)) reached.add(file);
    followed.push(...stages);
    // In a ring, the source that applies the candidate is as good a root as any, and knows the terms.
    const closerOf = ({ file }: Candidate) => below.find(({ recipe }) => recipe.files.includes(file));
    const { declaration, source } = closerOf(candidate) ?? {};
    roots = roots.filter((root) => root.form !== 'ring' || !closerOf(root));
    roots.push(
      declaration ? { ...candidate, form: 'ring', path: source?.paths[0] ?? '', declaration } : candidate,
    );
  }
  const rest = candidates.filter(
    (candidate) => !leading.has(candidate) && !reached.has(candidate.file) && !isDead(candidate),
  );
  return [...roots.filter(({ form, file }) => form === 'ring' || !reached.has(file)), ...rest];
}

/** A root is the same at head if its files are still there, whether or not something now reaches them. */
function atHead({ form, path, declaration }: Candidate, head: Tree): Declaration | undefined {
  if (form !== 'ring')
    return (form === 'chart' ? head.charts.has(path) : head.isFolder(path)) ? declaration : undefined;
  const namesakes = writtenIn(head)
    .flatMap(({ object, file }) => declarationOf(object, file) ?? [])
    .filter(({ id }) => id === declaration.id);
  return (
    namesakes.find(({ file }) => file === declaration.file) ??
    (namesakes.length === 1 ? namesakes[0] : declaration)
  );
}

export async function guessedEntryPoints(
  settings: BothSettings,
  declared: Comparison[],
  namespace: string,
  isSelected: (file: string) => boolean,
): Promise<EntryPoint[]> {
  const [base, head] = [settings.base?.tree, settings.head.tree];
  const [baseRollouts, headRollouts] = [
    declared.flatMap((one) => one.base ?? []),
    declared.map((one) => one.head),
  ];
  const before = settings.base ? await unreachedIn(settings.base, baseRollouts, namespace) : [];
  const after = await unreachedIn(settings.head, headRollouts, namespace);
  const nameOf = ({ form, path }: Candidate): string => (form === 'ring' ? clusterName(path) : path || '.');
  const isNew = ({ form, file, declaration }: Candidate): boolean =>
    form === 'ring'
      ? !before.some(
          (old) => old.declaration.id === declaration.id && (old.file === file || !head.file(old.file)),
        )
      : !base?.file(declaration.file);
  const isWhole = ({ form }: Candidate): boolean => form !== 'file';
  const filesOf = (candidates: Candidate[]) =>
    new Set(candidates.flatMap((one) => (isWhole(one) ? [] : one.file)));
  const wasLoose = filesOf(before);
  // Whoever applied a file still does, though a new source may reach it too.
  const stays = (file: string) =>
    head.file(file) && !head.isBesideKustomization(file) && head.chartOf(file) === undefined;
  const isLoose = new Set([
    ...[...filesOf(after)].filter((file) => wasLoose.has(file) || base?.file(file) !== head.file(file)),
    ...[...wasLoose].filter(stays),
  ]);
  const loose = { base: [...wasLoose].sort(), head: [...isLoose].sort() };
  return [
    ...before
      .filter(isWhole)
      .map((old) => ({ name: nameOf(old), base: old.declaration, head: atHead(old, head) })),
    ...after
      .filter((next) => isWhole(next) && isNew(next))
      .map((next) => ({ name: nameOf(next), head: next.declaration })),
    ...plainEntryPoints(settings, loose, namespace, isSelected),
  ].map((entry) => ({ ...entry, guessed: true }));
}

const ELSEWHERE = '\0';

/**
 * Plain manifests are one set, so that a move between files is no change. Where two folders define the same
 * bucket or source, or two files the same source, they are for different clusters.
 */
function plainEntryPoints(
  settings: BothSettings,
  loose: Record<'base' | 'head', string[]>,
  namespace: string,
  isSelected: (file: string) => boolean,
): Omit<EntryPoint, 'guessed'>[] {
  const apart = new Set<string>();
  for (const side of ['base', 'head'] as const) {
    const definers = new Map<string, string>();
    const tree = settings[side]?.tree;
    for (const file of loose[side]) {
      for (const object of tree?.objects(file) ?? []) {
        const isApplied = isSource(object);
        const isJudged = typeOf(object) !== undefined && object.kind !== 'Namespace';
        if (textAt(object, 'metadata', 'name') === '' || !(isApplied || isJudged)) continue;
        const other = definers.get(identityIn('', object)) ?? file;
        definers.set(identityIn('', object), file);
        if (parentOf(other) !== parentOf(file)) apart.add(parentOf(other)).add(parentOf(file));
        else if (other !== file && isApplied) apart.add(other).add(file);
      }
    }
  }
  const groupOf = (file: string): string => {
    if (apart.has(file)) return file.slice(0, -posix.extname(file).length);
    if (apart.has(parentOf(file))) return parentOf(file) || '.';
    return isSelected(file) ? '' : ELSEWHERE;
  };
  return [...new Set([...loose.base, ...loose.head].map(groupOf))].map((name) => {
    const isIn = (file: string): boolean => groupOf(file) === name;
    return {
      name: name === ELSEWHERE ? '' : name,
      base: settings.base && plainManifests(loose.base.filter(isIn), namespace),
      head: plainManifests(loose.head.filter(isIn), namespace),
    };
  });
}
