// A whole bucket API, to show that one file adds one. Load it before the program: node --import
import { field } from '../../dist/model/cel.js';
import { textAt } from '../../dist/model/json.js';
import { lockedId } from '../../dist/model/locked-fields.js';
import { NOTHING_REPORTED } from '../../dist/model/objects.js';
import { readPolicy } from '../../dist/model/read.js';
import { register } from '../../dist/providers/index.js';

const ID = ['status', 'vaultId'];

export const VAULT = {
  role: 'bucket',
  kind: 'Vault',
  group: 'vaults.example.com',
  versions: ['v1'],
  plural: 'vaults',
  shortNames: [],
  namespaced: true,
  finalizers: ['vaults.example.com/keep'],
  policy: { path: ['spec', 'whenRemoved'], fallback: 'Delete' },
  words: {
    title: 'Vault',
    storage: 'the vault store',
    bucket: 'vault',
    operator: 'the vault operator',
    controllers: 'the vault operator',
    readopt: 'Re-adopt it with spec.vaultId.',
    newKey: () => ({ say: 'Ask for a key.', run: [] }),
  },
  storageOf: () => 'vaults',
  isLocked: ({ bucketId }) => bucketId !== '',
  lockedFields: [lockedId(ID)],
  cel: { isLocked: `${field('oldObject', ID)} != ''` },
  adoption: ({ namespace, name, bucketId }) => ({
    apiVersion: 'vaults.example.com/v1',
    kind: 'Vault',
    metadata: { namespace, name },
    spec: { vaultId: bucketId, whenRemoved: 'Retain' },
  }),
  read(object) {
    const policy = readPolicy(object, VAULT.policy);
    return {
      policy: policy ?? 'Delete',
      hasPolicy: policy !== undefined,
      bucketId: textAt(object, ...ID),
      adoptedId: '',
      report: NOTHING_REPORTED,
    };
  },
};

register({ types: [VAULT] });
