// Follows the pipeline through both sides of a change, and judges what each cluster is given.
import { Kustomize } from '../../gitops/kustomize/build.js';
import { Catalog } from '../../gitops/pipeline/catalog.js';
import { Comparison } from '../../gitops/pipeline/comparison.js';
import type { Route } from '../../gitops/pipeline/delivery.js';
import { findEntryPoints } from '../../gitops/pipeline/entry-points.js';
import { hasLooseBucket } from '../../gitops/pipeline/guesses.js';
import { definesConfigMap, mayReachBucket } from '../../gitops/pipeline/reach.js';
import { Side } from '../../gitops/pipeline/side.js';
import type { Survey } from '../../gitops/pipeline/survey.js';
import { variableSourcesIn } from '../../gitops/pipeline/variables.js';
import type { Policy } from '../../model/policy.js';
import { NOT_REACHED, type Change, type Outcome } from './change.js';
import { judgeClusters } from './clusters.js';
import { fileNotChecked } from './finding.js';
import { Report } from './report.js';
import { unlistedNotes } from './unlisted.js';

const CHART_PROBLEM = [
  'is a template or values of a Helm chart that makes buckets, and a check does not render charts.',
  '  Render both sides, and check that: helm template RELEASE CHART -n NAMESPACE | bucket-guard check - --base base.yaml -n NAMESPACE',
].join('\n');

export interface Surveyed {
  base: Survey | undefined;
  head: Survey;
  /** The changed files, less the routine edits. */
  suspects: string[];
  /** The changed files of Helm charts that make buckets. */
  chartFiles: string[];
}

export async function checkPipeline(
  change: Change,
  surveyed: Surveyed,
  namespace: string,
  policy: Policy,
): Promise<Outcome> {
  const { base, head, suspects, chartFiles } = surveyed;
  const report = new Report(change, head);
  for (const file of chartFiles)
    report.add(fileNotChecked('Chart', change.show(file, 'head'), CHART_PROBLEM), [file]);
  const { comparisons, isReached } = await compare(change, surveyed, namespace);
  await judgeClusters(comparisons, report, policy);

  const reached = new Set([...chartFiles, ...comparisons.flatMap((comparison) => comparison.inputs)]);
  const buckets = new Set(
    isReached ? [base, head].flatMap((survey) => survey?.filesWith('bucket') ?? []) : [],
  );
  const dead = suspects.filter((file) => buckets.has(file) && !reached.has(file) && change.isSelected(file));
  const notes = [
    ...unlistedNotes(report.unlisted),
    ...(isReached || chartFiles.length > 0 ? [] : [NOT_REACHED]),
    ...dead
      .slice(0, 5)
      .map((file) => `No entry point reaches ${change.show(file, 'head')}, so its change was not judged.`),
  ];
  return { ...report.result(), notes };
}

async function compare(
  change: Change,
  { base, head, suspects }: Surveyed,
  namespace: string,
): Promise<{ comparisons: Comparison[]; isReached: boolean }> {
  const surveys = base ? [base, head] : [head];
  const catalog = new Catalog(surveys, change.remoteUrls ?? (() => []));
  const variableSources = new Set(surveys.flatMap(variableSourcesIn));
  const isReached = !base || mayReachBucket(suspects, { base, head, catalog, variableSources });
  if (!isReached && !hasLooseBucket(head)) return { comparisons: [], isReached };

  const kustomize = new Kustomize();
  const routeOf = (survey: Survey, earlier?: Change['earlier']): Route => ({
    catalog,
    side: new Side(survey, kustomize, earlier),
    holdsVariables: definesConfigMap(variableSources, survey),
    followsAppliers: isReached,
  });
  const routes = { base: base && routeOf(base, change.earlier), head: routeOf(head) };
  const entries = findEntryPoints({ base, head, catalog, namespace, isSelected: change.isSelected });
  // Plain manifests cost no build, and are judged whatever has changed.
  const wanted = entries.filter((entry) => isReached || entry.head?.files);
  return { comparisons: await Promise.all(wanted.map((entry) => Comparison.of(entry, routes))), isReached };
}
