// garage-operator's own buckets.
import { and, calledBy, differs, field, not, or } from '../../model/cel.js';
import { at, textAt } from '../../model/json.js';
import { lockedAdoption, lockedId } from '../../model/locked-fields.js';
import { bucketIdOf, refKey } from '../../model/objects.js';
import { readPolicy } from '../../model/read.js';
import type { BucketType, LockedField } from '../../model/resource-type.js';
import { adoptingBucket } from './adoption.js';
import { clusterNamed, GARAGE_CLUSTER } from './cluster.js';
import { COSI_BUCKET } from './cosi-resources.js';
import { readBucketGrants } from './grants.js';
import { GarageHolder } from './holder.js';
import { LIFECYCLE, readExpiries } from './lifecycle.js';
import { COUNT, GARAGE_GROUP, GARAGE_WORDS, inGarage, POLICY_REWRITTEN } from './operator.js';
import { garageBucketReport, reportedUsage } from './report.js';
import { SHADOW_TERMS, shadowOwner } from './shadow.js';

const STATUS_ID = ['status', 'bucketId'];
const SPEC_ID = ['spec', 'bucketId'];
const ALIAS = ['spec', 'globalAlias'];
const CLUSTER_NAMESPACE = ['spec', 'clusterRef', 'namespace'];
const clusterNamespaces = `[${field('oldObject', CLUSTER_NAMESPACE)}, ${field('object', CLUSTER_NAMESPACE)}]`;

const CLUSTER_REF: LockedField = {
  name: 'spec.clusterRef',
  isChanged: ({ cluster: was }, { cluster: is }) => (was && refKey(was)) !== (is && refKey(is)),
  changed: or(
    differs(['spec', 'clusterRef', 'name']),
    and(differs(CLUSTER_NAMESPACE), not(`${clusterNamespaces}.all(n, n in ['', request.namespace])`)),
  ),
  advice: 'To move the data, create a new bucket on the other cluster and copy it over S3.',
};

export const GARAGE_BUCKET: BucketType = {
  role: 'bucket',
  kind: 'GarageBucket',
  group: GARAGE_GROUP,
  versions: ['v1beta1', 'v1alpha1'],
  plural: 'garagebuckets',
  shortNames: ['gb'],
  namespaced: true,
  finalizers: ['garagebucket.garage.rajsingh.info/finalizer'],
  words: {
    ...GARAGE_WORDS,
    title: 'GarageBucket',
    readopt: 'Re-adopt it with Retain and spec.bucketId.',
    record: 'shadow',
    policyRewritten: POLICY_REWRITTEN,
  },
  policy: { path: ['spec', 'deletionPolicy'], fallback: 'Delete', isDefaulted: true },
  count: COUNT,
  storageOf: inGarage,
  holderOf: (bucket, world) => new GarageHolder(bucket, world),
  // The operator deletes a shadow last, when the data has gone. Refusing that could only wedge its owner.
  isCleanup: ({ recordOf }) => recordOf !== undefined,
  probeSpec: { clusterRef: { name: 'bucket-guard-probe' } },
  isLocked: ({ bucketId }) => bucketId !== '',
  lockedFields: [CLUSTER_REF, lockedId(STATUS_ID), lockedAdoption(SPEC_ID, STATUS_ID)],
  adoptedIdPath: SPEC_ID,
  adoption(bucket, object) {
    const { cluster, alias: globalAlias } = bucket;
    const known = {
      spec: { clusterRef: cluster && { namespace: cluster.namespace, name: cluster.name }, globalAlias },
    };
    return adoptingBucket(bucket, bucketIdOf(bucket), 'spec' in object ? object : known);
  },
  cel: {
    isLocked: `${field('oldObject', STATUS_ID)} != ''`,
    lifecyclePath: LIFECYCLE,
    aliasPath: ALIAS,
    record: SHADOW_TERMS,
    mayBeCleanup: and(calledBy('controller'), SHADOW_TERMS.is),
  },
  refersTo: () => [GARAGE_CLUSTER, COSI_BUCKET],
  references: ({ cluster, recordOf }) => [cluster, recordOf],
  read(object, namespace) {
    const policy = readPolicy(object, GARAGE_BUCKET.policy);
    const owner = shadowOwner(object);
    return {
      policy: policy ?? 'Delete',
      hasPolicy: policy !== undefined,
      bucketId: textAt(object, ...STATUS_ID),
      adoptedId: textAt(object, ...SPEC_ID),
      alias: textAt(object, 'status', 'globalAlias') || textAt(object, ...ALIAS) || undefined,
      wantedAlias: textAt(object, ...ALIAS) || textAt(object, 'metadata', 'name'),
      grants: readBucketGrants(object, namespace),
      cluster: clusterNamed(at(object, 'spec', 'clusterRef'), namespace),
      expiries: readExpiries(object),
      usage: reportedUsage(object),
      recordOf: owner === undefined ? undefined : { type: COSI_BUCKET, namespace: '', name: owner },
      report: garageBucketReport(object),
    };
  },
};
