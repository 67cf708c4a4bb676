// An Argo CD Application, read as its controller reads it.
import { asText, at, isRecord, listAt, recordAt, textAt, type Json } from '../../model/json.js';
import { mapTexts, merged } from '../files/embedded.js';
import { looksLikeObject } from '../files/traits.js';
import { isExplicit } from '../renderers/folder.js';
import { inlineValues, localChart, remoteChart, type Release } from '../renderers/helm.js';
import { kustomizeRecipe } from '../renderers/kustomize/build.js';
import { editsIn } from '../renderers/kustomize/kustomization.js';
import { combined, type Recipe } from '../renderers/recipe.js';
import { argoMatcher } from '../trees/glob.js';
import { childOf, joinPath, resolved } from '../trees/names.js';
import { sameForm } from './catalog.js';
import { fieldsOtherThan, isTrue, type Declaration, type Source, type Surroundings } from './source.js';

export const FINALIZER = 'resources-finalizer.argocd.argoproj.io';
const OWN_CLUSTER = ['in-cluster', 'https://kubernetes.default.svc'];

const KNOWN = 'source sources destination syncPolicy project info revisionHistoryLimit ignoreDifferences';
const KNOWN_OF_SOURCE = `path ref name directory.recurse directory.include directory.exclude
  kustomize.namespace kustomize.namePrefix kustomize.nameSuffix kustomize.patches kustomize.components
  kustomize.commonLabels kustomize.commonAnnotations
  kustomize.images kustomize.replicas kustomize.version helm.releaseName helm.namespace helm.valueFiles
  helm.ignoreMissingValueFiles helm.values helm.valuesObject helm.parameters helm.skipCrds helm.skipTests
  helm.skipSchemaValidation helm.passCredentials helm.version`;

export function sourcesOf({ spec }: Json): Json[] {
  const several = listAt(spec, 'sources');
  return (
    several.length > 0 ? several : [at(spec, 'sourceHydrator', 'drySource') ?? at(spec, 'source')]
  ).filter(isRecord);
}

class Application {
  readonly name: string;
  readonly namespace: string;
  /** The sources whose files, in this repository, are read. */
  readonly own = new Set<Json>();
  readonly paths: string[] = [];
  readonly overrides: string[] = [];
  /** The files of values that are in another repository, or at a URL. */
  readonly unread: string[] = [];

  constructor(
    private readonly declaration: Declaration,
    private readonly surroundings: Surroundings,
  ) {
    this.name = textAt(declaration.object, 'metadata', 'name');
    this.namespace = textAt(declaration.object, 'spec', 'destination', 'namespace') || 'default';
  }

  recipeOf(written: Json): Recipe {
    const { tree, catalog } = this.surroundings;
    const path = joinPath('', textAt(written, 'path'));
    if (!catalog.isOwnUrl(textAt(written, 'repoURL'), path) || written.chart) {
      const chart = textAt(written, 'chart') || path;
      const version = [sameForm(textAt(written, 'repoURL')), written.targetRevision];
      return remoteChart(tree, this.releaseOf(written), chart, version, this.declaration.file);
    }
    const overrides = ['', `-${this.name}`]
      .map((name) => childOf(path, `.argocd-source${name}.yaml`))
      .filter((file) => tree.file(file));
    const source = merged(written, ...overrides.map((file) => tree.objects(file)[0]));
    this.overrides.push(...overrides);
    // A plugin is never run, and may read any file that is no manifest.
    const isInput = (file: string): boolean => !file.endsWith('.md') && !looksLikeObject(tree.text(file));
    const inputs = source.plugin ? { "plugin's files": tree.walk(path).filter(isInput).map(tree.text) } : {};
    this.own.add({ ...source, ...inputs });
    this.paths.push(path);
    const isKustomized =
      isRecord(source.kustomize) || (tree.kustomizations.has(path) && !isRecord(source.helm));
    const { recurse, include, exclude } = recordAt(source, 'directory');
    const directory = { recurse: isTrue(recurse), include: textAt(include), exclude: textAt(exclude) };
    if (tree.file(childOf(path, 'Chart.yaml')) && !isKustomized && !isExplicit(directory))
      return localChart(tree, this.releaseOf(source, path), path);
    return kustomizeRecipe(tree, { path, directory, edits: editsIn(recordAt(source, 'kustomize')) });
  }

  /** `folder` is the chart's, if that is here. */
  private releaseOf(source: Json, folder?: string): Release {
    const helm = recordAt(source, 'helm');
    const variables: Json = { ARGOCD_APP_NAME: this.name, ARGOCD_APP_NAMESPACE: this.namespace };
    const [files, parameters] = mapTexts([listAt(helm, 'valueFiles'), listAt(helm, 'parameters')], (text) =>
      text.replace(/\$\{?(ARGOCD_\w+)\}?/g, (whole, name: string) => textAt(variables, name) || whole),
    ) as [unknown[], unknown[]];
    const flags = parameters.map((parameter) => {
      const { name, value = '', forceString } = recordAt(parameter);
      const escaped = asText(value).replace(/^\{.*\}$|(?<!\\),/gs, (part) => (part === ',' ? '\\,' : part));
      return `${isTrue(forceString) ? '--set-string' : '--set'}=${asText(name)}=${escaped}`;
    });
    for (const parameter of listAt(helm, 'fileParameters')) {
      const [file = ''] = this.valuesFiles(textAt(parameter, 'path'), folder);
      flags.push(`--set-literal=${textAt(parameter, 'name')}=${this.surroundings.tree.text(file)}`);
    }
    const found = files.flatMap((entry) => this.valuesFiles(asText(entry), folder));
    return {
      name: textAt(helm, 'releaseName') || this.name,
      namespace: textAt(helm, 'namespace') || this.namespace,
      values: [
        ...found.filter((file) => this.surroundings.tree.file(file) ?? !isTrue(helm.ignoreMissingValueFiles)),
        inlineValues(helm.valuesObject ?? helm.values),
      ],
      flags: isTrue(helm.skipCrds) ? flags : ['--include-crds', ...flags],
    };
  }

  /** Argo CD reads `/path` and `$source/path` from the top, and any other from the chart. */
  private valuesFiles(entry: string, folder: string | undefined): string[] {
    const { tree, catalog } = this.surroundings;
    const [, ref, fromTop = ''] = /^(?:\$([^/]*))?(\/.*)/.exec(entry) ?? [];
    const path = fromTop ? joinPath('', fromTop) : resolved(folder ?? '', entry);
    const holder = sourcesOf(this.declaration.object).find(
      (source) => ref !== undefined && source.ref === ref,
    );
    const isHere = holder ? catalog.isOwnUrl(textAt(holder, 'repoURL'), path) : folder !== undefined;
    if (!isHere || entry.includes('://')) {
      this.unread.push(`${entry} ${textAt(holder, 'targetRevision')}`);
      return [];
    }
    if (holder) this.own.add(holder);
    return path.includes('*') ? tree.files.filter(argoMatcher(path, path.includes('**'))) : [path];
  }
}

/** Each field has the set of values that the sources give it, so that their order does not count. */
function unmodelledIn(sources: Iterable<Json>): Json {
  const fields = [...sources].flatMap((source) => {
    const plain = {
      repoURL: sameForm(textAt(source, 'repoURL')),
      targetRevision: source.targetRevision || 'HEAD',
    };
    return Object.entries(fieldsOtherThan(KNOWN_OF_SOURCE, { ...source, ...plain }, 'spec.source'));
  });
  const valuesOf = (name: string): Set<string> =>
    new Set(fields.flatMap(([other, value]) => (other === name ? JSON.stringify(value) : [])));
  return Object.fromEntries(fields.map(([name]) => [name, valuesOf(name)]));
}

export function application(declaration: Declaration, surroundings: Surroundings): Source {
  const { object } = declaration;
  const reader = new Application(declaration, surroundings);
  const sources = sourcesOf(object).filter((source) => textAt(source, 'path') || source.chart);
  const recipe = combined(sources.map((source) => reader.recipeOf(source)));
  const cluster =
    textAt(object, 'spec', 'destination', 'name') || textAt(object, 'spec', 'destination', 'server');
  const options = listAt(object, 'spec', 'syncPolicy', 'syncOptions');
  const ignored = ['Prune=false', 'Delete=false'].filter((option) => options.includes(option)).join(' and ');
  return {
    tool: 'argo',
    recipe: { ...recipe, files: [...recipe.files, ...reader.overrides] },
    paths: reader.paths,
    elsewhere: sources.length - reader.paths.length,
    root: '',
    destination: OWN_CLUSTER.includes(cluster) ? '' : cluster,
    defaultNamespace: reader.namespace,
    unmodelled: {
      ...fieldsOtherThan(KNOWN, object.spec),
      ...unmodelledIn(reader.own),
      'spec.source.helm.valueFiles': reader.unread,
    },
    // Without automated pruning, the next sync with prune by hand does it.
    prunes: true,
    cascades: listAt(object, 'metadata', 'finalizers').some((name) => asText(name).startsWith(FINALIZER)),
    caveat: ignored && `Argo CD reads ${ignored} on an Application only from 3.4, so put that on the object`,
    forces: options.includes('Force=true'),
    replaces: options.includes('Replace=true'),
  };
}
