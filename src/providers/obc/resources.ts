// ObjectBucketClaim and ObjectBucket, as lib-bucket-provisioner treats them for Rook and NooBaa.
import {
  and,
  calledBy,
  changed,
  differs,
  field,
  fromPolicy,
  or,
  SUBJECT,
  type CelObject,
} from '../../model/cel.js';
import { at, textAt } from '../../model/json.js';
import { NOTHING_REPORTED, refKey, type Bucket, type Ref } from '../../model/objects.js';
import { readPolicy } from '../../model/read.js';
import type { BucketType, ClaimType, LockedField, Words } from '../../model/resource-type.js';
import { adoptionOf } from './adoption.js';
import { ObjectBucketHolder } from './holder.js';
import { asLabel, controllerHint, PROVISIONER_LABEL } from './provisioners.js';
import { bucketOf, collisionOf, coverage, isOwnController } from './relatives.js';
import { classNamed, storeIn } from './storage-class.js';
import { FINALIZER, releaseCredentials } from './ways-out.js';

const PROVISIONER = ['metadata', 'labels', PROVISIONER_LABEL];
const CLASS = ['spec', 'storageClassName'];
const CLAIM_REF = ['spec', 'claimRef'];
const BUCKET_NAME = ['spec', 'endpoint', 'bucketName'];
const WANTED_NAME = ['spec', 'bucketName'];
const RELEASED = { path: ['status', 'phase'], value: 'Released' };

// With none, the claim's deletion hangs.
const POLICY = { path: ['spec', 'reclaimPolicy'], fallback: '', isLenient: true } as const;

const ANY_LISTED = fromPolicy('anyProvisioners');
const PAIRS = fromPolicy('provisionerPairs');
const hasListedLabel = (side: CelObject): string =>
  `${field(side, PROVISIONER)} in ${fromPolicy('provisioners')}`;

export const bucketNameFor = ({ namespace, name }: Ref): string => `obc-${namespace}-${name}`;

const WORDS: Words = {
  storage: 'the object store',
  bucket: 'bucket',
  operator: 'the provisioner',
  controllers: "the provisioner's controller",
  newKey: () => ({ say: "Its credentials are in the claim's Secret.", run: [] }),
};

const API = {
  group: 'objectbucket.io',
  versions: ['v1alpha1'],
  finalizers: [FINALIZER],
  driverPath: PROVISIONER,
  coverage,
  isOwnController,
  controllerHint,
} as const;

const TERMS = { mayBeListed: ANY_LISTED, isCoveredByLabel: true, isSurelyCovered: hasListedLabel(SUBJECT) };

function locked(path: string[], valueOf: (bucket: Bucket) => string | undefined): LockedField {
  return {
    name: path.join('.'),
    isChanged: (stored, next) => valueOf(stored) !== valueOf(next),
    changed: changed(path),
  };
}

const LOCKED_FIELDS: LockedField[] = [
  locked(BUCKET_NAME, ({ bucketId }) => bucketId),
  locked(CLASS, ({ storageClass }) => storageClass?.name),
  {
    ...locked(CLAIM_REF, ({ claim }) => claim && `${refKey(claim)} ${claim.uid}`),
    changed: or(...['namespace', 'name', 'uid'].map((key) => changed([...CLAIM_REF, key]))),
  },
  {
    ...locked(PROVISIONER, ({ driver }) => driver),
    name: `its label ${PROVISIONER_LABEL}`,
    unusual: and(ANY_LISTED, differs(PROVISIONER)),
  },
];

export const OBJECT_BUCKET: BucketType = {
  ...API,
  role: 'bucket',
  kind: 'ObjectBucket',
  plural: 'objectbuckets',
  shortNames: ['ob', 'obs'],
  namespaced: false,
  words: {
    ...WORDS,
    title: 'ObjectBucket',
    readopt: 'Re-adopt it by name, with a claim on a Retain class.',
    policyRewritten:
      "Rook writes its class's policy back at every restart. The guard's mutating webhook undoes that, so see whether it is reached: bucket-guard doctor",
  },
  policy: POLICY,
  claimPath: CLAIM_REF,
  purgeFollows: RELEASED,
  isRewritten: true,
  storageOf: (provisioner) => `obc/${asLabel(provisioner)}`,
  holderOf: (bucket, world) => new ObjectBucketHolder(bucket, world),
  isCleanup: () => true,
  isLocked: ({ bucketId }) => bucketId !== '',
  lockedFields: LOCKED_FIELDS,
  adoption: adoptionOf,
  cel: {
    ...TERMS,
    mayBeCovered: and(ANY_LISTED, hasListedLabel(SUBJECT)),
    byOwnController: and(
      ANY_LISTED,
      `[request.userInfo.username, ${field(SUBJECT, PROVISIONER)}] in ${PAIRS}`,
    ),
    mayBeCleanup: and(ANY_LISTED, calledBy('controller')),
    isLocked: `${field('oldObject', BUCKET_NAME)} != ''`,
    hidesHome: and(ANY_LISTED, `${field(SUBJECT, [...CLAIM_REF, 'name'])} == ''`),
    mayPurge: (side) => and(ANY_LISTED, hasListedLabel(side), `${field(side, POLICY.path)} == 'Delete'`),
  },
  read(object) {
    const written = readPolicy(object, POLICY) ?? '';
    const ref = (key: string): string => textAt(object, ...CLAIM_REF, key);
    return {
      // Rook's CRD has no enum, and the library purges for this value alone.
      policy: written === 'Delete' ? 'Delete' : 'Retain',
      writtenPolicy: written,
      hasPolicy: true,
      bucketId: textAt(object, ...BUCKET_NAME),
      adoptedId: '',
      claim:
        ref('name') === ''
          ? undefined
          : { type: OBJECT_BUCKET_CLAIM, namespace: ref('namespace'), name: ref('name'), uid: ref('uid') },
      storageClass: classNamed(textAt(object, ...CLASS)),
      store: storeIn(at(object, 'spec', 'additionalState')),
      released: textAt(object, ...RELEASED.path) === RELEASED.value,
      report: NOTHING_REPORTED,
    };
  },
};

export const OBJECT_BUCKET_CLAIM: ClaimType = {
  ...API,
  role: 'claim',
  kind: 'ObjectBucketClaim',
  plural: 'objectbucketclaims',
  shortNames: ['obc', 'obcs'],
  namespaced: true,
  probeSpec: { storageClassName: 'bucket-guard-probe' },
  words: WORDS,
  bucketType: () => OBJECT_BUCKET,
  bucketOf,
  takes: (claim, { view }) => [bucketOf(claim, view) ?? []].flat(),
  collisionOf,
  releaseOwned: releaseCredentials,
  wantedIdPath: WANTED_NAME,
  classPath: CLASS,
  mayPurge: ({ obcProvisioners }) => obcProvisioners.length > 0,
  refersTo: () => [OBJECT_BUCKET],
  references: ({ bucket }) => [bucket],
  cel: {
    ...TERMS,
    mayBeCovered: ANY_LISTED,
    // A claim has no label until its controller has seen it.
    byOwnController: and(
      ANY_LISTED,
      `${PAIRS}.exists(p, p[0] == request.userInfo.username && ${field(SUBJECT, PROVISIONER)} in ['', p[1]])`,
    ),
    mayPurge: (side) => and(ANY_LISTED, or(hasListedLabel(side), `${field(side, PROVISIONER)} == ''`)),
    // Two names join to the same text only at a hyphen in one of them.
    mayCollide: `(request.namespace + ${field('object', ['metadata', 'name'])}).contains('-')`,
  },
  read: (object, namespace) => ({
    bucket: {
      type: OBJECT_BUCKET,
      namespace: '',
      name: bucketNameFor({ namespace, name: textAt(object, 'metadata', 'name') }),
    },
    wantedId: textAt(object, ...WANTED_NAME),
    storageClass: classNamed(textAt(object, ...CLASS)),
  }),
};
