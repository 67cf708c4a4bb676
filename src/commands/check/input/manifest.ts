// One object that matters, with where it is written and what its pipeline does with it.
import { isDeepStrictEqual } from 'node:util';
import { InputError } from '../../../config/text-file.js';
import { at, isRecord, textAt, type Json } from '../../../model/json.js';
import type { ManifestType } from '../../../model/manifest-traits.js';
import { PROTECT_LABEL } from '../../../model/names.js';
import { refKey, type Ref } from '../../../model/objects.js';
import { resourceName } from '../../../model/resource-type.js';
import { CUSTOM_TYPES, DEFINITION } from '../../../providers/index.js';
import { API_TYPES, findManifestType, traitsOf } from '../../../providers/manifests.js';
import { hasAction, UNRENDERED, type Parsed } from '../../../gitops/files/documents.js';
import { BUCKET_GROUPS } from '../../../gitops/files/kinds.js';
import type { Removal } from '../../../gitops/pipeline/removals.js';
import { policyFault, type PolicyFault } from './policy-field.js';

/** What the pipeline that applies an object does with it. */
export interface Delivery extends Partial<Removal> {
  /** In the base: it is not deleted although it left. This takes the object's own marks into account. */
  spared?: boolean;
  /** In the head: what deletes it when a change is refused. */
  forcedBy?: string;
  /** In the head: what deletes it to apply any change. */
  recreatedBy?: string;
}

export interface Manifest extends Ref {
  type: ManifestType;
  kind: string;
  object: Json;
  file: string;
  /** Also the line of each immutable or locked field, by its dotted path. */
  lines: { object: number; policy: number; [field: string]: number };
  policyFault: (PolicyFault & { line: number }) | undefined;
  /** Undefined where no pipeline is known. */
  delivery?: Delivery;
}

export const identityOf = (manifest: Ref & { kind: string }): string =>
  `${manifest.kind} ${refKey(manifest)}`;

const unrendered = (file: string, line: number): InputError => new InputError(file, line, UNRENDERED);

const METADATA_FIELDS = [
  ['metadata', 'name'],
  ['metadata', 'namespace'],
  ['metadata', 'labels', PROTECT_LABEL],
];
const BUCKET_KINDS = API_TYPES.filter(({ role }) => ['bucket', 'claim', 'access'].includes(role)).map(
  ({ kind }) => kind,
);

/** A class of another driver, or the CRD of another API. */
function isForOthers(type: ManifestType, object: Json): boolean {
  if (type.role === 'class') return type.mayBeOurs?.(textAt(object, ...type.driverPath)) === false;
  return type === DEFINITION && !CUSTOM_TYPES.map(resourceName).includes(textAt(object, 'metadata', 'name'));
}

/** Undefined for an object that does not matter. `namespace` is for one that states none. */
export function manifestOf(parsed: Parsed, file: string, namespace: string): Manifest | undefined {
  const type = typeOf(parsed, file);
  if (type === undefined || isForOthers(type, parsed.object)) return undefined;

  const { lineOf } = parsed;
  const object = withTextScalars(parsed.object) as Json;
  assertReadable(type, { ...parsed, object }, file);
  const name = textAt(object, 'metadata', 'name') || textAt(object, 'metadata', 'generateName');
  if (name === '')
    throw new InputError(file, lineOf('metadata'), `this ${type.kind} has no metadata.name. Add it`);

  const { policy, immutable = [], locked = [] } = traitsOf(type);
  const fixed = [...immutable.map(({ path }) => path), ...locked];
  const fault = policy || type.role === 'claim' ? policyFault(object, policy) : undefined;
  return {
    type,
    kind: type.kind,
    name,
    namespace: type.namespaced ? textAt(object, 'metadata', 'namespace') || namespace : '',
    object,
    file,
    lines: {
      ...Object.fromEntries(fixed.map((path) => [path.join('.'), lineOf(...path)])),
      object: lineOf(),
      policy: policy && at(object, ...policy.path) !== undefined ? lineOf(...policy.path) : lineOf(),
    },
    policyFault: fault && { ...fault, line: lineOf(...fault.path) },
  };
}

/** So that an unquoted `false` or `2024` equals a quoted one. What has neither is shared, not copied. */
function withTextScalars(value: unknown): unknown {
  if (typeof value === 'number' || typeof value === 'boolean') return String(value);
  if (typeof value !== 'object' || value === null) return value;
  const [keys, children] = [Object.keys(value), Object.values(value)];
  const texts = children.map(withTextScalars);
  if (texts.every((text, index) => text === children[index])) return value;
  return Array.isArray(value) ? texts : Object.fromEntries(keys.map((key, index) => [key, texts[index]]));
}

/** The fields that a verdict rests on, apart from the policy. */
function textFields(type: ManifestType): (readonly string[])[] {
  const { classRef, immutable = [], locked = [], binding } = traitsOf(type);
  const binds = immutable
    .filter((field) => field.binds)
    .flatMap(({ path, partsOf }) => (partsOf ? ['name', 'namespace'].map((key) => [...path, key]) : [path]));
  return [
    ...METADATA_FIELDS,
    ...binds,
    ...locked,
    type.driverPath,
    classRef?.path,
    binding?.wantedPath,
  ].filter((path) => path !== undefined);
}

function assertReadable(type: ManifestType, { object, lineOf, repeats }: Parsed, file: string): void {
  const { policy } = traitsOf(type);
  // Where a key comes before a `<<` that sets it too, kubectl takes the merged value and kustomize the other.
  const decisive = ['kind', ...(policy?.path ?? []), ...textFields(type).flat()];
  const duplicate = repeats.find(({ key, isMerged }) => !isMerged || decisive.includes(key));
  if (duplicate)
    throw new InputError(
      file,
      duplicate.line,
      `the key "${duplicate.key}" stands twice, or before a << that sets it too. Keep one, and put any << first`,
    );
  if (policy && hasAction(textAt(object, ...policy.path))) throw unrendered(file, lineOf(...policy.path));
  for (const path of textFields(type)) {
    const value = at(object, ...path);
    if (hasAction(textAt(object, ...path))) throw unrendered(file, lineOf(...path));
    if (typeof value === 'object' && value !== null)
      throw new InputError(file, lineOf(...path), `${path.join('.')} is not a string. Correct it`);
  }
  if (!isRecord(object.spec ?? {}))
    throw new InputError(file, lineOf('spec'), 'spec is not a map. Correct it, or substitute it first');
}

function typeOf(parsed: Parsed, file: string): ManifestType | undefined {
  const { object, lineOf, repeats } = parsed;
  const [kind, apiVersion] = [textAt(object, 'kind'), textAt(object, 'apiVersion')];
  const [version = '', group = ''] = apiVersion.split('/').reverse();
  // Two objects with no `---` between them read as the second alone.
  const joined = repeats.find(
    ({ key, line }) => key === 'kind' && repeats.some((d) => d.key === 'metadata' && d.line !== line),
  );
  if (joined)
    throw new InputError(file, joined.line, 'the key "kind" stands twice. Put --- between the two objects');
  if ((hasAction(kind) && apiVersion !== '') || (hasAction(apiVersion) && hasBucketKind(object)))
    throw unrendered(file, lineOf('kind'));
  if (isMisspelt(object, group)) {
    throw new InputError(
      file,
      lineOf(),
      'this may be a bucket, but its kind or the group in its apiVersion is missing or misspelt. Correct it',
    );
  }
  return apiVersion === '' ? undefined : findManifestType(group, version, kind);
}

function hasBucketKind(object: Json): boolean {
  const written = textAt(object, 'kind').toLowerCase();
  return isRecord(object.metadata) && BUCKET_KINDS.some((kind) => kind.toLowerCase() === written);
}

function isMisspelt(object: Json, group: string): boolean {
  if (!BUCKET_GROUPS.includes(group)) return group === '' && hasBucketKind(object);
  const kind = textAt(object, 'kind');
  if (hasBucketKind(object)) return !BUCKET_KINDS.includes(kind);
  return isRecord(object.metadata) && !/^[A-Z]\w*$/.test(kind);
}

/** Fails if the identity already has another definition. */
export function addManifest(manifests: Map<string, Manifest>, manifest: Manifest): void {
  const earlier = manifests.get(identityOf(manifest));
  const isLabelled = ({ object }: Manifest): boolean =>
    (at(object, 'metadata', 'labels', PROTECT_LABEL) ?? 'false') !== 'false';
  const comparable = ({ type, object }: Manifest): unknown => [type, { ...object, apiVersion: '' }];
  if (!earlier) manifests.set(identityOf(manifest), manifest);
  else if (manifest.type.role === 'namespace') {
    // Many charts declare the namespace that they share. It is protected if one of them says so.
    if (isLabelled(manifest) && !isLabelled(earlier)) manifests.set(identityOf(manifest), manifest);
  } else if (!isDeepStrictEqual(comparable(earlier), comparable(manifest))) {
    const remedy = 'Keep one. If one is a Kustomize patch, check the output of: kustomize build';
    const problem = `${identityOf(manifest)} is defined differently at ${earlier.file}:${earlier.lines.object}. ${remedy}`;
    throw new InputError(manifest.file, manifest.lines.object, problem);
  }
}
