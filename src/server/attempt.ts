// What the records need to know of a write that admission has let through.
import { bounded, clipped } from '../inventory/bounded.js';
import { listAt, recordAt, textAt } from '../model/json.js';
import type { Resource } from '../model/objects.js';
import { isGarbageCollector, isKubernetes } from '../model/users.js';
import type { Finding } from '../policy/finding.js';
import type { Delete, Request, Update } from '../policy/request.js';
import { markOf, type Attempt } from '../records/attempts.js';
import type { Action } from '../records/history/entry.js';

const ACTIONS: Partial<Record<string, Action>> = {
  Approved: 'Approved',
  ProtectionRemoved: 'Unprotected',
  BucketRetained: 'Retained',
  TeardownForced: 'Forced',
  DestructiveEdit: 'Edited',
};

const policyOf = (object: Resource): string | undefined =>
  object.role === 'bucket' ? object.policy : undefined;

function actionsOf(change: Update | Delete, findings: Finding[]): Action[] {
  if (change.operation === 'DELETE') return ['Deleted'];
  // BucketRetained is also said of a Retain bucket that is released by hand.
  const isSwitch = policyOf(change.stored) !== policyOf(change.next);
  const actions = findings.flatMap(({ act, reason }) => ACTIONS[act ?? reason] ?? []);
  return [...new Set(actions)].filter((action) => action !== 'Retained' || isSwitch);
}

export function attemptOf(
  request: Request,
  change: Update | Delete,
  findings: Finding[],
  now: number,
): Attempt {
  const { user, byController, stored } = change;
  const [owner] = isGarbageCollector(user) ? listAt(request.oldObject, 'metadata', 'ownerReferences') : [];
  const ownerText = (key: string): string => clipped(textAt(owner, key), 253);
  const teardown = findings.find((finding) => finding.teardown)?.teardown;
  const isUpdate = change.operation === 'UPDATE';
  return {
    object: bounded(stored),
    next: isUpdate ? bounded(change.next) : undefined,
    mark: isUpdate ? markOf(recordAt(request.object)) : undefined,
    by: clipped(user.username),
    askedAt: new Date(now).toISOString(),
    isAutomatic: byController || isKubernetes(user),
    owner:
      owner === undefined
        ? undefined
        : { kind: ownerText('kind'), name: ownerText('name'), uid: ownerText('uid') },
    actions: actionsOf(change, findings),
    teardown: teardown && { ...teardown, why: clipped(teardown.why) },
  };
}
