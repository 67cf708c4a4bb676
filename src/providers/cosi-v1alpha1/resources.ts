// COSI v1alpha1, as its own controller and sidecar do it, for any driver.
import { and, calledBy, changed, field, fromPolicy, or, SUBJECT } from '../../model/cel.js';
import { at, textAt, type Json } from '../../model/json.js';
import { keptMetadata } from '../../model/kept-metadata.js';
import { lockedAdoption, lockedId } from '../../model/locked-fields.js';
import { bucketIdOf, NOTHING_REPORTED, refKey, type Bucket } from '../../model/objects.js';
import { readPolicy } from '../../model/read.js';
import type { AccessType, BucketType, ClaimType, LockedField, Words } from '../../model/resource-type.js';
import { COSI_GROUP } from '../cosi.js';
import { sidecarDrivers, sidecarHint } from './drivers.js';
import {
  accessesOf,
  bucketBehind,
  coverageByBucket,
  isOrphaned,
  isOwnSidecar,
  SidecarHolder,
} from './relatives.js';
import { wakeRemedy } from './wake.js';

const API = {
  group: COSI_GROUP,
  versions: ['v1alpha1'],
  exactVersion: true,
  shortNames: [],
  isOwnController: isOwnSidecar,
  controllerHint: sidecarHint,
} as const;

const finalizer = (name: string): string => `cosi.objectstorage.k8s.io/${name}-protection`;
const DRIVER = ['spec', 'driverName'];
const CLAIM_REF = ['spec', 'bucketClaim'];
const STATUS_ID = ['status', 'bucketID'];
const SPEC_ID = ['spec', 'existingBucketID'];
const BOUND_NAME = ['status', 'bucketName'];
const WANTED_NAME = ['spec', 'existingBucketName'];

const POLICY = {
  path: ['spec', 'deletionPolicy'],
  fallback: 'Retain',
  isDefaulted: true,
  isLenient: true,
} as const;

const [ANY_SIDECARS, ANY_PURGES] = [fromPolicy('anySidecars'), fromPolicy('anyPurges')];
const LOWER_DRIVER = `${field(SUBJECT, DRIVER)}.lowerAscii()`;

const WORDS: Words = {
  storage: 'the object store',
  bucket: 'bucket',
  operator: "the driver's sidecar",
  controllers: 'the COSI controller',
  newKey: () => ({
    say: "COSI revokes its keys first and grants no new one, so ask the object store's administrator for credentials.",
    run: [],
  }),
};

const hasIdAt = (path: string[]): string => `${field('oldObject', path)} != ''`;

const LOCKED_DRIVER: LockedField = {
  name: DRIVER.join('.'),
  isChanged: (stored, next) => stored.driver !== next.driver,
  changed: changed(DRIVER),
};

/** The controller adds the UID, so a manifest that is applied again may lack it. */
const LOCKED_CLAIM: LockedField = {
  name: CLAIM_REF.join('.'),
  isChanged: ({ claim: was }, { claim: is }) =>
    !!was && !!is && (refKey(was) !== refKey(is) || !['', was.uid].includes(is.uid)),
  changed: or(
    changed([...CLAIM_REF, 'name']),
    changed([...CLAIM_REF, 'namespace']),
    and(changed([...CLAIM_REF, 'uid']), `${field('object', [...CLAIM_REF, 'uid'])} != ''`),
  ),
};

const ADOPTION = lockedAdoption(SPEC_ID, STATUS_ID);
/** Until the sidecar has confirmed it, a mistyped ID may be mended. During a deletion it is all that names the data. */
const LOCKED_ADOPTION: LockedField = {
  ...ADOPTION,
  isChanged: (stored, next) =>
    stored.bucketId === ''
      ? stored.terminating && stored.adoptedId !== next.adoptedId
      : ADOPTION.isChanged(stored, next),
  changed: or(
    and(hasIdAt(STATUS_ID), ADOPTION.changed),
    and(
      `${field('oldObject', STATUS_ID)} == ''`,
      'has(oldObject.metadata.deletionTimestamp)',
      changed(SPEC_ID),
    ),
  ),
};

/** The Ceph, Scality and HPE drivers look the Bucket object up by its ID. Their names take a prefix. */
const FINDS_BY_ID = /(^|\.)(ceph|scality|hpe)\./i;

const adoptingName = (bucket: Bucket): string =>
  (FINDS_BY_ID.test(bucket.driver ?? '') && bucketIdOf(bucket)) || bucket.name;

export const V1ALPHA1_BUCKET: BucketType = {
  ...API,
  role: 'bucket',
  kind: 'Bucket',
  plural: 'buckets',
  namespaced: false,
  finalizers: [finalizer('bucket'), finalizer('bucketaccess-bucket')],
  driverPath: DRIVER,
  words: { ...WORDS, title: 'COSI Bucket', readopt: 'Re-adopt it with Retain and spec.existingBucketID.' },
  policy: POLICY,
  claimPath: CLAIM_REF,
  // A sidecar ignores the case of its driver's name.
  storageOf: (driver) => `cosi/${driver.toLowerCase()}`,
  holderOf: (bucket, world) => new SidecarHolder(bucket, world),
  coverage: ({ driver }, { policy }) => (sidecarDrivers(policy, driver).length > 0 ? 'full' : 'none'),
  takes: (bucket, { view }) => accessesOf(bucket, view),
  isLocked: (bucket) => bucketIdOf(bucket) !== '',
  lockedFields: [LOCKED_DRIVER, LOCKED_CLAIM, lockedId(STATUS_ID), LOCKED_ADOPTION],
  adoptedIdPath: SPEC_ID,
  refersTo: () => [V1ALPHA1_CLAIM],
  references: ({ claim }) => [claim],
  adoption(bucket, object) {
    const kept = (key: string): unknown => at(object, 'spec', key);
    return {
      apiVersion: `${COSI_GROUP}/v1alpha1`,
      kind: 'Bucket',
      metadata: { name: adoptingName(bucket), ...keptMetadata(object) },
      spec: {
        driverName: bucket.driver,
        bucketClassName: kept('bucketClassName') ?? '',
        bucketClaim: { name: bucket.claim?.name, namespace: bucket.claim?.namespace },
        protocols: kept('protocols') ?? ['S3'],
        // With no parameters at all, the sidecar waits for the class, which may be gone.
        parameters: kept('parameters') ?? {},
        existingBucketID: bucketIdOf(bucket),
        deletionPolicy: 'Retain',
      },
    };
  },
  cel: {
    isLocked: or(hasIdAt(STATUS_ID), hasIdAt(SPEC_ID)),
    enabled: ANY_SIDECARS,
    mayBeCovered: `${LOWER_DRIVER} in ${fromPolicy('sidecarDrivers')}`,
    byOwnController: `[request.userInfo.username, ${LOWER_DRIVER}] in ${fromPolicy('sidecarPairs')}`,
    mayPurge: (side) =>
      and(
        ANY_PURGES,
        `${field(side, DRIVER)}.lowerAscii() in ${fromPolicy('purgingDrivers')}`,
        `${field(side, POLICY.path)} == 'Delete'`,
      ),
  },
  read(object: Json) {
    const written = readPolicy(object, POLICY) ?? (at(object, ...POLICY.path) === '' ? '' : 'Retain');
    const claim = at(object, ...CLAIM_REF);
    return {
      // The field has no enum, and the sidecar keeps the data for any value but this one.
      policy: written === 'Delete' ? 'Delete' : 'Retain',
      writtenPolicy: written,
      hasPolicy: true,
      bucketId: textAt(object, ...STATUS_ID),
      adoptedId: textAt(object, ...SPEC_ID),
      claim: {
        type: V1ALPHA1_CLAIM,
        namespace: textAt(claim, 'namespace'),
        name: textAt(claim, 'name'),
        uid: textAt(claim, 'uid'),
      },
      report: NOTHING_REPORTED,
    };
  },
};

export const V1ALPHA1_CLAIM: ClaimType = {
  ...API,
  role: 'claim',
  kind: 'BucketClaim',
  plural: 'bucketclaims',
  namespaced: true,
  finalizers: [finalizer('bucketclaim')],
  probeSpec: { bucketClassName: 'bucket-guard-probe', protocols: ['S3'] },
  words: WORDS,
  takesOverBy: [WANTED_NAME, BOUND_NAME],
  bucketType: () => V1ALPHA1_BUCKET,
  bucketOf: bucketBehind,
  wake: (claim) => wakeRemedy(claim, claim.resourceVersion),
  mayPurge: (policy) => sidecarDrivers(policy).some(({ purges }) => purges),
  coverage: coverageByBucket,
  // The controller deletes the Bucket whatever its policy.
  takes: (claim, { view }) => [bucketBehind(claim, view) ?? []].flat(),
  cel: {
    mayBeCovered: ANY_SIDECARS,
    isCoveredByLabel: true,
    mayBeListed: ANY_SIDECARS,
    isSurelyCovered: false,
    mayPurge: () => ANY_PURGES,
  },
  read(object) {
    const [bound, wanted] = [textAt(object, ...BOUND_NAME), textAt(object, ...WANTED_NAME)];
    const named = (name: string) => ({ type: V1ALPHA1_BUCKET, namespace: '', name });
    return {
      bucket: named(bound || wanted),
      names: [named(wanted), named(bound)],
    };
  },
};

export const V1ALPHA1_ACCESS: AccessType = {
  ...API,
  role: 'access',
  kind: 'BucketAccess',
  plural: 'bucketaccesses',
  namespaced: true,
  finalizers: [finalizer('bucketaccess')],
  words: WORDS,
  coverage: coverageByBucket,
  isOrphaned,
  // Any sidecar deletes a terminating access's Secret, and revokes the key with its own driver, to no effect.
  isTakenOverBy: (username, policy) => sidecarDrivers(policy).some(({ sidecar }) => sidecar === username),
  // A sidecar deletes a claim's accesses before it deletes the bucket, so their labels are judged at the claim.
  isCleanup: () => true,
  refersTo: () => [V1ALPHA1_CLAIM],
  references: ({ claim }) => [claim],
  cel: {
    enabled: ANY_SIDECARS,
    isSurelyCovered: false,
    mayBeCleanup: or(calledBy('controller'), `request.userInfo.username in ${fromPolicy('sidecars')}`),
  },
  read: (object, namespace) => ({
    keyId: textAt(object, 'status', 'accountID'),
    claim: { type: V1ALPHA1_CLAIM, namespace, name: textAt(object, 'spec', 'bucketClaimName') },
    buckets: [],
    report: NOTHING_REPORTED,
  }),
};
