// The stand-in for one driver's COSI v1alpha1 sidecar, with the faults of the real one.
import { pathOf } from '../api-client.js';
import { addFinalizer, holds, isTerminating, release, write } from '../operator/common.js';
import { Poller } from '../operator/poller.js';
import { DriverError } from './driver.js';
import * as c from './objects.js';

const sameName = (a, b) => a.toLowerCase() === b.toLowerCase();

export class Sidecar extends Poller {
  /** The drivers whose objects it does not see. The real one sees all, which is a trap where two run. */
  blindTo = [];
  #seen = new Map();
  #reported = new Set();
  /** The new Buckets that were written again before its first answer. It retries its stale copy of each. */
  #stale = new Set();
  #hasListed = false;

  constructor(api, name, driver) {
    super(api, [c.bucket('', 'any'), c.access(undefined, 'any')]);
    Object.assign(this, { name, driver });
  }

  async step() {
    const listed = await this.api.list(c.bucket('', 'any'));
    const buckets = listed.filter(({ spec }) => !this.blindTo.includes(spec.driverName));
    for (const bucket of buckets) {
      const { uid } = bucket.metadata;
      const isNew = this.#hasListed && !this.#seen.has(uid) && !bucket.status?.bucketReady;
      if (isNew && (await this.#wasRewritten(bucket))) this.#stale.add(uid);
    }
    this.#hasListed = true;
    await this.#freeClaimsOfVanished(buckets);
    await this.each(buckets, (bucket) =>
      isTerminating(bucket) ? this.#deleteBucket(bucket) : this.#provision(bucket),
    );
    await this.each(await this.api.list(c.access(undefined, 'any')), (access) => this.#reconcile(access));
  }

  /** After a restart it knows nothing of the Buckets that went meanwhile. */
  async stop() {
    await super.stop();
    this.#seen.clear();
    this.#stale.clear();
    this.#hasListed = false;
  }

  /** The real one is told of the create, and works on that copy. This one polls, so it looks one revision back. */
  async #wasRewritten(bucket) {
    const { name, uid, resourceVersion } = bucket.metadata;
    const query = `fieldSelector=metadata.name=${name}&resourceVersionMatch=Exact&resourceVersion=${resourceVersion - 1}`;
    const { items } = await this.api.call('GET', `${pathOf({ ...bucket, metadata: {} })}?${query}`);
    return items[0]?.metadata.uid === uid;
  }

  #claimOf({ spec: { bucketClaim } }) {
    return bucketClaim.name && this.api.get(c.claim(bucketClaim.namespace, bucketClaim.name));
  }

  /** It finds the claim by name, so this can free one that is live, or new. */
  async #freeClaimsOfVanished(buckets) {
    const present = new Map(buckets.map((bucket) => [bucket.metadata.uid, bucket]));
    const vanished = [...this.#seen.values()].filter(({ metadata }) => !present.has(metadata.uid));
    this.#seen = new Map([...this.#seen, ...present]);
    await this.each(vanished, async (bucket) => {
      const claim = await this.#claimOf(bucket);
      if (claim) await release(this.api, claim, c.CLAIM_FINALIZER);
      this.#seen.delete(bucket.metadata.uid);
    });
  }

  async #provision(bucket) {
    const { spec } = bucket;
    if (!sameName(spec.driverName, this.name) || bucket.status?.bucketReady) return;
    if (this.#stale.has(bucket.metadata.uid)) return;
    let { parameters, existingBucketID: bucketID } = spec;
    if (!bucketID) {
      bucketID = await this.driver.createBucket(bucket.metadata.name);
      const claim = await this.#claimOf(bucket);
      // The controller's finalizer comes first, unless the real sidecar wins a race.
      if (!claim || !holds(claim, c.CLAIM_FINALIZER)) return;
      await write(this.api, claim, { status: { bucketReady: true } }, '/status');
    } else if (!parameters) {
      const bucketClass = await this.api.get(c.bucketClass(spec.bucketClassName));
      if (!bucketClass) return;
      ({ parameters } = bucketClass);
    }
    const finalizers = [...new Set(bucket.metadata.finalizers).add(c.BUCKET_FINALIZER)];
    const held = await write(this.api, bucket, { metadata: { finalizers }, spec: { parameters } });
    await write(this.api, held, { status: { bucketReady: true, bucketID } }, '/status');
  }

  /** Only the call to the driver and the freeing of the claim depend on whose Bucket it is. */
  async #deleteBucket(bucket) {
    const { metadata, spec } = bucket;
    if (holds(bucket, c.IN_USE_FINALIZER)) await this.#deleteAccesses(spec.bucketClaim);
    if (holds(bucket, c.BUCKET_FINALIZER) && sameName(spec.driverName, this.name)) {
      const failure = await this.#deleteStorageAndFreeClaim(bucket);
      if (failure) return this.#report(bucket, failure);
    }
    const finalizers = metadata.finalizers.filter(
      (f) => f !== c.BUCKET_FINALIZER && f !== c.IN_USE_FINALIZER,
    );
    await write(this.api, bucket, { metadata: { finalizers } });
  }

  /** The real one revokes in another thread, and does not wait for the driver's answer about the bucket. */
  async #deleteAccesses({ namespace, name }) {
    for (const access of await this.api.list(c.access(namespace, 'any'))) {
      if (access.spec.bucketClaimName !== name) continue;
      await this.api.delete(access);
      const held = await this.api.get(access);
      if (held) await this.each([held], () => this.#reconcile(held));
    }
  }

  /** Resolves to what went wrong, if anything. */
  async #deleteStorageAndFreeClaim(bucket) {
    try {
      if (bucket.spec.deletionPolicy === 'Delete') await this.driver.deleteBucket(bucket.status?.bucketID);
    } catch (error) {
      if (!(error instanceof DriverError)) throw error;
      return `failed to delete bucket: ${error.message}`;
    }
    const claim = await this.#claimOf(bucket);
    if (!claim) return `bucketclaims.objectstorage.k8s.io "${bucket.spec.bucketClaim.name}" not found`;
    await release(this.api, claim, c.CLAIM_FINALIZER);
    return undefined;
  }

  async #report({ apiVersion, kind, metadata: { name, uid } }, message) {
    if (this.#reported.has(uid + message)) return;
    const now = new Date().toISOString();
    await this.api.create({
      apiVersion: 'v1',
      kind: 'Event',
      metadata: { namespace: 'default', generateName: `${name}.event-` },
      involvedObject: { apiVersion, kind, name, uid },
      source: { component: 'cosi' },
      type: 'Warning',
      reason: 'FailedDeleteBucket',
      message,
      count: 1,
      firstTimestamp: now,
      lastTimestamp: now,
    });
    this.#reported.add(uid + message);
  }

  /** Only granting looks at the driver. Any sidecar handles any terminating access. */
  #handles(access, accessClass) {
    if (this.blindTo.includes(accessClass?.driverName)) return false;
    return !accessClass || isTerminating(access) || sameName(accessClass.driverName, this.name);
  }

  /** Without its claim and its Bucket, an access is neither granted nor freed. */
  async #reconcile(access) {
    const { metadata, spec, status } = access;
    if (status?.accessGranted && !isTerminating(access)) return;
    const accessClass = await this.api.get(c.accessClass(spec.bucketAccessClassName));
    if (!this.#handles(access, accessClass)) return;
    const claim = await this.api.get(c.claim(metadata.namespace, spec.bucketClaimName));
    const bucket = claim?.status?.bucketName && (await this.api.get(c.bucket('', claim.status.bucketName)));
    if (!bucket) return;
    if (isTerminating(access)) await this.#revoke(access);
    else if (accessClass && claim.status.bucketReady && bucket.status?.bucketID)
      await this.#grant(access, bucket);
  }

  async #grant(access, bucket) {
    if (isTerminating(bucket) && !holds(bucket, c.IN_USE_FINALIZER)) return;
    const secret = c.secretOf(access);
    const stored = await this.api.get(secret);
    const { accessKeyID } = stored ? keyIn(stored) : await this.#mint(secret, access, bucket);
    if (!holds(bucket, c.IN_USE_FINALIZER)) await addFinalizer(this.api, bucket, c.IN_USE_FINALIZER);
    const held = holds(access, c.ACCESS_FINALIZER)
      ? access
      : await addFinalizer(this.api, access, c.ACCESS_FINALIZER);
    await write(this.api, held, { status: { accessGranted: true, accountID: accessKeyID } }, '/status');
  }

  async #mint(secret, access, bucket) {
    const key = await this.driver.grant(bucket.status.bucketID, `ba-${access.metadata.uid}`);
    const secretS3 = { accessKeyID: key.accessKeyId, accessSecretKey: key.secretAccessKey };
    await this.api.create({
      ...secret,
      metadata: { ...secret.metadata, finalizers: [c.SECRET_FINALIZER] },
      stringData: { BucketInfo: JSON.stringify({ spec: { bucketName: bucket.metadata.name, secretS3 } }) },
    });
    return secretS3;
  }

  /** A Secret that its namespace has deleted already goes with its finalizer, and that wedges the access. */
  async #revoke(access) {
    if (access.status?.accountID) await this.driver.revoke(access.status.accountID);
    const secret = await this.api.get(c.secretOf(access));
    if (!secret) return;
    await release(this.api, secret, c.SECRET_FINALIZER);
    if (await this.api.delete(secret)) await release(this.api, access, c.ACCESS_FINALIZER);
  }
}

export const keyIn = (secret) => JSON.parse(atob(secret.data.BucketInfo)).spec.secretS3;
