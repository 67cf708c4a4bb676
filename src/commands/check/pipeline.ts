// Follows the pipeline through both sides of a change, and judges what each cluster is given.
import { Comparison, type BothSettings } from '../../gitops/pipeline/comparison.js';
import { declaredEntryPoints } from '../../gitops/pipeline/entry-points.js';
import { guessedEntryPoints } from '../../gitops/pipeline/guesses.js';
import { unreadChanges } from './unchecked/files.js';
import { Programs } from '../../gitops/renderers/programs.js';
import type { Catalog } from '../../gitops/sources/catalog.js';
import type { CheckOutcome, CheckSettings, TreeChange } from './change.js';
import { judgeClusters } from './clusters.js';
import { fileNotChecked } from './finding.js';
import { FindingsReport } from './report.js';

export function settingsOf(
  { base, head, earlier }: TreeChange,
  catalog: Catalog,
  followsSources: boolean,
): BothSettings {
  const shared = { catalog, programs: new Programs(), followsSources };
  return { base: base && { ...shared, tree: base, earlier }, head: { ...shared, tree: head } };
}

/** `suspects` are the changed files that are not known to be harmless. */
export async function checkPipeline(
  change: TreeChange,
  catalog: Catalog,
  suspects: string[],
  { namespace, policies }: CheckSettings,
): Promise<CheckOutcome> {
  const { base, head, isSelected } = change;
  const settings = settingsOf(change, catalog, true);
  const declared = await Promise.all(
    declaredEntryPoints(base, head, catalog).map((entry) => Comparison.of(entry, settings)),
  );
  const guessed = await guessedEntryPoints(settings, declared, namespace, isSelected);
  const comparisons = [
    ...declared,
    ...(await Promise.all(guessed.map((entry) => Comparison.of(entry, settings)))),
  ];

  const report = new FindingsReport(change);
  await judgeClusters(comparisons, report, policies);
  const { unchecked, dead } = base
    ? unreadChanges(suspects, comparisons, base, head)
    : { unchecked: [], dead: [] };
  for (const { file, problem, route } of unchecked)
    report.add(fileNotChecked('File', change.show(file, head.file(file) ? 'head' : 'base'), problem), [
      file,
      ...route,
    ]);
  const outcome = report.result();
  const notes = dead
    .filter(isSelected)
    .slice(0, 5)
    .map((file) => `No entry point reaches ${change.show(file, 'head')}, so its change was not judged.`);
  return { ...outcome, notes: [...outcome.notes, ...notes] };
}
