// COSI v1alpha1, Kubernetes' own API for buckets, for any driver that the policy lists with its sidecar.
import type { Provider } from '../../model/provider.js';
import { COSI_CONTROLLER_ACCOUNT } from '../cosi.js';
import { V1ALPHA1_ADOPTER } from './adopter.js';
import { COSI_V1ALPHA1_MANIFESTS } from './manifests.js';
import { V1ALPHA1_ACCESS, V1ALPHA1_BUCKET, V1ALPHA1_CLAIM } from './resources.js';

export const COSI_V1ALPHA1: Provider = {
  types: [V1ALPHA1_BUCKET, V1ALPHA1_ACCESS, V1ALPHA1_CLAIM],
  defaults: { controllers: [COSI_CONTROLLER_ACCOUNT] },
  manifests: COSI_V1ALPHA1_MANIFESTS,
  adopter: V1ALPHA1_ADOPTER,
  diagnostics: async () => (await import('./diagnostics/index.js')).DIAGNOSTICS,
};
