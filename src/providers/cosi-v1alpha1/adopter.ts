// How a COSI v1alpha1 Bucket, and then a claim, take a bucket back.
import { ofKind, type Adopter, type AdoptingKind, type Remains } from '../../model/adopter.js';
import { at, recordAt, textAt, type Json } from '../../model/json.js';
import { keptMetadata } from '../../model/kept-metadata.js';
import type { Bucket, Claim } from '../../model/objects.js';
import type { Policy } from '../../model/policy.js';
import type { Remedy } from '../../model/remedy.js';
import { apiVersionOf, type ResourceType } from '../../model/resource-type.js';
import { showName } from '../../text/printable.js';
import { sidecarDrivers } from './drivers.js';
import { V1ALPHA1_BUCKET, V1ALPHA1_CLAIM } from './resources.js';
import { wakeRemedy } from './wake.js';

const kindOf = (type: ResourceType, ...binding: string[]): AdoptingKind => ({
  apiVersion: apiVersionOf(type),
  kind: type.kind,
  plural: type.plural,
  binding,
  isReady: (object) => at(object, 'status', 'bucketReady') === true,
});

/** Only the claim moves. The Bucket keeps its name if it can, since some drivers find it by that. */
function manifests({ bucketId, home, driver, successor, ...known }: Remains): {
  manifests: Json[];
  notes: string[];
} {
  const [bucket = {}, claim = {}] = [V1ALPHA1_BUCKET, V1ALPHA1_CLAIM].map(({ kind }) =>
    ofKind(known.manifests, kind),
  );
  const oldName = textAt(bucket, 'metadata', 'name');
  const name = successor ? `${oldName.slice(0, 240)}-rescued` : oldName;
  const manifest = (type: ResourceType, metadata: Json, old: Json, spec: Json): Json => ({
    apiVersion: apiVersionOf(type),
    kind: type.kind,
    metadata: { ...metadata, ...keptMetadata(old) },
    spec,
  });
  const bucketClaim = home.name === '' ? {} : { name: home.name, namespace: home.namespace };
  const spec = {
    driverName: driver,
    bucketClassName: '',
    protocols: ['S3'],
    parameters: {},
    ...recordAt(bucket, 'spec'),
    bucketClaim,
    existingBucketID: bucketId,
    deletionPolicy: 'Retain',
  };
  const claimSpec = { protocols: at(claim, 'spec', 'protocols') ?? spec.protocols, existingBucketName: name };
  const claims = home.name === '' ? [] : [manifest(V1ALPHA1_CLAIM, bucketClaim, claim, claimSpec)];
  return { manifests: [manifest(V1ALPHA1_BUCKET, { name }, bucket, spec), ...claims], notes: [] };
}

const whyWaiting = (old: Bucket | Claim): Remedy[] =>
  old.role === 'bucket' && !old.terminating && old.claim ? [wakeRemedy(old.claim, old.resourceVersion)] : [];

function caution({ driver = '', adoptedId }: Bucket, policy: Policy): string {
  const entries = sidecarDrivers(policy, driver);
  const unproven = `The sidecar marks an adopted Bucket ready without asking the driver, so that proves nothing. Look in the object store for ${showName(adoptedId)} and its objects.`;
  if (entries.length > 0 && !entries.some(({ purges }) => purges)) return unproven;
  const habit = entries.length > 0 ? 'purges' : 'is not in the policy, and may purge';
  return `The driver ${showName(driver)} ${habit} buckets. A purge that is held has not begun. But if the Bucket itself was deleted before it had Retain, it may be too late, and the data destroyed. ${unproven}`;
}

function tooLate(policy: Policy): string {
  const purging = sidecarDrivers(policy).filter(({ purges }) => purges);
  const which = purging.length > 0 ? ` (${purging.map(({ name }) => showName(name)).join(', ')})` : '';
  return `If it went with deletionPolicy: Delete, it is too late: its driver has deleted the bucket, and one that purges${which} has destroyed all the data in it. Only a backup brings that back.`;
}

export const V1ALPHA1_ADOPTER: Adopter = {
  type: V1ALPHA1_BUCKET,
  claimType: V1ALPHA1_CLAIM,
  kinds: [
    kindOf(V1ALPHA1_BUCKET, 'existingBucketID', 'deletionPolicy'),
    kindOf(V1ALPHA1_CLAIM, 'existingBucketName'),
  ],
  manifests,
  caution,
  tooLate,
  whyWaiting,
  // The sidecar may be down, and it never finishes a Bucket whose claim has gone.
  releaseAfterMs: 10_000,
  keys: "COSI deletes a claim's BucketAccesses with its Bucket, and revokes their keys. Create them again, and restart the application so that it reads the new Secret.",
  listing: 'the object store',
  findRemedy: (bucketId) => ({
    say: `To see whether the data is still there, look in the object store${bucketId && ` for ${showName(bucketId)}`}.`,
    run: [],
  }),
  revokeRemedy: (keyId) => ({
    say: `The sidecar may have revoked its key already. Have the object store's administrator remove the account ${showName(keyId)} if it is still there.`,
    run: [],
  }),
};
