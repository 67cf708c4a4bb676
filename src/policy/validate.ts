// Which rules apply to which request, in the order in which their denials win.
import { isNamespaceController } from '../model/users.js';
import type { Finding } from './finding.js';
import type { Change, Context, Delete, Rule } from './request.js';
import { deletedAgain, writtenWhileDeleting } from './rules/already-deleting.js';
import { finalizerRemoval } from './rules/finalizer-removal.js';
import { identity } from './rules/identity.js';
import { fullBucketDeleted } from './rules/not-empty.js';
import { policyChange } from './rules/policy-change.js';
import { probe } from './rules/probe.js';
import { protectedDeleted, protectionRemoved } from './rules/protection.js';
import { shadowDeleted, shadowEdited } from './rules/shadow-managed.js';
import { stillHolds } from './rules/still-holds.js';
import { takesDown } from './rules/takes-down.js';
import { accessDeleted, retainDeleted } from './rules/what-remains.js';

const ON_UPDATE = [
  shadowEdited,
  policyChange,
  identity,
  finalizerRemoval,
  stillHolds,
  writtenWhileDeleting,
  protectionRemoved,
];

const ON_DELETE = [
  protectedDeleted,
  shadowDeleted,
  fullBucketDeleted,
  retainDeleted,
  accessDeleted,
  takesDown,
];

function deleteRules({ stored, user, byController }: Delete): Rule<Delete>[] {
  if (stored.terminating) return [deletedAgain];
  return byController || isNamespaceController(user) ? [protectedDeleted] : ON_DELETE;
}

export function applyRules(change: Change, context: Context): Promise<Finding[]> {
  if (change.operation === 'CREATE') return run([probe], change, context);
  if (change.operation === 'DELETE') return run(deleteRules(change), change, context);
  // A write to a bucket's status changes nothing else, whatever the rest of the request says.
  const statusOnly = change.subResource === 'status' && change.stored.kind !== 'CustomResourceDefinition';
  return run(statusOnly ? [identity] : ON_UPDATE, change, context);
}

async function run<C extends Change>(rules: Rule<C>[], change: C, context: Context): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const rule of rules) {
    const result = rule(change, context);
    const said = result instanceof Promise ? await result : result;
    if (said === undefined) continue;
    for (const finding of Array.isArray(said) ? said : [said]) {
      // The first denial wins, so it need not wait for the look-ups of later rules.
      if (finding.refuses && context.policy.mode === 'enforce') return [finding];
      if (!findings.some(({ reason }) => reason === finding.reason)) findings.push(finding);
    }
  }
  return findings;
}
