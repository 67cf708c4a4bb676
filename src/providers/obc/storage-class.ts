// The StorageClass of a claim. The guard reads it, and judges no write to it.
import { textAt } from '../../model/json.js';
import type { Named } from '../../model/objects.js';
import type { StorageClassType } from '../../model/resource-type.js';

/** One Rook provisioner serves many object stores, and a class's parameters name one as an ObjectBucket's state does. */
export function storeIn(fields: unknown): string {
  const name = textAt(fields, 'objectStoreName');
  return name && `${textAt(fields, 'objectStoreNamespace')}/${name}`;
}

export const mayBeOneStore = (one = '', other = ''): boolean => one === '' || other === '' || one === other;

export const STORAGE_CLASS: StorageClassType = {
  role: 'storageClass',
  kind: 'StorageClass',
  group: 'storage.k8s.io',
  versions: ['v1'],
  plural: 'storageclasses',
  shortNames: ['sc'],
  namespaced: false,
  finalizers: [],
  driverPath: ['provisioner'],
  coverage: () => 'none',
  read: (object) => ({
    policy: textAt(object, 'reclaimPolicy') || 'Delete',
    existingBucket: textAt(object, 'parameters', 'bucketName'),
    store: storeIn(object.parameters),
  }),
};

export const classNamed = (name: string): Named<StorageClassType> => ({
  type: STORAGE_CLASS,
  namespace: '',
  name,
});
