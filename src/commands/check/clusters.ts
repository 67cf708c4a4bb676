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
import type { Side } from './plan.js';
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
  followMoves(shares, reader, report);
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

async function bystandersOf(share: Share, { shares, comparisons, reader, report }: Judging): Promise<Side> {
  const { comparison, destination, base, head } = share;
  const needed = [
    ...atRisk(share).flatMap((manifest) => typesNeededBy(manifest, true)),
    ...[...head.values()].flatMap((manifest) =>
      typesNeededBy(manifest, takesOthers(manifest) && isForced(manifest)),
    ),
  ];
  // Nothing is judged by a Namespace that stays, and nearly every source has one.
  const kinds = [...new Set(needed.filter(({ role }) => role !== 'namespace').map(({ kind }) => kind))];
  const found = new Map<string, Manifest>();
  if (kinds.length === 0) return found;
  // Guessed entry points are not clusters, so a cascade may cross from one to another.
  const neighbours = comparisons.filter(
    ({ entry }) => entry === comparison.entry || (entry.guessed && comparison.entry.guessed),
  );
  const stages = (await Promise.all(neighbours.map((one) => one.bystanders(kinds, destination)))).flat();
  for (const given of stages.flatMap(givenBy)) reader.add(found, given, { spared: true });
  const containers = atRisk(share).filter(takesOthers);
  // A bucket that goes with a container may be in a stage that does not build, or inside another object.
  const compared = comparison.pairs.flatMap(({ before, after }) =>
    after?.destination === destination && !(before && comparison.deletions.ofStage(before)) ? after : [],
  );
  const unseen = [
    ...stages.filter((stage) => stage.holds('bucket')).flatMap(doesNotBuild),
    ...[...stages, ...compared].flatMap((stage) => unseenIn(stage, containers)),
  ];
  for (const unchecked of containers.length > 0 ? unseen : [])
    report.addUnchecked(unchecked, comparison.entry.name, containers.flatMap(reader.routeTo));
  for (const other of shares.filter(
    (one) => one.destination === destination && neighbours.includes(one.comparison),
  ))
    for (const [key, manifest] of other.head) found.set(key, manifest);
  return new Map([...found].filter(([key]) => !base.has(key) && !head.has(key)));
}

async function judge(share: Share, bystanders: Side, policy: Policy, judging: Judging): Promise<void> {
  const [{ comparison, base, head, destination }, { reader, report }] = [share, judging];
  const { findings, unlisted } = await checkManifests(head, report.change.base && base, policy, bystanders);
  for (const note of unlisted) report.unlisted.add(note);
  const containers = atRisk(share).filter(takesOthers).flatMap(reader.routeTo);
  for (const finding of findings) {
    const key = identityOf(finding);
    const goesWithContainer = finding.reason === 'BucketPruned' && !base.get(key)?.delivery?.step;
    const route = [base, head, bystanders].flatMap((side) => reader.routeTo(side.get(key)));
    report.add(
      finding,
      route.concat(goesWithContainer ? containers : []),
      destination || comparison.entry.name,
    );
  }
  for (const [key, manifest] of [...base, ...head]) report.count(key, reader.routeTo(manifest));
}
