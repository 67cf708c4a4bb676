// The record of every denial and warning. docs/observability.md lists the fields.
import type { Logger } from 'pino';
import { bucketIdOf, objectKey, type Named } from '../model/objects.js';
import { namedIn } from '../policy/evaluate.js';
import type { Verdict } from '../policy/verdict.js';
import { shorten } from '../text/printable.js';
import type { Review } from './review.js';

// Longer than any real value. It keeps one odd request from filling the log's backlog.
const clip = (text: string | undefined): string | undefined => text?.slice(0, 1024);

// Identity providers put some people in hundreds of groups.
const MOST_GROUPS = 64;

function callerOf({ user }: Review): { user?: string; groups: string[]; moreGroups?: true } {
  const groups: unknown[] = Array.isArray(user.groups) ? user.groups : [];
  return {
    user: clip(user.username),
    groups: groups
      .slice(0, MOST_GROUPS)
      .map((group) => (typeof group === 'string' ? shorten(group, 256) : '')),
    moreGroups: groups.length > MOST_GROUPS || undefined,
  };
}

const NO_OBJECT = { object: '', kind: '', namespace: '', name: '' };

function namesOf(object: Named | undefined): Partial<typeof NO_OBJECT> {
  if (!object) return NO_OBJECT;
  const { type, namespace, name } = object;
  return { object: clip(objectKey(object)), kind: type.kind, namespace: clip(namespace), name: clip(name) };
}

/** A probe changes nothing, and `doctor -A` sends several to each namespace. */
const isProbe = ({ dryRun, operation }: Review, { allowed, subject }: Verdict): boolean =>
  allowed && dryRun && operation === 'CREATE' && subject?.probe === true;

export function audit(log: Logger, review: Review, verdict: Verdict): void {
  const { outcomes, subject } = verdict;
  if (outcomes.length === 0 || isProbe(review, verdict)) return;
  const { user, groups, moreGroups } = callerOf(review);
  const { object, kind, namespace, name } = namesOf(subject ?? namedIn(review));
  const [objectUid, bucketId] = subject ? [clip(subject.uid), clip(bucketIdOf(subject))] : ['', ''];
  for (const { decision, finding, mode } of outcomes) {
    // One literal, with no spread: this runs for every denial.
    log.info(
      {
        uid: review.uid,
        user,
        groups,
        moreGroups,
        operation: clip(review.operation),
        object,
        kind,
        namespace,
        name,
        objectUid,
        bucketId,
        decision,
        reason: finding.reason,
        mode,
        dryRun: review.dryRun,
        wouldDeny: (finding.refuses && decision !== 'deny') || undefined,
        buckets: finding.about?.items.map(objectKey),
        moreBuckets: finding.about?.more === true || undefined,
        cause: clip(finding.cause),
        why: clip(finding.teardown?.why),
      },
      'admission',
    );
  }
}
