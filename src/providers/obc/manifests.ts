// ObjectBucketClaims, as people write them. Every provisioner purges, so `check` needs no policy to judge a prune.
import type { ClassType, ManifestTraits } from '../../model/manifest-traits.js';
import type { Policy } from '../../model/policy.js';
import { bucketNameFor, OBJECT_BUCKET, OBJECT_BUCKET_CLAIM } from './resources.js';
import { STORAGE_CLASS } from './storage-class.js';

// No CSI driver has a slash in its name. These words are in the names of the other common provisioners of volumes.
const OF_VOLUMES = /^[^/]*$|kubernetes\.io\/|local|nfs|hostpath/;

const CLASS: ClassType = {
  role: 'class',
  kind: STORAGE_CLASS.kind,
  group: STORAGE_CLASS.group,
  versions: STORAGE_CLASS.versions,
  namespaced: false,
  driverPath: ['provisioner'],
  mayBeOurs: (provisioner) => /bucket|obc|\$/.test(provisioner) || !OF_VOLUMES.test(provisioner),
  readAs: STORAGE_CLASS,
};

const worstDriver = ({ obcProvisioners }: Policy): string | undefined => obcProvisioners[0]?.name;

export const OBC_MANIFESTS: ManifestTraits[] = [
  { type: CLASS, policy: { path: ['reclaimPolicy'], fallback: 'Delete', isDefaulted: true } },
  { type: OBJECT_BUCKET, policy: OBJECT_BUCKET.policy, worstDriver, madeByController: () => true },
  {
    type: OBJECT_BUCKET_CLAIM,
    classRef: { type: CLASS, path: ['spec', 'storageClassName'] },
    locked: [['spec', 'bucketName']],
    worstDriver,
    bucketFor: ({ namespace, name }, storageClassName, bucketName) => ({
      metadata: { name: bucketNameFor({ namespace, name }) },
      spec: { storageClassName, claimRef: { namespace, name }, endpoint: { bucketName } },
    }),
  },
];
