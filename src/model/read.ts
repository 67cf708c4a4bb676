// From an object as the API serves it to the facts about it.
import { at, isRecord, isUnset, listAt, textAt, type Json } from './json.js';
import { isContainerKind, KINDS, type Kind } from './kinds.js';
import { FORCE_ANNOTATION, PROBE_LABEL, PROTECT_LABEL } from './names.js';
import type { BucketAccess, CosiBucket, GarageBucket, Resource, ResourceOf } from './objects.js';
import { cosiReport, garageBucketReport, reportedUsage } from './report.js';
import { shadowOwner } from './shadow.js';

// The missing "s" is upstream's. The corrected spelling is read too, for the day that it is fixed.
const CLAIM_DELETED = [
  'objectstorage.k8.io/bucketclaim-being-deleted',
  'objectstorage.k8s.io/bucketclaim-being-deleted',
];

/** The object is so malformed that reading it leniently could hide a finalizer. */
export class UnreadableError extends Error {}

/** `namespace` is used when the object does not state its own. */
export function readObject<K extends Kind>(kind: K, object: unknown, namespace = ''): ResourceOf<K> {
  if (!isRecord(object) || !isRecord(object.metadata)) throw new UnreadableError('an object has no metadata');
  const common = readCommon(kind, object, namespace);
  // Object.assign, because a spread is several times slower and this runs twice for every review.
  return Object.assign(common, readSpecific(kind, object, common.namespace)) as ResourceOf<K>;
}

type Common = ReturnType<typeof readCommon>;
type Specific<T = Resource> = T extends Resource ? Omit<T, keyof Common> : never;

function readCommon(kind: Kind, object: Json, namespace: string) {
  const { metadata } = object;
  const terminating = !isUnset(at(metadata, 'deletionTimestamp'));
  const protect = at(metadata, 'labels', PROTECT_LABEL);
  return {
    namespace: KINDS[kind].namespaced ? textAt(metadata, 'namespace') || namespace : '',
    name: textAt(metadata, 'name') || textAt(metadata, 'generateName'),
    uid: textAt(metadata, 'uid'),
    resourceVersion: textAt(metadata, 'resourceVersion'),
    finalizers: readFinalizers(at(kind === 'Namespace' ? object.spec : metadata, 'finalizers')),
    terminating,
    deletedAt: textAt(metadata, 'deletionTimestamp'),
    protected: !terminating && !isContainerKind(kind) && protect !== undefined && protect !== 'false',
    probe: at(metadata, 'labels', PROBE_LABEL) !== undefined,
    hasAnnotations: isRecord(at(metadata, 'annotations')),
    forceNote: textAt(metadata, 'annotations', FORCE_ANNOTATION).trim(),
  };
}

function readFinalizers(list: unknown): readonly string[] {
  if (list === undefined || list === null) return [];
  if (Array.isArray(list) && list.every((item) => typeof item === 'string')) return list;
  throw new UnreadableError('finalizers is not a list of strings');
}

function readSpecific(kind: Kind, object: Json, namespace: string): Specific {
  switch (kind) {
    case 'GarageBucket':
      return readGarageBucket(object, namespace);
    case 'Bucket':
      return readCosiBucket(object);
    case 'BucketAccess':
      return readAccess(object);
    case 'BucketClaim':
      return {
        kind,
        bucketName:
          textAt(object, 'status', 'boundBucketName') || textAt(object, 'spec', 'existingBucketName'),
      };
    default:
      return { kind };
  }
}

function readPolicy({ spec }: Json): string | undefined {
  if (spec !== undefined && spec !== null && !isRecord(spec)) throw new UnreadableError('spec is not a map');
  const policy = at(spec, 'deletionPolicy');
  if (isUnset(policy)) return undefined;
  if (typeof policy !== 'string') throw new UnreadableError('deletionPolicy is not a string');
  return policy;
}

function readGarageBucket(object: Json, namespace: string): Specific<GarageBucket> {
  const policy = readPolicy(object);
  const cluster = at(object, 'spec', 'clusterRef');
  return {
    kind: 'GarageBucket',
    policy: policy ?? 'Delete',
    hasPolicy: policy !== undefined,
    bucketId: textAt(object, 'status', 'bucketId'),
    adoptedId: textAt(object, 'spec', 'bucketId'),
    cluster: { namespace: textAt(cluster, 'namespace') || namespace, name: textAt(cluster, 'name') },
    usage: reportedUsage(object),
    shadowOf: shadowOwner(object),
    report: garageBucketReport(object),
  };
}

function readCosiBucket(object: Json): Specific<CosiBucket> {
  const policy = readPolicy(object);
  const claim = at(object, 'spec', 'bucketClaimRef');
  return {
    kind: 'Bucket',
    policy: policy ?? 'Delete',
    hasPolicy: policy !== undefined,
    bucketId: textAt(object, 'status', 'bucketID'),
    driver: textAt(object, 'spec', 'driverName'),
    claim: { namespace: textAt(claim, 'namespace'), name: textAt(claim, 'name'), uid: textAt(claim, 'uid') },
    claimDeleted: CLAIM_DELETED.some((key) => at(object, 'metadata', 'annotations', key) !== undefined),
    clusterNamespace: textAt(object, 'spec', 'parameters', 'clusterNamespace'),
    report: cosiReport(object),
  };
}

function readAccess(object: Json): Specific<BucketAccess> {
  return {
    kind: 'BucketAccess',
    driver: textAt(object, 'status', 'driverName'),
    keyId: textAt(object, 'status', 'accountID'),
    buckets: listAt(object, 'status', 'accessedBuckets')
      .map((entry) => ({
        name: textAt(entry, 'bucketName'),
        bucketId: textAt(entry, 'bucketID'),
        claimName: textAt(entry, 'bucketClaimName'),
      }))
      .filter((entry) => entry.name !== ''),
    report: cosiReport(object),
  };
}
