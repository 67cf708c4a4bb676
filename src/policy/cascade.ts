// What a delete takes down with it. The walk is live, paged, and stops when its visitor has seen enough.
import { messageOf } from '../model/errors.js';
import { kindDefinedBy, type Kind } from '../model/kinds.js';
import {
  cosiBucketNamed,
  refKey,
  type BucketAccess,
  type BucketClaim,
  type CosiBucket,
  type GarageBucket,
  type Guarded,
  type Resource,
  type ResourceOf,
} from '../model/objects.js';
import { isBound, isOurs } from '../model/relations.js';
import type { Usage } from '../model/report.js';
import { isBlocked } from '../model/state.js';
import { getAll, getShadows, orAfter } from './lookups.js';
import type { Context } from './request.js';

export interface Taken {
  object: Guarded | BucketClaim;
  /** The claim or Bucket through which it was reached. */
  via?: Resource;
  /** The objects whose protect label covers it, itself included. */
  protectors: Resource[];
  /** Its data is at stake. */
  full?: boolean;
  usage?: Usage;
  /** Its GarageCluster goes too, and so Retain does not save it. */
  losesStorage?: boolean;
  /** On a shadow: its COSI Bucket, unless that is known to be gone. */
  ownerName?: string;
  owner?: CosiBucket;
}

/** Returns true once it has seen enough. */
export type Visitor = (taken: Taken[]) => boolean;

// COSI objects are joined to their relatives this many at a time. That bounds memory at a few MiB, while
// a pass over the relatives stays rare.
const JOIN_BATCH = 10_000;
const CLUSTERS_WAIT_MS = 1000;

/** Resolves to why the walk is incomplete, or to undefined. One failed look-up does not stop the others. */
export function walkCascade(root: Resource, context: Context, visitor: Visitor): Promise<string | undefined> {
  return new Promise((resolve, reject) => {
    new Walk(context, visitor, resolve).from(root).catch(reject);
  });
}

export function takenGarageBucket(bucket: GarageBucket, losesStorage = false): Taken {
  const counts = losesStorage || bucket.policy === 'Delete';
  return {
    object: bucket,
    protectors: protectedAmong(bucket),
    full: counts && (bucket.usage !== undefined || (bucket.terminating && bucket.report.notEmpty)),
    usage: bucket.usage,
    losesStorage,
    ownerName: bucket.shadowOf,
  };
}

function protectedAmong(...objects: (Resource | undefined)[]): Resource[] {
  return objects.filter((object): object is Resource => object?.protected === true);
}

class Walk {
  private failure: string | undefined;
  private done = false;

  constructor(
    private readonly context: Context,
    private readonly visitor: Visitor,
    private readonly finish: (failure: string | undefined) => void,
  ) {}

  async from(root: Resource): Promise<void> {
    if (root.kind === 'BucketClaim') await this.claims([root]);
    else if (root.kind === 'Bucket') await this.cosiBuckets([root]);
    else if (root.kind === 'GarageCluster') await this.clusterBuckets(new Set([refKey(root)]));
    else if (root.kind === 'Namespace') await this.namespace(root.name);
    else if (root.kind === 'CustomResourceDefinition') await this.crd(root.name);
    this.finish(this.failure);
  }

  private async namespace(namespace: string): Promise<void> {
    const garage = async (): Promise<void> => {
      const listing = this.clusterKeys(namespace);
      // A dead conversion webhook makes that list hang, which must not hide a protected bucket.
      const early = await orAfter(listing, CLUSTERS_WAIT_MS, undefined);
      // Its own buckets first: they are cheap to read, and the rest takes a pass over the whole cluster.
      await this.garageBuckets(namespace, () => true, early ?? new Set());
      await this.clusterBuckets(await listing, early && namespace);
    };
    await Promise.all([garage(), this.allClaims(namespace), this.accesses(namespace)]);
  }

  private async crd(name: string): Promise<void> {
    const kind = kindDefinedBy(name);
    if (kind === 'GarageBucket') await this.garageBuckets(undefined, () => true, new Set());
    else if (kind === 'GarageCluster') await this.clusterBuckets(await this.clusterKeys(undefined));
    else if (kind === 'BucketClaim') await this.allClaims(undefined);
    else if (kind === 'BucketAccess') await this.accesses(undefined);
    else if (kind === 'Bucket') {
      await this.joining(
        'Bucket',
        undefined,
        (page) => page,
        (batch) => this.cosiBuckets(batch),
      );
    }
  }

  private async clusterKeys(namespace: string | undefined): Promise<Set<string>> {
    const keys = new Set<string>();
    for await (const page of this.pages('GarageCluster', namespace)) {
      for (const cluster of page) keys.add(refKey(cluster));
    }
    return keys;
  }

  private async clusterBuckets(clusters: Set<string>, seenNamespace?: string): Promise<void> {
    if (clusters.size === 0) return;
    const wanted = (b: GarageBucket): boolean =>
      b.namespace !== seenNamespace && clusters.has(refKey(b.cluster));
    await this.garageBuckets(undefined, wanted, clusters);
  }

  private garageBuckets(
    namespace: string | undefined,
    wanted: (bucket: GarageBucket) => boolean,
    clusters: Set<string>,
  ): Promise<void> {
    const take = (b: GarageBucket): Taken => takenGarageBucket(b, clusters.has(refKey(b.cluster)));
    const sift = (page: GarageBucket[]): GarageBucket[] => {
      const buckets = page.filter(wanted);
      const needsJoin = (b: GarageBucket): boolean => b.shadowOf !== undefined && !b.protected;
      this.visit(buckets.filter((b) => !needsJoin(b)).map(take));
      return buckets.filter(needsJoin);
    };
    return this.joining('GarageBucket', namespace, sift, (shadows) => this.shadows(shadows, take));
  }

  private async shadows(shadows: GarageBucket[], take: (bucket: GarageBucket) => Taken): Promise<void> {
    const { cluster } = this.context;
    const refs = shadows.map((shadow) => cosiBucketNamed(shadow.shadowOf ?? ''));
    const owners = await this.attempt(() => getAll(cluster, 'Bucket', refs));
    const claimOf = await this.claimsOf([...(owners?.values() ?? [])]);
    this.visit(
      shadows.map((shadow) => {
        const owner = owners?.get(shadow.shadowOf ?? '');
        const ownerName = owners ? owner?.name : shadow.shadowOf;
        const taken = take(shadow);
        const full = taken.full === true || (owner !== undefined && isBlocked(owner, undefined));
        return {
          ...taken,
          full,
          ownerName,
          owner,
          protectors: protectedAmong(owner && claimOf(owner), owner),
        };
      }),
    );
  }

  private allClaims(namespace: string | undefined): Promise<void> {
    const sift = (page: BucketClaim[]): BucketClaim[] => {
      this.visit(page.map((claim) => ({ object: claim, protectors: protectedAmong(claim) })));
      return page;
    };
    return this.joining('BucketClaim', namespace, sift, (claims) => this.claims(claims));
  }

  private async claims(claims: BucketClaim[]): Promise<void> {
    const refs = claims.map((claim) => cosiBucketNamed(claim.bucketName));
    const found = await this.attempt(() => getAll(this.context.cluster, 'Bucket', refs));
    const via = new Map<CosiBucket, BucketClaim>();
    for (const claim of claims) {
      const bucket = found?.get(claim.bucketName);
      if (bucket?.policy === 'Delete' && isBound(claim, bucket) && this.ours(bucket)) via.set(bucket, claim);
    }
    await this.cosiBuckets([...via.keys()], via);
  }

  private async cosiBuckets(buckets: CosiBucket[], via?: Map<CosiBucket, BucketClaim>): Promise<void> {
    const [shadows, claimOf] = await Promise.all([
      this.attempt(() => getShadows(buckets, this.context)),
      via ? (bucket: CosiBucket) => via.get(bucket) : this.claimsOf(buckets),
    ]);
    this.visit(
      buckets.flatMap((bucket): Taken[] => {
        const shadow = shadows?.get(bucket.name);
        const taken = {
          object: bucket,
          via: via?.get(bucket),
          protectors: protectedAmong(claimOf(bucket), bucket),
          full: (bucket.policy === 'Delete' && shadow?.usage !== undefined) || isBlocked(bucket, undefined),
          usage: shadow?.usage,
        };
        if (!shadow) return [taken];
        return [
          taken,
          { object: shadow, via: bucket, protectors: protectedAmong(shadow), ownerName: bucket.name },
        ];
      }),
    );
  }

  private async claimsOf(buckets: CosiBucket[]): Promise<(bucket: CosiBucket) => BucketClaim | undefined> {
    const refs = buckets.map((bucket) => bucket.claim);
    const claims = await this.attempt(() => getAll(this.context.cluster, 'BucketClaim', refs));
    return (bucket) => {
      const claim = claims?.get(refKey(bucket.claim));
      return claim && isBound(claim, bucket) ? claim : undefined;
    };
  }

  private async accesses(namespace: string | undefined): Promise<void> {
    const take = (access: BucketAccess): Taken => ({ object: access, protectors: protectedAmong(access) });
    for await (const page of this.pages('BucketAccess', namespace)) this.visit(page.map(take));
  }

  /** `sift` deals with what a page shows by itself, and returns the objects that need their relatives. */
  private async joining<K extends Kind>(
    kind: K,
    namespace: string | undefined,
    sift: (page: ResourceOf<K>[]) => ResourceOf<K>[],
    join: (batch: ResourceOf<K>[]) => Promise<void>,
  ): Promise<void> {
    const batch: ResourceOf<K>[] = [];
    for await (const page of this.pages(kind, namespace)) {
      for (const object of sift(page)) batch.push(object);
      if (batch.length >= JOIN_BATCH) await join(batch.splice(0));
    }
    if (batch.length > 0) await join(batch);
  }

  private async *pages<K extends Kind>(
    kind: K,
    namespace: string | undefined,
  ): AsyncIterable<ResourceOf<K>[]> {
    if (this.done) return;
    try {
      for await (const page of this.context.cluster.list(kind, { namespace })) {
        yield page.filter((object) => this.ours(object));
        // eslint-disable-next-line @typescript-eslint/no-unnecessary-condition -- set while suspended
        if (this.done) return;
      }
    } catch (error) {
      this.failure ??= messageOf(error);
    }
  }

  private async attempt<T>(lookUp: () => Promise<T>): Promise<T | undefined> {
    try {
      return this.done ? undefined : await lookUp();
    } catch (error) {
      this.failure ??= messageOf(error);
      return undefined;
    }
  }

  private ours(object: Resource): boolean {
    return isOurs(object, this.context.policy.cosiDrivers);
  }

  private visit(taken: Taken[]): void {
    if (this.done || !this.visitor(taken)) return;
    this.done = true;
    this.finish(undefined);
  }
}
