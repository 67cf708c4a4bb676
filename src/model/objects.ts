// The facts that the rules use about each kind. They are small, so that thousands can be held at once.
import type { ContainerKind, Kind } from './kinds.js';
import type { Report, Usage } from './report.js';

/** `namespace` is '' for a cluster-scoped object. */
export interface Ref {
  namespace: string;
  name: string;
}

export interface Named extends Ref {
  kind: Kind;
}

interface Common extends Ref {
  uid: string;
  resourceVersion: string;
  finalizers: readonly string[];
  terminating: boolean;
  /** As written, and so perhaps unreadable. */
  deletedAt: string;
  protected: boolean;
  probe: boolean;
  hasAnnotations: boolean;
  /** The force-teardown annotation, trimmed. */
  forceNote: string;
}

interface BucketFacts extends Common {
  /** Delete when the field is missing. Any other stored value is kept as it is. */
  policy: string;
  hasPolicy: boolean;
  bucketId: string;
  report: Report;
}

export interface GarageBucket extends BucketFacts {
  kind: 'GarageBucket';
  /** `spec.bucketId`: the existing Garage bucket that it adopts. */
  adoptedId: string;
  cluster: Ref;
  usage: Usage | undefined;
  /** The COSI Bucket that its marks name. That Bucket may be gone. */
  shadowOf: string | undefined;
}

export interface CosiBucket extends BucketFacts {
  kind: 'Bucket';
  driver: string;
  claim: Ref & { uid: string };
  claimDeleted: boolean;
  clusterNamespace: string;
}

export interface BucketAccess extends Common {
  kind: 'BucketAccess';
  driver: string;
  keyId: string;
  buckets: { name: string; bucketId: string; claimName: string }[];
  report: Report;
}

export interface BucketClaim extends Common {
  kind: 'BucketClaim';
  bucketName: string;
}

export interface Container extends Common {
  kind: ContainerKind;
}

export type AnyBucket = GarageBucket | CosiBucket;
export type Guarded = AnyBucket | BucketAccess;
export type Resource = Guarded | BucketClaim | Container;
export type ResourceOf<K extends Kind> = K extends ContainerKind ? Container : Extract<Resource, { kind: K }>;

export function isBucket(object: Resource): object is AnyBucket {
  return object.kind === 'GarageBucket' || object.kind === 'Bucket';
}

export function isGuarded(object: Resource): object is Guarded {
  return isBucket(object) || object.kind === 'BucketAccess';
}

export function refKey({ namespace, name }: Ref): string {
  return namespace === '' ? name : `${namespace}/${name}`;
}

export function objectKey(object: Named): string {
  return `${object.kind} ${refKey(object)}`;
}

export function cosiBucketNamed(name: string): Named {
  return { kind: 'Bucket', namespace: '', name };
}

/** The Garage bucket behind the object, or '' if none is known. */
export function bucketIdOf(object: Resource): string {
  if (object.kind === 'GarageBucket') return object.bucketId || object.adoptedId;
  if (object.kind === 'BucketAccess') return object.buckets[0]?.bucketId ?? '';
  return object.kind === 'Bucket' ? object.bucketId : '';
}
