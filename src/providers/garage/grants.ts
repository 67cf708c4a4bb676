// Which GarageKey opens which bucket. A grant may be written on either side, so each side lists the grants that would
// join it to the other, and a key opens a bucket if they have one in common.
import { at, isRecord, listAt, textAt, type Json } from '../../model/json.js';
import { bucketIdOf, refKey, type Bucket, type Ref } from '../../model/objects.js';

const ALL_BUCKETS = '*';
const ofKey = (key: Ref): string => `key ${refKey(key)}`;
const ofBucket = (bucket: Ref): string => `bucket ${refKey(bucket)}`;
const ofId = (id: string): string => id && `id ${id}`;
const ofAlias = (alias: string): string => alias && `alias ${alias}`;

// Every replica holds a key's grants, and a tenant writes them. This is room for some 450 buckets.
const MOST_CHARACTERS = 32_000;

function bounded(grants: string[]): Set<string> {
  let room = MOST_CHARACTERS;
  return new Set(grants.filter((grant) => grant !== '' && (room -= grant.length) >= 0));
}

/** v1alpha1 has only a name. */
function resolve(reference: unknown, namespace: string): Ref {
  if (typeof reference === 'string') return { namespace, name: reference };
  return { namespace: textAt(reference, 'namespace') || namespace, name: textAt(reference, 'name') };
}

export function readKeyGrants(key: Json, namespace: string): Set<string> {
  if (textAt(key, 'status', 'phase') === 'Expired') return new Set();
  if (isRecord(at(key, 'spec', 'allBuckets')) || at(key, 'status', 'clusterWide') === true)
    return new Set([ALL_BUCKETS]);
  const written = listAt(key, 'spec', 'bucketPermissions').flatMap((entry) => [
    at(entry, 'bucketRef') ? ofBucket(resolve(at(entry, 'bucketRef'), namespace)) : '',
    ofId(textAt(entry, 'bucketId')),
    ofAlias(textAt(entry, 'globalAlias')),
  ]);
  const reported = listAt(key, 'status', 'buckets').map((entry) => ofId(textAt(entry, 'bucketId')));
  const itself = ofKey({ namespace, name: textAt(key, 'metadata', 'name') });
  return bounded([itself, ...reported, ...written]);
}

/** Undefined if it names no key. */
export function readBucketGrants(bucket: Json, namespace: string): string[] | undefined {
  const entries = listAt(bucket, 'spec', 'keyPermissions');
  if (entries.length === 0) return undefined;
  return entries.map((entry) => ofKey(resolve(at(entry, 'keyRef'), namespace)));
}

export const grantsTo = (bucket: Bucket): string[] => [
  ALL_BUCKETS,
  ofBucket(bucket),
  ofId(bucketIdOf(bucket)),
  ofAlias(bucket.alias ?? bucket.name),
  ...(bucket.grants ?? []),
];
