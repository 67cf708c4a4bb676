// What a provider tells the guard about each of its resources. Whatever is optional has an ordinary answer.
import type { Cel, CelObject } from './cel.js';
import type { Holder } from './holder.js';
import type { Json } from './json.js';
import type {
  Access,
  Bucket,
  Claim,
  Common,
  Definition,
  Named,
  Namespace,
  Resource,
  StorageClass,
} from './objects.js';
import type { Policy } from './policy.js';
import type { Command, Remedy } from './remedy.js';
import type {
  DestructiveEdit,
  LeftoverFacts,
  StorageCluster,
  StorageWords,
  Volume,
  Workload,
} from './storage.js';
import type { View, World } from './view.js';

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
  newKey: (bucketId: string, holder: Holder, world: World) => Remedy;
}

/** `label`: its driver is not listed, so only its protect label counts, and what it does to a covered bucket. */
export type Coverage = 'full' | 'label' | 'none';

export interface TypeQuestions<Facts> {
  coverage?(object: Facts, world: World): Coverage;
  /** For a controller that the policy lists with its driver, and not under `controllers`. */
  isOwnController?(username: string, object: Facts, world: World): boolean;
  /** What to tell a refused service account that may be such a controller. Undefined for the ordinary hint. */
  controllerHint?(username: string, policy: Policy, isFinalizing: boolean): Remedy[] | undefined;
  /** What its controllers delete with it. */
  takes?(object: Facts, world: World): Resource[];
  /** Its controller deletes it only to finish a deletion that was judged elsewhere, so its label must not stop that. */
  isCleanup?(object: Facts): boolean;
  /** The objects that have to find this one, and cannot by its name. Their types are in `refersTo`. */
  references?(object: Facts): (Named | undefined)[];
}

/** What the API server can tell from a request alone, as CEL. Each is the twin of a question. */
export interface TypeTerms {
  /** False for a policy under which none of its objects is covered. */
  enabled?: Cel;
  mayBeCovered?: Cel;
  /** Its protect label and the probe's count even where `mayBeCovered` is false. */
  isCoveredByLabel?: boolean;
  /** False for a policy under which only its label counts. */
  mayBeListed?: Cel;
  /** False where an outage must not stall its finalizers, because it may belong to an unlisted driver. */
  isSurelyCovered?: Cel;
  byOwnController?: Cel;
  mayBeCleanup?: Cel;
  mayPurge?: (side: CelObject) => Cel;
  /** The request does not show the namespace of the object's claim. */
  hidesHome?: Cel;
  /** For a new claim that names no bucket. */
  mayCollide?: Cel;
}

export interface TypeOf<Facts extends Common & { role: string }> extends TypeQuestions<Facts> {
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
  /** Other people have objects of this resource too. Only those with these labels are listed, watched and judged. */
  labels?: Readonly<Record<string, string>>;
  /** A command does without these, and says so, if its caller may not list them. */
  isOptional?: boolean;
  /** Where its objects name their driver. */
  driverPath?: readonly string[];
  refersTo?: () => readonly ResourceType[];
  /** A spec that its schema accepts. `doctor` probes the guard with a dry-run create of it, so the type must be namespaced. */
  probeSpec?: Json;
  cel?: TypeTerms;
  read(object: Json, namespace: string): Omit<Facts, keyof Common | 'role' | 'type'>;
}

/** A field that ties an object to its data. Only a controller may change it once the bucket has an ID. */
export interface LockedField {
  name: string;
  isChanged: (stored: Bucket, next: Bucket) => boolean;
  changed: Cel;
  /** For a field outside spec and status: a cheap test that it changed. */
  unusual?: Cel;
  /** What to do instead. */
  advice?: string;
}

/** The field that says Delete or Retain. */
export interface PolicyField {
  path: readonly string[];
  /** What leaving it out comes to: '' if the controller then does neither. */
  fallback: 'Delete' | 'Retain' | '';
  /** The schema fills in the fallback before the guard is asked. */
  isDefaulted?: boolean;
  /** The schema takes any text, and all but `Delete` acts as Retain. */
  isLenient?: boolean;
}

export interface BucketType extends TypeOf<Bucket> {
  words: Words & {
    /** The kind, as people tell it from its namesakes. */
    title: string;
    /** How data that was retained gets an object again. */
    readopt: string;
    /** What people call a controller's own record of another bucket object. */
    record?: string;
    /** Why a controller might try to change the policy. */
    policyRewritten?: string;
  };
  policy: PolicyField;
  /** Where its API counts a bucket's objects: how long the count takes to follow. */
  count?: { lag: string };
  /** Its objects are made for claims, and name theirs here. */
  claimPath?: readonly string[];
  /** The status that its controller writes just before a purge. Without this, the purge follows its DELETE. */
  purgeFollows?: { path: readonly string[]; value: string };
  /** Its controller writes it afresh at times, without what people have set on it. */
  isRewritten?: boolean;
  /** Names the storage in which the IDs of that driver's buckets are unique. */
  storageOf(driver: string): string;
  holderOf?(bucket: Bucket, world: World): Holder;
  /** Whether it stands for a bucket yet. Until then its locked fields may change. */
  isLocked(bucket: Bucket): boolean;
  lockedFields: readonly LockedField[];
  /** Where its spec names an existing bucket to adopt. */
  adoptedIdPath?: readonly string[];
  /** The manifest that gives its data an object again. `object` is what was stored, or {} if that is not known. */
  adoption(bucket: Bucket, object: Json, record: Bucket | undefined): Json;
  cel: TypeTerms & {
    isLocked: Cel;
    /** `mayBe` is the cheap start of `is`. */
    record?: { mayBe: Cel; is: Cel; marksChanged: Cel };
    /** Where its lifecycle rules are. */
    lifecyclePath?: readonly string[];
    /** Where its `wantedAlias` is. */
    aliasPath?: readonly string[];
  };
}

/** A claim would come to another's bucket, or to the object that stands for that. */
export interface Collision {
  over: 'bucket' | 'object';
  other: Claim | Bucket;
}

export interface ClaimType extends TypeOf<Claim> {
  words: Words;
  bucketType: () => BucketType;
  /** By default, the bucket that it names, if that is bound to it. */
  bucketOf?(claim: Claim, view: View): Bucket | undefined;
  /** For a terminating claim whose bucket is still live: what gets its controller to go on. */
  wake?(claim: Claim): Remedy;
  /** Takes its controller's finalizer off the objects that it owns. */
  releaseOwned?(claim: Claim): Command;
  /** For a claim whose bucket is not known: whether it could get one that purges. */
  mayPurge?(policy: Policy): boolean;
  /** The fields by which it gets a bucket even if that has a claim, in the order of its `names`. */
  takesOverBy?: readonly (readonly string[])[];
  collisionOf?(claim: Claim, isNew: boolean, world: World): Collision | undefined;
  /** Where its `wantedId` and its `storageClass` are. Its controller obeys each only until it has a bucket. */
  wantedIdPath?: readonly string[];
  classPath?: readonly string[];
}

export interface AccessType extends TypeOf<Access> {
  words: Words & {
    /** For a key that anyone may strip once it is terminating: what that does, and how to revoke it by hand. */
    stripped?: { works: string; revoke: (keyId: string) => Remedy };
  };
  /** For keys with `grants`: those of which any one opens the bucket, for a key on the same storage. */
  grantsTo?(bucket: Bucket): string[];
  /** Whether the operator keeps the access's key alive, so that the bucket can still be emptied. */
  isHeldBy?(bucket: Bucket, access: Access): boolean;
  /** No controller will finish its deletion. */
  isOrphaned?(access: Access, view: View): boolean;
  /** Another driver's controller, which takes the access apart so far that its own could never finish it. */
  isTakenOverBy?(username: string, policy: Policy): boolean;
}

export interface ClusterType extends TypeOf<StorageCluster> {
  words: Words & StorageWords;
  destructiveEdits?: readonly DestructiveEdit[];
  /** That an update may change whether it `drains` or `ownsStorage`, or what it `connectsTo`. */
  roleMayChange?: Cel;
  /** The name of the CRD whose objects own its workloads. */
  nodeDefinition?: string;
}

export type VolumeType = TypeOf<Volume>;
export type WorkloadType = TypeOf<Workload>;
export type LeftoverType = TypeOf<LeftoverFacts>;
export type NamespaceType = TypeOf<Namespace>;
export type DefinitionType = TypeOf<Definition>;
export type StorageClassType = TypeOf<StorageClass>;

export type ResourceType =
  | BucketType
  | ClaimType
  | AccessType
  | ClusterType
  | VolumeType
  | WorkloadType
  | LeftoverType
  | NamespaceType
  | DefinitionType
  | StorageClassType;
export type Role = ResourceType['role'];

/** A type or an object whose deletion takes others with it. */
export function isContainer({ role }: { role: Role }): boolean {
  return role === 'cluster' || role === 'namespace' || role === 'definition';
}

/** A PVC or a StatefulSet, or its type. */
export const isStoragePart = ({ role }: { role: Role }): boolean => role === 'volume' || role === 'workload';

export const isApprovable = ({ role }: { role: Role }): boolean => role !== 'definition';

/** On a volume the label would refuse the controllers that must be able to delete it. */
export const isProtectable = (item: { role: Role }): boolean => isApprovable(item) && !isStoragePart(item);

/** For a list or a watch. */
export function labelSelectorOf({ labels }: ResourceType): string | undefined {
  return (
    labels &&
    Object.entries(labels)
      .map(([key, value]) => `${key}=${value}`)
      .join()
  );
}

/** A type or an object whose finalizers are guarded. */
export function isGuarded<T extends { role: Role }>(
  item: T,
): item is Extract<T, { role: 'bucket' | 'access' }> {
  return item.role === 'bucket' || item.role === 'access';
}

/** A bucket's own type, or the type of a claim's bucket. */
export function bucketTypeOf(type: ResourceType): BucketType | undefined {
  if (type.role === 'claim') return type.bucketType();
  return type.role === 'bucket' ? type : undefined;
}

/** As people write it, such as `deletionPolicy`. */
export const policyNameOf = ({ policy }: { policy: PolicyField }): string => policy.path.at(-1) ?? '';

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
