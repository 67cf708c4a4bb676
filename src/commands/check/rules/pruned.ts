// A bucket that the pipeline deletes, or may. Admission hears of that only when it is too late to review.
import type { Delivery } from '../input/manifest.js';
import { deletedWith, type Dependent } from '../../../impact/cascade.js';
import { impactOfDelete, mayDestroy, type BucketImpact } from '../../../impact/impact.js';
import { holderBehind, holderOf } from '../../../model/holder.js';
import { APPROVAL_ANNOTATIONS } from '../../../model/names.js';
import { objectKey, type Named, type Resource } from '../../../model/objects.js';
import { isCovered } from '../../../model/relations.js';
import { isContainer } from '../../../model/resource-type.js';
import { retainSetting } from '../../../policy/advice/keep.js';
import { show } from '../../../text/line.js';
import { intentOf } from '../approved.js';
import { isUnknown } from '../classes.js';
import { warningOn, type CheckFinding } from '../finding.js';
import type { Plan, Step, Version } from '../plan.js';

interface Pruning extends Pick<Delivery, 'step' | 'race'> {
  /** The object that takes it down, if it is not pruned itself. */
  under?: Resource;
  storageLostWith?: Named;
}

function whatHappens({ under, step, race }: Pruning, notRetained: string): string {
  if (race) {
    const how = under ? `goes with ${show(under)}, which may be pruned in a race` : 'may be pruned in a race';
    return `${how}, and ${notRetained}.\n${race.why}`;
  }
  const how = under ? `goes with ${show(under)}, which leaves the manifests` : 'leaves the manifests';
  if (step !== undefined) return `${how}, and ${notRetained}: ${step}.`;
  return `${how}${under ? '' : ' (a rename or a move counts too)'}, and ${notRetained}.`;
}

const IF_MEANT = `If it is meant to go, first merge the annotation ${APPROVAL_ANNOTATIONS.why} on it, with a reason.`;

function howToKeep({ under, storageLostWith, race }: Pruning, retain: string): string {
  if (race) return race.safely;
  const keep = storageLostWith
    ? `copy the data elsewhere first: Retain does not outlast the ${storageLostWith.type.kind}`
    : retain;
  return `To keep the data, put ${under ? 'that' : 'it'} back, or ${keep}.\n  ${IF_MEANT}`;
}

function whatIsLost(version: Version, bucket: string, purges: boolean, plan: Plan): string {
  if (!plan.standsForData(version))
    return `The policy does not list its driver, which may delete a ${bucket} that is not empty.`;
  if (!purges)
    return `Pruning deletes its ${bucket} as soon as that is empty, and Kubernetes cannot undelete it.`;
  const why = isUnknown(plan.driverOf(version))
    ? 'Its driver is not known, and may purge'
    : 'Its driver purges';
  return `${why} a ${bucket} that is not empty. With Delete, all its data would be destroyed.`;
}

/** Offline its policy may be a variable, so this asks of the bucket as if it said Delete. */
function mayPurge({ facts }: Version, reached: BucketImpact | undefined, { world }: Plan): boolean {
  const holder = reached?.holder ?? holderBehind(facts, world);
  if (holder) return holderOf({ ...holder.object, policy: 'Delete' }, world).purges;
  return facts.role === 'claim' && facts.type.mayPurge?.(world.policy) === true;
}

/** Offline the count is unknown, so even a Retain bucket may have data that nothing serves once its cluster has gone. */
const isLost = ({ fate, storageLostWith }: BucketImpact): boolean =>
  mayDestroy(fate) || storageLostWith !== undefined;

/** A driver that the policy does not list deletes buckets all the same. */
const losesData = (version: Version, reached: BucketImpact | undefined, plan: Plan): boolean =>
  reached && plan.standsForData(version) ? isLost(reached) : plan.policyOf(version) !== 'Retain';

const storageNote = (reached: BucketImpact | undefined): string =>
  reached?.storageFate === 'kept'
    ? 'nothing will serve its data, though the PVCs are kept'
    : 'its storage goes too';

/** The containers of an object that have an approval, and are pruned in the same change. */
function approvedAbove(inner: Resource, { approvedPrunes, world }: Plan): Resource[] {
  return approvedPrunes.filter(
    (outer) =>
      isContainer(outer) && deletedWith(outer, world.view).some((one) => objectKey(one) === objectKey(inner)),
  );
}

/** `reached` is undefined for a claim whose bucket is in no manifest, which goes by its class. */
function bucketPruned(
  version: Version,
  reached: BucketImpact | undefined,
  removal: Pruning,
  plan: Plan,
): CheckFinding[] {
  const { facts, manifest } = version;
  if ((facts.role !== 'bucket' && facts.role !== 'claim') || facts.terminating) return [];
  if (!losesData(version, reached, plan)) return [];
  const [notRetained, retain] =
    facts.role === 'claim'
      ? [
          `its ${facts.bucket.type.kind} is not known to be Retain`,
          `switch its ${facts.bucket.type.kind} to Retain before this is merged`,
        ]
      : ['is not Retain', `merge ${retainSetting(facts.type)} first and remove it afterwards`];
  const storageLostWith = reached?.storageLostWith;
  const isRetained = reached?.holder.keepsData === true;
  const parts = [facts, reached?.holder.object, removal.under, ...approvedAbove(facts, plan)].filter(
    (part) => part !== undefined,
  );
  const intent = intentOf(parts, plan.world);
  const message = [
    whatHappens(removal, isRetained ? storageNote(reached) : notRetained),
    ...(isRetained
      ? []
      : [whatIsLost(version, facts.type.words.bucket, mayPurge(version, reached, plan), plan)]),
    `  ${intent ?? howToKeep({ ...removal, storageLostWith }, retain)}`,
  ].join('\n');
  const finding = warningOn(manifest, 'BucketPruned', message);
  return [{ ...finding, ...(removal.race && { race: true }), ...(intent && { intended: true }) }];
}

/** The object as the container's deletion finds it. One that is pruned itself is reported as that, but for its storage. */
function versionTakenDown({ stored, next, kept }: Step, { race }: Pruning, reached?: BucketImpact) {
  if (!next && !kept && !reached?.storageLostWith) return undefined;
  return race ? stored : (next ?? stored);
}

/** The buckets that end if the step's stored object is deleted. */
export function bucketsPruned({ stored, next }: Step, plan: Plan): CheckFinding[] {
  if (!stored) return [];
  const { delivery } = stored.manifest;
  const removal = { step: delivery?.step, race: next && delivery?.race };
  const { objects, buckets } = impactOfDelete(stored.facts, plan.world);
  if (!isContainer(stored.facts)) return bucketPruned(stored, buckets[0], removal, plan);
  const byHolder = new Map(buckets.map((bucket) => [bucket.holder.object, bucket]));
  // The impact leaves out what the policy does not cover, and that goes all the same.
  const uncovered = deletedWith(stored.facts, plan.world.view)
    .filter((object) => !isCovered(object, plan.world))
    .map((object): Dependent => ({ object }));
  // A claim stands for its bucket.
  return [...objects, ...uncovered].flatMap(({ object, via }) => {
    const key = objectKey(object);
    const inner = via ? undefined : plan.steps.get(plan.steps.get(key)?.inferredFrom ?? key);
    const holder = holderBehind(object, plan.world);
    const reached = holder && byHolder.get(holder.object);
    const version = inner && versionTakenDown(inner, removal, reached);
    if (!version) return [];
    // In a race the delete comes before the apply, so a switch to Retain in this change comes too late.
    const [before] =
      removal.race && !reached?.storageLostWith ? impactOfDelete(version.facts, plan.world).buckets : [];
    return bucketPruned(version, before ?? reached, { ...removal, under: stored.facts }, plan);
  });
}
