// The project's own small CRDs for ObjectBucketClaim, in the shapes of Rook's and of NooBaa's. Rook's takes any policy
// and keeps claimRef. NooBaa's has an enum, and prunes claimRef to {}.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { crdOf, UPSTREAM } from '../crds.js';

const text = { type: 'string' };
const texts = { type: 'object', additionalProperties: text };
const record = (properties) => ({ type: 'object', properties });

function define(kind, scope, spec, shortNames) {
  const openAPIV3Schema = record({ spec: record(spec), status: record({ phase: text }) });
  const version = { name: 'v1alpha1', served: true, storage: true, subresources: { status: {} } };
  return crdOf('objectbucket.io', kind, scope, [{ ...version, schema: { openAPIV3Schema } }], shortNames);
}

const SHAPES = {
  rook: { reclaimPolicy: text, claimRef: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
  noobaa: { reclaimPolicy: { ...text, enum: ['Delete', 'Retain', 'Recycle'] }, claimRef: { type: 'object' } },
};

const own = (project) => [
  define(
    'ObjectBucketClaim',
    'Namespaced',
    {
      storageClassName: text,
      bucketName: text,
      generateBucketName: text,
      objectBucketName: text,
      additionalConfig: texts,
    },
    ['obc'],
  ),
  define(
    'ObjectBucket',
    'Cluster',
    {
      ...SHAPES[project],
      storageClassName: text,
      endpoint: record({ bucketName: text }),
      additionalState: texts,
    },
    ['ob'],
  ),
];

/** `project` is rook or noobaa. Upstream's CRDs, or the project's own if those are absent or CRDS=own. */
export function obcCrds(project) {
  const folder = join(UPSTREAM, 'obc/crds');
  if (!existsSync(folder) || process.env.CRDS === 'own') return own(project);
  return ['objectbucketclaims', 'objectbuckets'].map((plural) =>
    parse(readFileSync(join(folder, `${project}-${plural}.yaml`), 'utf8')),
  );
}
