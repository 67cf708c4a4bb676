// Judges what each cluster is given, with the untouched objects that the verdict depends on.
import { InputError } from '../../config/text-file.js';
import { identityOf, type Manifest } from '../../gitops/files/manifest.js';
import type { Comparison } from '../../gitops/pipeline/comparison.js';
import { isContainer } from '../../model/resource-type.js';
import type { Policy } from '../../model/policy.js';
import { checkManifests } from './check.js';
import { forceMark, hookMark, replaceMark } from '../../gitops/marks.js';
import { followMoves } from './moves.js';
import { routeOf, type Report } from './report.js';
import { Reader, sharesOf, type Manifests, type Share } from './shares.js';

export async function judgeClusters(
  comparisons: Comparison[],
  report: Report,
  policy: Policy,
): Promise<void> {
  for (const comparison of comparisons) {
    const fault = comparison.broken.find(({ stage, error }) =>
      report.isWanted(routeOf(stage, error.file)),
    )?.error;
    if (fault) throw new InputError(report.show(fault.file), fault.line, fault.problem);
    for (const unknown of comparison.unknowns) report.addUnknown(unknown, comparison.entry);
  }
  const reader = new Reader(report);
  const shares = comparisons.flatMap((comparison) => sharesOf(comparison, reader));
  followMoves(
    shares.filter(({ comparison }) => comparison.entry.guessed),
    reader,
    report,
  );
  for (const share of shares) {
    const bystanders = needsBystanders(share)
      ? await bystandersOf(share, { shares, comparisons, reader, report })
      : [];
    await judge(share, bystanders, { reader, report, policy });
  }
}

/** The objects that are pruned, or may be. */
function atRisk({ base, head }: Share): Manifest[] {
  return [...base]
    .filter(([key, { delivery }]) => delivery?.race !== undefined || (!head.has(key) && !delivery?.spared))
    .map(([, manifest]) => manifest);
}

/** Whether its findings depend on objects that the change does not touch. */
function needsBystanders(share: Share): boolean {
  return (
    atRisk(share).some((manifest) => manifest.type.role !== 'bucket' || hasClaimSide(manifest)) ||
    [...share.head.values()].some((manifest) => hasClaimSide(manifest) || isForcedContainer(manifest))
  );
}

/** A claim and its bucket share their protection, and either may be written elsewhere. */
const hasClaimSide = ({ type }: Manifest): boolean =>
  type.role === 'claim' || (type.role === 'bucket' && type.claimPath !== undefined);

function isForcedContainer({ type, object, delivery }: Manifest): boolean {
  if (type.role === 'class' || !isContainer(type)) return false;
  const onRefusal = type.role === 'cluster' ? (delivery?.forcedBy ?? forceMark(object)) : undefined;
  return Boolean(onRefusal ?? delivery?.recreatedBy ?? hookMark(object) ?? replaceMark(object));
}

const containersAtRisk = (share: Share): Manifest[] =>
  atRisk(share).filter(({ type }) => type.role !== 'class' && isContainer(type));

async function bystandersOf(
  share: Share,
  {
    shares,
    comparisons,
    reader,
    report,
  }: { shares: Share[]; comparisons: Comparison[]; reader: Reader; report: Report },
): Promise<Manifest[]> {
  const { comparison, destination } = share;
  // Guessed entry points are not clusters, so a cascade may cross from one to another.
  const neighbours = comparison.entry.guessed
    ? comparisons.filter(({ entry }) => entry.guessed)
    : [comparison];
  const found: Manifests = new Map();
  const untouched = await Promise.all(neighbours.map((neighbour) => neighbour.bystanders()));
  for (const given of untouched.flatMap((some) => some.given)) {
    if (given.stage.applier.destination === destination) reader.add(found, given, 'base');
  }
  // A bucket that goes with a container may be in a stage that does not build.
  const containers = containersAtRisk(share).flatMap((manifest) => reader.routeTo(manifest));
  for (const unknown of containers.length > 0 ? untouched.flatMap((some) => some.unknowns) : [])
    report.addUnknown(unknown, comparison.entry, containers);
  for (const other of shares) {
    if (other === share || other.destination !== destination || !neighbours.includes(other.comparison))
      continue;
    for (const [key, manifest] of other.head) found.set(key, manifest);
  }
  return [...found]
    .filter(([key]) => !share.base.has(key) && !share.head.has(key))
    .map(([, manifest]) => manifest);
}

async function judge(
  share: Share,
  bystanders: Manifest[],
  { reader, report, policy }: { reader: Reader; report: Report; policy: Policy },
): Promise<void> {
  const { comparison, base, head, destination } = share;
  const before = report.hasBase ? { manifests: base } : undefined;
  const { findings, unlisted } = await checkManifests({ manifests: head }, before, policy, bystanders);
  for (const driver of unlisted) report.unlisted.add(driver);
  const untouched = new Map(bystanders.map((manifest) => [identityOf(manifest), manifest]));
  const containers = containersAtRisk(share).flatMap((manifest) => reader.routeTo(manifest));
  for (const finding of findings) {
    const key = identityOf(finding);
    const goesWithContainer = finding.reason === 'BucketPruned' && !base.get(key)?.delivery?.step;
    const own = [base, head, untouched].flatMap((manifests) => reader.routeTo(manifests.get(key)));
    report.add(
      finding,
      [...own, ...(goesWithContainer ? containers : [])],
      destination || comparison.entry.name,
    );
  }
  for (const [key, manifest] of [...base, ...head]) report.count(key, reader.routeTo(manifest));
}
