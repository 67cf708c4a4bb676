// What one entry point gives its cluster before and after a change.
import { typeOf, writtenName } from '../files/kinds.js';
import type { Declaration } from '../sources/source.js';
import { Removals, type Removal } from './removals.js';
import { Rollout, type RolloutSetting } from './rollout.js';
import type { Given, Stage } from './stage.js';

export interface EntryPoint {
  /** The cluster, or for a guess the folder or file. '' for the plain manifests at large. */
  name: string;
  guessed: boolean;
  /** Undefined on a side where it does not exist. */
  base?: Declaration;
  head?: Declaration;
}

export interface BothSettings {
  base?: RolloutSetting;
  head: RolloutSetting;
}

/** One source on each side that has it. */
export interface StagePair {
  before?: Stage;
  after?: Stage;
}

export const givenBy = (stage: Stage | undefined): Given[] =>
  (stage?.result?.failure === undefined && stage?.result?.given) || [];

async function render(stages: (Stage | undefined)[]): Promise<void> {
  await Promise.all(stages.flatMap((stage) => stage?.output() ?? []));
}

export class Comparison {
  /** The stages that were rendered and compared, and what they give. */
  pairs: StagePair[] = [];
  readonly before: (Given & { deletion?: Removal })[] = [];
  after: Given[] = [];

  private constructor(
    readonly entry: EntryPoint,
    readonly base: Rollout | undefined,
    readonly head: Rollout,
    readonly deletions: Removals,
  ) {}

  static async of(entry: EntryPoint, settings: BothSettings): Promise<Comparison> {
    const base = settings.base && (await Rollout.follow(entry.base, settings.base));
    // A root that head still declares is kept in place by whoever first applied it.
    if (entry.base && entry.head && entry.head !== entry.base)
      base?.stages.get(entry.base.id)?.owners.splice(0);
    const complete = base && ((rollout: Rollout) => addSurvivors(base, rollout));
    const head = await Rollout.follow(entry.head, settings.head, base, complete);
    const heirs = new Map([...head.stages].map(([id, stage]) => [id, stage.parent ?? stage]));
    const deletions = await Removals.between(base, head, (identity) => heirs.get(identity));
    const comparison = new Comparison(entry, base, head, deletions);
    await comparison.compare(heirs);
    return comparison;
  }

  get rollouts(): Rollout[] {
    return this.base ? [this.base, this.head] : [this.head];
  }

  /** Renders the stages at head that the change does not reach, and whose files show one of the kinds. */
  async bystanders(kinds: string[], destination: string): Promise<Stage[]> {
    const compared = new Set(this.pairs.map(({ after }) => after));
    const named = new RegExp(`kind\\W{1,6}(${kinds.join('|')})\\b`);
    const mayGiveOne = (stage: Stage): boolean =>
      stage.destination === destination &&
      (stage.holds('bucket') || stage.holds('context')) &&
      [stage.recipe.inline ?? '', ...stage.recipe.files.map(stage.tree.text)].some((text) =>
        named.test(text),
      );
    const stages = [...this.head.stages.values()].filter(
      (stage) => !compared.has(stage) && mayGiveOne(stage),
    );
    await render(stages);
    return stages;
  }

  private async compare(heirs: Map<string, Stage>): Promise<void> {
    for (const more of [() => this.reached(), () => this.coOwners()]) {
      this.pairs = [...this.pairs, ...more()];
      await render(this.pairs.flatMap(({ before, after }) => [before, after]));
    }
    this.after = this.pairs.flatMap(({ before, after }) => {
      // Under a root that drops itself, a source is still declared at head, and is deleted all the same.
      const deletion = before && this.deletions.ofStage(before);
      return deletion && !deletion.race ? [] : givenBy(after);
    });
    for (const { identity, stage } of this.after) if (!heirs.has(identity)) heirs.set(identity, stage);
    for (const given of this.pairs.flatMap(({ before }) => givenBy(before)))
      this.before.push({ ...given, deletion: await this.deletions.of(given) });
  }

  /** The stages that may hold something of concern, and that the change alters or endangers. */
  private reached(): StagePair[] {
    const mayLoseOne = (stage: Stage): boolean =>
      stage.holds('context') ||
      stage.holds('guard') ||
      stage.recipe.hasRemotes === true ||
      stage.recipe.missing.length > 0;
    const isOfConcern = (stage: Stage | undefined): boolean | undefined =>
      stage &&
      (stage.leadsToBucket || stage.holds('bucket') || ((!!this.base || stage.isPlain) && mayLoseOne(stage)));
    const isTouched = ({ before, after }: StagePair): boolean =>
      !before ||
      !after ||
      after.isPlain ||
      !after.isSameAs(before) ||
      this.deletions.ofStage(before) !== undefined ||
      after.rivals.length > before.rivals.length;
    return [...new Set(this.rollouts.flatMap(({ stages }) => [...stages.keys()]))]
      .map((id) => ({ before: this.base?.stages.get(id), after: this.head.stages.get(id) }))
      .filter((pair) => isTouched(pair) && [pair.before, pair.after].some(isOfConcern));
  }

  /** The untouched stages that may give an object which a touched one loses. Such an object is in a race. */
  private coOwners(): StagePair[] {
    const lost = this.pairs.flatMap(({ before, after }) =>
      givenBy(before).filter(
        ({ identity, object }) => typeOf(object) && !after?.result?.byIdentity.has(identity),
      ),
    );
    const names = new Set(lost.map(({ object }) => writtenName(object)));
    const taken = new Set(this.pairs.map(({ after }) => after));
    const mayGiveOne = (stage: Stage): boolean => [...stage.writtenNames()].some((name) => names.has(name));
    return [...(names.size > 0 ? this.head.stages.values() : [])]
      .filter((stage) => !taken.has(stage) && mayGiveOne(stage))
      .map((after) => ({ before: this.base?.stages.get(after.id), after }));
  }
}

/** A source that is no longer declared, but is not deleted either, goes on with its old spec and the new files. */
async function addSurvivors(base: Rollout, head: Rollout): Promise<void> {
  let deletions: Removals | undefined;
  for (const stage of base.stages.values()) {
    if (head.stages.has(stage.id)) continue;
    deletions ??= await Removals.between(base, head, () => undefined);
    if (deletions.ofStage(stage)) continue;
    await head.add(stage.declaration, stage.parent && head.stages.get(stage.parent.id));
    // What it now gives may delete others.
    if (stage.children.length > 0) deletions = undefined;
  }
}
