// A repository's findings: those that were asked about, each once, with the clusters that it affects.
import type { Unknown } from '../../gitops/pipeline/unknowns.js';
import type { Stage } from '../../gitops/pipeline/delivery.js';
import type { EntryPoint } from '../../gitops/pipeline/entry-points.js';
import { located } from '../../gitops/pipeline/render.js';
import type { Survey } from '../../gitops/pipeline/survey.js';
import { labelOf } from '../../gitops/pipeline/applier.js';
import { textAt } from '../../model/json.js';
import { capitalize, showName } from '../../text/printable.js';
import type { CheckResult } from './check.js';
import { inFileOrder, type CheckFinding } from './finding.js';
import type { Change } from './change.js';

/** The file, and the files and folders that lead to it from the entry point. */
export function routeOf(stage: Stage | undefined, file?: string): string[] {
  if (!stage) return [];
  const { applier, parent, inputs } = stage;
  const own = applier.files ? [] : [applier.file, ...applier.sources.map(({ path }) => path)];
  // Of a parent's many kustomizations, most lead elsewhere.
  return [...(file === undefined ? [] : [file, ...inputs.kustomizations]), ...own, ...routeOf(parent)];
}

export class Report {
  private readonly findings = new Map<string, { finding: CheckFinding; clusters: Set<string> }>();
  private readonly checked = new Set<string>();
  /** The drivers whose objects were passed over. */
  readonly unlisted = new Set<string>();

  constructor(
    private readonly change: Change,
    private readonly head: Survey,
  ) {}

  get hasBase(): boolean {
    return this.change.base !== undefined;
  }

  isWanted(route: string[]): boolean {
    return route.some(this.change.isSelected);
  }

  show(file: string, survey = this.head): string {
    return this.change.show(file, survey === this.head ? 'head' : 'base');
  }

  count(identity: string, route: string[]): void {
    if (this.isWanted(route)) this.checked.add(identity);
  }

  add(finding: CheckFinding, route: string[], cluster = ''): void {
    if (!this.isWanted(route)) return;
    const { severity, reason, kind, namespace, name, race, file, message } = finding;
    const key = JSON.stringify(
      reason === 'NotChecked' ? [file, message] : [severity, reason, kind, namespace, name, race, file],
    );
    const known = this.findings.get(key) ?? { finding, clusters: new Set<string>() };
    this.findings.set(key, known);
    if (cluster !== '' && cluster !== '.') known.clusters.add(cluster);
  }

  /** `causes` are other files whose selection makes it wanted. */
  addUnknown({ stage, item, file: given, problem }: Unknown, entry: EntryPoint, causes: string[] = []): void {
    const { applier } = stage;
    const object = item?.object ?? applier.object;
    const survey = item?.survey ?? stage.side.survey;
    const file = given ?? item?.written.file ?? applier.file;
    const finding: CheckFinding = {
      severity: 'warning',
      reason: 'NotChecked',
      kind: textAt(object, 'kind') || 'Kustomization',
      namespace: textAt(object, 'metadata', 'namespace'),
      name: textAt(object, 'metadata', 'name') || entry.name,
      file: this.show(file, survey),
      line: located(object, item?.written ?? { object, file }, survey).lineOf(),
      message: `[NotChecked] ${item ? labelOf(object) : capitalize(applier.label)} ${problem}`,
    };
    this.add(
      finding,
      [...routeOf(stage, file), ...(item ? [] : stage.inputs.files), ...bucketFilesBelow(stage), ...causes],
      entry.name,
    );
  }

  result(): CheckResult {
    const findings = [...this.findings.values()].map(({ finding, clusters }): CheckFinding => {
      if (clusters.size === 0) return finding;
      const names = [...clusters].sort();
      const where = `\n  ${names.length === 1 ? 'Cluster' : 'Clusters'}: ${names.map(showName).join(', ')}`;
      return { ...finding, message: finding.message + where, clusters: names };
    });
    return { findings: findings.sort(inFileOrder), checked: this.checked.size };
  }
}

function bucketFilesBelow({ children }: Stage): string[] {
  return children.flatMap((child) => [
    ...child.inputs.files.filter((file) => child.side.survey.has(file, 'bucket')),
    ...bucketFilesBelow(child),
  ]);
}
