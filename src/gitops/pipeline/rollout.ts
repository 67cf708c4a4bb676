// The sources that one entry point runs, found by following them down. Only what may lead on is rendered on the way.
import { isDeepStrictEqual } from 'node:util';
import { UserError } from '../../model/errors.js';
import { textAt, type Json } from '../../model/json.js';
import { nameOf } from '../files/kinds.js';
import { declarationOf } from '../sources/index.js';
import type { Declaration } from '../sources/source.js';
import { definesAny, mayGiveSources } from './concern.js';
import { Stage, type StageSetting } from './stage.js';

// A ConfigMap of variables may itself come from a Kustomization that has variables.
const PASSES = 6;
const MOST_STAGES = 50_000;

export interface RolloutSetting extends Omit<StageSetting, 'lookUp'> {
  /** False for manifests that are taken as they are. */
  followsSources: boolean;
}

/** What one pass learns, and the next one goes by. */
interface Learnt {
  root: Declaration | undefined;
  /** The objects that the cluster is given, by kind, namespace and name. */
  objects: Map<string, Json>;
  /** Those that some source asked for. */
  asked: Set<string>;
}

export const lookUpKey = (object: Json): string => `${textAt(object, 'kind')} ${nameOf(object)}`;

export class Rollout {
  readonly stages = new Map<string, Stage>();
  readonly learnt: Learnt;
  private readonly setting: StageSetting;
  private readonly wanted: Record<'origin' | 'settings', string[]> = { origin: [], settings: [] };

  private constructor(
    private readonly side: RolloutSetting,
    private readonly known: Learnt,
    /** At head, a stage that does not build leaves the cluster with the sources and settings that it had here. */
    private readonly base: Rollout | undefined,
  ) {
    this.learnt = { root: known.root, objects: new Map(), asked: new Set() };
    const lookUp = (kind: string, namespace: string, name: string): Json | undefined => {
      const key = lookUpKey({ kind, metadata: { namespace, name } });
      if (kind !== '' && name !== '') this.learnt.asked.add(key);
      return known.objects.get(key);
    };
    this.setting = { ...side, lookUp };
    for (const key of known.asked)
      this.wanted[/^(ConfigMap|Secret) /.test(key) ? 'settings' : 'origin'].push(key.replace(/^.*[ /]/, ''));
  }

  /** `complete` adds the sources that no longer hang from the root, but still run. */
  static async follow(
    root: Declaration | undefined,
    side: RolloutSetting,
    base?: Rollout,
    complete?: (head: Rollout) => Promise<void>,
  ): Promise<Rollout> {
    let known: Learnt = { root, objects: new Map(), asked: base?.learnt.asked ?? new Set() };
    for (let pass = 1; ; pass++) {
      const rollout = new Rollout(side, known, base);
      if (known.root) await rollout.add(known.root, undefined);
      await complete?.(rollout);
      if (pass === PASSES || rollout.isSettled()) return rollout;
      known = { ...rollout.learnt, asked: new Set([...known.asked, ...rollout.learnt.asked]) };
    }
  }

  /** Level by level, so that the order of the stages does not depend on which build ends first. */
  async add(declaration: Declaration, parent: Stage | undefined): Promise<void> {
    let level = this.place([declaration], parent);
    while (level.length > 0) {
      const children = await Promise.all(level.map((stage) => this.sourcesIn(stage)));
      level = level.flatMap((stage, index) => this.place(children[index] ?? [], stage));
    }
  }

  private isSettled(): boolean {
    const { known, learnt } = this;
    const isAnswered = (key: string): boolean =>
      known.asked.has(key) && isDeepStrictEqual(known.objects.get(key), learnt.objects.get(key));
    return isDeepStrictEqual(known.root?.object, learnt.root?.object) && [...learnt.asked].every(isAnswered);
  }

  private place(declarations: Declaration[], parent: Stage | undefined): Stage[] {
    return declarations.flatMap((declaration) => {
      const known = this.stages.get(declaration.id);
      if (!known && this.stages.size >= MOST_STAGES)
        throw new UserError(`${declaration.label} is past the limit of ${MOST_STAGES} sources in a cluster`);
      const stage = known ?? new Stage(declaration, parent, this.setting);
      // A root that applies itself runs as it was applied, patches included.
      if (known && !known.parent && known.owners.length === 0 && known.id === this.known.root?.id)
        this.learnt.root = declaration;
      else known?.rivals.push(declaration);
      if (parent) stage.owners.push(parent);
      if (known) return [];
      this.stages.set(stage.id, stage);
      parent?.children.push(stage);
      return [stage];
    });
  }

  private leadsOn({ id, recipe, tree }: Stage): boolean {
    const givesWanted = (file: string): boolean =>
      (['origin', 'settings'] as const).some(
        (trait) =>
          this.wanted[trait].length > 0 &&
          tree.has(file, trait) &&
          definesAny(tree, file, this.wanted[trait]),
      );
    const hadChildren = (this.base?.stages.get(id)?.children.length ?? 0) > 0;
    return hadChildren || mayGiveSources(recipe, tree) || recipe.files.some(givesWanted);
  }

  private async sourcesIn(stage: Stage): Promise<Declaration[]> {
    if (!this.side.followsSources || !this.leadsOn(stage)) return [];
    const output = await stage.output();
    const stuck = output.failure === undefined ? undefined : this.base?.stages.get(stage.id);
    const { given } = (await stuck?.output()) ?? output;
    const root = stage.source.root ?? stage.declaration.root;
    for (const { object } of stage.destination === '' ? given : [])
      this.learnt.objects.set(lookUpKey(object), object);
    if (output.failure !== undefined && this.base) return [];
    return given.flatMap(
      ({ object, rendered }) => declarationOf(object, rendered.file, root, stage.destination) ?? [],
    );
  }
}
