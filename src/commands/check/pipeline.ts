// Follows the pipeline through both sides of a change, and judges what each cluster is given.
import { Comparison, type BothSettings, type EntryPoint } from '../../gitops/pipeline/comparison.js';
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
  const compare = (entries: EntryPoint[]) => Promise.all(entries.map((one) => Comparison.of(one, settings)));
  const declared = await compare(declaredEntryPoints(base, head, catalog));
  const guessed = await compare(await guessedEntryPoints(settings, declared, namespace, isSelected));
  const comparisons = [...declared, ...guessed];

  const report = new FindingsReport(change);
  await judgeClusters(comparisons, report, policies);
  if (!base) return report.result();
  const { unchecked, dead } = unreadChanges(suspects, comparisons, base, head);
  for (const { file, problem, route } of unchecked) {
    const shown = change.show(file, head.file(file) ? 'head' : 'base');
    report.add(fileNotChecked('File', shown, problem), [file, ...route]);
  }
  const outcome = report.result();
  const notes = dead
    .filter(isSelected)
    .slice(0, 5)
    .map((file) => `No entry point reaches ${change.show(file, 'head')}, so its change was not judged.`);
  return { ...outcome, notes: [...outcome.notes, ...notes] };
}
