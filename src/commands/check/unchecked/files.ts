// The changed files that no followed source reads. Each is either dead, or read by something that was not followed.
import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { showName } from '../../../text/printable.js';
import { isManifestName } from '../../../gitops/files/file.js';
import { isKustomizationFile, type Tree } from '../../../gitops/trees/tree.js';
import { bucketFilesOfBundle, bundlesIn, isBundle } from '../../../gitops/pipeline/bundles.js';
import { holdsValues } from '../../../gitops/pipeline/concern.js';
import type { Comparison } from '../../../gitops/pipeline/comparison.js';
import { RENDER_IT, shown } from './sources.js';

interface UncheckedFile {
  file: string;
  /** Goes on from the file's name. */
  problem: string;
  /** The other files that it bears on. */
  route: string[];
}

export function unreadChanges(
  suspects: string[],
  comparisons: Comparison[],
  base: Tree,
  head: Tree,
): { unchecked: UncheckedFile[]; dead: string[] } {
  const stages = comparisons.flatMap(({ rollouts }) => rollouts.flatMap((one) => [...one.stages.values()]));
  const read = new Set(stages.flatMap(({ recipe }) => recipe.files));
  const owned = new Set(
    stages.flatMap(({ source, recipe }) => (source.tool === 'unknown' ? [] : recipe.files)),
  );
  const appliedBy = (bundle: string): string[] =>
    [base, head]
      .flatMap((tree) => bucketFilesOfBundle(base, bundle, tree.text(bundle)))
      .filter((file) => file === bundle || !owned.has(file));
  const isValues = (file: string): boolean =>
    isManifestName(file) &&
    !isKustomizationFile(file) &&
    [base, head].some((tree) => holdsValues(tree, file));
  const isReworded = (file: string): boolean =>
    isManifestName(file) &&
    base.objects(file).length > 0 &&
    isDeepStrictEqual(base.objects(file), head.objects(file));
  // A source that could not be rendered may give any values to any chart.
  const opaque = stages.find((stage) => stage.isOpaque && stage.tree === head);
  const hasChart = (): boolean =>
    base.files.some((file) => base.chartOf(file) !== undefined && base.has(file, 'bucket'));

  const unchecked = suspects.flatMap((file): UncheckedFile[] => {
    const isOwnBundle = [base, head].some((tree) => isBundle(tree, file));
    if (isReworded(file) || (!isOwnBundle && (owned.has(file) || !isValues(file)))) return [];
    const names = [posix.basename(file), `${posix.basename(posix.dirname(file))}/{{`];
    const readsIt = (bundle: string): boolean => names.some((name) => base.text(bundle).includes(name));
    const route = (isOwnBundle ? [file] : bundlesIn(base).filter(readsIt)).flatMap(appliedBy);
    if (route[0] !== undefined) {
      const problem = `has changed, and is read by a tool that a check does not follow. That may apply the bucket in ${showName(route[0])}.\n  ${RENDER_IT}`;
      return [{ file, route, problem }];
    }
    if (!opaque || isOwnBundle || read.has(file) || /^\./.test(file) || !hasChart()) return [];
    const problem = `has changed, and may be read by what ${opaque.label} makes. That cannot be built: ${shown(opaque.result?.failure ?? '')}.`;
    return [{ file, route, problem }];
  });
  const isDead = (file: string): boolean =>
    !read.has(file) &&
    !unchecked.some((other) => other.file === file) &&
    [base, head].some((tree) => isManifestName(file) && tree.has(file, 'bucket'));
  return { unchecked, dead: suspects.filter(isDead) };
}
