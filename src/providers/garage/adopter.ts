// How a GarageBucket takes a Garage bucket back.
import { ofKind, type Adopter, type Remains } from '../../model/adopter.js';
import { at, isRecord, listAt, recordAt, textAt, type Json } from '../../model/json.js';
import { bucketIdOf, refKey, type Bucket, type Ref } from '../../model/objects.js';
import { releaseCommand, remedy } from '../../model/remedy.js';
import { apiVersionOf } from '../../model/resource-type.js';
import { show } from '../../text/line.js';
import { showName } from '../../text/printable.js';
import { adoptingBucket } from './adoption.js';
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

function manifests({ bucketId, home: to, successor, ...known }: Remains): {
  manifests: Json[];
  notes: string[];
} {
  const manifest = ofKind(known.manifests, GARAGE_BUCKET.kind);
  const from = refOf(manifest);
  const moves = from.namespace !== to.namespace;
  const written = recordAt(manifest, 'spec');
  const { spec, notes } = moves
    ? withoutKeysOf(from.namespace, written)
    : { spec: { ...written }, notes: [] };
  // The cluster's namespace and the alias default to the object's own, so they are spelt out before those change.
  if (textAt(spec, 'clusterRef', 'name') === '') spec.clusterRef = known.cluster ?? spec.clusterRef;
  else if (moves)
    spec.clusterRef = { ...recordAt(spec, 'clusterRef'), ...resolve(spec.clusterRef, from.namespace) };
  const alias = textAt(spec, 'globalAlias') || (known.alias ?? from.name);
  if (successor && (successor.alias ?? successor.name) === alias) {
    spec.globalAlias = `${to.namespace}-${to.name}`.slice(0, 63).replace(/[.-]+$/, '');
    notes.push(
      `${show(successor)} has the alias ${showName(alias)} now, so S3 clients find this bucket as ${String(spec.globalAlias)}.`,
    );
  } else if (alias !== to.name) spec.globalAlias = alias;
  return { manifests: [adoptingBucket(to, bucketId, { ...manifest, spec })], notes };
}

/** The operator writes the ID before it has finished, and may still fail. */
const isReady = (object: Json): boolean =>
  textAt(object, 'status', 'bucketId') !== '' &&
  (textAt(object, 'status', 'phase') === 'Ready' ||
    listAt(object, 'status', 'conditions').some(
      (condition) => at(condition, 'type') === 'Ready' && at(condition, 'status') === 'True',
    ));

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
  kinds: [
    {
      apiVersion: apiVersionOf(GARAGE_BUCKET),
      kind: GARAGE_BUCKET.kind,
      plural: GARAGE_BUCKET.plural,
      binding: ['bucketId', 'deletionPolicy'],
      isReady,
    },
  ],
  manifests,
  cannotAdopt({ object, recordOf }) {
    const why = 'COSI cannot re-adopt a bucket';
    if (recordOf) return `it is the shadow of ${show(recordOf)}, and ${why}`;
    return object.type === GARAGE_BUCKET ? undefined : why;
  },
  whyWaiting: (old) =>
    old.terminating && old.type === GARAGE_BUCKET
      ? [remedy('If the operator is down, you may release it yourself:', releaseCommand(old))]
      : [],
  looksWhole: ({ spec }) =>
    /^[0-9a-f]{64}$/.test(textAt(spec, 'bucketId')) &&
    textAt(spec, 'deletionPolicy') === 'Retain' &&
    // A stored rule always ends with its status. Without it, a disabled rule would start to expire objects.
    listAt(spec, 'lifecycle', 'rules').every((rule) => textAt(rule, 'status') !== ''),
  collidesWith: aliasTakenBy,
  duplicateMark: 'already',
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
