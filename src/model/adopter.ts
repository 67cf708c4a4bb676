// What `rescue` needs to know of a kind that can take an existing bucket back.
import type { Json } from './json.js';
import type { Bucket, Ref } from './objects.js';
import type { Policy } from './policy.js';
import type { Remedy } from './remedy.js';
import type { BucketType, ClaimType } from './resource-type.js';

/** What is known of a bucket apart from its manifest. */
export interface Whereabouts {
  cluster?: Ref;
  alias?: string;
  driver?: string;
}

/** For an API whose buckets are used through a claim, which is created once the bucket is ready. */
export interface ClaimAdopter {
  type: ClaimType;
  /** The claim for a bucket's manifest. `old` is the claim that it had, or {} if that is not known. */
  manifest(bucket: Json, old: Json): Json;
  /** The field of a claim's spec that binds it. */
  binding(bucketName: string): Json;
  /** Of a stored bucket or claim. */
  isReady(object: Json): boolean;
  /** Why an adoption that succeeds does not show that the data is there. */
  caution(bucket: Bucket, policy: Policy): string;
  /** What became of a bucket that went and left no trace. */
  tooLate(policy: Policy): string;
  /** What became of the claim's credentials. */
  accessNote: string;
}

export interface Adopter {
  type: BucketType;
  /** The types whose data it adopts, its own included. */
  adopts: readonly BucketType[];
  /** The fields of a spec that bind it to the bucket, with Retain. */
  binding(bucketId: string): Json;
  /** The manifest under the name `to`, or with its claim there, still on the same cluster and alias. `notes` say what could not come along. */
  place(manifest: Json, to: Ref, known: Whereabouts): { manifest: Json; notes: string[] };
  /** For a file with no end mark: whether no value in the manifest shows signs of a cut. */
  looksWhole(manifest: Json): boolean;
  /** The ID of the bucket that an operator's error says is in a new object's way. */
  collidesWith(error: string): string | undefined;
  /** Whether a create was refused only because `old` still has the bucket. */
  isDuplicateOf(refusal: string, old: Bucket): boolean;
  /** What mends a webhook's refusal, which may involve its cluster's namespace. */
  remedies(refusal: string, bucket: Bucket): Remedy[] | undefined;
  /** Where keys are objects that can outlive a bucket's. */
  keys?: {
    apiVersion: string;
    kind: string;
    plural: string;
    opens(key: Json, bucket: Bucket, manifest: Json): boolean;
  };
  /** What shows the storage's buckets and their IDs, for before "shows". */
  listing: string;
  /** How to see whether the data is there. The ID may be ''. */
  findRemedy(bucketId: string): Remedy;
  revokeRemedy(keyId: string): Remedy;
  claims?: ClaimAdopter;
}
