// How a COSI v1alpha1 Bucket, and then a claim, take a bucket back.
import type { Adopter, Whereabouts } from '../../model/adopter.js';
import { at, recordAt, textAt, type Json } from '../../model/json.js';
import { keptMetadata } from '../../model/kept-metadata.js';
import type { Bucket, Ref } from '../../model/objects.js';
import type { Policy } from '../../model/policy.js';
import { apiVersionOf } from '../../model/resource-type.js';
import { showName } from '../../text/printable.js';
import { sidecarDrivers } from './drivers.js';
import { V1ALPHA1_BUCKET, V1ALPHA1_CLAIM } from './resources.js';

const claimBinding = (bucketName: string): Json => ({ existingBucketName: bucketName });

/** The claim moves. The Bucket keeps its name, by which some drivers find it. */
function place(manifest: Json, to: Ref, known: Whereabouts): { manifest: Json; notes: string[] } {
  const spec = {
    driverName: known.driver,
    bucketClassName: '',
    protocols: ['S3'],
    parameters: {},
    ...recordAt(manifest, 'spec'),
    bucketClaim: to.name === '' ? {} : { name: to.name, namespace: to.namespace },
  };
  const metadata = { ...recordAt(manifest, 'metadata'), namespace: undefined };
  return { manifest: { ...manifest, metadata, spec }, notes: [] };
}

function claimFor(bucket: Json, old: Json): Json {
  const ref = (key: string): string => textAt(bucket, 'spec', 'bucketClaim', key);
  return {
    apiVersion: apiVersionOf(V1ALPHA1_CLAIM),
    kind: V1ALPHA1_CLAIM.kind,
    metadata: { name: ref('name'), namespace: ref('namespace'), ...keptMetadata(old) },
    spec: {
      protocols: at(old, 'spec', 'protocols') ?? at(bucket, 'spec', 'protocols'),
      ...claimBinding(textAt(bucket, 'metadata', 'name')),
    },
  };
}

function caution({ driver = '', adoptedId }: Bucket, policy: Policy): string {
  const entries = sidecarDrivers(policy, driver);
  const unproven = `The sidecar marks an adopted Bucket ready without asking the driver, so that proves nothing. Look in the object store for ${showName(adoptedId)} and its objects.`;
  if (entries.length > 0 && !entries.some(({ purges }) => purges)) return unproven;
  const habit = entries.length > 0 ? 'purges' : 'is not in the policy, and may purge';
  return `The driver ${showName(driver)} ${habit} buckets. Unless Retain was set before the deletion began, it may be too late, and the data destroyed. ${unproven}`;
}

function tooLate(policy: Policy): string {
  const purging = sidecarDrivers(policy).filter(({ purges }) => purges);
  const which = purging.length > 0 ? ` (${purging.map(({ name }) => showName(name)).join(', ')})` : '';
  return `If it went with deletionPolicy: Delete, it is too late: its driver has deleted the bucket, and one that purges${which} has destroyed all the data in it. Only a backup brings that back.`;
}

export const V1ALPHA1_ADOPTER: Adopter = {
  type: V1ALPHA1_BUCKET,
  adopts: [V1ALPHA1_BUCKET],
  binding: (bucketId) => ({ existingBucketID: bucketId, deletionPolicy: 'Retain' }),
  place,
  looksWhole: () => false,
  collidesWith: () => undefined,
  isDuplicateOf: () => false,
  remedies: () => undefined,
  listing: 'the object store',
  findRemedy: (bucketId) => ({
    say: `To see whether the data is still there, look in the object store${bucketId && ` for ${showName(bucketId)}`}.`,
    run: [],
  }),
  revokeRemedy: (keyId) => ({
    say: `The sidecar may have revoked its key already. Have the object store's administrator remove the account ${showName(keyId)} if it is still there.`,
    run: [],
  }),
  claims: {
    type: V1ALPHA1_CLAIM,
    manifest: claimFor,
    binding: claimBinding,
    isReady: (object) => at(object, 'status', 'bucketReady') === true,
    caution,
    tooLate,
    accessNote:
      "COSI deletes a claim's BucketAccesses with its Bucket, and revokes their keys. Create them again, and restart the application so that it reads the new Secret.",
  },
};
