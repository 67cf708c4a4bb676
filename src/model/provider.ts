// All that the guard knows of one bucket API. Each is a folder in src/providers, and a line in its index.
import type { Adopter } from './adopter.js';
import type { Diagnostics } from './diagnostics.js';
import type { ManifestTraits } from './manifest-traits.js';
import type { Policy } from './policy.js';
import type { ResourceType, VolumeType, WorkloadType } from './resource-type.js';

export interface Provider {
  /** The most written comes first. */
  types: readonly ResourceType[];
  /** Types that its answers read, and that are not guarded. Each is watched from the first time that it is read. */
  consults?: readonly ResourceType[];
  /** The PVCs and StatefulSets that its storage clusters stand on. */
  storageParts?: readonly (VolumeType | WorkloadType)[];
  /** What it adds to the default policy. */
  defaults?: Partial<Pick<Policy, 'controllers' | 'cosiDrivers'>>;
  /** For `check`. */
  manifests?: readonly ManifestTraits[];
  /** For `rescue`. */
  adopter?: Adopter;
  /** For `status`, `explain` and `doctor`. It is loaded with `import()`, so that the server does without it. */
  diagnostics?: () => Promise<Diagnostics>;
}
