// COSI v1alpha1, as people write it. Its classes have no spec, and its CRDs make nothing immutable.
import type { ClassType, ManifestTraits } from '../../model/manifest-traits.js';
import type { Bucket } from '../../model/objects.js';
import type { Policy } from '../../model/policy.js';
import { showName } from '../../text/printable.js';
import { sidecarDrivers } from './drivers.js';
import { V1ALPHA1_ACCESS, V1ALPHA1_BUCKET, V1ALPHA1_CLAIM } from './resources.js';

const DRIVERS = {
  isListed: (driver: string, policy: Policy) => sidecarDrivers(policy, driver).length > 0,
  worstDriver(policy: Policy) {
    const listed = sidecarDrivers(policy);
    return (listed.find(({ purges }) => purges) ?? listed[0])?.name;
  },
  unlistedNote(driver: string) {
    const name = showName(driver.toLowerCase());
    const whose = name === '' ? 'an unknown COSI driver' : `the COSI driver ${name}`;
    const entry = `{name: ${name || 'DRIVER'}, sidecar: "system:serviceaccount:NAMESPACE:NAME"}`;
    return `Claims and Buckets of ${whose} were not checked, except for a claim's protect label. To check them, add ${entry} to cosiDrivers in the policy given with --config.`;
  },
};

const classType = (kind: string): ClassType => ({
  role: 'class',
  kind,
  group: V1ALPHA1_BUCKET.group,
  versions: V1ALPHA1_BUCKET.versions,
  namespaced: false,
  driverPath: ['driverName'],
});
const BUCKET_CLASS = classType('BucketClass');
const ACCESS_CLASS = classType('BucketAccessClass');

export const COSI_V1ALPHA1_MANIFESTS: ManifestTraits[] = [
  { type: BUCKET_CLASS, policy: { ...V1ALPHA1_BUCKET.policy, path: ['deletionPolicy'], isDefaulted: false } },
  { type: ACCESS_CLASS },
  {
    type: V1ALPHA1_BUCKET,
    policy: V1ALPHA1_BUCKET.policy,
    locked: [
      ['spec', 'driverName'],
      ['spec', 'existingBucketID'],
      ['spec', 'bucketClaim', 'name'],
      ['spec', 'bucketClaim', 'namespace'],
    ],
    idPath: ['status', 'bucketID'],
    madeByController: ({ name, claim }: Bucket) => !!claim?.uid && name.endsWith(claim.uid),
  },
  {
    type: V1ALPHA1_CLAIM,
    classRef: { type: BUCKET_CLASS, path: ['spec', 'bucketClassName'] },
    binding: {
      type: V1ALPHA1_BUCKET,
      wantedPath: ['spec', 'existingBucketName'],
      boundPath: ['status', 'bucketName'],
    },
  },
  { type: V1ALPHA1_ACCESS, classRef: { type: ACCESS_CLASS, path: ['spec', 'bucketAccessClassName'] } },
].map((traits) => ({ ...DRIVERS, ...traits }));
