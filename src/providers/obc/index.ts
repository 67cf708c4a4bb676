// ObjectBucketClaim, the API of Rook and NooBaa, for any provisioner that the policy lists with its controller.
import type { Provider } from '../../model/provider.js';
import { OBC_ADOPTER } from './adopter.js';
import { OBC_MANIFESTS } from './manifests.js';
import { OBJECT_BUCKET, OBJECT_BUCKET_CLAIM } from './resources.js';
import { STORAGE_CLASS } from './storage-class.js';

export const OBC: Provider = {
  types: [OBJECT_BUCKET, OBJECT_BUCKET_CLAIM],
  consults: [STORAGE_CLASS],
  manifests: OBC_MANIFESTS,
  adopter: OBC_ADOPTER,
  diagnostics: async () => (await import('./diagnostics.js')).DIAGNOSTICS,
};
