// Applies the mode to the rules' findings.
import type { Operation } from 'fast-json-patch';
import type { Resource } from '../model/objects.js';
import type { Mode, Policy } from '../model/policy.js';
import { remedy, type Remedy } from '../model/remedy.js';
import { isKubernetes, serviceAccountNamespace, type User } from '../model/users.js';
import type { Finding, Reason } from './finding.js';
import type { Change } from './request.js';

/** `audit` is a denial that the mode let through in silence. */
export type Decision = 'deny' | 'warn' | 'audit';

/** A finding, and what its mode makes of it. */
export interface Ruling {
  decision: Decision;
  finding: Finding;
  mode: Mode;
}

export interface Verdict {
  allowed: boolean;
  /** Exactly one when the request is denied. What would have been denied comes first. */
  outcomes: Ruling[];
  patch: Operation[];
  subject: Resource | undefined;
  /** The request as it was understood, if it is the guard's business. */
  change?: Change;
  /** The programming error that kept the request from being judged. */
  crash?: unknown;
}

export function verdictOf(
  findings: Finding[],
  user: User,
  policy: Policy,
  { subject, change, patch = [] }: Partial<Verdict> = {},
): Verdict {
  const refusals = findings.filter((finding) => finding.refuses);
  const denial = refusals.find(({ mode = policy.mode }) => mode === 'enforce');
  if (denial) {
    const hint = controllerHint(user, policy, subject, denial);
    const finding = hint.length > 0 ? { ...denial, remedies: [...(denial.remedies ?? []), ...hint] } : denial;
    return {
      allowed: false,
      outcomes: [{ decision: 'deny', finding, mode: 'enforce' }],
      patch,
      subject,
      change,
    };
  }
  const outcomes = [...refusals, ...findings.filter((finding) => !finding.refuses)].map((finding): Ruling => {
    const { refuses, mode = policy.mode } = finding;
    return { decision: refuses && mode === 'audit' ? 'audit' : 'warn', finding, mode };
  });
  return { allowed: true, outcomes, patch, subject, change };
}

const FINALIZER_REASONS: readonly Reason[] = [
  'BucketBlocked',
  'ClaimHeld',
  'CleanupPending',
  'TeardownStalled',
];

/** The usual cause of a refused service account is an operator installed in another namespace. */
function controllerHint(
  user: User,
  policy: Policy,
  subject: Resource | undefined,
  { reason }: Finding,
): Remedy[] {
  const { username } = user;
  if (!serviceAccountNamespace(username) || policy.controllers.includes(username) || isKubernetes(user))
    return [];
  const who =
    subject && 'words' in subject.type ? subject.type.words.controllers : 'the operator of your buckets';
  return (
    subject?.type.controllerHint?.(username, policy, FINALIZER_REASONS.includes(reason)) ?? [
      remedy(
        `If ${username} is ${who}, list it under controllers in the guard's policy (Helm value policy.controllers).`,
      ),
    ]
  );
}
