// The bucket APIs that the guard covers. A new one is a folder here, and a line at the end of this file.
import type { Adopter } from '../model/adopter.js';
import type { Provider } from '../model/provider.js';
import { isGuarded, type AccessType, type BucketType, type ResourceType } from '../model/resource-type.js';
import { COSI_V1ALPHA1 } from './cosi-v1alpha1/index.js';
import { GARAGE } from './garage/index.js';
import { definitionType, NAMESPACE } from './kubernetes.js';
import { leftoverType } from './leftovers.js';
import { OBC } from './obc/index.js';

const providers: Provider[] = [];
const customTypes: ResourceType[] = [];
const storageParts: ResourceType[] = [];
const guardedTypes: (BucketType | AccessType)[] = [];

export const PROVIDERS: readonly Provider[] = providers;
export const CUSTOM_TYPES: readonly ResourceType[] = customTypes;
export const STORAGE_PARTS: readonly ResourceType[] = storageParts;
export const GUARDED_TYPES: readonly (BucketType | AccessType)[] = guardedTypes;
export const DEFINITION = definitionType(CUSTOM_TYPES);

const allTypes: ResourceType[] = [NAMESPACE, DEFINITION];
/** The bucket APIs' own types, and the two containers that Kubernetes has for them. */
export const ALL_TYPES: readonly ResourceType[] = allTypes;

export const LEFTOVER = leftoverType(CUSTOM_TYPES, (apiVersion, kind) => {
  const [group = '', version = ''] = apiVersion.split('/');
  return providerOf(findType(group, version, kind))?.types ?? [];
});

/** Also what buckets stand on, and what they leave behind. */
export const knownTypes = (): ResourceType[] => [...allTypes, ...storageParts, LEFTOVER];

/** It has to come before anything that reads these lists is loaded. */
export function register(provider: Provider): void {
  providers.push(provider);
  allTypes.splice(customTypes.length, 0, ...provider.types);
  customTypes.push(...provider.types);
  storageParts.push(...(provider.storageParts ?? []));
  guardedTypes.push(...provider.types.filter(isGuarded));
}

export function providerOf(type: ResourceType | undefined): Provider | undefined {
  return providers.find(({ types }) => types.some((own) => own === type));
}

/** What takes back the data of a bucket of that type's API. */
export const adopterOf = (type: ResourceType | undefined): Adopter | undefined => providerOf(type)?.adopter;

/** `name` is a kind or a plural. */
export function findType(group: string, version: string, name: string): ResourceType | undefined {
  const isNamed = (type: ResourceType): boolean =>
    (type.plural === name || type.kind === name) &&
    type.group === group &&
    (!type.exactVersion || type.versions.includes(version));
  return allTypes.find(isNamed) ?? storageParts.find(isNamed);
}

register(GARAGE);
register(COSI_V1ALPHA1);
register(OBC);
