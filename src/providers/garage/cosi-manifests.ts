// COSI v1alpha2, as people write it. The immutable fields are those of its CRDs' validation rules.
import type { ClassType, ManifestTraits } from '../../model/manifest-traits.js';
import type { Bucket } from '../../model/objects.js';
import type { Policy } from '../../model/policy.js';
import { COSI_ACCESS, COSI_BUCKET, COSI_CLAIM, isListed } from './cosi-resources.js';

const { policy } = COSI_BUCKET;
const DRIVERS = {
  isListed,
  worstDriver: ({ cosiDrivers }: Policy) => cosiDrivers.find((entry) => typeof entry === 'string'),
};

const classType = (kind: string): ClassType => ({
  role: 'class',
  kind,
  group: COSI_BUCKET.group,
  versions: COSI_BUCKET.versions,
  namespaced: false,
  driverPath: ['spec', 'driverName'],
});
const BUCKET_CLASS = classType('BucketClass');
const ACCESS_CLASS = classType('BucketAccessClass');
const CLASS_NAME = ['spec', 'bucketClassName'];

const inSpec = (...fields: string[]) => fields.map((field) => ({ path: ['spec', ...field.split('.')] }));

export const COSI_V1ALPHA2_MANIFESTS: ManifestTraits[] = [
  { type: BUCKET_CLASS, policy },
  { type: ACCESS_CLASS },
  {
    type: COSI_BUCKET,
    policy,
    immutable: inSpec(
      'driverName',
      'existingBucketID',
      'parameters',
      'protocols',
      'bucketClaimRef.name',
      'bucketClaimRef.namespace',
    ),
    madeByController: ({ name, claim }: Bucket) => claim !== undefined && name === `bc-${claim.uid}`,
  },
  {
    type: COSI_CLAIM,
    classRef: { type: BUCKET_CLASS, path: CLASS_NAME },
    immutable: [{ path: CLASS_NAME, binds: true }, ...inSpec('existingBucketName', 'protocols')],
  },
  { type: COSI_ACCESS, classRef: { type: ACCESS_CLASS, path: ['spec', 'bucketAccessClassName'] } },
].map((traits) => ({ ...DRIVERS, ...traits }));
