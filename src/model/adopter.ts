// What a provider fills in for `rescue`. Every rescue switches the old bucket object to Retain, waits for that object
// and its claim to go, and then creates the adopter's manifests in order, each once the one before is ready.
import type { Holder } from './holder.js';
import type { Json } from './json.js';
import type { Bucket, Claim, Ref } from './objects.js';
import type { Policy } from './policy.js';
import type { Remedy } from './remedy.js';
import type { BucketType, ClaimType } from './resource-type.js';

/** A resource that a rescue lists or writes. The guard need not cover it. */
export interface PlainResource {
  apiVersion: string;
  kind: string;
  plural: string;
}

/** What is known of a bucket that is to get an object again. */
export interface Remains {
  bucketId: string;
  /** Where the object that people manage is to be: the claim, if the API has claims. */
  home: Ref;
  /** What the type's `adoption` gave, and the old claim if that is known. Or the manifests of an earlier plan. */
  manifests: Json[];
  /** The cluster's objects of the adopter's `reads`. */
  found: Json[];
  /** The object that has the old bucket object's name now, with another bucket. */
  successor?: Bucket;
  cluster?: Ref;
  alias?: string;
  driver?: string;
}

/** A kind of object that a rescue creates. */
export interface AdoptingKind extends PlainResource {
  /** The fields of the spec that tie it to the bucket. They are patched onto an object that is there already. */
  binding: readonly string[];
  /** Nothing more is written to a new object until this holds. */
  isReady(stored: Json): boolean;
  /** Why an object that has the name cannot serve, for after "exists, and". Another bucket ID is noticed anyway. */
  conflict?(stored: Json, wanted: Json): string | undefined;
  /** What its controller makes under its name. An earlier object's have to go first, or the new one would get them. */
  owns?: readonly PlainResource[];
}

export interface Adopter {
  type: BucketType;
  /** Set if the last manifest is a claim. */
  claimType?: ClaimType;
  kinds: readonly AdoptingKind[];
  /** What `manifests` has to see, such as classes. */
  reads?: PlainResource;
  /** The objects that take the bucket back with Retain, in order. `notes` say what could not come along. */
  manifests(remains: Remains): { manifests: Json[]; notes: string[] };

  /** What adopting with that last manifest does to the bucket. It is said before anything else. */
  cost?(bucket: Bucket, home: Json): string | undefined;
  /** Why an adoption that succeeds does not show that the data is there. */
  caution?(bucket: Bucket, policy: Policy): string | undefined;
  /** For storage that may purge: what became of a bucket that went and left no trace. */
  tooLate?(policy: Policy): string;
  /** Why a holder of this provider cannot come back as what it is. */
  cannotAdopt?(holder: Holder): string | undefined;
  /** Why an old object may be slow to go although it is Retain, and what hastens it. */
  whyWaiting?(old: Bucket | Claim): Remedy[];
  /** Its controller may never finish: how long it gets before `rescue` removes the old objects' finalizers. */
  releaseAfterMs?: number;

  /** The ID of the bucket that an operator's error says is in a new object's way. */
  collidesWith?(error: string): string | undefined;
  /** What a webhook's refusal of a create holds, beside another object's name, if that object has the bucket. */
  duplicateMark?: string;
  /** What mends a webhook's refusal or an operator's error. */
  remedies?(error: string, bucket: Bucket): Remedy[] | undefined;
  /** For a file with no end mark: whether no value in the manifest shows signs of a cut. */
  looksWhole?(manifest: Json): boolean;

  /** Where keys are objects that can outlive a bucket's, how to find them. Otherwise, what became of the credentials. */
  keys: (PlainResource & { opens(key: Json, bucket: Bucket, manifest: Json): boolean }) | string;
  /** What shows the storage's buckets and their IDs, for before "shows". */
  listing: string;
  /** How to see whether the data is there. The ID may be ''. */
  findRemedy(bucketId: string): Remedy;
  revokeRemedy(keyId: string): Remedy;
}

export const ofKind = (manifests: Json[], kind: string): Json =>
  manifests.find((manifest) => manifest.kind === kind) ?? {};
