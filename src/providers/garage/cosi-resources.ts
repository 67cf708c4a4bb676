// COSI v1alpha2, as garage-operator's driver does it. That is the only driver that this version has.
import { field, fromPolicy, SUBJECT } from '../../model/cel.js';
import { bucketOfClaim, holderOf } from '../../model/holder.js';
import { at, listAt, textAt } from '../../model/json.js';
import { lockedId } from '../../model/locked-fields.js';
import type { Policy } from '../../model/policy.js';
import { readPolicy } from '../../model/read.js';
import type { AccessType, BucketType, ClaimType, Coverage } from '../../model/resource-type.js';
import { COSI_GROUP } from '../cosi.js';
import { adoptingBucket } from './adoption.js';
import { CosiHolder } from './holder.js';
import { COUNT, GARAGE_WORDS, inGarage, POLICY_REWRITTEN } from './operator.js';
import { cosiReport } from './report.js';

const DRIVER_FINALIZER = 'garage.rajsingh.info/cosi-protection';
const FINALIZERS = [DRIVER_FINALIZER, 'objectstorage.k8s.io/protection'];
const CLAIM_REF = ['spec', 'bucketClaimRef'];
const STATUS_ID = ['status', 'bucketID'];
// The missing "s" is upstream's. The corrected spelling is read too, for the day that it is fixed.
const CLAIM_DELETED = [
  'objectstorage.k8.io/bucketclaim-being-deleted',
  'objectstorage.k8s.io/bucketclaim-being-deleted',
];

const API = { group: COSI_GROUP, versions: ['v1alpha2'], exactVersion: true, shortNames: [] } as const;

export const isListed = (driver: string, { cosiDrivers }: Policy): boolean => cosiDrivers.includes(driver);

/** For a type whose objects name their driver at that path. */
const coveredBy = (driverPath: string[]) => ({
  driverPath,
  coverage: ({ driver = '' }: { driver?: string }, { policy }: { policy: Policy }): Coverage =>
    isListed(driver, policy) ? 'full' : 'none',
  cel: { mayBeCovered: `${field(SUBJECT, driverPath)} in ${fromPolicy('plainDrivers')}` },
});
const BY_SPEC = coveredBy(['spec', 'driverName']);

export const COSI_BUCKET: BucketType = {
  ...API,
  role: 'bucket',
  kind: 'Bucket',
  plural: 'buckets',
  namespaced: false,
  finalizers: FINALIZERS,
  ...BY_SPEC,
  words: {
    ...GARAGE_WORDS,
    title: 'COSI Bucket',
    readopt: 'Re-adopt it with Retain, as a GarageBucket.',
    policyRewritten: POLICY_REWRITTEN,
  },
  policy: { path: ['spec', 'deletionPolicy'], fallback: 'Delete' },
  count: COUNT,
  claimPath: CLAIM_REF,
  storageOf: inGarage,
  holderOf: (bucket, world) => new CosiHolder(bucket, world),
  takes: (bucket, world) => [holderOf(bucket, world).record ?? []].flat(),
  isLocked: ({ bucketId }) => bucketId !== '',
  lockedFields: [lockedId(STATUS_ID)],
  // COSI cannot adopt a bucket, so a GarageBucket does, where the claim was.
  adoption({ claim, name, bucketId }, object, shadow) {
    const parameter = (key: string): string | undefined =>
      textAt(object, 'spec', 'parameters', key) || undefined;
    const cluster = shadow?.cluster ?? {
      namespace: parameter('clusterNamespace'),
      name: parameter('clusterRef'),
    };
    const spec = {
      clusterRef: { namespace: cluster.namespace, name: cluster.name },
      globalAlias: shadow?.alias,
    };
    return adoptingBucket(claim?.name ? claim : { namespace: 'default', name }, bucketId, { spec });
  },
  cel: {
    ...BY_SPEC.cel,
    isLocked: `${field('oldObject', STATUS_ID)} != ''`,
  },
  read(object) {
    const policy = readPolicy(object, COSI_BUCKET.policy);
    const claim = at(object, ...CLAIM_REF);
    return {
      policy: policy ?? 'Delete',
      hasPolicy: policy !== undefined,
      bucketId: textAt(object, ...STATUS_ID),
      adoptedId: '',
      claim: {
        type: COSI_CLAIM,
        namespace: textAt(claim, 'namespace'),
        name: textAt(claim, 'name'),
        uid: textAt(claim, 'uid'),
      },
      claimDeleted: CLAIM_DELETED.some((key) => at(object, 'metadata', 'annotations', key) !== undefined),
      report: cosiReport(object),
    };
  },
};

export const COSI_CLAIM: ClaimType = {
  ...API,
  role: 'claim',
  kind: 'BucketClaim',
  plural: 'bucketclaims',
  namespaced: true,
  finalizers: [],
  probeSpec: { bucketClassName: 'bucket-guard-probe', protocols: ['S3'] },
  words: GARAGE_WORDS,
  bucketType: () => COSI_BUCKET,
  takes(claim, { view }) {
    const bucket = bucketOfClaim(claim, view);
    return bucket?.policy === 'Delete' ? [bucket] : [];
  },
  read(object) {
    const name = textAt(object, 'status', 'boundBucketName') || textAt(object, 'spec', 'existingBucketName');
    return { bucket: { type: COSI_BUCKET, namespace: '', name } };
  },
};

export const COSI_ACCESS: AccessType = {
  ...API,
  role: 'access',
  kind: 'BucketAccess',
  plural: 'bucketaccesses',
  namespaced: true,
  finalizers: FINALIZERS,
  ...coveredBy(['status', 'driverName']),
  words: GARAGE_WORDS,
  isHeldBy: (bucket, access) =>
    bucket.policy === 'Delete' &&
    (bucket.terminating || bucket.claimDeleted === true) &&
    bucket.finalizers.includes(DRIVER_FINALIZER) &&
    bucket.claim?.namespace === access.namespace &&
    access.buckets.some(
      ({ name, bucketId, claimName }) =>
        name === bucket.name && bucketId === bucket.bucketId && claimName === bucket.claim?.name,
    ),
  read: (object) => ({
    keyId: textAt(object, 'status', 'accountID'),
    buckets: listAt(object, 'status', 'accessedBuckets')
      .map((entry) => ({
        type: COSI_BUCKET,
        namespace: '',
        name: textAt(entry, 'bucketName'),
        bucketId: textAt(entry, 'bucketID'),
        claimName: textAt(entry, 'bucketClaimName'),
      }))
      .filter((entry) => entry.name !== ''),
    report: cosiReport(object),
  }),
};
