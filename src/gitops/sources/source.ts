// A source renders to objects, some of which are further sources. It applies them on terms of its own.
import { asText, isRecord, textAt, type Json } from '../../model/json.js';
import type { DeliveryTool } from '../marks.js';
import type { Recipe } from '../renderers/recipe.js';
import type { Tree } from '../trees/tree.js';
import type { Catalog } from './catalog.js';

/** The values for Flux's substitution of ${VARIABLES}. */
export interface Variables {
  values: Record<string, string | undefined>;
  /** What the repository's Secrets have for each, which is encrypted or must not be shown. */
  secrets: Json;
  /** No Secret or absent ConfigMap may hold another, so a default is what an unset one gets. */
  complete: boolean;
}

/** A source as it was found. It can be read against any tree. */
export interface Declaration {
  id: string;
  /** Its kind and name, safe to print. */
  label: string;
  object: Json;
  file: string;
  /** The folder that its paths start from, which is not the top when the artifact is an image of a subfolder. */
  root: string;
  /** The cluster that it is in, if that is not its entry point's. */
  destination: string;
  read: (declaration: Declaration, surroundings: Surroundings) => Source;
}

export interface Surroundings {
  tree: Tree;
  catalog: Catalog;
  /** An object that the cluster is given, such as a ConfigMap of values. */
  lookUp: (kind: string, namespace: string, name: string) => Json | undefined;
}

export interface Source {
  tool: DeliveryTool;
  recipe: Recipe;
  /** The folders of this repository that it renders. */
  paths: string[];
  /** How many more it takes from elsewhere. */
  elsewhere?: number;
  /** It is not followed, but may take these files of this repository. */
  mayTake?: (file: string) => boolean;
  root?: string;
  /** Another cluster that it applies to. */
  destination?: string;
  /** For objects that state none. Without it they cannot be applied. */
  defaultNamespace?: string;
  variables?: Variables;
  /** Labels and annotations that it adds after the build. */
  commonMetadata?: Json;
  /** When this changes, everything is uninstalled first. */
  release?: string;
  /** The fields that are neither rendered nor known to be harmless, by name. A change of one cannot be judged. */
  unmodelled: Json;
  prunes: boolean;
  /** Deleting it deletes what it applied. */
  cascades: boolean;
  /** Why a setting that seems to stop those is not relied on. */
  caveat?: string;
  /** It deletes and re-creates an object whose change is refused. */
  forces?: boolean;
  /** Argo CD's Replace=true. With force, any change is a re-create. */
  replaces?: boolean;
}

export const isTrue = (value: unknown): boolean => /^(true|yes|on)$/i.test(asText(value));
export const namespaceOf = (object: Json): string => textAt(object, 'metadata', 'namespace');

/** The fields that are not among the `known` dotted paths, which are separated by spaces. */
export function fieldsOtherThan(known: string, value: unknown, name = 'spec'): Json {
  const paths = known.split(/\s+/);
  const visit = (inner: unknown, path: string): [string, unknown][] => {
    if (paths.includes(path) || inner === null || inner === undefined) return [];
    if (!isRecord(inner) || (path !== '' && !paths.some((other) => other.startsWith(`${path}.`))))
      return [[`${name}.${path}`, inner]];
    return Object.entries(inner).flatMap(([key, child]) =>
      visit(child, path === '' ? key : `${path}.${key}`),
    );
  };
  return Object.fromEntries(visit(value, ''));
}
