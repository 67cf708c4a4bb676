// Judges what each cluster is given, with the untouched objects that the verdict depends on.
import { InputError } from '../../config/text-file.js';
import { READ_TYPES } from '../../gitops/files/kinds.js';
import { identityOf, type Manifest } from './input/manifest.js';
import { forceMark, hookMark, invalidMetadata, replaceMark } from '../../gitops/marks.js';
import { givenBy, type Comparison } from '../../gitops/pipeline/comparison.js';
import { doesNotBuild, uncheckedIn, unseenIn } from './unchecked/sources.js';
import { textAt } from '../../model/json.js';
import type { ManifestType } from '../../model/manifest-traits.js';
import type { Policy } from '../../model/policy.js';
import { isContainer } from '../../model/resource-type.js';
import { traitsOf } from '../../providers/manifests.js';
import { checkManifests } from './check.js';
import { followMoves } from './moves.js';
import { routeOf, type FindingsReport } from './report.js';
import { ManifestReader, type Share } from './shares.js';

export async function judgeClusters(
  comparisons: Comparison[],
  report: FindingsReport,
  policies: Policy[],
): Promise<void> {
  for (const comparison of comparisons) {
    for (const { after } of comparison.pairs) {
      const fault = after?.result?.broken.find(({ file }) => report.isWanted(routeOf(after, file)));
      if (fault) throw new InputError(report.show(fault.file), fault.line, fault.problem);
    }
    for (const unchecked of uncheckedIn(comparison)) report.addUnchecked(unchecked, comparison.entry.name);
  }
  const reader = new ManifestReader(report);
  const shares = comparisons.flatMap((comparison) => reader.sharesOf(comparison));
  followMoves(
    shares.filter(({ comparison }) => comparison.entry.guessed),
    reader,
    report,
  );
  const judging = { shares, comparisons, reader, report };
  for (const share of shares) {
    const bystanders = await bystandersOf(share, judging);
    for (const policy of policies) await judge(share, bystanders, policy, judging);
  }
}

interface Judging {
  shares: Share[];
  comparisons: Comparison[];
  reader: ManifestReader;
  report: FindingsReport;
}

/** The objects that are pruned, or may be. */
function atRisk({ base, head }: Share): Manifest[] {
  return [...base]
    .filter(([key, { delivery }]) => delivery?.race !== undefined || (!head.has(key) && !delivery?.spared))
    .map(([, manifest]) => manifest);
}

const takesOthers = ({ type }: Manifest): boolean => type.role !== 'class' && isContainer(type);

function isForced({ type, object, delivery }: Manifest): boolean {
  const onRefusal =
    type.role === 'namespace' && !invalidMetadata(object)
      ? undefined
      : (delivery?.forcedBy ?? forceMark(object));
  return Boolean(onRefusal ?? delivery?.recreatedBy ?? hookMark(object) ?? replaceMark(object));
}

/** The types of the untouched objects that its findings may depend on. Each costs the rendering of what has one. */
function typesNeededBy({ type, object }: Manifest, isAtRisk: boolean): readonly ManifestType[] {
  const { classRef, binding } = traitsOf(type);
  const ofItsApi = READ_TYPES.filter((other) => other.group === type.group);
  // A claim and its bucket share their protection, and either may be written elsewhere.
  if (type.role === 'bucket') return type.claimPath ? ofItsApi : [];
  if (type.role !== 'claim') return isAtRisk && type.role !== 'class' ? READ_TYPES : [];
  const wantedPath = binding?.wantedPath ?? type.wantedIdPath;
  const mayShareBucket = wantedPath !== undefined && textAt(object, ...wantedPath) !== '';
  const others = ofItsApi.filter(({ role, kind }) =>
    kind === type.kind ? mayShareBucket : isAtRisk || role !== 'access',
  );
  return [...others, ...(classRef ? [classRef.type] : [])];
}

async function bystandersOf(
  share: Share,
  { shares, comparisons, reader, report }: Judging,
): Promise<Manifest[]> {
  const { comparison, destination } = share;
  const needed = [
    ...atRisk(share).flatMap((manifest) => typesNeededBy(manifest, true)),
    ...[...share.head.values()].flatMap((manifest) =>
      typesNeededBy(manifest, takesOthers(manifest) && isForced(manifest)),
    ),
  ];
  // Nothing is judged by a Namespace that stays, and nearly every source has one.
  const kinds = [...new Set(needed.filter(({ role }) => role !== 'namespace').map(({ kind }) => kind))];
  if (kinds.length === 0) return [];
  // Guessed entry points are not clusters, so a cascade may cross from one to another.
  const neighbours = comparison.entry.guessed
    ? comparisons.filter(({ entry }) => entry.guessed)
    : [comparison];
  const stages = (
    await Promise.all(neighbours.map((neighbour) => neighbour.bystanders(kinds, destination)))
  ).flat();
  const containers = atRisk(share).filter(takesOthers);
  const route = containers.flatMap((manifest) => reader.routeTo(manifest));
  const found = new Map<string, Manifest>();
  for (const stage of stages) {
    for (const given of givenBy(stage)) reader.add(found, given, { spared: true });
  }
  // A bucket that goes with a container may be in a stage that does not build, or inside another object.
  const compared = comparison.pairs.flatMap(({ before, after }) =>
    after?.destination === destination && !(before && comparison.deletions.ofStage(before)) ? after : [],
  );
  const unseen = [
    ...stages.filter((stage) => stage.holds('bucket')).flatMap(doesNotBuild),
    ...[...stages, ...compared].flatMap((stage) => unseenIn(stage, containers)),
  ];
  for (const unchecked of containers.length > 0 ? unseen : [])
    report.addUnchecked(unchecked, comparison.entry.name, route);
  const others = shares.filter(
    (other) => other !== share && other.destination === destination && neighbours.includes(other.comparison),
  );
  for (const [key, manifest] of others.flatMap(({ head }) => [...head])) found.set(key, manifest);
  return [...found]
    .filter(([key]) => !share.base.has(key) && !share.head.has(key))
    .map(([, manifest]) => manifest);
}

async function judge(
  share: Share,
  bystanders: Manifest[],
  policy: Policy,
  { reader, report }: Judging,
): Promise<void> {
  const { comparison, base, head, destination } = share;
  const before = report.hasBase ? { manifests: base } : undefined;
  const { findings, unlisted } = await checkManifests({ manifests: head }, before, policy, bystanders);
  for (const note of unlisted) report.unlisted.add(note);
  const untouched = new Map(bystanders.map((manifest) => [identityOf(manifest), manifest]));
  const containers = atRisk(share)
    .filter(takesOthers)
    .flatMap((manifest) => reader.routeTo(manifest));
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
