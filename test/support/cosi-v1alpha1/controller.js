// The stand-in for the COSI v1alpha1 controller. It binds claims and deletes their Buckets, and frees nothing.
import * as o from '../objects.js';
import { addFinalizer, holds, isTerminating, write } from '../operator/common.js';
import { Poller } from '../operator/poller.js';
import * as c from './objects.js';

export class Controller extends Poller {
  constructor(api) {
    super(api, [c.claim(undefined, 'any')]);
  }

  async step() {
    const claims = await this.api.list(c.claim(undefined, 'any'));
    await this.each(claims, (claim) => (isTerminating(claim) ? this.#delete(claim) : this.#bind(claim)));
  }

  /** Whatever the policy, and whichever claim the Bucket names by now. */
  async #delete(claim) {
    const name = claim.status?.bucketName;
    if (name && holds(claim, c.CLAIM_FINALIZER)) await this.api.delete(c.bucket('', name));
  }

  async #bind(claim) {
    if (claim.status?.bucketReady) return;
    const { namespace, name, uid } = claim.metadata;
    const binding = { bucketClaim: { namespace, name, uid }, protocols: claim.spec.protocols };
    const status = await (claim.spec.existingBucketName
      ? this.#adopt(claim.spec.existingBucketName, binding)
      : this.#create(claim.spec.bucketClassName, binding));
    if (!status) return;
    const bound = await write(this.api, claim, { status }, '/status');
    if (!holds(bound, c.CLAIM_FINALIZER)) await addFinalizer(this.api, bound, c.CLAIM_FINALIZER);
  }

  /** It does not look whether another claim has the Bucket. */
  async #adopt(bucketName, binding) {
    const bucket = await this.api.get(c.bucket('', bucketName));
    if (!bucket) return undefined;
    await write(this.api, bucket, { spec: binding });
    return { bucketName, bucketReady: true };
  }

  /** The CREATE is repeated until the claim is ready. */
  async #create(bucketClassName, binding) {
    const bucketClass = bucketClassName && (await this.api.get(c.bucketClass(bucketClassName)));
    if (!bucketClass) return undefined;
    const { driverName, deletionPolicy, parameters } = bucketClass;
    const bucketName = `bucket-${binding.bucketClaim.uid}`;
    const spec = { ...binding, bucketClassName, driverName, deletionPolicy, parameters };
    await this.api.create(c.bucket('', bucketName, o.asWritten, { spec })).catch((error) => {
      if (error.status !== 409) throw error;
    });
    return { bucketName, bucketReady: false };
  }
}
