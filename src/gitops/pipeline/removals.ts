// Whether a change has the pipeline delete an object, and by which step.
import { isDeepStrictEqual } from 'node:util';
import { at, recordAt, textAt } from '../../model/json.js';
import { showName } from '../../text/printable.js';
import { labelOf, nameOf } from '../files/kinds.js';
import { forceMark, hookMark, invalidMetadata, isSpared, replaceMark, SPARING_MARKS } from '../marks.js';
import { isSource } from '../sources/index.js';
import { namespaceOf } from '../sources/source.js';
import { isKustomizationFile } from '../trees/tree.js';
import type { Rollout } from './rollout.js';
import { Stage, type Given } from './stage.js';

/** How a pipeline comes to delete an object of the base. */
export interface Removal {
  /** A clause that names what unwires it. */
  step: string;
  /** The head has it too, but it may be deleted first. Two full sentences. */
  race?: { why: string; safely: string };
}

const pathsOf = ({ source }: Stage): string => source.paths.map((path) => showName(`./${path}`)).join(', ');

const markFirst = ({ source }: Stage): string =>
  `First merge the annotation ${SPARING_MARKS[source.tool]} on what is moving, and let that be applied. Then make this change.`;

function handover(from: Stage, to: Stage | undefined, step: string): Removal {
  const { caveat } = from.source;
  if (!to) return { step: caveat ? `${step}. ${caveat}` : step };
  const why = `It passes from ${from.label} to ${to.label}, and is deleted unless the new owner applies first.`;
  return { step, race: { why, safely: markFirst(from) } };
}

/** What it took from this repository now comes from elsewhere, where it may or may not be the same. */
function turnsElsewhere({ source: was }: Stage, { source: is }: Stage): boolean {
  return is.paths.length < was.paths.length && (is.elsewhere ?? 0) > (was.elsewhere ?? 0);
}

// No schema constrains these, or the part of them that people edit.
const FREE_FORM = ['values', 'chart', 'patches', 'postBuild', 'images'];

/** A source that is deleted in order to be created again takes its objects along. */
function byForce({ object: was }: Given, { object, stage }: Given): Removal | undefined {
  if (isDeepStrictEqual(was, object)) return undefined;
  const isRefusable = (key: string): boolean =>
    !FREE_FORM.includes(key) &&
    !/^(\d+[smh])+$/.test(textAt(object, 'spec', key)) &&
    !isDeepStrictEqual(at(was, 'spec', key), at(object, 'spec', key));
  const isForced = stage.source.forces === true || forceMark(object) !== undefined;
  const mayBeRefused =
    Object.keys(recordAt(object, 'spec')).some(isRefusable) || invalidMetadata(object, was);
  const mark = hookMark(object) ?? replaceMark(object) ?? (isForced && mayBeRefused && 'force');
  if (!mark) return undefined;
  const step = `${stage.label} may delete it to apply this edit, because of ${mark}`;
  return {
    step,
    race: { why: `${step}.`, safely: `First merge the removal of ${mark}, and let that be applied.` },
  };
}

export class Removals {
  private readonly ofStages = new Map<Stage, Removal>();

  /** `heirOf` gives the stage that has an identity at head, among those that are rendered. */
  private constructor(
    private readonly head: Rollout,
    private readonly heirOf: (identity: string) => Stage | undefined,
  ) {}

  /** Sources may apply each other in a ring, so it goes round until no more are deleted. */
  static async between(
    base: Rollout | undefined,
    head: Rollout,
    heirOf: Removals['heirOf'],
  ): Promise<Removals> {
    const deletions = new Removals(head, heirOf);
    for (let count = -1; count < deletions.ofStages.size;) {
      count = deletions.ofStages.size;
      const stages = [...(base?.stages.values() ?? [])];
      const namespaces = await deletions.namespacesOf(stages);
      for (const stage of stages) {
        const { destination, object } = stage.declaration;
        const deletion =
          deletions.ofStage(stage) ??
          (await deletions.findForStage(stage)) ??
          namespaces.get(`${destination} ${namespaceOf(object)}`);
        if (deletion) deletions.ofStages.set(stage, deletion);
      }
    }
    return deletions;
  }

  /** For a stage of the base: whether its source is itself deleted. */
  ofStage(stage: Stage): Removal | undefined {
    return this.ofStages.get(stage);
  }

  /** For an object that a stage of the base gives. */
  async of(given: Given): Promise<Removal | undefined> {
    const { stage, identity, object } = given;
    const next = this.head.stages.get(stage.id);
    const own = next && (await this.byPrune(given, next));
    if (own && !own.race) return own;
    const above = this.ofStage(stage);
    if (!above || !stage.source.cascades || isSpared(stage.source.tool, object, 'cascade')) return own;
    const step =
      stage.source.tool === 'unknown'
        ? above.step
        : `it is applied by ${stage.label}, which is deleted: ${above.step}`;
    if (above.race)
      return { step, race: { ...above.race, why: `It goes with ${stage.label}. ${above.race.why}` } };
    const heir = this.heirOf(identity);
    return handover(stage, heir === next ? undefined : heir, step);
  }

  /** The Namespaces that are deleted, by cluster and name. Each takes the sources in it along. */
  private async namespacesOf(stages: Stage[]): Promise<Map<string, Removal>> {
    const touched = stages.filter(
      (stage) =>
        stage.holds('context') && (this.ofStage(stage) ?? !this.head.stages.get(stage.id)?.isSameAs(stage)),
    );
    const outputs = await Promise.all(touched.map((stage) => stage.output()));
    const deleted = new Map<string, Removal>();
    for (const given of outputs.flatMap((output) => (output.failure === undefined ? output.given : []))) {
      const removal = given.object.kind === 'Namespace' && (await this.of(given));
      if (removal && !removal.race)
        deleted.set(`${given.stage.destination} ${nameOf(given.object)}`, {
          step: `it goes with ${labelOf(given.object)}: ${removal.step}`,
        });
    }
    return deleted;
  }

  private async findForStage(stage: Stage): Promise<Removal | undefined> {
    if (!stage.parent && !this.head.stages.has(stage.id)) return { step: `${stage.label} is removed` };
    for (const owner of stage.owners) {
      const given = (await owner.output()).byIdentity.get(stage.id);
      const deletion = given && (await this.of(given));
      if (deletion) return deletion;
    }
    return undefined;
  }

  private async byPrune(given: Given, next: Stage): Promise<Removal | undefined> {
    const { stage, identity, object } = given;
    const { byIdentity, failure } = await next.output();
    // A build that fails prunes nothing.
    if (failure !== undefined || turnsElsewhere(stage, next)) return undefined;
    const successor = byIdentity.get(identity);
    const forced = successor && isSource(object) && byForce(given, successor);
    if (forced) return forced;
    if (isSpared(stage.source.tool, object, 'prune')) return undefined;
    if (stage.source.release !== next.source.release) {
      const step = `${stage.label} changes its release's name, a namespace or its chart's name, which uninstalls it`;
      const why = `${step}. Then it is installed anew.`;
      return byIdentity.has(identity) ? { step, race: { why, safely: markFirst(stage) } } : { step };
    }
    if (byIdentity.has(identity)) return this.byOldPath(given, next);
    if (!next.source.prunes) return undefined;
    const heir = this.heirOf(identity);
    return handover(stage, heir === next ? undefined : heir, stepOf(given, next));
  }

  /** A source may run once more with its old path, on the new commit, before its parent updates it. */
  private async byOldPath({ stage, identity }: Given, next: Stage): Promise<Removal | undefined> {
    if (stage.source.tool === 'unknown' || !stage.source.prunes || pathsOf(stage) === pathsOf(next))
      return undefined;
    const { byIdentity, failure } = await new Stage(stage.declaration, next.parent, next.setting).output();
    if (failure !== undefined || byIdentity.has(identity)) return undefined;
    return {
      step: `it leaves ${pathsOf(stage)} as ${stage.label} turns to ${pathsOf(next)}`,
      race: {
        why: `${stage.label} may run once with its old path on the new commit, and prune it.`,
        safely:
          'First merge the new path, with the object in both places, and let that be applied. Then remove it from the old one.',
      },
    };
  }
}

function stepOf({ rendered, tree, stage }: Given, next: Stage): string {
  if (next.isPlain) return `it is removed from ${showName(rendered.file)}`;
  if (pathsOf(stage) !== pathsOf(next))
    return `${next.label} turns from ${pathsOf(stage)} to ${pathsOf(next) || 'nothing here'}, which does not give it`;
  const { recipe } = stage.declaration.read(stage.declaration, { ...stage.setting, tree });
  const steering = [recipe, next.recipe].flatMap(({ files, manifests }) =>
    files.filter((file) => isKustomizationFile(file) || !manifests.includes(file)),
  );
  const changed = [...new Set([rendered.file, ...steering])].filter(
    (file) => next.tree.file(file) !== tree.file(file),
  );
  const cause = changed.slice(0, 3).map(showName).join(', ') || 'its spec, or what that refers to';
  return `${next.label} no longer renders it, after a change to ${cause}`;
}
