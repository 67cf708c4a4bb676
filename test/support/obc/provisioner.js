// The stand-in for lib-bucket-provisioner, with its buckets in real Garage. It makes the library's writes in their order.
// As Rook, it takes over an existing bucket, and writes each ObjectBucket afresh after `restart`. As NooBaa it does neither.
import { pathOf } from '../api-client.js';
import { Driver } from '../cosi-v1alpha1/driver.js';
import * as o from '../objects.js';
import { holds, isTerminating, release, write } from '../operator/common.js';
import { Poller } from '../operator/poller.js';
import * as b from './objects.js';

const beside = (kind, { metadata: { namespace, name } }) => ({
  apiVersion: 'v1',
  kind,
  metadata: { namespace, name },
});
export const secretOf = (claim) => beside('Secret', claim);
export const configMapOf = (claim) => beside('ConfigMap', claim);
export const bucketOf = ({ metadata }) => b.bucket(metadata.namespace, metadata.name);

export class Provisioner extends Poller {
  /** The UIDs of the claims that it has bound since it started. */
  #bound = new Set();

  constructor(api, entry, garage) {
    super(api, [b.newClaim(undefined, 'any')]);
    Object.assign(this, {
      entry,
      isRook: entry === b.ROOK,
      storage: new Driver(garage, { purges: true }),
    });
  }

  /** Resolves once it has gone over every claim again. */
  async restart() {
    await this.stop();
    if (this.isRook) this.#bound.clear();
    await this.step();
    this.start();
  }

  async step() {
    await this.each(await this.api.list(b.newClaim(undefined, 'any')), async (claim) => {
      const storageClass = await this.api.get(b.storageClass(claim.spec.storageClassName));
      if (storageClass?.provisioner !== this.entry.name) return;
      if (isTerminating(claim)) await this.#delete(claim);
      else if (!this.#bound.has(claim.metadata.uid)) await this.#bind(claim, storageClass);
    });
  }

  async #bind(found, storageClass) {
    const { namespace, name, uid, finalizers = [] } = found.metadata;
    const { bucketName: existing, ...parameters } = storageClass.parameters ?? {};
    const bucketName = existing ?? (found.spec.bucketName || `${found.spec.generateBucketName}-${uid}`);
    const marks = o.merge(b.provisionedBy(this.entry), {
      metadata: { finalizers: [...new Set([...finalizers, b.FINALIZER])] },
    });
    const claim = await write(this.api, found, o.merge(marks, b.naming(bucketName)));
    if (
      !existing &&
      !this.isRook &&
      (await this.storage.find(bucketName)) &&
      !(await this.api.get(bucketOf(claim)))
    )
      return;
    if (!existing) await this.storage.createBucket(bucketName);
    await this.#giveAccess(claim, bucketName);
    const bucket = b.bucket(namespace, name, b.provisionedBy(this.entry), {
      spec: {
        storageClassName: storageClass.metadata.name,
        reclaimPolicy: storageClass.reclaimPolicy,
        claimRef: { uid },
        endpoint: { bucketName },
      },
    });
    bucket.spec.additionalState = parameters;
    await write(this.api, await this.#put(bucket), { status: { phase: 'Bound' } }, '/status');
    await this.api.patch(claim, { spec: { objectBucketName: bucket.metadata.name } });
    await this.api.patch(claim, { status: { phase: 'Bound' } }, '/status');
    this.#bound.add(uid);
  }

  async #giveAccess(claim, bucketName) {
    if (await this.api.get(configMapOf(claim))) return;
    const { apiVersion, kind, metadata } = claim;
    const owner = {
      apiVersion,
      kind,
      name: metadata.name,
      uid: metadata.uid,
      controller: true,
      blockOwnerDeletion: true,
    };
    const owned = { metadata: { finalizers: [b.FINALIZER], ownerReferences: [owner] } };
    const key = await this.storage.grant(bucketName, metadata.uid);
    const stringData = { AWS_ACCESS_KEY_ID: key.accessKeyId, AWS_SECRET_ACCESS_KEY: key.secretAccessKey };
    await this.#put(o.merge(secretOf(claim), owned, { stringData }));
    await this.#put(o.merge(configMapOf(claim), owned, { data: { BUCKET_NAME: bucketName } }));
  }

  /** The library's create-or-update, which keeps nothing of what is stored. */
  async #put(object) {
    const stored = await this.api.get(object);
    if (!stored) return this.api.create(object);
    const { resourceVersion } = stored.metadata;
    return this.api.call('PUT', pathOf(object), o.merge(object, { metadata: { resourceVersion } }));
  }

  async #delete(claim) {
    if (!holds(claim, b.FINALIZER)) return;
    const stored = await this.api.get(bucketOf(claim));
    if (stored) {
      const bucket = await write(this.api, stored, b.released, '/status');
      const { reclaimPolicy, storageClassName, endpoint } = bucket.spec;
      const storageClass = await this.api.get(b.storageClass(storageClassName));
      if (reclaimPolicy === 'Delete' && storageClass && !storageClass.parameters?.bucketName)
        await this.storage.deleteBucket(endpoint.bucketName);
      await release(this.api, bucket, b.FINALIZER);
      await this.api.delete(bucket);
    }
    for (const object of [secretOf(claim), configMapOf(claim), claim]) {
      const current = await this.api.get(object);
      if (current) await release(this.api, current, b.FINALIZER);
    }
  }
}
