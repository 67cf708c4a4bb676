// The rules of each operation, in the order in which their denials win.
import { policyFor } from '../impact/home.js';
import { impactOfDelete, type Impact } from '../impact/impact.js';
import { withRetainObstacles } from './advice/retain-refused.js';
import type { Finding } from './finding.js';
import { subjectOf, type Change, type Context, type Create, type Delete, type Update } from './request.js';
import type { Rule } from './rule.js';
import { changedToAdopt, createdToAdopt } from './rules/adoption.js';
import { aliasChanged } from './rules/alias.js';
import { deletedAgain, writtenWhileDeleting } from './rules/already-deleting.js';
import { approvalWritten, createdWithStamp } from './rules/approval.js';
import { changedToCollide, createdToCollide, strayClaimDeleted } from './rules/claim-collision.js';
import { claimEdited } from './rules/claim-edit.js';
import { claimHeld } from './rules/claim-held.js';
import { recordDeleted, recordEdited } from './rules/controller-record.js';
import { dataLoss } from './rules/data-loss.js';
import { destructiveEdit } from './rules/destructive-edit.js';
import { storageHidden } from './rules/storage-hidden.js';
import { createdWithExpiry, expiryChanged } from './rules/expiry.js';
import { finalizerRemoval } from './rules/finalizer-removal.js';
import { identity } from './rules/identity.js';
import { lastKey } from './rules/last-key.js';
import { leftoversKept } from './rules/leftovers-kept.js';
import { createdConfirmed, lossConfirmed } from './rules/loss-confirmed.js';
import { notEmpty } from './rules/not-empty.js';
import { policyChange } from './rules/policy-change.js';
import { probe } from './rules/probe.js';
import { labelledDeleted, protectedReached } from './rules/protection.js';
import { delaySkipped, purgeAnnounced, purgeStarted, windowOpened } from './rules/purge-held.js';
import { shared } from './rules/shared.js';
import { stillHolds } from './rules/still-holds.js';
import { changedToTakeOver, createdToTakeOver } from './rules/takeover.js';
import { createdUnprotected, protectionRemoved } from './rules/unprotect.js';
import { unseen } from './rules/unseen.js';
import { accessDeleted, dataKept } from './rules/what-remains.js';

export const RULES: { CREATE: Rule<Create>[]; UPDATE: Rule<Update>[]; DELETE: Rule<Delete>[] } = {
  CREATE: [
    probe,
    createdWithStamp,
    createdToTakeOver,
    createdToCollide,
    createdToAdopt,
    createdUnprotected,
    createdConfirmed,
    createdWithExpiry,
  ],
  UPDATE: [
    recordEdited,
    policyChange,
    identity,
    changedToTakeOver,
    changedToCollide,
    claimEdited,
    purgeAnnounced,
    changedToAdopt,
    finalizerRemoval,
    claimHeld,
    stillHolds,
    writtenWhileDeleting,
    approvalWritten,
    protectionRemoved,
    lossConfirmed,
    storageHidden,
    destructiveEdit,
    expiryChanged,
    aliasChanged,
  ],
  DELETE: [
    deletedAgain,
    purgeStarted,
    labelledDeleted,
    leftoversKept,
    recordDeleted,
    strayClaimDeleted,
    protectedReached,
    shared,
    delaySkipped,
    dataLoss,
    lastKey,
    windowOpened,
    notEmpty,
    dataKept,
    accessDeleted,
    unseen,
  ],
};

const ON_STATUS = RULES.UPDATE.filter((rule) => rule.onStatus);

/** `known` is the impact of deleting the change's object, if the caller has that already. */
export function applyRules(change: Change, context: Context, known?: Impact): Finding[] {
  let worked = known;
  const impact = (): Impact => (worked ??= impactOfDelete(subjectOf(change), context));
  if (change.operation === 'CREATE') return run(RULES.CREATE, change, context, impact);
  if (change.operation === 'DELETE') return run(RULES.DELETE, change, context, impact);
  // A write to status changes nothing else, whatever the rest of the request says. Kubernetes' own types may differ.
  const statusOnly =
    change.subResource === 'status' &&
    !['definition', 'namespace', 'volume', 'workload'].includes(change.stored.role);
  return run(statusOnly ? ON_STATUS : RULES.UPDATE, change, context, impact);
}

/** Fills in what holds for the findings of every rule. */
function complete(finding: Finding, change: Change, context: Context): void {
  finding.mode ??= policyFor(subjectOf(change), context).mode;
  finding.remedies &&= withRetainObstacles(finding.remedies, context);
  // Whatever the loss, under two-person it comes down to a missing approval. A controller cannot get one.
  if (finding.refuses && !change.byController && finding.remedies?.some((one) => one.needsSecondPerson))
    Object.assign(finding, { act: finding.reason, reason: 'ApprovalRequired' });
}

function run<C extends Change>(
  rules: Rule<C>[],
  change: C,
  context: Context,
  impact: () => Impact,
): Finding[] {
  const findings: Finding[] = [];
  for (const rule of rules) {
    const said = change.unlisted && !rule.anyDriver ? undefined : rule.judge(change, context, impact);
    if (said === undefined) continue;
    for (const finding of Array.isArray(said) ? said : [said]) {
      complete(finding, change, context);
      // The first denial wins, so it does not depend on what later rules would read.
      if (finding.refuses && finding.mode === 'enforce') return [finding];
      if (!findings.some(({ reason }) => reason === finding.reason)) findings.push(finding);
    }
  }
  return findings;
}
