// Objects that are written inside another object, as in a chart's values.
import { asText, at, isRecord, recordAt, textAt, type Json } from '../../model/json.js';
import type { ManifestType } from '../../model/manifest-traits.js';
import { traitsOf } from '../../providers/manifests.js';
import { showName } from '../../text/printable.js';
import { hookMark, replaceMark } from '../marks.js';
import { hasAction, parseText } from './documents.js';
import { BUCKET_GROUPS, holdsData, kindOf, typeOf } from './kinds.js';
import { SIGNS, splitDocuments } from './traits.js';

/** Every value at any depth, with the key that it stands under. */
export function* walk(value: unknown, key = ''): Iterable<[string, unknown]> {
  yield [key, value];
  if (typeof value !== 'object' || value === null) return;
  for (const [name, child] of Object.entries(value)) yield* walk(child, Array.isArray(value) ? '' : name);
}

/** Something that was not rendered, and may hold a bucket. While `state` stays the same, no data is at risk. */
export interface BlindSpot {
  /** A noun phrase, safe to print. */
  what: string;
  state: string;
  /** A bucket's policy, which may also change to Retain. */
  policy?: unknown;
  /** The identity of a rendered object that it is part of. If that goes, the prune is judged instead. */
  within?: string;
}

// An object has one of these, and a mere reference to an object has none.
const BODY = ['metadata', 'spec', 'data', 'clone'];

/** `above` is the keys that lead to the value and the switches beside those, which decide whether it is used. */
export function bucketsEmbeddedIn(value: unknown, above: unknown[] = [], key = ''): BlindSpot[] {
  if (typeof value === 'string') return splitDocuments(value).flatMap((text) => bucketsInText(text, above));
  if (Array.isArray(value)) return value.flatMap((item) => bucketsEmbeddedIn(item, above));
  if (!isRecord(value)) return [];
  const type = holdsData(value) && BODY.some((field) => field in value) && typeOf(value);
  if (type) return [embeddedBucket(value, type, above, key)];
  return Object.entries(value).flatMap(([name, child]) =>
    bucketsEmbeddedIn(child, [...above, value.enabled, value.create, name], name),
  );
}

function embeddedBucket(value: Json, type: ManifestType, above: unknown[], key: string): BlindSpot {
  // Not its quotas or keys, which are no risk to its data.
  const { policy, immutable = [], locked = [], classRef, binding } = traitsOf(type);
  const paths = [...immutable.map(({ path }) => path), ...locked, classRef?.path, binding?.wantedPath];
  const name = textAt(value, 'metadata', 'name') || textAt(value, 'name') || key;
  const fields = [['metadata', 'name'], ['metadata', 'namespace'], ['spec', 'spec'], ...paths].map(
    (path) => path && at(value, ...path),
  );
  const others = { ...value, apiVersion: type.versions, metadata: null, spec: null, labels: null };
  const state = JSON.stringify([others, above, fields, hookMark(value), replaceMark(value)]);
  const kept = policy && (at(value, ...policy.path) ?? policy.fallback);
  return { what: showName(`${type.kind} ${name}`.trim()), state, policy: kept };
}

/** A template is taken word for word. */
function bucketsInText(text: string, above: unknown[]): BlindSpot[] {
  if (!BUCKET_GROUPS.some((group) => text.includes(`${group}/v`)) || !SIGNS.bucket(text)) return [];
  const { documents, fault } = parseText(text);
  if (!fault && !hasAction(text))
    return bucketsEmbeddedIn(
      documents.map(({ object }) => object),
      above,
    );
  return [
    { what: 'a template of a bucket', state: JSON.stringify([above, text.replace(/^---.*/, '').trim()]) },
  ];
}

const FOLLOWED = /^(argoproj\.io|(kustomize|helm)\.toolkit\.fluxcd\.io) /;

/** The sources and Namespaces in a chart's values: whole, or as the argocd-apps chart takes them. */
export function objectsEmbeddedIn(values: unknown): Json[] {
  return [...walk(values)].flatMap(([key, list]) => {
    if (isRecord(list) && textAt(list, 'metadata', 'name') !== '') {
      if (FOLLOWED.test(kindOf(list))) return [list];
      // What the chart would fill in is as unknown as a variable.
      if (list.kind === 'Namespace')
        return [mapTexts(list, (text) => (hasAction(text) ? '${TEMPLATE}' : text)) as Json];
    }
    if (!/^(applications|applicationsets|additionalApplications)$/.test(key) || !list) return [];
    return Object.entries(list).flatMap(([name, spec]: [string, unknown]) => {
      if (!at(spec, 'destination') && !at(spec, 'generators')) return [];
      const metadata = {
        name: textAt(spec, 'name') || name,
        namespace: textAt(spec, 'namespace') || 'argocd',
        finalizers: at(spec, 'finalizers'),
      };
      const kind = key === 'applicationsets' ? 'ApplicationSet' : 'Application';
      return [{ apiVersion: 'argoproj.io/v1alpha1', kind, metadata, spec: recordAt(spec) }];
    });
  });
}

/** The dotted paths of the values that a template names. */
export const valuesNamedIn = (text: string): string[] => text.match(/(?<=\.Values\.)[\w.]+/g) ?? [];

/** As Helm merges values: maps are merged, and anything else is replaced. */
export function merged(...layers: unknown[]): Json {
  const result = new Map<string, unknown>();
  for (const [key, value] of layers.flatMap((layer) => Object.entries(recordAt(layer)))) {
    const known = result.get(key);
    result.set(key, isRecord(value) && isRecord(known) ? merged(known, value) : value);
  }
  return Object.fromEntries(result);
}

/** A copy with each text, and each key, replaced. */
export function mapTexts(value: unknown, replace: (text: string) => unknown): unknown {
  if (typeof value === 'string') return replace(value);
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, replace));
  if (!isRecord(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [asText(replace(key)), mapTexts(item, replace)]),
  );
}
