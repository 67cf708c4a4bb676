// Judges a change of a repository. Most changes end here, before the rules and the pipeline are even loaded.
import { InputError } from '../../config/text-file.js';
import { isManifestName } from '../../gitops/files/files.js';
import { looksLikeObject } from '../../gitops/files/relevance.js';
import { changedChartFiles } from '../../gitops/pipeline/charts.js';
import { hasLooseBucket } from '../../gitops/pipeline/guesses.js';
import { isRoutineEdit } from '../../gitops/pipeline/routine.js';
import { Survey } from '../../gitops/pipeline/survey.js';
import { changedFiles } from '../../gitops/trees/tree.js';
import type { Policy } from '../../model/policy.js';
import { NOT_REACHED, type Change, type Outcome } from './change.js';
import type { Surveyed } from './pipeline.js';

export async function checkRepository(change: Change, namespace: string, policy: Policy): Promise<Outcome> {
  const surveyed = survey(change);
  const { base, head, suspects, chartFiles } = surveyed;
  if (base && suspects.length + chartFiles.length === 0 && !hasLooseBucket(head))
    return { findings: [], checked: 0, notes: [NOT_REACHED] };
  return (await import('./pipeline.js')).checkPipeline(change, surveyed, namespace, policy);
}

function survey(change: Change): Surveyed {
  const [head, base] = [new Survey(change.head), change.base && new Survey(change.base)];
  if (!base) {
    requireManifests(head, change);
    const chartFiles = head.bucketCharts.flatMap((chart) => head.bucketFilesOf(chart).slice(0, 1));
    return { base, head, suspects: [], chartFiles };
  }
  const changed = changedFiles(base.tree, head.tree).filter((file) => !head.tree.isExcluded(file));
  const suspects = changed.filter((file) => !isRoutineEdit(file, base, head));
  return { base, head, suspects, chartFiles: changedChartFiles(changed, base, head) };
}

/** With no base, a folder that holds nothing to check is more likely a wrong path than a clean one. */
function requireManifests(head: Survey, { show }: Change): void {
  if (
    head.kustomizations.size > 0 ||
    head.tree.files.some((file) => isManifestName(file) && looksLikeObject(head.text(file)))
  )
    return;
  throw new InputError(
    show('', 'head'),
    undefined,
    'empty input, with no Kubernetes object. Name a folder that holds manifests',
  );
}
