// The facts that the rules use about each object. They are small, so that every replica can hold them all.
import type { Approval } from './approval.js';
import type { Expiry } from './expiry.js';
import type {
  AccessType,
  BucketType,
  ClaimType,
  ClusterType,
  DefinitionType,
  NamespaceType,
  ResourceType,
  StorageClassType,
} from './resource-type.js';
import type { LeftoverFacts, StorageCluster, Volume, Workload } from './storage.js';

/** `namespace` is '' for a cluster-scoped object. */
export interface Ref {
  namespace: string;
  name: string;
}

export interface Named<Type extends ResourceType = ResourceType> extends Ref {
  type: Type;
}

export interface Common extends Ref {
  uid: string;
  resourceVersion: string;
  finalizers: readonly string[];
  terminating: boolean;
  /** As written, and so perhaps unreadable. */
  deletedAt: string;
  /** It is live, and its own label protects it. */
  protected: boolean;
  /** It has that label, live or not. */
  labelled: boolean;
  /** Its label is `false`, which lifts protection by default. */
  optedOut: boolean;
  /** As written. impact/confirmation.ts says whether it counts. */
  approval: Approval | undefined;
  probe: boolean;
  hasAnnotations: boolean;
  /** The force-teardown annotation, trimmed, or '' if that gives no reason. */
  forceNote: string;
  /** Undefined for a type that does not name one. */
  driver: string | undefined;
}

export interface Usage {
  objects: number;
  bytes: number | undefined;
}

/** What the operator last reported about an object. */
export interface OperatorReport {
  /** Its last reconcile failed, so whatever else it reports may be old. */
  readonly failing: boolean;
  /** The storage refused to delete the bucket. */
  readonly notEmpty: boolean;
  readonly lastError: string;
  /** The bucket that an access says it waits for ('' if unnamed). Stays after that bucket is gone. */
  readonly waitingFor: string | undefined;
  /** No retry clears the error. */
  readonly permanent: boolean;
  readonly unauthorized: boolean;
  /** The operator would not notice if the bucket were emptied. */
  readonly cutOff: boolean;
  /** The operator refuses it the bucket that it adopts, and would let it go without touching that. */
  readonly fenced: boolean;
}

export const NOTHING_REPORTED: OperatorReport = {
  failing: false,
  notEmpty: false,
  lastError: '',
  waitingFor: undefined,
  permanent: false,
  unauthorized: false,
  cutOff: false,
  fenced: false,
};

export interface Bucket extends Common {
  role: 'bucket';
  type: BucketType;
  /** The API's default when the field is missing. Any other stored value is kept as it is. */
  policy: string;
  /** The stored value, in an API where `policy` is only what that acts as. */
  writtenPolicy?: string;
  hasPolicy: boolean;
  /** The ID in its status. */
  bucketId: string;
  /** The ID of the existing bucket that its spec adopts. */
  adoptedId: string;
  /** Its name for S3 clients, if known. */
  alias?: string;
  /** The name that its spec asks for. */
  wantedAlias?: string;
  /** The keys that it names itself, in its API's own terms. */
  grants?: readonly string[];
  report: OperatorReport;
  /** Undefined if it has none. */
  expiries?: Expiry[];
  usage?: Usage;
  cluster?: Named<ClusterType>;
  claim?: Named<ClaimType> & { uid: string };
  claimDeleted?: boolean;
  storageClass?: Named<StorageClassType>;
  /** Which of its driver's object stores it is in, if that is known. */
  store?: string;
  /** Its status is the one in its type's `purgeFollows`. */
  released?: boolean;
  /** The bucket of another API that this is only the controller's own record of. That one may be gone. */
  recordOf?: Named<BucketType>;
}

export interface Access extends Common {
  role: 'access';
  type: AccessType;
  keyId: string;
  /** For a key that is made on a storage cluster, and not for a claim. */
  cluster?: Named<ClusterType>;
  /** It opens a bucket for which its type's `grantsTo` gives one of these. */
  grants?: ReadonlySet<string>;
  /** In an API where it names only this, and no bucket. */
  claim?: Named<ClaimType>;
  buckets: (Named<BucketType> & { bucketId: string; claimName: string })[];
  report: OperatorReport;
}

export interface Claim extends Common {
  role: 'claim';
  type: ClaimType;
  bucket: Named<BucketType>;
  /** What the fields in its type's `takesOverBy` name. */
  names?: Named<BucketType>[];
  /** The ID that its spec gives to its bucket. */
  wantedId?: string;
  storageClass?: Named<StorageClassType>;
}

export interface StorageClass extends Common {
  role: 'storageClass';
  type: StorageClassType;
  policy: string;
  /** The bucket that its claims get access to, in place of a new one. */
  existingBucket: string;
  store: string;
}

export interface Namespace extends Common {
  role: 'namespace';
  type: NamespaceType;
}

/** A CustomResourceDefinition. */
export interface Definition extends Common {
  role: 'definition';
  type: DefinitionType;
  defines: readonly ResourceType[];
  /** The storage clusters whose workloads go with its objects. */
  takesNodesOf: readonly ClusterType[];
  /** It is the guard's own, for Leftovers. */
  keepsLeftovers: boolean;
}

export type Guarded = Bucket | Access;
export type Resource =
  | Guarded
  | Claim
  | StorageCluster
  | Volume
  | Workload
  | LeftoverFacts
  | Namespace
  | Definition
  | StorageClass;
export type ResourceOf<Type extends ResourceType> = Extract<Resource, { role: Type['role'] }>;

export const revisionOf = ({ resourceVersion }: Common): number => Number(resourceVersion);

export function refKey({ namespace, name }: Ref): string {
  return namespace === '' ? name : `${namespace}/${name}`;
}

/** Two APIs that share a kind also share its CRD, so no cluster has both. */
export function objectKey(object: Named): string {
  return `${object.type.kind} ${refKey(object)}`;
}

/** The bucket in the storage that is behind the object, or '' if none is known. */
export function bucketIdOf(object: Resource): string {
  if (object.role === 'bucket') return object.bucketId || object.adoptedId;
  return object.role === 'access' ? (object.buckets[0]?.bucketId ?? '') : '';
}

/** As far as the object itself tells. `homeOf` also finds a claim that the object does not name. */
export function homeNamespace(object: Resource): string {
  if (object.role === 'namespace') return object.name;
  return (object.role === 'bucket' ? object.claim?.namespace : undefined) ?? object.namespace;
}
