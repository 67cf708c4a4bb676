// The parameters that an ApplicationSet's generators give.
import { posix } from 'node:path';
import { asText, at, isRecord, listAt, recordAt, textAt, type Json } from '../../model/json.js';
import { mapTexts, merged, walk } from '../files/embedded.js';
import { valuesIn } from '../files/yaml.js';
import { runTemplates } from '../renderers/go-templates.js';
import type { Programs } from '../renderers/programs.js';
import { argoMatcher } from '../trees/glob.js';
import { parentOf } from '../trees/names.js';
import type { Tree } from '../trees/tree.js';
import type { Surroundings } from './source.js';

/** Starts the stand-in for a parameter that only a cluster or a server knows. It is valid in any name. */
export const UNKNOWN = 'unknown-';

interface ParameterSet {
  known: Json;
  standIns?: Json;
}

const OF_CLUSTER = /^(name|nameNormalized|server|project|metadata\..*)$/;
const normalized = (name: string): string =>
  name
    .toLowerCase()
    .replace(/[^-a-z0-9.]/g, '-')
    .replace(/^[-.]+|[-.]+$/g, '');

export const typeOfGenerator = (generator: unknown): string =>
  Object.keys(recordAt(generator)).find((key) => key !== 'selector') ?? '';

function flattened(value: unknown, name = ''): [string, string][] {
  if (typeof value !== 'object' || value === null) return [[name, asText(value)]];
  return Object.entries(value).flatMap(([key, child]) =>
    flattened(child, name === '' ? key : `${name}.${key}`),
  );
}

function patternOf(entry: unknown): string {
  return textAt(entry, 'path').replace(/^\.\/|\{\{.*?\}\}/g, (part) => (part === './' ? '' : '*'));
}

/** The folders or files that a git generator finds. */
export function foundBy(git: unknown, tree: Tree): string[] {
  const isFiles = listAt(git, 'directories').length === 0;
  const matching = (isExcluded: boolean): string[] =>
    listAt(git, isFiles ? 'files' : 'directories')
      .filter((entry) => (at(entry, 'exclude') === true) === isExcluded)
      .map(patternOf)
      .flatMap((glob) => (isFiles ? [glob, glob.replaceAll('**/', '')] : glob.replace(/\*+/g, '*')))
      .flatMap((glob) =>
        (isFiles ? tree.files : [...tree.folders.keys()]).filter(argoMatcher(glob, isFiles)),
      );
  const excluded = new Set(matching(true));
  return [...new Set(matching(false))].filter(
    (path) => !excluded.has(path) && (isFiles || !/^$|(^|\/)\./.test(path)),
  );
}

export class Generators {
  /** The generators that cannot be run here. */
  readonly unknown: Json[] = [];
  private readonly isGo: boolean;

  constructor(
    private readonly spec: Json,
    private readonly surroundings: Surroundings,
    private readonly programs: Programs,
  ) {
    this.isGo = spec.goTemplate === true;
  }

  /** The value once for each set of parameters, with its texts filled in. */
  async fill(value: unknown, sets: ParameterSet[]): Promise<unknown[]> {
    const scopes = sets.map(({ known, standIns }) => merged(standIns, known));
    if (!this.isGo) {
      return scopes.map((scope) => {
        const flat = new Map(flattened(scope));
        return mapTexts(value, (text) =>
          text.replace(/\{\{(.*?)\}\}/g, (whole, tag: string) => flat.get(tag.trim()) ?? whole),
        );
      });
    }
    const texts = [...new Set([...walk(value)].flat())]
      .filter((text) => typeof text === 'string')
      .filter((text) => text.includes('{{'));
    const results = await runTemplates(this.programs, texts, scopes);
    return results.map((filled) => mapTexts(value, (text) => filled[texts.indexOf(text)] ?? text));
  }

  async run(generator: unknown): Promise<ParameterSet[]> {
    const type = typeOfGenerator(generator);
    const settings = recordAt(generator, type);
    const sets = await this.setsOf(type, settings);
    const selector = recordAt(generator, 'selector');
    if (Object.keys(selector).length > 0 && sets.some(({ standIns }) => standIns))
      this.unknown.push({ [type]: selector });
    const values = settings.values ? await this.fill(settings.values, sets) : [];
    const knownOf = ({ known }: ParameterSet, index: number) =>
      merged(known, settings.values && { values: values[index] });
    return sets
      .map((set, index) => ({ ...set, known: knownOf(set, index) }))
      .filter((set) => isSelected(set, selector));
  }

  private async setsOf(type: string, settings: Json): Promise<ParameterSet[]> {
    const { tree, catalog } = this.surroundings;
    if (type === 'matrix') return this.matrix(listAt(settings, 'generators'));
    if (type === 'merge') return this.merge(listAt(settings, 'generators'), listAt(settings, 'mergeKeys'));
    if (type === 'list') {
      const written = listAt(valuesIn(textAt(settings, 'elementsYaml'))?.[0]);
      return [...listAt(settings, 'elements'), ...written].map((element) => ({ known: recordAt(element) }));
    }
    const [sample = ''] = type === 'git' ? catalog.trees.flatMap((side) => foundBy(settings, side)) : [];
    if (type === 'git' && catalog.isOwnUrl(textAt(settings, 'repoURL'), sample))
      return foundBy(settings, tree).flatMap((path) => this.git(path, textAt(settings, 'pathParamPrefix')));
    this.unknown.push({
      [type]: { ...settings, values: undefined, template: undefined, requeueAfterSeconds: undefined },
    });
    return [{ known: {}, standIns: this.standIns(type === 'clusters' ? OF_CLUSTER : /./) }];
  }

  private git(path: string, prefix: string): ParameterSet[] {
    const file = this.surroundings.tree.file(path);
    const folder = file ? parentOf(path) || '.' : path;
    const [basename, filename] = [posix.basename(folder), posix.basename(path)];
    const names = {
      basename,
      basenameNormalized: normalized(basename),
      ...(file && { filename, filenameNormalized: normalized(filename) }),
    };
    const segments = folder.split('/');
    const plain = [
      ...flattened(names, 'path'),
      ['path', folder],
      ...segments.map((name, index) => [`path[${index}]`, name]),
    ];
    const own = this.isGo
      ? { path: { ...names, path: folder, segments } }
      : (Object.fromEntries(plain) as Json);
    const contents = file ? valuesIn(file.text) : [];
    if (!contents) throw new Error(`${path} does not parse`);
    return [contents[0]]
      .flat()
      .map((content) => ({ known: { ...recordAt(content), ...(prefix ? { [prefix]: own } : own) } }));
  }

  /** The second generator may use the first one's parameters. */
  private async matrix([first, second]: unknown[]): Promise<ParameterSet[]> {
    const outer = await this.run(first);
    const inner = await Promise.all((await this.fill(second, outer)).map((generator) => this.run(generator)));
    return outer.flatMap((set, index) => (inner[index] ?? []).map((other) => joined(other, set)));
  }

  private async merge(generators: unknown[], keys: unknown[]): Promise<ParameterSet[]> {
    const [base = [], ...others] = await Promise.all(generators.map((generator) => this.run(generator)));
    const keyOf = ({ known }: ParameterSet): string =>
      JSON.stringify(keys.map((key) => new Map(flattened(known)).get(asText(key))));
    // A stand-in may match any of them, or none.
    const all = others.flat();
    return base.flatMap((set) =>
      set.standIns
        ? [set, ...all.map((other) => joined(set, other))]
        : all.filter((other) => keyOf(other) === keyOf(set)).reduce(joined, set),
    );
  }

  /** One for each parameter that the templates name. */
  private standIns(wanted: RegExp): Json {
    const texts = [...walk(this.spec)].flat().filter((text) => typeof text === 'string');
    const actions = texts.flatMap((text) => text.match(/(?<=\{\{).*?(?=\}\})/gs) ?? []);
    const paths = actions.flatMap((action) => {
      if (!this.isGo) return [[action.trim()]];
      const fields = action.matchAll(/(?<![\w")])\.(\w+(?:\.\w+)*)(?: +"([^"]+)")?/g);
      return [...fields].map(([, path = '', key]) => [
        ...path.split('.'),
        ...(key && /\bindex\b/.test(action) ? [key] : []),
      ]);
    });
    const nested = (path: string[]): unknown =>
      path.reduceRight<unknown>(
        (value, key) => ({ [key]: value }),
        UNKNOWN + normalized(path.at(-1)?.split(/[./]/).at(-1) ?? ''),
      );
    const chosen = paths.filter((path) => wanted.test(path.join('.')));
    return merged(...chosen.sort((a, b) => a.length - b.length).map(nested));
  }
}

function joined(under: ParameterSet, over: ParameterSet): ParameterSet {
  return {
    known: merged(under.known, over.known),
    standIns: (under.standIns ?? over.standIns) && merged(under.standIns, over.standIns),
  };
}

/** A parameter that is not known may have any value. */
function isSelected({ known, standIns }: ParameterSet, selector: Json): boolean {
  const labels = new Map(flattened(known));
  const exact = Object.entries(recordAt(selector, 'matchLabels'));
  const terms = [
    ...exact.map(([key, value]) => ({ key, operator: 'In', values: [value] })),
    ...listAt(selector, 'matchExpressions').filter(isRecord),
  ];
  return terms.every(({ key, operator, values }) => {
    const value = labels.get(asText(key));
    const isListed = listAt(values).some((listed) => asText(listed) === value);
    const isMet = /Exist/.test(asText(operator)) ? value !== undefined : isListed;
    return (standIns !== undefined && value === undefined) || isMet !== /Not/.test(asText(operator));
  });
}
