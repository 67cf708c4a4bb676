// How each kind of field that names a file is rewritten for a scratch copy.
import { posix } from 'node:path';
import { asText, isRecord, isUnset, type Json } from '../../../model/json.js';
import { valuesIn } from '../../files/yaml.js';
import type { Layer } from './layer.js';

/** Gives what to put in the value's place, or undefined to leave it out. */
export type Rewrite = (value: unknown, layer: Layer) => unknown;
/** The keys are in lower case. */
export type Fields = Record<string, Rewrite>;

/** Go matches JSON keys in any letter case, and takes the long s and the Kelvin sign for s and k. */
export const folded = (key: string): string => key.toUpperCase().toLowerCase();

export function rewriteFields(record: Json, fields: Fields, layer: Layer): Json {
  return Object.fromEntries(
    Object.entries(record).map(([key, value]) => {
      const rewrite = Object.hasOwn(fields, folded(key)) ? fields[folded(key)] : undefined;
      return [key, rewrite && !isUnset(value) ? rewrite(value, layer) : value];
    }),
  );
}

export const each =
  (rewrite: Rewrite): Rewrite =>
  (value, layer) => {
    if (Array.isArray(value)) return value.flatMap((item) => rewrite(item, layer) ?? []);
    layer.refuse(`${layer.file} has a single value where a list is needed`);
    return undefined;
  };

export const mapping =
  (fields: Fields): Rewrite =>
  (value, layer) => {
    if (isRecord(value)) return rewriteFields(value, fields, layer);
    layer.refuse(`${layer.file} has an entry that is not a mapping`);
    return undefined;
  };

export const input: Rewrite = (entry, layer) => layer.input(entry);

/** A mapping that is of no use without its `path`, and so goes with it. */
export const withPath: Rewrite = (value, layer) => {
  const rewritten = mapping({ path: input })(value, layer);
  return isRecord(rewritten) && Object.values(rewritten).includes(undefined) ? undefined : rewritten;
};

export const resource: Rewrite = (entry, layer) => {
  const path = layer.locate(entry);
  return path === undefined ? undefined : layer.resource(path);
};

/** The objects, if the entry is YAML and not a path. */
export function inlineIn(entry: unknown): Json[] | undefined {
  const objects = typeof entry === 'string' && /:\s|^\s*\{/.test(entry) ? valuesIn(entry) : undefined;
  return objects?.length && objects.every(isRecord) ? objects : undefined;
}

/** An inline patch becomes a file, because kustomize takes one that it cannot parse for a path. */
export const inlineOrInput: Rewrite = (entry, layer) =>
  inlineIn(entry) ? layer.write(asText(entry)) : layer.input(entry);

/** `key=path`, or a path whose last part is the key. */
const keyedInput: Rewrite = (entry, layer) => {
  if (typeof entry !== 'string') return layer.input(entry);
  const [, key = posix.basename(entry), path = entry] = /^([^=/]+)=(.*)$/s.exec(entry) ?? [];
  const name = layer.input(path);
  return name === undefined ? undefined : `${key}=${name}`;
};

export const GENERATOR: Fields = { files: each(keyedInput), envs: each(input), env: input };

/** The mappings in a file. Undefined, with the reason noted, if it holds anything else. */
export function mappingsIn(file: string, layer: Layer): Json[] | undefined {
  const { tree } = layer;
  layer.files.push(tree.realPath(file) ?? file);
  const { values, fault } = tree.file(file)?.parsed ?? {};
  if (!fault && values?.every(isRecord)) return values;
  layer.refuse(`${file} does not parse`, file);
  return undefined;
}
