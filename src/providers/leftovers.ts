// The guard's own Leftovers, as far as the rules read them. records/leftover.ts has the whole format.
import { at, textAt } from '../model/json.js';
import type { ClusterType, LeftoverType, ResourceType } from '../model/resource-type.js';

const isClusterType = (type: ResourceType): type is ClusterType => type.role === 'cluster';

/** `typesBeside` gives all the types of the API that has that kind. */
export function leftoverType(
  known: readonly ResourceType[],
  typesBeside: (apiVersion: string, kind: string) => readonly ResourceType[],
): LeftoverType {
  return {
    role: 'leftover',
    kind: 'Leftover',
    group: 'bucket-guard.internal',
    versions: ['v1alpha1'],
    plural: 'leftovers',
    shortNames: [],
    namespaced: false,
    finalizers: [],
    // It is only read, and nothing that is done to it is judged or recorded.
    coverage: () => 'none',
    refersTo: () => known.filter(isClusterType),
    references: ({ cluster }) => [cluster],
    read({ spec, status }) {
      const object = at(spec, 'object');
      const type = typesBeside(textAt(object, 'apiVersion'), textAt(object, 'kind')).find(isClusterType);
      const isReleased = ['', 'Released'].includes(textAt(status, 'phase'));
      const hasBucket = isReleased && textAt(spec, 'bucketId') !== '';
      const [namespace, name] = [textAt(spec, 'cluster', 'namespace'), textAt(spec, 'cluster', 'name')];
      return {
        isReleased,
        cluster: type && hasBucket ? { type, namespace, name } : undefined,
        home: textAt(spec, 'claim', 'namespace') || textAt(object, 'namespace'),
      };
    },
  };
}
