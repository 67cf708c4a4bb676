// The entries for the PVCs and StatefulSets of storage clusters. Other people have such objects too, so these entries
// select by labels, which the API server tests before any condition.
import { and, differs, fromPolicy, not, or, quote, type Cel } from '../../model/cel.js';
import type { ResourceType } from '../../model/resource-type.js';
import { GARBAGE_COLLECTOR, NAMESPACE_CONTROLLERS, STATEFUL_SET_CONTROLLER } from '../../model/users.js';
import { BRINGS_OR_WRITES, HAS_APPROVAL } from '../rules/approval.js';
import type { WebhookEntry, WebhookRule } from './entry.js';
import { ifSetting, IS_TERMINATING, LABELS, optedOut, PROTECT_PATH } from './terms.js';

const IS_CREATE = 'oldObject == null';
const IS_DELETE = 'object == null';
/** What rules/storage-hidden.ts looks at. */
const HIDING_FIELDS = [
  LABELS,
  ['metadata', 'ownerReferences'],
  ['spec', 'persistentVolumeClaimRetentionPolicy'],
];

/** The three entries do for these types what `enforce`, `advise` and `repair` do for the others. */
export function storagePartEntries(types: readonly ResourceType[]): Record<string, WebhookEntry> {
  const entry = (operations: string[], condition: Cel): WebhookEntry => ({
    rules: types.map(({ group, versions, plural }): WebhookRule => ({
      apiGroups: [group],
      apiVersions: [...versions],
      operations,
      // A write to the status of either can change its labels and annotations.
      resources: [plural, `${plural}/status`],
      scope: '*',
    })),
    condition,
    objectLabels: Object.fromEntries(types.flatMap(({ labels = {} }) => Object.entries(labels))),
  });
  const cleanup = [...NAMESPACE_CONTROLLERS, GARBAGE_COLLECTOR].map(quote).join(', ');
  const byPerson = `!(request.userInfo.username in ${fromPolicy('controllers')} + [${cleanup}])`;
  const annotates = and(HAS_APPROVAL, or(IS_CREATE, differs(['metadata', 'annotations']), differs(LABELS)));
  const confirms = ifSetting('anyAuthorizes', optedOut('object'), or(IS_CREATE, differs(LABELS)), byPerson);
  const mayHide = ifSetting(
    'anyTwoPerson',
    not(IS_CREATE),
    or(...HIDING_FIELDS.map(differs)),
    byPerson,
    `request.userInfo.username != ${quote(STATEFUL_SET_CONTROLLER)}`,
  );
  // The buckets on a volume may be in any namespace, so the settings of all count.
  const byPolicy = or(
    and(not(IS_DELETE), or(confirms, mayHide)),
    ifSetting('anyTwoPerson', IS_DELETE, not(IS_TERMINATING), not(optedOut('oldObject')), byPerson),
  );
  return {
    'volumes-enforce': entry(
      ['CREATE', 'UPDATE', 'DELETE'],
      or(and(not(IS_DELETE), BRINGS_OR_WRITES), byPolicy),
    ),
    // Their deletes are rare, so the guard is left to tell who asks. A write of both the label and an approval comes
    // through two entries, which costs a second log line and saves half of this condition.
    volumes: entry(
      ['UPDATE', 'DELETE'],
      and(not(IS_TERMINATING), or(IS_DELETE, differs(PROTECT_PATH)), not(byPolicy)),
    ),
    'volumes-repair': entry(['CREATE', 'UPDATE'], annotates),
  };
}
