// A bucket that the pipeline deletes, or may. Admission hears of that only when it is too late to review.
import type { Delivery } from '../../../gitops/files/manifest.js';
import { dependentsOf } from '../../../inventory/cascade.js';
import type { ClusterView } from '../../../inventory/view.js';
import { sidecarDrivers } from '../../../model/drivers.js';
import { objectKey, type Named } from '../../../model/objects.js';
import { isContainer } from '../../../model/resource-type.js';
import { show } from '../../../messages/line.js';
import { isUnknown } from '../classes.js';
import { ownFinding, type CheckFinding } from '../finding.js';
import type { Plan, Step, Version } from '../plan.js';

interface Removal extends Pick<Delivery, 'step' | 'race'> {
  /** The object that takes it down, if it is not pruned itself. */
  under?: Named;
  storageLostWith?: Named;
}

function whatHappens({ under, step, race }: Removal, notRetained: string): string {
  if (race) {
    const how = under ? `goes with ${show(under)}, which may be pruned in a race` : 'may be pruned in a race';
    return `${how}, and ${notRetained}.\n${race.why}`;
  }
  const how = under ? `goes with ${show(under)}, which leaves the manifests` : 'leaves the manifests';
  if (step !== undefined) return `${how}, and ${notRetained}: ${step}.`;
  return `${how}${under ? '' : ' (a rename or a move counts too)'}, and ${notRetained}.`;
}

function howToKeep({ under, storageLostWith, race }: Removal, retain: string): string {
  if (race) return race.safely;
  const keep = storageLostWith
    ? `copy the data elsewhere first: Retain does not outlast the ${storageLostWith.type.kind}`
    : retain;
  return `To keep the data, put ${under ? 'that' : 'it'} back, or ${keep}.`;
}

function whatIsLost(version: Version, bucket: string, plan: Plan): string {
  const driver = plan.driverOf(version);
  const candidates = version.facts.type.hasSidecars
    ? sidecarDrivers(plan.policy, isUnknown(driver) ? undefined : driver)
    : [];
  if (!candidates.some(({ purges }) => purges))
    return `Pruning deletes its ${bucket} as soon as that is empty, and Kubernetes cannot undelete it.`;
  const why = isUnknown(driver) ? 'Its driver is not known, and may purge' : 'Its driver purges';
  return `${why} a ${bucket} that is not empty. With Delete, all its data would be destroyed.`;
}

function bucketPruned(version: Version, removal: Removal, plan: Plan): CheckFinding[] {
  const { facts, manifest } = version;
  if (facts.role !== 'bucket' && facts.role !== 'claim') return [];
  if (facts.terminating || !plan.endsBucket(version)) return [];
  const bucketKind = facts.role === 'claim' ? facts.bucket.type.kind : undefined;
  const [notRetained, retain] = bucketKind
    ? [
        `its ${bucketKind} is not known to be Retain`,
        `switch its ${bucketKind} to Retain before this is merged`,
      ]
    : ['is not Retain', 'merge deletionPolicy: Retain first and remove it afterwards'];
  const message = [
    whatHappens(removal, notRetained),
    whatIsLost(version, facts.type.words.bucket, plan),
    `  ${howToKeep(removal, retain)}`,
  ].join('\n');
  const finding = ownFinding(manifest, manifest.lines.object, {
    severity: 'warning',
    reason: 'BucketPruned',
    message,
  });
  return [removal.race ? { ...finding, race: true } : finding];
}

/** The object as the container's deletion finds it. One that is pruned itself is reported as that. */
function versionTakenDown({ stored, next, kept }: Step, isRace: boolean): Version | undefined {
  if (!next && !kept) return undefined;
  // In a race the delete comes before the apply.
  return isRace ? stored : (next ?? stored);
}

/** The buckets that end if the step's stored object is deleted. */
export function bucketsPruned({ stored, next }: Step, plan: Plan, view: ClusterView): CheckFinding[] {
  if (!stored) return [];
  const { delivery } = stored.manifest;
  const removal = { step: delivery?.step, race: next && delivery?.race };
  if (!isContainer(stored.facts)) return bucketPruned(stored, removal, plan);
  return dependentsOf(stored.facts, view, plan.policy).flatMap(({ object, via, storageLostWith }) => {
    const key = objectKey(object);
    const inner = plan.steps.get(plan.steps.get(key)?.inferredFrom ?? key);
    const version = inner && versionTakenDown(inner, removal.race !== undefined);
    // A claim stands for its bucket.
    return version && !via
      ? bucketPruned(version, { ...removal, under: stored.facts, storageLostWith }, plan)
      : [];
  });
}
