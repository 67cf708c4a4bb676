// The bucket APIs that the guard covers. A new one is a folder here, and a line in this list.
import { isGuarded, type ResourceType } from '../model/resource-type.js';
import { COSI_V1ALPHA1_TYPES } from './cosi-v1alpha1/resources.js';
import { COSI_V1ALPHA2_TYPES } from './garage/cosi-resources.js';
import { GARAGE_TYPES } from './garage/resources.js';
import { definitionType, NAMESPACE } from './kubernetes.js';

/** The most written comes first, because the matchConditions try them in this order. */
export const CUSTOM_TYPES: readonly ResourceType[] = [
  ...GARAGE_TYPES,
  ...COSI_V1ALPHA2_TYPES,
  ...COSI_V1ALPHA1_TYPES,
];

export const DEFINITION = definitionType(CUSTOM_TYPES);
export const ALL_TYPES: readonly ResourceType[] = [...CUSTOM_TYPES, NAMESPACE, DEFINITION];
export const GUARDED_TYPES = CUSTOM_TYPES.filter(isGuarded);

/** `name` is a kind or a plural. */
export function findType(group: string, version: string, name: string): ResourceType | undefined {
  return ALL_TYPES.find(
    (type) =>
      (type.plural === name || type.kind === name) &&
      type.group === group &&
      (!type.exactVersion || type.versions.includes(version)),
  );
}
