// What `check` must know of each bucket API, beyond what admission needs. A new API is a line in APIS.
import type { Json } from '../model/json.js';
import type { Bucket } from '../model/objects.js';
import type { BucketType, ResourceType } from '../model/resource-type.js';
import { COSI_V1ALPHA1_MANIFESTS } from './cosi-v1alpha1/manifests.js';
import { COSI_V1ALPHA2_MANIFESTS } from './garage/cosi-manifests.js';
import { GARAGE_MANIFESTS } from './garage/manifests.js';
import { CUSTOM_TYPES, findType } from './index.js';

export interface PolicyField {
  path: readonly string[];
  /** What leaving it out comes to. */
  fallback: 'Delete' | 'Retain';
  /** The schema takes any text, and all but `Delete` acts as the fallback. */
  isLenient?: boolean;
}

/** A class is read for the policy and the driver that it gives to claims or accesses. */
export interface ClassType {
  role: 'class';
  kind: string;
  group: string;
  versions: readonly string[];
  namespaced: false;
  hasSidecars?: boolean;
  driverPath: readonly string[];
}

export type ManifestType = ResourceType | ClassType;

/** A field whose change is refused as immutable, which a pipeline that forces answers with a delete. */
export interface ImmutableField {
  path: readonly string[];
  /** Its parts with their defaults filled in, each compared alone. Without this, the value as written. */
  partsOf?: (object: Json, namespace: string) => string[];
  /** It ties the object to its data, so a change is reported even where nothing forces. */
  binds?: boolean;
  /** It names the existing bucket to adopt. A rescue adds it, and newer operators let it be dropped. */
  adopts?: boolean;
}

export interface ManifestTraits {
  type: ManifestType;
  policy?: PolicyField;
  /** Where it names its class. */
  classRef?: { type: ClassType; path: readonly string[] };
  immutable?: readonly ImmutableField[];
  /** The written fields that the guard locks, where the schema does not. */
  locked?: readonly (readonly string[])[];
  /** Where a bucket gets the ID that locks them. */
  idPath?: readonly string[];
  /** Where a claim names an existing bucket, and where the controller notes the one that it got. */
  binding?: { type: BucketType; wantedPath: readonly string[]; boundPath: readonly string[] };
  madeByController?: (bucket: Bucket) => boolean;
}

const APIS = [GARAGE_MANIFESTS, COSI_V1ALPHA2_MANIFESTS, COSI_V1ALPHA1_MANIFESTS];

const TRAITS = new Map(APIS.flat().map((traits) => [traits.type, traits]));
const CLASS_TYPES = [...TRAITS.keys()].filter((type) => type.role === 'class');

/** Every type of a bucket API that `check` reads. */
export const API_TYPES: readonly ManifestType[] = [...CUSTOM_TYPES, ...CLASS_TYPES];
export const API_GROUPS = [...new Set(API_TYPES.map(({ group }) => group))];

export const traitsOf = (type: ManifestType): ManifestTraits => TRAITS.get(type) ?? { type };

export function findManifestType(group: string, version: string, kind: string): ManifestType | undefined {
  return (
    CLASS_TYPES.find(
      (type) => type.kind === kind && type.group === group && type.versions.includes(version),
    ) ?? findType(group, version, kind)
  );
}
