// What a change reaches on the way to a bucket, and that was neither rendered nor known to be harmless.
import { isDeepStrictEqual } from 'node:util';
import { asText, textAt } from '../../../model/json.js';
import { printable, shorten, showName } from '../../../text/printable.js';
import { bucketsEmbeddedIn, type BlindSpot } from '../../../gitops/files/embedded.js';
import { holdsData, isGuard, labelOf, typeOf, writtenName } from '../../../gitops/files/kinds.js';
import { isSource } from '../../../gitops/sources/index.js';
import type { Comparison, StagePair } from '../../../gitops/pipeline/comparison.js';
import { lookUpKey } from '../../../gitops/pipeline/rollout.js';
import type { Given, Stage } from '../../../gitops/pipeline/stage.js';
import { DEFINITION } from '../../../providers/index.js';
import type { Manifest } from '../input/manifest.js';

export interface Unchecked {
  stage: Stage;
  /** The object that it is about, if not the stage's source. */
  given?: Given;
  /** Goes on from the object's name. */
  problem: string;
}

export const shown = (cause: string): string => shorten(printable(cause), 400).replace(/\.$/, '');
export const RENDER_IT = 'Render both sides, and check that: bucket-guard check head.yaml --base base.yaml';

export function doesNotBuild(stage: Stage): Unchecked[] {
  const failure = stage.result?.failure;
  return failure === undefined
    ? []
    : [{ stage, problem: `cannot be built, so what it would prune is not known: ${shown(failure)}.` }];
}

const bucketsInside = ({ object, stage }: Given): BlindSpot[] =>
  typeOf(object) || !('kind' in object) || !stage.holds('bucket')
    ? []
    : bucketsEmbeddedIn({ ...object, kind: null, metadata: null });

/** The buckets that a stage gives unseen, and that name one of the containers. */
export function unseenIn(stage: Stage, containers: Manifest[]): Unchecked[] {
  const { blindSpots = [], given = [] } = stage.result ?? {};
  const inside = given.filter(({ object }) => !isSource(object)).flatMap(bucketsInside);
  return [...blindSpots, ...inside].flatMap(({ what, state }) => {
    const names = state.split(/[\s"'\\]/);
    const outer = containers.find(({ name, type }) => type === DEFINITION || names.includes(name));
    return outer ? { stage, problem: `has ${what}, which may go with ${labelOf(outer.object)}.` } : [];
  });
}

export function uncheckedIn(comparison: Comparison): Unchecked[] {
  const ofPair = ({ before, after }: StagePair): Unchecked[] => {
    if (after?.result?.failure !== undefined)
      return after.leadsToBucket || before?.leadsToBucket ? doesNotBuild(after) : [];
    if (!before) return [];
    // A source that head declares may be deleted all the same, as with its Namespace.
    const next = before.source.cascades && comparison.deletions.ofStage(before) ? undefined : after;
    const mayDelete = next?.source.prunes ?? (before.source.cascades && comparison.deletions.ofStage(before));
    return [...(after ? changedFields(before, after) : []), ...(mayDelete ? lostUnseen(before, next) : [])];
  };
  return [...comparison.pairs.flatMap(ofPair), ...changedEmbedders(comparison)];
}

/** What the base gave without its being rendered here, and the change may take away. */
function lostUnseen(before: Stage, after: Stage | undefined): Unchecked[] {
  if (before.result?.lacksProgram && before.recipe.isTemplated && before.leadsToBucket)
    return doesNotBuild(before);
  return [...lostFromBrokenBase(before, after), ...lostBlindSpots(before, after)];
}

function changedFields(before: Stage, after: Stage): Unchecked[] {
  const [was, is] = [before.source.unmodelled, after.source.unmodelled];
  const fields = Object.keys({ ...was, ...is }).filter((name) => !isDeepStrictEqual(was[name], is[name]));
  const differing = ({ rivals, declaration }: Stage) =>
    rivals.filter(({ object }) => !isDeepStrictEqual(object.spec, declaration.object.spec));
  const rival = differing(after).length > differing(before).length ? differing(after).at(-1) : undefined;
  if ((fields.length === 0 && !rival) || !(before.leadsToBucket || givesNamespaceOfBucket(before))) return [];
  const problem = rival
    ? `is defined twice, in ${showName(after.declaration.file)} and ${showName(rival.file)}. Either may replace the other, and prune its buckets.`
    : `changes ${fields.slice(0, 4).map(showName).join(', ')}. What that does to the buckets that it applies is not known.`;
  return [{ stage: after, problem }];
}

function givesNamespaceOfBucket({ result, tree }: Stage): boolean {
  const names = (result?.given ?? [])
    .filter(({ object }) => typeOf(object)?.role === 'namespace')
    .map(({ object }) => textAt(object, 'metadata', 'name'));
  return names.some((name) => tree.filesWith('bucket').some((file) => tree.text(file).includes(name)));
}

/** If no ancestor builds, the cluster may have anything that the change takes away from the base's files. */
function lostFromBrokenBase(before: Stage, after: Stage | undefined): Unchecked[] {
  const { failure, broken = [], neverBuilt, given = [] } = before.result ?? {};
  const cause = failure ?? broken[0]?.message;
  if (cause === undefined) return [];
  const isGone = (file: string): boolean => after?.tree.realPath(file) === undefined;
  // Both as they are written, since only one side could be built.
  const kept = after?.writtenNames();
  const lostTemplates = (): string[] => [
    ...before.recipe.files.filter((file) => before.tree.has(file, 'bucket') && isGone(file)),
    ...(!after && before.leadsToBucket ? ['all that it made'] : []),
  ];
  const [lost] = [
    ...broken.map(({ file }) => file).filter(isGone),
    ...(neverBuilt || (!after && before.source.tool === 'unknown')
      ? []
      : before.recipe.missing.filter(isGone)),
    ...given
      .map(({ rendered }) => rendered.object)
      .filter((object) => failure !== undefined && holdsData(object))
      .map(writtenName)
      .filter((name) => !kept?.has(name)),
    ...(before.recipe.isTemplated ? lostTemplates() : []),
  ];
  const problem = `loses ${showName(lost ?? '')}, which may be a bucket that is pruned. Its base cannot be built: ${shown(cause)}.`;
  return lost === undefined ? [] : [{ stage: before, problem }];
}

function lostBlindSpots(before: Stage, after: Stage | undefined): Unchecked[] {
  if (before.source.tool === 'generator' && !before.leadsToBucket) return [];
  const terms = ({ source, destination }: Stage) =>
    [source.release, destination, source.forces && source.replaces].join();
  const spots = after && terms(before) === terms(after) ? after.result?.blindSpots : [];
  const staying = new Set(spots?.map(({ what, state, policy }) => what + state + asText(policy)));
  const lost = before.result?.blindSpots.find(
    ({ what, state, policy, within }) =>
      (within === undefined || after?.result?.byIdentity.has(within)) &&
      [policy, 'Retain'].every((next) => !staying.has(what + state + asText(next))),
  );
  const problem = `loses or alters ${lost?.what ?? ''}. That cannot be rendered from here, so whether a bucket is pruned is not known.\n  ${RENDER_IT}`;
  return lost ? [{ stage: after ?? before, problem }] : [];
}

/** Objects that are not sources, but may make buckets, as a Kyverno policy does. And the guard. */
function changedEmbedders({ before, after, base }: Comparison): Unchecked[] {
  // A generated ConfigMap gets a new suffix with every change.
  const family = (identity: string): string => identity.replace(/-[2-9bcdfghkmt]{10}$/, '');
  // The rest of a ConfigMap is other values, while the rest of a spec may decide whether the bucket is made.
  const statesOf = (given: Given): string[] =>
    (base?.stages.has(given.identity) ? [] : bucketsInside(given)).map((spot) =>
      JSON.stringify([family(given.identity), spot, isSource(given.object) || given.object.spec]),
    );
  const stated = new Set(after.flatMap(statesOf));
  const staying = new Set(after.map(({ identity }) => identity));
  const isValues = ({ object }: Given): boolean => base?.learnt.asked.has(lookUpKey(object)) === true;
  const guards = new Set(after.filter(({ object }) => isGuard(object)).map(({ stage }) => stage.destination));
  return before.flatMap((given): Unchecked[] => {
    const { stage, deletion, identity, object } = given;
    if (deletion && isGuard(object) && !guards.has(stage.destination)) {
      const problem = `is bucket-guard itself, and this change removes it: ${deletion.step}. After that, nothing refuses the deletion of a bucket.`;
      return [{ stage, given, problem }];
    }
    if ((!deletion && !staying.has(identity)) || isValues(given)) return [];
    if (statesOf(given).every((state) => stated.has(state))) return [];
    const problem = `holds ${bucketsInside(given)[0]?.what ?? ''}, and this change removes or alters it. What is then deleted cannot be told from here.\n  ${RENDER_IT}`;
    return [{ stage, given, problem }];
  });
}
