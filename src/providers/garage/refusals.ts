// What mends the operator's refusals. It has no error codes, so this reads its wording.
import type { Holder } from '../../model/holder.js';
import type { Json } from '../../model/json.js';
import type { Bucket } from '../../model/objects.js';
import { remedy, type Command, type Remedy } from '../../model/remedy.js';
import { show } from '../../text/line.js';
import { showName } from '../../text/printable.js';
import { GARAGE_GROUP } from './operator.js';

const ALIAS_TAKEN = /already owned by untracked Garage bucket "?([0-9a-f]{64})\b/;
const NO_GRANT = /create a GarageReferenceGrant in namespace/;
const GRANT_TARGET = / to (GarageCluster|GarageKey) "([a-z0-9-]{1,63})"\/"([a-z0-9.-]{1,253})"/;

/** The ID of the bucket that holds the alias which a new object asked for. */
export function aliasTakenBy(error: string): string | undefined {
  return ALIAS_TAKEN.exec(error)?.[1];
}

function createGrant(bucket: Bucket, namespace: string, to: Json): Command {
  const manifest = {
    apiVersion: `${GARAGE_GROUP}/v1beta1`,
    kind: 'GarageReferenceGrant',
    // Generated, so that it never replaces a grant that is there.
    metadata: { namespace, generateName: `buckets-of-${bucket.namespace}-` },
    spec: { from: [{ kind: 'GarageBucket', namespace: bucket.namespace }], to: [to] },
  };
  return { do: 'create', manifest };
}

/** Without a grant for a cluster in another namespace, the operator refuses any change of spec. The guard reads no grants. */
export function grantForRetain(bucket: Bucket): Holder['retainNeeds'] {
  const { cluster, namespace, report } = bucket;
  if (!cluster || cluster.namespace === namespace) return undefined;
  const isMissing = NO_GRANT.test(report.lastError);
  const grant = `a GarageReferenceGrant in the namespace ${showName(cluster.namespace)} lets the namespace ${showName(namespace)} use ${show(cluster)}`;
  const say = isMissing
    ? `The operator refuses Retain until ${grant}. Create that first, or ask its owner to:`
    : `The operator accepts Retain only while ${grant}. If it refuses, create the grant and try again:`;
  const create = createGrant(bucket, cluster.namespace, { kind: cluster.type.kind, name: cluster.name });
  return { remedy: remedy(say, create), isMissing };
}

/** If the message says that a GarageReferenceGrant is missing, the command that creates it. */
export function missingGrantRemedies(message: string, bucket: Bucket): Remedy[] | undefined {
  // Only the operators that ask for this field have it in their CRD.
  const needsScope = message.includes('bucketScope') || bucket.report.fenced;
  if (!bucket.cluster || !(needsScope || NO_GRANT.test(message))) return undefined;
  const [, kind = 'GarageCluster', namespace = bucket.cluster.namespace, name = bucket.cluster.name] =
    GRANT_TARGET.exec(message) ?? [];
  const ask = `in the namespace ${namespace}. Create it, or ask that namespace's owner to:`;
  const create = createGrant(bucket, namespace, {
    kind,
    name,
    bucketScope: needsScope ? 'Cluster' : undefined,
  });
  if (!needsScope) return [remedy(`The operator needs a GarageReferenceGrant ${ask}`, create)];
  return [
    remedy(
      `A grant with bucketScope: Cluster lets the namespace ${bucket.namespace} adopt any untracked bucket of that cluster, and not only this one. To do without it, rescue the bucket's Leftover with --to into the namespace ${namespace}.`,
    ),
    remedy(`Otherwise the operator needs such a GarageReferenceGrant ${ask}`, create),
  ];
}
