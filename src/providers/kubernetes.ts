// Kubernetes' own two containers.
import { celList, SUBJECT } from '../model/cel.js';
import { textAt } from '../model/json.js';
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

/** CustomResourceDefinitions, of which those that define these types are guarded. */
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
    coverage: ({ defines }) => (defines.length > 0 ? 'full' : 'none'),
    cel: {
      get mayBeCovered() {
        return `${SUBJECT}.metadata.name in ${celList([...new Set(defined.map(resourceName))])}`;
      },
    },
    read: (object) => ({
      defines: defined.filter((type) => resourceName(type) === textAt(object, 'metadata', 'name')),
    }),
  };
}
