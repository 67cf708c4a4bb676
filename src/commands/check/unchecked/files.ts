// The changed files that no followed source reads. Each is either dead, or read by something that was not followed.
import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { printable, shorten, showName } from '../../../text/printable.js';
import { isManifestName } from '../../../gitops/files/file.js';
import { isKustomizationFile, type Tree } from '../../../gitops/trees/tree.js';
import { bucketFilesOfBundle, bundlesIn, isBundle } from '../../../gitops/pipeline/bundles.js';
import type { Comparison } from '../../../gitops/pipeline/comparison.js';

export interface UncheckedFile {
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
  const stages = comparisons
    .flatMap(({ rollouts }) => rollouts)
    .flatMap((rollout) => [...rollout.stages.values()]);
  const read = new Set(stages.flatMap(({ recipe }) => recipe.files));
  const owned = new Set(
    stages.flatMap(({ source, recipe }) => (source.tool === 'unknown' ? [] : recipe.files)),
  );
  const appliedBy = (bundle: string): string[] =>
    [base, head]
      .flatMap((tree) => bucketFilesOfBundle(base, bundle, tree.text(bundle)))
      .filter((file) => file === bundle || !owned.has(file));
  const isValues = (file: string): boolean =>
    !isKustomizationFile(file) &&
    [base, head].some(
      (tree) => isManifestName(file) && tree.objects(file).some((object) => !('apiVersion' in object)),
    );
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
    const bundles = isOwnBundle
      ? [file]
      : bundlesIn(base).filter(
          (bundle) =>
            base.text(bundle).includes(posix.basename(file)) ||
            base.text(bundle).includes(`${posix.basename(posix.dirname(file))}/{{`),
        );
    const route = bundles.flatMap(appliedBy);
    if (route[0] !== undefined)
      return [
        {
          file,
          route,
          problem: `has changed, and is read by a tool that a check does not follow. That may apply the bucket in ${showName(route[0])}.\n  Render both sides, and check that: bucket-guard check head.yaml --base base.yaml`,
        },
      ];
    if (!opaque || isOwnBundle || read.has(file) || /^\./.test(file) || !hasChart()) return [];
    const cause = shorten(printable(opaque.result?.failure ?? ''), 400);
    return [
      {
        file,
        route,
        problem: `has changed, and may be read by what ${opaque.label} makes. That cannot be built: ${cause}.`,
      },
    ];
  });
  const isDead = (file: string): boolean =>
    !read.has(file) &&
    !unchecked.some((other) => other.file === file) &&
    [base, head].some((tree) => isManifestName(file) && tree.has(file, 'bucket'));
  return { unchecked, dead: suspects.filter(isDead) };
}
