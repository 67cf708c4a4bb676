// garage-operator's own API, as people write it.
import { at, textAt } from '../../model/json.js';
import type { ManifestTraits } from '../../model/manifest-traits.js';
import { GARAGE_CLUSTER } from './cluster.js';
import { GARAGE_BUCKET } from './resources.js';

const DEFAULT_ADMIN_PORT = '3903';

function adminPort(admin: unknown): string {
  const inAddress = /:([^:\]]+)$/.exec(textAt(admin, 'bindAddress'))?.[1];
  return inAddress ?? (textAt(admin, 'bindPort') || DEFAULT_ADMIN_PORT);
}

export const GARAGE_MANIFESTS: ManifestTraits[] = [
  {
    type: GARAGE_BUCKET,
    policy: GARAGE_BUCKET.policy,
    immutable: [
      {
        path: ['spec', 'clusterRef'],
        partsOf: (object, namespace) => [
          textAt(object, 'spec', 'clusterRef', 'name'),
          textAt(object, 'spec', 'clusterRef', 'namespace') || namespace,
        ],
        binds: true,
      },
      { path: ['spec', 'bucketId'], binds: true, adopts: true },
    ],
    madeByController: ({ recordOf }) => recordOf !== undefined,
  },
  {
    type: GARAGE_CLUSTER,
    immutable: [
      { path: ['spec', 'admin', 'bindPort'], partsOf: (object) => [adminPort(at(object, 'spec', 'admin'))] },
    ],
  },
];
