// Applies the mode to the rules' findings, and puts them into words.
import type { Operation } from 'fast-json-patch';
import { sidecarDrivers } from '../model/drivers.js';
import type { Resource } from '../model/objects.js';
import { isKubernetes, serviceAccountNamespace, type User } from '../model/users.js';
import type { Finding, Reason, Remedy } from './finding.js';
import { renderDenial, renderWarning } from '../messages/render.js';
import type { Change } from './request.js';
import { isController, type Mode, type Policy } from '../model/policy.js';

/** `audit` is a denial that the mode let through in silence. */
export type Decision = 'deny' | 'warn' | 'audit';

export interface Outcome {
  decision: Decision;
  finding: Finding;
  /** The mode that it was judged in. */
  mode: Mode;
  message: string;
}

export interface Verdict {
  allowed: boolean;
  /** Exactly one when the request is denied. What would have been denied comes first. */
  outcomes: Outcome[];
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
  const modeOf = (finding: Finding): Mode => finding.mode ?? policy.mode;
  const refusals = findings.filter((finding) => finding.refuses);
  const denial = refusals.find((finding) => modeOf(finding) === 'enforce');
  if (denial) {
    const message = renderDenial(denial, controllerHint(user, policy, subject, denial));
    return {
      allowed: false,
      outcomes: [{ decision: 'deny', finding: denial, mode: 'enforce', message }],
      patch,
      subject,
      change,
    };
  }
  const outcomes = [...refusals, ...findings.filter((finding) => !finding.refuses)].map(
    (finding): Outcome => {
      const mode = modeOf(finding);
      const excuse = finding.refuses ? [` Allowed only because of mode: ${mode}.`] : [];
      const decision = finding.refuses && mode === 'audit' ? 'audit' : 'warn';
      return {
        decision,
        finding,
        mode,
        message: renderWarning(finding.reason, [...finding.headline, ...excuse]),
      };
    },
  );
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
  if (!serviceAccountNamespace(user.username) || isController(user, policy) || isKubernetes(user)) return [];
  if (sidecarDrivers(policy).some(({ sidecar }) => sidecar === user.username) && subject?.type.hasSidecars)
    return [];
  if (subject?.type.hasSidecars && FINALIZER_REASONS.includes(reason)) {
    const say = `If ${user.username} is the sidecar of this object's driver, say so in that driver's entry (Helm value policy.cosiDrivers).`;
    return [{ say, run: [] }];
  }
  const who =
    subject && 'words' in subject.type ? subject.type.words.controllers : 'the operator of your buckets';
  const say = `If ${user.username} is ${who}, list it under controllers in the guard's policy (Helm value policy.controllers).`;
  return [{ say, run: [] }];
}
