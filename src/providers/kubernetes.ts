// Kubernetes' own two containers.
import { celList, SUBJECT } from '../model/cel.js';
import { textAt } from '../model/json.js';
import { LEFTOVER_CRD } from '../model/names.js';
import {
  resourceName,
  type DefinitionType,
  type NamespaceType,
  type ResourceType,
} from '../model/resource-type.js';

export const NAMESPACE: NamespaceType = {
  role: 'namespace',
  kind: 'Namespace',
  group: '',
  versions: ['v1'],
  plural: 'namespaces',
  shortNames: ['ns'],
  namespaced: false,
  finalizers: ['kubernetes'],
  read: () => ({}),
};

/** CustomResourceDefinitions, of which those that define these types are guarded, and that of Leftovers. */
export function definitionType(defined: readonly ResourceType[]): DefinitionType {
  return {
    role: 'definition',
    kind: 'CustomResourceDefinition',
    group: 'apiextensions.k8s.io',
    versions: ['v1'],
    plural: 'customresourcedefinitions',
    shortNames: ['crd', 'crds'],
    namespaced: false,
    finalizers: ['customresourcecleanup.apiextensions.k8s.io'],
    coverage({ defines, takesNodesOf, keepsLeftovers }) {
      // No bucket goes with the Leftovers, so the rules for buckets have nothing to say of their CRD.
      if (keepsLeftovers) return 'label';
      return defines.length + takesNodesOf.length > 0 ? 'full' : 'none';
    },
    cel: {
      get mayBeCovered() {
        return `${SUBJECT}.metadata.name in ${celList([...definitionNames(defined), LEFTOVER_CRD])}`;
      },
    },
    read(object) {
      const name = textAt(object, 'metadata', 'name');
      return {
        keepsLeftovers: name === LEFTOVER_CRD,
        defines: defined.filter((type) => resourceName(type) === name),
        takesNodesOf: defined
          .filter((type) => type.role === 'cluster')
          .filter((type) => [resourceName(type), type.nodeDefinition].includes(name)),
      };
    },
  };
}

/** The CRDs whose deletion reaches objects of these types. */
export function definitionNames(types: readonly ResourceType[]): string[] {
  const ofNodes = types.flatMap((type) => (type.role === 'cluster' && type.nodeDefinition) || []);
  return [...new Set([...types.map(resourceName), ...ofNodes])];
}
