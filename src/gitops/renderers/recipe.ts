// How a source's objects are rendered: what that reads, known without running anything, and the rendering itself.
import type { InputError } from '../../config/text-file.js';
import { at, type Json } from '../../model/json.js';
import { parseText, type Parsed } from '../files/documents.js';
import { objectsEmbeddedIn, bucketsEmbeddedIn, valuesNamedIn, type BlindSpot } from '../files/embedded.js';
import { LEADING, SIGNS, splitDocuments, type Trait } from '../files/traits.js';
import type { Tree } from '../trees/tree.js';
import type { Programs } from './programs.js';

export interface Rendered {
  object: Json;
  file: string;
  /** Present if it was read from the file, and not built. */
  parsed?: Parsed;
}

export interface Rendering {
  objects: Rendered[];
  blindSpots?: BlindSpot[];
  /** The files that may hold a bucket, and cannot be read. */
  broken?: InputError[];
}

export interface Recipe {
  /** Everything that is read, by its own name. */
  files: string[];
  /** Those that are manifests as they stand, and no patches, values or templates. */
  manifests: string[];
  /** What is named but absent or outside the tree, and kustomizations that are refused. */
  missing: string[];
  /** All else that the rendering depends on. */
  settings: unknown;
  /** Values and templates that are in no file of its own, as text. */
  inline?: string;
  /** Its objects cannot be told from its files until it is rendered. */
  isTemplated?: boolean;
  /** It names something outside the repository, and does without that. */
  hasRemotes?: boolean;
  /** Rejects with the reason if it does not build. */
  render: (programs: Programs) => Promise<Rendering>;
}

export const NO_FILES = { files: [], manifests: [], missing: [] };

/** Equal for two recipes, in any trees, only if they render the same. */
export function keyOf({ files, missing, settings }: Omit<Recipe, 'render'>, tree: Tree): string {
  return JSON.stringify([settings, missing, files, files.map((file) => tree.file(file)?.id)]);
}

export function holds({ files, inline }: Recipe, tree: Tree, trait: Trait): boolean {
  const isShown = (file: string): boolean => tree.has(file, trait) && !/(\.md|NOTES\.txt)$/.test(file);
  return files.some(isShown) || (inline !== undefined && SIGNS[trait](inline));
}

export function together(renderings: Rendering[]): Required<Rendering> {
  return {
    objects: renderings.flatMap(({ objects }) => objects),
    blindSpots: renderings.flatMap(({ blindSpots = [] }) => blindSpots),
    broken: renderings.flatMap(({ broken = [] }) => broken),
  };
}

export function combined(recipes: Recipe[]): Recipe {
  const all = (list: 'files' | 'manifests' | 'missing'): string[] => [
    ...new Set(recipes.flatMap((r) => r[list])),
  ];
  return {
    files: all('files'),
    manifests: all('manifests'),
    missing: all('missing'),
    settings: recipes.map(({ settings }) => settings),
    inline: recipes.flatMap(({ inline }) => inline ?? []).join('\n---\n'),
    isTemplated: recipes.some(({ isTemplated }) => isTemplated),
    hasRemotes: recipes.some(({ hasRemotes }) => hasRemotes),
    render: async (programs) => together(await Promise.all(recipes.map(({ render }) => render(programs)))),
  };
}

const OF_CONCERN: Trait[] = [...LEADING, 'release', 'origin', 'settings'];

/** Most of what a renderer writes cannot matter, and is not parsed. `fileOf` says where an object comes from. */
export function objectsInOutput(output: string, fileOf: (object: Json, text: string) => string): Rendered[] {
  return splitDocuments(output)
    .filter((text) => OF_CONCERN.some((trait) => SIGNS[trait](text)))
    .flatMap((text) => {
      const { documents, fault } = parseText(text);
      if (fault) throw new Error(`its output is ${fault.problem}`);
      return documents.map(({ object }) => ({ object, file: fileOf(object, text) }));
    });
}

/** Files as they stand. Only one that may hold a bucket counts as broken. */
export function readPlainly(tree: Tree, files: string[]): Required<Rendering> {
  return together(
    files.flatMap((file) => {
      const stored = tree.isExcluded(file) ? undefined : tree.file(file);
      if (!stored || !OF_CONCERN.some((trait) => stored.has(trait))) return [];
      const fault = stored.has('bucket') ? stored.faultAs(file) : undefined;
      const objects = stored.parsed.documents.map((parsed) => ({ object: parsed.object, file, parsed }));
      return fault ? { objects: [], broken: [fault] } : { objects };
    }),
  );
}

// Most charts name their objects by these.
const NAMING = ['nameOverride', 'fullnameOverride', 'global.nameOverride', 'global.fullnameOverride'];

/** Whether a flag such as `--set=a.b=c` sets one of the dotted paths, or something above or below it. */
export function setsAny(flag: string, paths: string[]): boolean {
  const [, set = ''] = flag.split('=');
  return paths.some((path) => set !== '' && path !== '' && (path.startsWith(set) || set.startsWith(path)));
}

/** What can be told of a chart that is not here, from its values. `identity` is all else that decides what it makes. */
export function guessFromValues(
  values: Json,
  where: string,
  identity: unknown,
  file: string,
  flags: string[] = [],
): Rendering {
  const blindSpots = Object.entries(values).flatMap(([key, value]) =>
    bucketsEmbeddedIn(value, [key], key).map(({ what, state, policy }) => {
      const named = [...NAMING, ...valuesNamedIn(state)];
      const inputs = [
        named.map((path) => at(values, ...path.split('.'))),
        flags.filter((flag) => setsAny(flag, [key, ...named])),
      ];
      return { what: `${what} in ${where}`, state: JSON.stringify([state, inputs, identity]), policy };
    }),
  );
  return { objects: objectsEmbeddedIn(values).map((object) => ({ object, file })), blindSpots };
}
