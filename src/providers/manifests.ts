// The types that `check` reads, which include classes, and what it knows of each.
import type { ManifestTraits, ManifestType } from '../model/manifest-traits.js';
import { CUSTOM_TYPES, findType, PROVIDERS } from './index.js';

const TRAITS = new Map(
  PROVIDERS.flatMap(({ manifests = [] }) => manifests).map((traits) => [traits.type, traits]),
);
const CLASS_TYPES = [...TRAITS.keys()].filter((type) => type.role === 'class');

/** Every type of a bucket API that `check` reads. */
export const API_TYPES: readonly ManifestType[] = [...CUSTOM_TYPES, ...CLASS_TYPES];

export const traitsOf = (type: ManifestType): ManifestTraits =>
  TRAITS.get(type) ?? { type, policy: type.role === 'bucket' ? type.policy : undefined };

export function findManifestType(group: string, version: string, kind: string): ManifestType | undefined {
  const found =
    CLASS_TYPES.find(
      (type) => type.kind === kind && type.group === group && type.versions.includes(version),
    ) ?? findType(group, version, kind);
  // The operator makes its own PVCs and StatefulSets, so those in a manifest are other people's.
  return found?.role === 'class' || !found?.labels ? found : undefined;
}
