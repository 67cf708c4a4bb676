// The kinds that the guard knows, and the finalizers that matter on them.

export const GARAGE_GROUP = 'garage.rajsingh.info';
export const COSI_GROUP = 'objectstorage.k8s.io';

export const GARAGE_COSI_FINALIZER = 'garage.rajsingh.info/cosi-protection';
const COSI_FINALIZERS = [GARAGE_COSI_FINALIZER, 'objectstorage.k8s.io/protection'];

export type GuardedKind = 'GarageBucket' | 'Bucket' | 'BucketAccess';
export type ContainerKind = 'GarageCluster' | 'Namespace' | 'CustomResourceDefinition';
export type Kind = GuardedKind | ContainerKind | 'BucketClaim';

interface KindInfo {
  group: string;
  /** The versions to read it in, best first. */
  versions: readonly [string, ...string[]];
  plural: string;
  shortNames: readonly string[];
  namespaced: boolean;
  /** Guarded on a guarded kind. On a container, the one that makes it wait for its contents. */
  finalizers: readonly string[];
}

export const KINDS: Record<Kind, KindInfo> = {
  GarageBucket: {
    group: GARAGE_GROUP,
    versions: ['v1beta1', 'v1alpha1'],
    plural: 'garagebuckets',
    shortNames: ['gb'],
    namespaced: true,
    finalizers: ['garagebucket.garage.rajsingh.info/finalizer'],
  },
  GarageCluster: {
    group: GARAGE_GROUP,
    versions: ['v1beta2', 'v1beta1', 'v1alpha1'],
    plural: 'garageclusters',
    shortNames: ['gc'],
    namespaced: true,
    finalizers: ['garagecluster.garage.rajsingh.info/finalizer'],
  },
  Bucket: {
    group: COSI_GROUP,
    versions: ['v1alpha2'],
    plural: 'buckets',
    shortNames: [],
    namespaced: false,
    finalizers: COSI_FINALIZERS,
  },
  BucketAccess: {
    group: COSI_GROUP,
    versions: ['v1alpha2'],
    plural: 'bucketaccesses',
    shortNames: [],
    namespaced: true,
    finalizers: COSI_FINALIZERS,
  },
  BucketClaim: {
    group: COSI_GROUP,
    versions: ['v1alpha2'],
    plural: 'bucketclaims',
    shortNames: [],
    namespaced: true,
    finalizers: [],
  },
  Namespace: {
    group: '',
    versions: ['v1'],
    plural: 'namespaces',
    shortNames: ['ns'],
    namespaced: false,
    finalizers: ['kubernetes'],
  },
  CustomResourceDefinition: {
    group: 'apiextensions.k8s.io',
    versions: ['v1'],
    plural: 'customresourcedefinitions',
    shortNames: ['crd', 'crds'],
    namespaced: false,
    finalizers: ['customresourcecleanup.apiextensions.k8s.io'],
  },
};

export const ALL_KINDS = Object.keys(KINDS) as Kind[];
export const GUARDED_KINDS: readonly GuardedKind[] = ['GarageBucket', 'Bucket', 'BucketAccess'];
const CUSTOM_KINDS = [...GUARDED_KINDS, 'BucketClaim', 'GarageCluster'] as const;
export type CustomKind = (typeof CUSTOM_KINDS)[number];

export function isContainerKind(kind: Kind): kind is ContainerKind {
  return kind === 'Namespace' || kind === 'GarageCluster' || kind === 'CustomResourceDefinition';
}

/** The unambiguous name for kubectl, which is also the name of a custom kind's CRD. */
export function resourceName(kind: Kind): string {
  const { plural, group } = KINDS[kind];
  return group === '' ? plural : `${plural}.${group}`;
}

export function kindDefinedBy(crdName: string): CustomKind | undefined {
  return CUSTOM_KINDS.find((kind) => resourceName(kind) === crdName);
}

/** `name` is a kind or a plural. COSI v1alpha1 belongs to other drivers and has other field names. */
export function findKind(group: string, version: string, name: string): Kind | undefined {
  if (group === COSI_GROUP && version !== 'v1alpha2') return undefined;
  return ALL_KINDS.find(
    (kind) => KINDS[kind].group === group && (kind === name || KINDS[kind].plural === name),
  );
}
