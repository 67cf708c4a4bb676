// The record of every denial and warning. docs/observability.md lists the fields.
import type { Logger } from 'pino';
import { bucketIdOf, objectKey } from '../model/objects.js';
import { namedIn } from '../policy/evaluate.js';
import type { Verdict } from '../policy/verdict.js';
import type { Review } from './review.js';

// Longer than any real value. It keeps one odd request from filling the log's backlog.
const clip = (text: string | undefined): string | undefined => text?.slice(0, 1024);

export function audit(log: Logger, review: Review, { outcomes, subject }: Verdict): void {
  const object = subject ?? namedIn(review);
  for (const { decision, finding } of outcomes) {
    log.info(
      {
        uid: review.uid,
        user: clip(review.user.username),
        operation: clip(review.operation),
        object: clip(object ? objectKey(object) : ''),
        objectUid: clip(subject?.uid ?? ''),
        bucketId: clip(subject ? bucketIdOf(subject) : ''),
        decision,
        reason: finding.reason,
        dryRun: review.dryRun,
        wouldDeny: (finding.refuses && decision !== 'deny') || undefined,
        cause: clip(finding.cause),
        why: clip(finding.teardown?.why),
      },
      'admission',
    );
  }
}
