// The one answer to "what is this bucket". People see one bucket where Kubernetes may have three objects:
// a claim, its Bucket, and the shadow that the operator keeps for that.
import {
  bucketIdOf,
  objectKey,
  type Bucket,
  type Claim,
  type StorageCluster,
  type Named,
  type Resource,
  type Usage,
} from '../model/objects.js';
import { isBound, isShadowOf } from '../model/relations.js';
import type { BucketType } from '../model/resource-type.js';
import type { ClusterView } from './view.js';

/** Each part is looked up when it is asked for, so that a request needs only the resources that it reads. */
export class LogicalBucket {
  constructor(
    /** The object by which it was reached. */
    readonly object: Bucket,
    private readonly view: ClusterView,
  ) {}

  static ofClaim(claim: Claim, view: ClusterView): LogicalBucket | undefined {
    const bucket = view.get(claim.bucket);
    return bucket && (claim.deletesByName === true || isBound(claim, bucket))
      ? new LogicalBucket(bucket, view)
      : undefined;
  }

  /** The bucket that the object is a shadow of. Once that is gone, the object is an ordinary bucket. */
  get owner(): Bucket | undefined {
    return this.object.shadowOf && this.view.get(this.object.shadowOf);
  }

  /** Like `owner`, but also when it cannot be told whether that is gone. */
  get ownerName(): Named<BucketType> | undefined {
    const { shadowOf } = this.object;
    if (!shadowOf) return undefined;
    const { value, stale } = this.view.checking(() => this.owner);
    return (value ?? stale) ? shadowOf : undefined;
  }

  /** The object whose policy decides what becomes of the data. */
  get primary(): Bucket {
    return this.owner ?? this.object;
  }

  get policy(): string {
    return this.primary.policy;
  }

  get claim(): Claim | undefined {
    const { primary } = this;
    const claim = primary.claim && this.view.get(primary.claim);
    return claim && isBound(claim, primary) ? claim : undefined;
  }

  get shadow(): Bucket | undefined {
    const { object } = this;
    if (object.shadowOf) return this.ownerName && object;
    if (object.bucketId === '') return undefined;
    const isShadow = (other: Resource): other is Bucket =>
      other.role === 'bucket' && isShadowOf(other, object);
    return this.view.referrers(object).find(isShadow);
  }

  get usage(): Usage | undefined {
    return this.object.shadowOf ? this.object.usage : (this.object.usage ?? this.shadow?.usage);
  }

  /** By the last count, or because the storage has refused to delete it. */
  get holdsData(): boolean {
    const wasRefused = ({ terminating, report }: Bucket): boolean => terminating && report.notEmpty;
    return this.usage !== undefined || wasRefused(this.object) || wasRefused(this.primary);
  }

  /** The objects whose protect label covers it. */
  get protectors(): Resource[] {
    return [this.claim, this.primary, this.shadow].filter(
      (part): part is Claim | Bucket => part?.protected === true,
    );
  }

  get alias(): string | undefined {
    return this.object.alias ?? this.shadow?.alias;
  }

  /**
   * Its cluster is in another namespace, which is terminating or gone. The operator's credentials went with
   * that, and so did the grant without which it refuses any change of spec, Retain included.
   */
  get clusterUnreachable(): boolean {
    const { cluster, namespace } = this.object;
    if (!cluster || cluster.namespace === namespace || this.ownerName) return false;
    const { value, stale } = this.view.checking(() => this.view.namespace(cluster.namespace));
    return value ? value.terminating : !stale;
  }

  /** The terminating cluster that takes its storage, whatever the policy says. */
  get storageGoing(): StorageCluster | undefined {
    const seen = new Set<StorageCluster>();
    let next = (this.object.cluster ? this.object : this.shadow)?.cluster;
    for (
      let cluster;
      next && (cluster = this.view.lastKnown(next)) && !seen.has(cluster);
      next = cluster.connectsTo
    ) {
      if (cluster.terminating && cluster.ownsStorage) return cluster;
      seen.add(cluster);
    }
    return undefined;
  }

  /** The operator would not notice if it were emptied. */
  get cutOff(): boolean {
    return this.object.report.cutOff || this.primary.report.cutOff;
  }
}

/** The other live objects that have the bucket which this one adopts. */
export function holdersOf(adopter: Bucket, view: ClusterView): Bucket[] {
  if (adopter.adoptedId === '') return [];
  // Among many drivers an ID may be just a name, which two of them can share.
  const storeOf = ({ type, driver }: Bucket): string | undefined =>
    type.hasSidecars ? driver?.toLowerCase() : undefined;
  return view.types
    .flatMap((type) =>
      type.role === 'bucket' && type.hasSidecars === adopter.type.hasSidecars ? view.list(type) : [],
    )
    .filter((other) => storeOf(other) === storeOf(adopter))
    .filter(
      (other) =>
        bucketIdOf(other) === adopter.adoptedId &&
        !other.terminating &&
        objectKey(other) !== objectKey(adopter),
    );
}
