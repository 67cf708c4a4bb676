// How a GarageBucket takes a Garage bucket back.
import type { Adopter, Whereabouts } from '../../model/adopter.js';
import { at, isRecord, listAt, recordAt, textAt, type Json } from '../../model/json.js';
import { bucketIdOf, refKey, type Bucket, type Ref } from '../../model/objects.js';
import { COSI_BUCKET } from './cosi-resources.js';
import { findBucketRemedy, revokeKeyRemedy } from './keys.js';
import { GARAGE_GROUP } from './operator.js';
import { aliasTakenBy, missingGrantRemedies } from './refusals.js';
import { GARAGE_BUCKET } from './resources.js';

const KEY_LISTS = ['keyPermissions', 'localAliases'];

/** A reference is a name, or a map whose namespace defaults to that of the object that makes it. */
function resolve(reference: unknown, namespace: string): Ref {
  if (!isRecord(reference)) return { namespace, name: typeof reference === 'string' ? reference : '' };
  return { namespace: textAt(reference, 'namespace') || namespace, name: textAt(reference, 'name') };
}

const refOf = (object: Json): Ref => resolve(object.metadata, '');

/** In another namespace, a key's bare name would open the bucket to whichever key is called that there. */
function withoutKeysOf(namespace: string, spec: Json): { spec: Json; notes: string[] } {
  const [kept, notes] = [{ ...spec }, [] as string[]];
  for (const field of KEY_LISTS) {
    const entries = listAt(spec, field);
    const others = entries.filter((entry) => resolve(at(entry, 'keyRef'), namespace).namespace !== namespace);
    if (others.length === entries.length) continue;
    kept[field] = others.length > 0 ? others : undefined;
    notes.push(`The entries of spec.${field} that name keys in ${namespace} are left out.`);
  }
  return { spec: kept, notes };
}

function place(manifest: Json, to: Ref, known: Whereabouts): { manifest: Json; notes: string[] } {
  const from = refOf(manifest);
  const moves = from.namespace !== to.namespace;
  const written = recordAt(manifest, 'spec');
  const { spec, notes } = moves
    ? withoutKeysOf(from.namespace, written)
    : { spec: { ...written }, notes: [] };
  // The cluster's namespace and the alias default to the object's own, so they are spelt out before those change.
  if (textAt(spec, 'clusterRef', 'name') === '') spec.clusterRef = known.cluster;
  else if (moves)
    spec.clusterRef = { ...recordAt(spec, 'clusterRef'), ...resolve(spec.clusterRef, from.namespace) };
  const alias = known.alias ?? from.name;
  if (textAt(spec, 'globalAlias') === '' && alias !== to.name) spec.globalAlias = alias;
  const metadata = { ...recordAt(manifest, 'metadata'), name: to.name, namespace: to.namespace };
  return { manifest: { ...manifest, metadata, spec }, notes };
}

function opens(key: Json, bucket: Bucket, manifest: Json): boolean {
  const own = refOf(key);
  const isKey = (entry: unknown): boolean =>
    refKey(resolve(at(entry, 'keyRef'), bucket.namespace)) === refKey(own);
  if (listAt(manifest, 'spec', 'keyPermissions').some(isKey)) return true;
  const cluster = resolve(at(key, 'spec', 'clusterRef'), own.namespace);
  if (!bucket.cluster || refKey(cluster) !== refKey(bucket.cluster)) return false;
  const isBucket = (entry: unknown): boolean =>
    refKey(resolve(at(entry, 'bucketRef'), own.namespace)) === refKey(bucket) ||
    textAt(entry, 'bucketId') === bucketIdOf(bucket) ||
    textAt(entry, 'globalAlias') === (bucket.alias ?? bucket.name);
  return isRecord(at(key, 'spec', 'allBuckets')) || listAt(key, 'spec', 'bucketPermissions').some(isBucket);
}

export const GARAGE_ADOPTER: Adopter = {
  type: GARAGE_BUCKET,
  adopts: [GARAGE_BUCKET, COSI_BUCKET],
  binding: (bucketId) => ({ bucketId, deletionPolicy: 'Retain' }),
  place,
  looksWhole: ({ spec }) =>
    /^[0-9a-f]{64}$/.test(textAt(spec, 'bucketId')) &&
    textAt(spec, 'deletionPolicy') === 'Retain' &&
    // A stored rule always ends with its status. Without it, a disabled rule would start to expire objects.
    listAt(spec, 'lifecycle', 'rules').every((rule) => textAt(rule, 'status') !== ''),
  collidesWith: aliasTakenBy,
  isDuplicateOf: (refusal, old) =>
    refusal.includes('already') &&
    refusal
      .replaceAll('"', '')
      .split(/[\s,;:()]+/)
      .includes(refKey(old)),
  remedies: missingGrantRemedies,
  keys: {
    apiVersion: `${GARAGE_GROUP}/v1beta1`,
    kind: 'GarageKey',
    plural: 'garagekeys',
    opens,
  },
  listing: '"garage bucket list"',
  findRemedy: findBucketRemedy,
  revokeRemedy: revokeKeyRemedy,
};
