// Judges named files and standard input: one source of manifests as a cluster would be given them.
import { setFlagsFromString } from 'node:v8';
import { assertManifests, type NamedFile } from './input/named.js';
import { lineThatMayWriteAnything } from './input/templates.js';
import { looksLikeObject } from '../../gitops/files/traits.js';
import { Comparison } from '../../gitops/pipeline/comparison.js';
import { Catalog } from '../../gitops/sources/catalog.js';
import { plainManifests } from '../../gitops/sources/unowned.js';
import { isKustomizationFile, Tree } from '../../gitops/trees/tree.js';
import { printable } from '../../text/printable.js';
import type { CheckOutcome, CheckSettings } from './change.js';
import { judgeClusters } from './clusters.js';
import { fileNotChecked } from './finding.js';
import { settingsOf } from './pipeline.js';
import { FindingsReport } from './report.js';
import type { PlainSides } from './input/sides.js';

const UNBUILT =
  'has changed, but kustomizations are built only when each side is one folder. Name the top of each.';
const IGNORED =
  'is ignored by git, so the ref does not tell what it held, and prunes were not checked. Render the base too, and give it with --base.';

const namesOf = (files: NamedFile[]): string[] => files.map(({ file }) => file.name);
const treeOf = (files: NamedFile[]): Tree => new Tree(new Map(files.map(({ file }) => [file.name, file])));

export async function checkPlain(
  sides: PlainSides,
  { namespace, policies }: CheckSettings,
): Promise<CheckOutcome> {
  const { base } = sides;
  // With no base, no key is pruned or changed, so one that cannot be read hides nothing.
  const brokenKeys = base
    ? []
    : sides.head.files.filter(
        ({ file, how }) => how !== 'piped' && file.has('onlyKeys') && file.parsed.fault,
      );
  const head = { ...sides.head, files: sides.head.files.filter((file) => !brokenKeys.includes(file)) };
  // Left alone, V8 lets the garbage from a large dump grow to several times what is kept of it.
  setFlagsFromString('--heap-growing-percent=15');
  assertManifests(head.files, head.paths);
  if (base?.paths) assertManifests(base.files, base.paths);
  const trees = { head: treeOf(head.files), base: base && treeOf(base.files) };
  const change = { ...trees, isSelected: () => true, show: String };
  const [before, after] = [base, head].map((side) => side && plainManifests(namesOf(side.files), namespace));
  const entry = { name: '', guessed: false, base: before, head: after };
  const comparison = await Comparison.of(entry, settingsOf(change, new Catalog([change.head]), false));
  const report = new FindingsReport(change);
  await judgeClusters([comparison], report, policies);
  for (const name of base ? changedKustomizations(base.files, head.files) : [])
    report.add(fileNotChecked('Kustomization', name, UNBUILT), [name]);
  for (const path of sides.ignored) report.add(fileNotChecked('Path', path, IGNORED), [path]);

  const outcome = report.result();
  const templates = head.files.filter(
    ({ file }) => !file.has('bucket') && lineThatMayWriteAnything(file.text),
  );
  const notes = [
    ...outcome.notes,
    ...sides.removed.map((path) => `${path} does not exist, so it counts as removed.`),
    ...(base?.files.every(({ file }) => !looksLikeObject(file.text))
      ? ['The base has no manifests at these paths, so every object counts as new.']
      : []),
    ...namesOf(brokenKeys).map((file) => `Skipped ${printable(file)}: a key that cannot be read.`),
    ...namesOf(templates).map((file) => `Skipped ${printable(file)}: a template for other kinds.`),
  ];
  return { ...outcome, notes };
}

function changedKustomizations(base: NamedFile[], head: NamedFile[]): string[] {
  const only = (files: NamedFile[]): NamedFile[] =>
    files.filter(({ file }) => isKustomizationFile(file.name));
  const notIn = (files: NamedFile[], others: NamedFile[]): NamedFile[] => {
    const texts = new Set(only(others).map(({ file }) => file.text));
    return only(files).filter(({ file }) => !texts.has(file.text));
  };
  const [lost, gained] = [notIn(base, head), notIn(head, base)];
  return namesOf(gained.length < lost.length ? lost : gained);
}
