// One source on one side of a change, at its place in the pipeline, and the objects that it gives its cluster.
import { isDeepStrictEqual } from 'node:util';
import type { InputError } from '../../config/text-file.js';
import { messageOf } from '../../model/errors.js';
import { recordAt, textAt, type Json } from '../../model/json.js';
import { bucketsEmbeddedIn, merged, type BlindSpot } from '../files/embedded.js';
import { holdsData, identityIn, labelOf, nameOf, typeOf, writtenName } from '../files/kinds.js';
import type { Trait } from '../files/traits.js';
import { MissingProgram, type Programs } from '../renderers/programs.js';
import { holds, keyOf, readPlainly, together } from '../renderers/recipe.js';
import type { Recipe, Rendered, Rendering } from '../renderers/recipe.js';
import type { Declaration, Source, Surroundings } from '../sources/source.js';
import { ANY_OTHER, variablesIn, withVariables } from '../sources/variables.js';
import type { Tree } from '../trees/tree.js';

export interface StageSetting extends Surroundings {
  programs: Programs;
  /** The trees before this one in which those paths differed, nearest first. */
  earlier?: (paths: string[]) => Iterable<Tree>;
}

/** An object as a cluster is given it. */
export interface Given {
  identity: string;
  object: Json;
  rendered: Rendered;
  /** Where it was written, which for a base that does not build is an earlier commit. */
  tree: Tree;
  stage: Stage;
}

interface StageOutput {
  /** After a failure, the objects as they are written, which is enough to follow the sources among them. */
  given: Given[];
  byIdentity: Map<string, Given>;
  blindSpots: BlindSpot[];
  broken: InputError[];
  failure?: string;
  /** It has failed ever since its folder was made, so it has given the cluster nothing. */
  neverBuilt?: boolean;
  /** The failure is this machine's, so the cluster may have anything that it gives. */
  lacksProgram: boolean;
}

type RenderAttempt = Required<Rendering> & { tree: Tree; error?: unknown; neverBuilt?: boolean };

export class Stage {
  readonly id: string;
  readonly label: string;
  readonly source: Source;
  readonly recipe: Recipe;
  readonly tree: Tree;
  /** The cluster that it applies to, if that is not its entry point's. */
  readonly destination: string;
  readonly children: Stage[] = [];
  /** The stages that give its source. There are several in a ring or a migration, and any of them may prune it. */
  readonly owners: Stage[] = [];
  /** Other definitions of its source. */
  readonly rivals: Declaration[] = [];
  /** Set once it is rendered. */
  result: StageOutput | undefined;
  private rendering: Promise<StageOutput> | undefined;

  constructor(
    readonly declaration: Declaration,
    readonly parent: Stage | undefined,
    readonly setting: StageSetting,
  ) {
    [this.id, this.label] = [declaration.id, declaration.label];
    this.source = declaration.read(declaration, setting);
    this.recipe = this.source.recipe;
    this.tree = setting.tree;
    this.destination = (this.source.destination ?? '') || declaration.destination;
  }

  holds(trait: Trait): boolean {
    return holds(this.recipe, this.tree, trait);
  }

  /** What its files show of the objects that are judged, with nothing rendered. */
  writtenNames(): Set<string> {
    const files = this.recipe.manifests.filter(
      (file) => this.tree.has(file, 'bucket') || this.tree.has(file, 'context'),
    );
    return new Set(files.flatMap(this.tree.objects).map(writtenName));
  }

  /** A variable that a parent leaves in a release's values comes out in the release's objects. */
  get secrets(): Json {
    return { ...this.parent?.secrets, ...this.source.variables?.secrets };
  }

  /** Plain manifests cost no build, and are judged whatever has changed. */
  get isPlain(): boolean {
    return this.source.tool === 'unknown' && this.source.paths.length === 0;
  }

  /** It would make sources, but cannot be rendered, so what those would apply is not known. */
  get isOpaque(): boolean {
    return this.result?.failure !== undefined && this.recipe.isTemplated === true && this.holds('source');
  }

  get leadsToBucket(): boolean {
    const { result } = this;
    const isExact = result && result.failure === undefined && result.broken.length === 0;
    const hasOwn = isExact
      ? result.given.some(({ object }) => holdsData(object)) ||
        (result.blindSpots.length > 0 && this.holds('bucket'))
      : this.holds('bucket') ||
        (this.isOpaque &&
          this.tree.files.some((file) => /\.ya?ml$/.test(file) && this.tree.has(file, 'bucket')));
    return hasOwn || this.children.some((child) => child.leadsToBucket);
  }

  /** False if the change can alter what it gives, or how it applies that. */
  isSameAs(base: Stage): boolean {
    const state = ({ declaration, source, recipe, tree }: Stage): unknown => [
      declaration.object.spec,
      source.unmodelled,
      source.release,
      keyOf(recipe, tree),
    ];
    if (!isDeepStrictEqual(state(this), state(base))) return false;
    if (isDeepStrictEqual([this.source.variables, this.secrets], [base.source.variables, base.secrets]))
      return true;
    const used = variablesIn(
      [JSON.stringify(this.declaration.object.spec), ...this.recipe.files.map(this.tree.text)].join(),
    );
    const valuesOf = ({ source: { variables }, secrets }: Stage): unknown =>
      used.map((name) => [variables?.values[name], secrets[name] ?? secrets[ANY_OTHER], variables?.complete]);
    return isDeepStrictEqual(valuesOf(this), valuesOf(base));
  }

  output(): Promise<StageOutput> {
    return (this.rendering ??= this.lastThatBuilds().then(
      (attempt) => (this.result = this.outputOf(attempt)),
    ));
  }

  private async attempt({ render, manifests }: Recipe, tree: Tree): Promise<RenderAttempt> {
    try {
      return { ...together([await render(this.setting.programs)]), tree };
    } catch (error) {
      return { ...readPlainly(tree, manifests), tree, error };
    }
  }

  /** A build that fails changes nothing in the cluster, which still has what the last good one gave. */
  private async lastThatBuilds(): Promise<RenderAttempt> {
    const { declaration, setting, recipe } = this;
    const { paths } = this.source;
    const own = await this.attempt(recipe, this.tree);
    const isGood = ({ error, broken }: RenderAttempt): boolean => error === undefined && broken.length === 0;
    const inputs = [...recipe.files, ...recipe.missing];
    if (isGood(own) || own.error instanceof MissingProgram) return own;
    if (inputs.length === 0 || paths.some((path) => path.includes('${'))) return own;
    for (const tree of setting.earlier?.(inputs) ?? []) {
      if (paths.length > 0 && !paths.some((path) => tree.isFolder(path))) return { ...own, neverBuilt: true };
      const attempt = await this.attempt(declaration.read(declaration, { ...setting, tree }).recipe, tree);
      if (isGood(attempt)) return attempt;
    }
    return own;
  }

  private outputOf({ objects, blindSpots, broken, tree, error, neverBuilt }: RenderAttempt): StageOutput {
    const { variables, commonMetadata = {}, defaultNamespace } = this.source;
    const failure = error === undefined ? undefined : messageOf(error).replace(/\s+/g, ' ').trim();
    const target = failure === undefined ? '' : textAt(this.declaration.object, 'spec', 'targetNamespace');
    const given = objects.map((rendered): Given => {
      const own = withVariables(rendered.object, variables);
      // Flux's targetNamespace also lands on cluster-scoped kinds that kustomize does not know, and the API server drops it.
      const namespace =
        typeOf(own)?.namespaced === false
          ? ''
          : textAt(own, 'metadata', 'namespace') || target || defaultNamespace;
      const object =
        recordAt(own, 'metadata') === own.metadata
          ? { ...own, metadata: merged(own.metadata, commonMetadata, { namespace }) }
          : own;
      return { identity: identityIn(this.destination, object), object, rendered, tree, stage: this };
    });
    const { secrets } = this;
    const secretNames = (Object.keys(secrets).length > 0 ? given : [])
      .filter(({ object }) => typeOf(object))
      .flatMap(({ object, identity }) =>
        variablesIn(JSON.stringify([nameOf(object), bucketsEmbeddedIn(object)]))
          .map((name) => ({
            what: `the Secret's value of \${${name}} in ${labelOf(object)}`,
            state: JSON.stringify(secrets[name] ?? secrets[ANY_OTHER] ?? null),
            within: identity,
          }))
          .filter(({ state }) => state !== 'null'),
      );
    const byIdentity = new Map(given.map((one) => [one.identity, one]));
    const state = { broken, failure, neverBuilt, lacksProgram: error instanceof MissingProgram };
    return { given, byIdentity, blindSpots: [...blindSpots, ...secretNames], ...state };
  }
}
