// Garage, through garage-operator's own API and through its COSI v1alpha2 driver.
import type { Provider } from '../../model/provider.js';
import { COSI_CONTROLLER_ACCOUNT } from '../cosi.js';
import { GARAGE_ADOPTER } from './adopter.js';
import { GARAGE_CLUSTER } from './cluster.js';
import { COSI_V1ALPHA2_MANIFESTS } from './cosi-manifests.js';
import { COSI_ACCESS, COSI_BUCKET, COSI_CLAIM } from './cosi-resources.js';
import { GARAGE_KEY } from './keys.js';
import { GARAGE_MANIFESTS } from './manifests.js';
import { GARAGE_GROUP, OPERATOR_ACCOUNTS } from './operator.js';
import { GARAGE_BUCKET } from './resources.js';
import { GARAGE_VOLUME, GARAGE_WORKLOAD } from './volumes.js';

export const GARAGE: Provider = {
  types: [GARAGE_BUCKET, GARAGE_CLUSTER, GARAGE_KEY, COSI_BUCKET, COSI_ACCESS, COSI_CLAIM],
  storageParts: [GARAGE_VOLUME, GARAGE_WORKLOAD],
  defaults: { controllers: [...OPERATOR_ACCOUNTS, COSI_CONTROLLER_ACCOUNT], cosiDrivers: [GARAGE_GROUP] },
  manifests: [...GARAGE_MANIFESTS, ...COSI_V1ALPHA2_MANIFESTS],
  adopter: GARAGE_ADOPTER,
  diagnostics: async () => (await import('./diagnostics.js')).DIAGNOSTICS,
};
