import t from 'tap';
import { judge, staleCluster, table } from '../support/judge.js';
import * as o from '../support/objects.js';
import { confirmed, leftover } from '../support/storage.js';

const CRD = o.crd('leftovers.bucket-guard.internal');
const released = leftover('prod', 'backups');
const adopted = leftover('prod', 'old', { status: { phase: 'Adopted' } });
const key = leftover('prod', 'reader', { spec: { bucketId: null, cluster: null, keyId: 'GK1' } });
const [deleting, DENIED] = [o.deleting(CRD), 'denied DeleteProtected'];

table(t, [
  ['the CRD of Leftovers stays while one is Released', deleting, DENIED, { cluster: [adopted, released] }],
  ["a key's Leftover counts too", deleting, DENIED, { cluster: [key] }],
  ['it may go once all are Adopted', deleting, 'allowed', { cluster: [adopted] }],
  ['it may go with the label false', o.deleting(o.merge(CRD, confirmed)), 'allowed', { cluster: [released] }],
  ['mode: warn only warns', deleting, 'warned DeleteProtected', { cluster: [released], mode: 'warn' }],
  [
    'a guard that cannot read them says so, and lets it go',
    deleting,
    'warned NotChecked',
    { cluster: staleCluster(['Leftover']) },
  ],
  [
    'the label needs no second person, since a Leftover itself can be deleted',
    o.updating(CRD, confirmed),
    'allowed',
    { cluster: [released], unprotect: 'two-person' },
  ],
  [
    'the CRD of the history is not held',
    o.deleting(o.crd('historyentries.bucket-guard.internal')),
    'allowed',
    { cluster: [released] },
  ],
]);

t.test('the denial names the Released records only', async (t) => {
  const { text } = await judge(deleting, { cluster: [adopted, released] });
  t.match(text, 'Leftover prod.backups');
  t.notMatch(text, 'prod.old');
});
