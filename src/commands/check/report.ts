// A change's findings: those that were asked about, each once, with the clusters that it affects.
import type { Parsed } from '../../gitops/files/documents.js';
import { labelOf } from '../../gitops/files/kinds.js';
import type { Stage } from '../../gitops/pipeline/stage.js';
import type { Unchecked } from './unchecked/sources.js';
import type { Rendered } from '../../gitops/renderers/recipe.js';
import { UNKNOWN } from '../../gitops/sources/generators.js';
import { isKustomizationFile, type Tree } from '../../gitops/trees/tree.js';
import { textAt, type Json } from '../../model/json.js';
import { capitalize, showName } from '../../text/printable.js';
import type { CheckOutcome, TreeChange } from './change.js';
import { inFileOrder, type CheckFinding } from './finding.js';

/** The file, and the files and folders that lead to it from the entry point. */
export function routeOf(stage: Stage | undefined, file?: string): string[] {
  if (!stage) return [];
  const { declaration, source, recipe, parent } = stage;
  // Of a parent's many kustomizations and values, most lead elsewhere.
  const steers = (input: string): boolean => recipe.isTemplated === true || isKustomizationFile(input);
  const own = file === undefined ? [] : [file, ...(stage.isPlain ? [] : recipe.files.filter(steers))];
  return [...own, ...(stage.isPlain ? [] : [declaration.file, ...source.paths]), ...routeOf(parent)];
}

/** The lines of the document that an object was built from. A build may have renamed it. */
export function linesOf({ file, parsed, object }: Rendered, tree: Tree): Omit<Parsed, 'object'> {
  if (parsed) return parsed;
  const field = (from: Json, key: string): string => textAt(from, 'metadata', key);
  const likeness = ({ object: written }: Parsed): number =>
    2 * (field(object, 'name').includes(field(written, 'name')) ? field(written, 'name').length : -1) +
    Number(field(object, 'namespace') === field(written, 'namespace'));
  const namesakes = (tree.file(file)?.parsed.documents ?? []).filter(
    (written) => written.object.kind === object.kind,
  );
  const best = namesakes.reduce((a, b) => (a && likeness(a) >= likeness(b) ? a : b), namesakes[0]);
  // A template does not parse, but most write their kind as it is.
  const inTemplate = (): number =>
    tree
      .text(file)
      .split('\n')
      .indexOf(`kind: ${textAt(object, 'kind')}`) + 1 || 1;
  return { lineOf: best?.lineOf ?? inTemplate, repeats: [] };
}

type Sighting = Record<'clusters' | 'others', Set<string>> & { finding: CheckFinding };

export class FindingsReport {
  private readonly findings = new Map<string, Sighting>();
  private readonly checked = new Set<string>();
  /** What to say of the drivers whose objects were passed over. */
  readonly unlisted = new Set<string>();

  constructor(readonly change: TreeChange) {}

  isWanted(route: string[]): boolean {
    return route.some(this.change.isSelected);
  }

  show(file: string, tree = this.change.head): string {
    return this.change.show(file, tree === this.change.head ? 'head' : 'base');
  }

  count(identity: string, route: string[]): void {
    if (this.isWanted(route)) this.checked.add(identity);
  }

  /** Findings with the same `cause` are one, whichever objects they are about. */
  add(finding: CheckFinding, route: string[], cluster = '', cause = finding.message): void {
    if (!this.isWanted(route)) return;
    const { severity, reason, kind, namespace, name, race, intended } = finding;
    const key =
      reason === 'NotChecked' ? cause : JSON.stringify([reason, kind, namespace, name, race, intended]);
    const known: Sighting = this.findings.get(key) ?? { finding, clusters: new Set(), others: new Set() };
    this.findings.set(key, known);
    if (severity === 'error' && known.finding.severity !== 'error') known.finding = finding;
    if (cluster !== '' && cluster !== '.' && !cluster.includes(UNKNOWN)) known.clusters.add(cluster);
    if (finding.file !== known.finding.file) known.others.add(finding.file);
  }

  /** `causes` are other files whose selection makes it wanted. */
  addUnchecked({ stage, given, problem }: Unchecked, cluster: string, causes: string[] = []): void {
    const { object, tree, rendered } = given ?? {
      ...stage.declaration,
      tree: stage.tree,
      rendered: stage.declaration,
    };
    const { file } = rendered;
    const finding: CheckFinding = {
      severity: 'warning',
      reason: 'NotChecked',
      kind: textAt(object, 'kind') || (stage.recipe.isTemplated ? 'Chart' : 'Kustomization'),
      namespace: textAt(object, 'metadata', 'namespace'),
      name: textAt(object, 'metadata', 'name') || cluster,
      file: this.show(file, tree),
      line: linesOf(rendered, tree).lineOf(),
      message: `[NotChecked] ${given ? labelOf(object) : capitalize(stage.label)} ${problem}`,
    };
    const route = [routeOf(stage, file), given ? [] : stage.recipe.files, bucketFilesBelow(stage), causes];
    this.add(finding, route.flat(), stage.destination || cluster, given ? finding.message : problem);
  }

  result(): CheckOutcome {
    const findings = [...this.findings.values()].map(({ finding, clusters, others }): CheckFinding => {
      const names = [...clusters].sort();
      const message = [
        finding.message,
        ...listed('Also in', [...others]),
        ...listed(names.length === 1 ? 'Cluster' : 'Clusters', names),
      ].join('\n  ');
      return { ...finding, message, ...(names.length > 0 && { clusters: names }) };
    });
    findings.sort(inFileOrder);
    return { findings, checked: this.checked.size, notes: [...this.unlisted].sort() };
  }
}

const MOST_LISTED = 10;

function listed(title: string, names: string[]): string[] {
  const more = names.length > MOST_LISTED ? `, and ${names.length - MOST_LISTED} more` : '';
  return names.length === 0
    ? []
    : [`${title}: ${names.slice(0, MOST_LISTED).map(showName).join(', ')}${more}`];
}

function bucketFilesBelow({ children }: Stage): string[] {
  return children.flatMap((child) => [
    ...child.recipe.files.filter((file) => child.tree.has(file, 'bucket')),
    ...bucketFilesBelow(child),
  ]);
}
