// What `check` must know of a bucket API, beyond what admission needs.
import type { Json } from './json.js';
import type { Bucket, Ref } from './objects.js';
import type { Policy } from './policy.js';
import type { BucketType, PolicyField, ResourceType, StorageClassType } from './resource-type.js';

/** A class is read for the policy and the driver that it gives to claims or accesses. */
export interface ClassType {
  role: 'class';
  kind: string;
  group: string;
  versions: readonly string[];
  namespaced: false;
  driverPath: readonly string[];
  /** For a kind that other APIs use too: whether a class of this driver may be one for buckets. */
  mayBeOurs?: (driver: string) => boolean;
  /** The resource as which the rules read it, if they do. */
  readAs?: StorageClassType;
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
  /** For a claim whose name decides its bucket's: the object that its controller makes, but for policy and driver. */
  bucketFor?: (claim: Ref, className: string, bucketId: string) => Json;
  /** Whether the policy lists the driver that it names, or that its class does. */
  isListed?: (driver: string, policy: Policy) => boolean;
  /** The driver that stands in for one that is not known: the listed one with which most can be lost. */
  worstDriver?: (policy: Policy) => string | undefined;
  /** For a driver that the policy could list and does not: what to tell the reader. '' is a driver that is not known. */
  unlistedNote?: (driver: string) => string;
  madeByController?: (bucket: Bucket) => boolean;
}
