// The edits that would let a later delete take a protected bucket's volumes unrefused.
import t from 'tap';
import { clusterOf, staleCluster, table } from '../support/judge.js';
import * as o from '../support/objects.js';
import * as s from '../support/storage.js';

const stored = { metadata: { uid: 'u', resourceVersion: '1' } };
const cluster = o.garageCluster('prod', 'garage', stored);
const disk = s.volume('prod', 'data-garage-0-0', stored);
const node = s.statefulSet('prod', 'garage-0', stored);
const ledger = o.garageBucket('prod', 'ledger', o.protect);
const owned = { metadata: { ownerReferences: [{ kind: 'ConfigMap', name: 'bait', uid: 'bait' }] } };
const scaledAway = { spec: { persistentVolumeClaimRetentionPolicy: { whenScaled: 'Delete' } } };

const among = (...objects) => ({ unprotect: 'two-person', cluster: clusterOf(objects, ['alice']) });
const usual = among(cluster, disk, node, ledger);
const REFUSED = 'denied ApprovalRequired';
const STATEFUL_SETS = { user: 'system:serviceaccount:kube-system:statefulset-controller' };

table(t, [
  [
    "one user cannot take the operator's labels off a volume",
    o.updating(disk, s.someoneElses),
    REFUSED,
    usual,
  ],
  [
    'one user cannot give a volume to another cluster',
    o.updating(disk, s.ofNode('storage', 'other')),
    REFUSED,
    usual,
  ],
  ['one user cannot give a volume an owner', o.updating(disk, owned), REFUSED, usual],
  ['one user cannot have a StatefulSet delete its volumes', o.updating(node, scaledAway), REFUSED, usual],
  ['one user cannot make a gateway of the cluster', o.updating(cluster, o.handle()), REFUSED, usual],
  [
    'Kubernetes may give a volume its StatefulSet as an owner',
    o.updating(disk, owned, STATEFUL_SETS),
    'allowed',
    usual,
  ],
  ['any other label may change', o.updating(disk, { metadata: { labels: { team: 'a' } } }), 'allowed', usual],
  [
    'with no protected bucket, a volume may get an owner',
    o.updating(disk, owned),
    'allowed',
    among(cluster, disk),
  ],
  [
    'without two-person, a volume may get an owner',
    o.updating(disk, owned),
    'allowed',
    { ...usual, unprotect: 'authorized' },
  ],
  [
    "another user's approval on the cluster lets it through",
    o.updating(disk, owned),
    'allowed',
    among(o.merge(cluster, o.approvedBy('bob')), disk, ledger),
  ],
  [
    "the user's own approval does not",
    o.updating(disk, owned),
    REFUSED,
    among(o.merge(cluster, o.approvedBy('alice')), disk, ledger),
  ],
  [
    'it is refused while the buckets cannot be read',
    o.updating(disk, owned),
    'denied NotChecked',
    { unprotect: 'two-person', cluster: staleCluster(['GarageBucket'], [cluster, disk]) },
  ],
]);
