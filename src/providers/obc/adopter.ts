// How a new claim takes a bucket back. Rook hands an existing bucket to any claim that names it. NooBaa never does,
// so there a class names the bucket, which is the library's own way to give access to one.
import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { ofKind, type Adopter, type AdoptingKind, type Remains } from '../../model/adopter.js';
import { at, recordAt, textAt, type Json } from '../../model/json.js';
import { keptMetadata } from '../../model/kept-metadata.js';
import { refKey } from '../../model/objects.js';
import { explainCommand, remedy } from '../../model/remedy.js';
import { apiVersionOf, type ResourceType } from '../../model/resource-type.js';
import { showName } from '../../text/printable.js';
import { asLabel, isRook, nameBehind } from './provisioners.js';
import { OBJECT_BUCKET, OBJECT_BUCKET_CLAIM } from './resources.js';
import { STORAGE_CLASS } from './storage-class.js';

const plain = (type: ResourceType) => ({
  apiVersion: apiVersionOf(type),
  kind: type.kind,
  plural: type.plural,
});
const nameOf = (object: Json): string => textAt(object, 'metadata', 'name');

const givesTheSame = (one: Json, wanted: Json): boolean =>
  one.reclaimPolicy === 'Retain' &&
  one.provisioner === wanted.provisioner &&
  isDeepStrictEqual(recordAt(one, 'parameters'), wanted.parameters);

const CLASS: AdoptingKind = {
  ...plain(STORAGE_CLASS),
  binding: [],
  isReady: () => true,
  conflict: (stored, wanted) => (givesTheSame(stored, wanted) ? undefined : 'has other settings'),
};

const CLAIM: AdoptingKind = {
  ...plain(OBJECT_BUCKET_CLAIM),
  binding: ['storageClassName', 'bucketName'],
  isReady: (claim) => textAt(claim, 'status', 'phase') === 'Bound',
  // Its controller obeys both fields only once, so a patch would mend nothing.
  conflict({ spec: stored }, { spec: wanted }) {
    if (at(stored, 'storageClassName') !== at(wanted, 'storageClassName')) return 'is on another class';
    return ['', textAt(stored, 'bucketName')].includes(textAt(wanted, 'bucketName'))
      ? undefined
      : 'names another bucket';
  },
  owns: ['ConfigMap', 'Secret'].map((kind) => ({ apiVersion: 'v1', kind, plural: `${kind.toLowerCase()}s` })),
};

/** The parameters of a class that an ObjectBucket's state repeats. They say where its bucket is. */
const PLACE = ['objectStoreName', 'objectStoreNamespace', 'bucketclass'];

/** The old class may have been replaced by one for another store, or be gone. */
function oldClass({ manifests: known, found, driver = '' }: Remains): {
  name: string;
  provisioner: string;
  parameters: Json;
} {
  const [bucket, claim] = [ofKind(known, OBJECT_BUCKET.kind), ofKind(known, CLAIM.kind)];
  const name = textAt(bucket, 'spec', 'storageClassName') || textAt(claim, 'spec', 'storageClassName');
  const ours = found.filter((one) => asLabel(textAt(one, 'provisioner')) === driver);
  const stored = ours.find((one) => nameOf(one) === name);
  const place = Object.entries(recordAt(bucket, 'spec', 'additionalState')).filter(
    ([key, value]) => PLACE.includes(key) && value !== '' && (!stored || at(stored, 'parameters', key)),
  );
  return {
    name: name || 'bucket',
    provisioner: textAt(ours[0], 'provisioner') || nameBehind(driver),
    parameters: { ...recordAt(stored, 'parameters'), ...Object.fromEntries(place) },
  };
}

/** A Retain class for the bucket: one that the cluster has, or else a new one. */
function classFor(remains: Remains): Json {
  const { bucketId, driver, found } = remains;
  const { name, provisioner, parameters: old } = oldClass(remains);
  const { bucketName, ...place } = old;
  // A brownfield claim was a guest, and must not come back as the bucket's owner.
  const takesOver = isRook(driver) && bucketName !== bucketId;
  const parameters = takesOver ? place : { ...place, bucketName: bucketId };
  const wanted = { provisioner, reclaimPolicy: 'Retain', parameters };
  const fitting = found.filter((one) => givesTheSame(one, wanted));
  const short = `${name.slice(0, 230)}-retain`;
  const digest = createHash('sha256').update(JSON.stringify(wanted)).digest('hex').slice(0, 8);
  const metadata = { name: takesOver && !found.map(nameOf).includes(short) ? short : `${short}-${digest}` };
  const created = { apiVersion: CLASS.apiVersion, kind: CLASS.kind, metadata, ...wanted };
  return fitting.find((one) => nameOf(one) === name) ?? fitting[0] ?? created;
}

function manifests(remains: Remains): { manifests: Json[]; notes: string[] } {
  const { bucketId, home, found } = remains;
  const storageClass = remains.manifests.find(({ kind }) => kind === CLASS.kind) ?? classFor(remains);
  const old = ofKind(remains.manifests, CLAIM.kind);
  const claim = {
    apiVersion: CLAIM.apiVersion,
    kind: CLAIM.kind,
    metadata: { name: home.name, namespace: home.namespace, ...keptMetadata(old) },
    spec: {
      storageClassName: nameOf(storageClass),
      bucketName: at(storageClass, 'parameters', 'bucketName') ? undefined : bucketId,
      additionalConfig: at(old, 'spec', 'additionalConfig'),
    },
  };
  return found.includes(storageClass)
    ? { manifests: [claim], notes: [] }
    : {
        manifests: [storageClass, claim],
        notes: ['Put the new StorageClass in Git too. The claim cannot be deleted without it.'],
      };
}

export const OBC_ADOPTER: Adopter = {
  type: OBJECT_BUCKET,
  claimType: OBJECT_BUCKET_CLAIM,
  kinds: [CLASS, CLAIM],
  reads: plain(STORAGE_CLASS),
  manifests,
  cost: (_bucket, claim) =>
    at(claim, 'spec', 'bucketName')
      ? "Rook drops the bucket's policy and its lifecycle rules when the new claim takes it over, unless the claim's additionalConfig gives them. Copy any that were set over S3 first. It takes Rook 1.17 or later."
      : 'The new claim only gets access to the bucket, through a class that names it. Deleting that claim will never delete the bucket.',
  caution: () =>
    'The objects are all there unless the purge had begun before the switch to Retain. A claim can be Bound either way, so list them over S3.',
  tooLate: () =>
    'If it went with reclaimPolicy: Delete, it is too late: the provisioner has purged the bucket. Only a backup brings that back.',
  cannotAdopt: ({ claim }) =>
    claim && !claim.terminating
      ? `its claim ${showName(refKey(claim))} is live, and the bucket works. The ObjectBucket goes only when that claim is deleted too`
      : undefined,
  whyWaiting: (old) => [
    remedy(
      "The data is safe now. The provisioner ends the deletion at its next try, and its retries back off to 17 minutes. Restarting its controller makes it try at once. It also waits for as long as the claim's StorageClass is missing. To see that, and how to finish by hand:",
      explainCommand(old),
    ),
  ],
  duplicateMark: '[BucketShared]',
  keys: "The claim's Secret has a new key. Restart the application so that it reads that.",
  listing: 'the object store',
  findRemedy: (bucketId) =>
    remedy(
      `To see whether the data is still there, look in the object store${bucketId && ` for ${showName(bucketId)}`}.`,
    ),
  revokeRemedy: (keyId) =>
    remedy(`Have the object store's administrator remove the user ${showName(keyId)}.`),
};
