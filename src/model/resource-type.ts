// What a bucket API tells the guard about each of its resources. src/providers has one folder for each API.
import type { Cel, Side } from './cel.js';
import type { Json } from './json.js';
import type { Access, Bucket, Claim, StorageCluster, Common, Definition, Namespace } from './objects.js';

/** How messages speak of an API's world. */
export interface Words {
  /** Where data lives, for after "in". */
  storage: string;
  /** What holds the data there. */
  bucket: string;
  /** What cleans up after a delete, with its article. */
  operator: string;
  /** Who belongs in the policy's `controllers`. */
  controllers: string;
  /** How to get credentials for emptying a bucket, whose own are often gone by then. */
  newKey: (bucketId: string) => { say: string; run: string[] };
}

interface TypeOf<Facts extends Common & { role: string }> {
  role: Facts['role'];
  kind: string;
  group: string;
  /** The versions to read it in, best first. */
  versions: readonly [string, ...string[]];
  /** Its other versions are another API, with other fields. */
  exactVersion?: boolean;
  plural: string;
  shortNames: readonly string[];
  namespaced: boolean;
  /** Guarded on a bucket, a claim or an access. On a container, the one that makes it wait for its contents. */
  finalizers: readonly string[];
  /**
   * Its API has many drivers, each listed with its sidecar. A sidecar deletes a bucket with its claim whatever the
   * policy, and the claim's accesses before that. Only a bucket names its driver.
   */
  hasSidecars?: boolean;
  /** Where its objects name their driver. Without it, and without sidecars, all of them are covered. */
  driverPath?: readonly string[];
  /** The types whose objects its own name as their cluster, are the shadows of, or are found by. */
  refersTo?: () => readonly ResourceType[];
  /** A spec that its schema accepts. `doctor` probes the guard with a dry-run create of it, so the type must be namespaced. */
  probeSpec?: Json;
  read(object: Json, namespace: string): Omit<Facts, keyof Common | 'role' | 'type'>;
}

/** A field that ties an object to its data. Only a controller may change it once the bucket has an ID. */
export interface LockedField {
  name: string;
  isChanged: (stored: Bucket, next: Bucket) => boolean;
  changed: Cel;
  /** What to do instead. */
  advice?: string;
}

export interface BucketType extends TypeOf<Bucket> {
  words: Words & {
    /** The kind, as people tell it from its namesakes. */
    title: string;
    /** How data that was retained gets an object again. */
    readopt: string;
    /** Why a controller might try to change the policy. */
    policyRewritten?: string;
  };
  /** What a missing policy means. */
  defaultPolicy: 'Delete' | 'Retain';
  /** The schema fills in a missing policy before the guard is asked. */
  schemaDefaultsPolicy: boolean;
  /** Its objects are made for claims, and name theirs here. */
  claimPath?: readonly string[];
  /** With Retain the operator only drops its finalizer, so anyone may. */
  releasesOnRetain: boolean;
  /** It has no count and no error, so nothing shows a bucket empty, or a deletion stalled. */
  reportsNothing?: boolean;
  /** Whether it stands for a bucket yet. Until then its locked fields may change. */
  isLocked(bucket: Bucket): boolean;
  lockedFields: readonly LockedField[];
  /** Where its spec names an existing bucket to adopt. */
  adoptedIdPath?: readonly string[];
  /** The manifest that gives its data an object again. `object` is what was stored, or {} if that is not known. */
  adoption(bucket: Bucket, object: Json, shadow: Bucket | undefined): Json;
  /** Conditions on the stored object. */
  cel: {
    isLocked: Cel;
    reportsObjects: Cel;
    isShadow: Cel;
    shadowMarksChanged: Cel;
    /** Its lifecycle rules, as an optional. */
    lifecycle?: (side: Side) => string;
  };
}

export interface ClaimType extends TypeOf<Claim> {
  words: Words;
  /** The fields by which it gets a bucket even if that has a claim, in the order of its `names`. */
  takesOverBy?: readonly (readonly string[])[];
}

export interface AccessType extends TypeOf<Access> {
  words: Words;
  /** Whether the operator keeps the access's key alive, so that the bucket can still be emptied. */
  isHeldBy(bucket: Bucket, access: Access): boolean;
}

export interface ClusterType extends TypeOf<StorageCluster> {
  words: Words;
}

export type NamespaceType = TypeOf<Namespace>;

export interface DefinitionType extends TypeOf<Definition> {
  /** The names of the CRDs that are guarded. */
  guarded: readonly string[];
}

export type ResourceType = BucketType | ClaimType | AccessType | ClusterType | NamespaceType | DefinitionType;
export type Role = ResourceType['role'];

/** A type or an object whose deletion takes others with it. */
export function isContainer({ role }: { role: Role }): boolean {
  return role === 'cluster' || role === 'namespace' || role === 'definition';
}

/** A type or an object whose finalizers are guarded. */
export function isGuarded<T extends { role: Role }>(
  item: T,
): item is Extract<T, { role: 'bucket' | 'access' }> {
  return item.role === 'bucket' || item.role === 'access';
}

/** The unambiguous name for kubectl, which is also the name of a custom resource's CRD. */
export function resourceName({ plural, group }: Pick<ResourceType, 'plural' | 'group'>): string {
  return group === '' ? plural : `${plural}.${group}`;
}

export function apiVersionOf({ group, versions }: ResourceType, version = versions[0]): string {
  return group === '' ? version : `${group}/${version}`;
}

export function finalizersPath({ role }: ResourceType): string[] {
  return [role === 'namespace' ? 'spec' : 'metadata', 'finalizers'];
}
