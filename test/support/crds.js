// The project's own small CRDs. They match upstream's in what the rules touch: groups, versions, scopes,
// the policy's default and enum, and the status subresource.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { resourceOf } from './objects.js';
import { ROOT } from './processes.js';

const open = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
const text = { type: 'string' };
const policy = { type: 'string', enum: ['Delete', 'Retain'] };

function define(group, kind, scope, specs, shortNames) {
  const versions = Object.entries(specs).map(([name, spec], index) => ({
    name,
    served: true,
    storage: index === 0,
    subresources: { status: {} },
    schema: { openAPIV3Schema: { type: 'object', required: ['spec'], properties: { spec, status: open } } },
  }));
  return crdOf(group, kind, scope, versions, shortNames);
}

export function crdOf(group, kind, scope, versions, shortNames) {
  const { resource: plural } = resourceOf({ apiVersion: 'v', kind });
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: {
      name: `${plural}.${group}`,
      annotations: { 'api-approved.kubernetes.io': 'unapproved, for tests' },
    },
    spec: { group, scope, names: { kind, plural, shortNames }, versions },
  };
}

const bucketSpec = (more) => ({
  type: 'object',
  required: ['clusterRef'],
  properties: {
    clusterRef: { type: 'object', required: ['name'], properties: { name: text, namespace: text } },
    deletionPolicy: { ...policy, default: 'Delete' },
    globalAlias: text,
    quotas: open,
    ...more,
  },
});
const cosi = (kind, scope, spec = open) => define('objectstorage.k8s.io', kind, scope, { v1alpha2: spec });

const KEY_CRD = define('garage.rajsingh.info', 'GarageKey', 'Namespaced', { v1beta1: open }, ['gk']);
const NODE_CRD = define('garage.rajsingh.info', 'GarageNode', 'Namespaced', { v1beta1: open }, ['gn']);

export const OWN_CRDS = [
  define(
    'garage.rajsingh.info',
    'GarageBucket',
    'Namespaced',
    { v1beta1: bucketSpec({ bucketId: text, lifecycle: open }), v1alpha1: bucketSpec() },
    ['gb'],
  ),
  define('garage.rajsingh.info', 'GarageCluster', 'Namespaced', { v1beta2: open, v1beta1: open }, ['gc']),
  cosi('Bucket', 'Cluster', {
    ...open,
    required: ['deletionPolicy'],
    properties: { deletionPolicy: policy },
  }),
  cosi('BucketClaim', 'Namespaced'),
  cosi('BucketAccess', 'Namespaced'),
  cosi('BucketClass', 'Cluster'),
  define('garage.rajsingh.info', 'GarageReferenceGrant', 'Namespaced', { v1beta1: open }, ['grg']),
  KEY_CRD,
  NODE_CRD,
];

export const FLUX_CRD = define('kustomize.toolkit.fluxcd.io', 'Kustomization', 'Namespaced', { v1: open });

/** Upstream's CRDs and recorded reviews, where a developer has put them beside the clone. */
export const UPSTREAM = join(ROOT, '../shared/upstream');

function upstreamCrds(folder) {
  return readdirSync(folder)
    .filter((file) => file.endsWith('.yaml'))
    .concat('../more-crds/garage.rajsingh.info_garagereferencegrants.yaml')
    .map((file) => parse(readFileSync(join(folder, file), 'utf8')))
    .map((crd) => ({ ...crd, spec: { ...crd.spec, conversion: undefined } }));
}

/** [name, load] of upstream's CRDs, or of the project's own if those are absent or CRDS=own. */
export function mostRealCrds() {
  const folder = join(UPSTREAM, 'crds');
  const upstream = existsSync(folder) && process.env.CRDS !== 'own';
  return upstream
    ? ['upstream', () => [...upstreamCrds(folder), KEY_CRD, NODE_CRD]]
    : ['own', () => OWN_CRDS];
}
