// GarageCluster: a store, a gateway to one, or a handle by which the operator manages one.
import { differs, optional, or } from '../../model/cel.js';
import { at, isUnset, listAt, textAt } from '../../model/json.js';
import type { Named } from '../../model/objects.js';
import { kubectlCommand, remedy } from '../../model/remedy.js';
import type { ClusterType } from '../../model/resource-type.js';
import { DESTRUCTIVE_EDITS, readSettings } from './edits.js';
import { CLUSTER_LABEL, GARAGE_GROUP, GARAGE_WORDS } from './operator.js';

/** A reference's namespace defaults to that of the object that makes it. */
export function clusterNamed(reference: unknown, namespace: string): Named<ClusterType> {
  return {
    type: GARAGE_CLUSTER,
    namespace: textAt(reference, 'namespace') || namespace,
    name: textAt(reference, 'name'),
  };
}

export const GARAGE_CLUSTER: ClusterType = {
  role: 'cluster',
  kind: 'GarageCluster',
  group: GARAGE_GROUP,
  versions: ['v1beta2', 'v1beta1', 'v1alpha1'],
  plural: 'garageclusters',
  shortNames: ['gc'],
  namespaced: true,
  finalizers: ['garagecluster.garage.rajsingh.info/finalizer'],
  words: {
    ...GARAGE_WORDS,
    deletesVolumes: 'spec.storage.pvcRetentionPolicy.whenDeleted: Delete',
    drains: 'deletionPolicy: Drain',
    reuse: ({ namespace, name }) =>
      remedy(
        "Creating the GarageCluster again does not bring the data back: the operator refuses its old PVCs. Create it with layoutPolicy: Manual, and give each old node a GarageNode that names that node's PVCs in spec.storage.metadata.existingClaim and spec.storage.data.existingClaim. To list them:",
        kubectlCommand('-n', namespace, 'get', 'persistentvolumeclaims', '-l', `${CLUSTER_LABEL}=${name}`),
      ),
  },
  destructiveEdits: DESTRUCTIVE_EDITS,
  roleMayChange: or(
    ...['deletionPolicy', 'remoteClusters', 'connectTo', 'gateway'].map((key) => differs(['spec', key])),
    `${optional('oldObject', ['spec', 'storage'])}.hasValue() != ${optional('object', ['spec', 'storage'])}.hasValue()`,
  ),
  nodeDefinition: `garagenodes.${GARAGE_GROUP}`,
  refersTo: () => [GARAGE_CLUSTER],
  references: ({ connectsTo }) => [connectsTo],
  read(object, namespace) {
    const { spec } = object;
    const has = (key: string): boolean => !isUnset(at(spec, key));
    const reference = at(spec, 'connectTo', 'clusterRef');
    // With a kubeconfig, the reference is to another Kubernetes cluster.
    const isLocal = textAt(reference, 'name') !== '' && isUnset(at(reference, 'kubeConfigSecretRef'));
    // In v1beta1 `gateway` is a flag, and a gateway's `storage` is only for its identity.
    const ownsStorage = at(spec, 'gateway') !== true && (has('storage') || !has('connectTo'));
    const isFederated = listAt(spec, 'remoteClusters').length > 0;
    const isEmptyDir = (volume: string): boolean => textAt(spec, 'storage', volume, 'type') === 'EmptyDir';
    const claimsVolumes = ownsStorage && !(isEmptyDir('data') && isEmptyDir('metadata'));
    const settings = readSettings(object);
    return {
      connectsTo: isLocal ? clusterNamed(reference, namespace) : undefined,
      ownsStorage,
      standsAlone: !has('connectTo') && !isFederated,
      claimsVolumes,
      deletesVolumes: claimsVolumes && settings.whenDeleted === 'Delete',
      isEphemeral: isEmptyDir('data') || isEmptyDir('metadata'),
      drains: has('deletionPolicy') ? at(spec, 'deletionPolicy') === 'Drain' : isFederated,
      settings,
    };
  },
};
