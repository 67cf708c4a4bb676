// What mends the operator's refusals. It has no error codes, so this reads its wording.
import type { Bucket } from '../../model/objects.js';
import { remedy, type Command, type Remedy } from '../../model/remedy.js';
import { GARAGE_GROUP } from './operator.js';

const ALIAS_TAKEN = /already owned by untracked Garage bucket "?([0-9a-f]{64})\b/;
const NO_GRANT = /create a GarageReferenceGrant in namespace/;
const GRANT_TARGET = / to (GarageCluster|GarageKey) "([a-z0-9-]{1,63})"\/"([a-z0-9.-]{1,253})"/;

/** The ID of the bucket that holds the alias which a new object asked for. */
export function aliasTakenBy(error: string): string | undefined {
  return ALIAS_TAKEN.exec(error)?.[1];
}

/** If the message says that a GarageReferenceGrant is missing, the command that creates it. */
export function missingGrantRemedies(message: string, bucket: Bucket): Remedy[] | undefined {
  // Only the operators that ask for this field have it in their CRD.
  const needsScope = message.includes('bucketScope') || bucket.report.fenced;
  if (!bucket.cluster || !(needsScope || NO_GRANT.test(message))) return undefined;
  const [, kind = 'GarageCluster', namespace = bucket.cluster.namespace, name = bucket.cluster.name] =
    GRANT_TARGET.exec(message) ?? [];
  const grant = {
    apiVersion: `${GARAGE_GROUP}/v1beta1`,
    kind: 'GarageReferenceGrant',
    // Generated, so that it never replaces a grant that is there.
    metadata: { namespace, generateName: `buckets-of-${bucket.namespace}-` },
    spec: {
      from: [{ kind: 'GarageBucket', namespace: bucket.namespace }],
      to: [{ kind, name, bucketScope: needsScope ? 'Cluster' : undefined }],
    },
  };
  const ask = `in the namespace ${namespace}. Create it, or ask that namespace's owner to:`;
  const create: Command = { do: 'create', manifest: grant };
  if (!needsScope) return [remedy(`The operator needs a GarageReferenceGrant ${ask}`, create)];
  return [
    remedy(
      `A grant with bucketScope: Cluster lets the namespace ${bucket.namespace} adopt any untracked bucket of that cluster, and not only this one. To do without it, rescue the bucket's Leftover with --to into the namespace ${namespace}.`,
    ),
    remedy(`Otherwise the operator needs such a GarageReferenceGrant ${ask}`, create),
  ];
}
