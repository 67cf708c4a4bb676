// Buckets and Leftovers as the results of a policy report.
import { createHash } from 'node:crypto';
import { GUARD_NAME } from '../../model/names.js';
import type { OnDelete } from '../../policy/on-delete.js';
import { LEFTOVER_API } from '../../records/leftover.js';
import { showName } from '../../text/printable.js';
import { wasOf, type LeftoverItem, type PolicyUsed } from './audit.js';
import type { AuditItem } from './items.js';

export const OUTCOMES = ['pass', 'fail', 'warn', 'error', 'skip'] as const;

interface Grade {
  result: (typeof OUTCOMES)[number];
  severity: 'high' | 'medium' | 'low' | 'info';
  message: string;
}

export interface ReportResult extends Grade {
  source: string;
  category: string;
  policy: string;
  timestamp: { seconds: number; nanos: number };
  resources: Partial<AuditItem['object']>[];
  properties: Record<string, string>;
}

const GRADES: Record<OnDelete | 'unknown', Grade> = {
  refused: { result: 'pass', severity: 'info', message: 'A delete would be refused.' },
  kept: { result: 'pass', severity: 'info', message: 'A delete would remove the object and keep the data.' },
  blocked: {
    result: 'warn',
    severity: 'medium',
    message: 'A delete would be accepted, and would destroy the bucket once it is empty.',
  },
  destroyed: { result: 'fail', severity: 'high', message: 'One delete would destroy the bucket.' },
  unknown: { result: 'error', severity: 'high', message: 'What a delete would do could not be found out.' },
};

/** For a bucket that has no count. */
const UNCOUNTED: Partial<Record<OnDelete | 'unknown', string>> = {
  blocked:
    'A delete would be accepted, and may revoke its keys. The bucket would be destroyed unless it holds data, which nothing shows.',
  destroyed:
    'One delete would destroy the bucket and all data in it: its driver purges a bucket that holds data.',
};

type ResultFacts = Record<string, string | number | null | undefined>;

function resultOf(
  policy: string,
  resource: Omit<AuditItem['object'], 'uid'>,
  grade: Grade,
  facts: ResultFacts,
  now: number,
): ReportResult {
  // A consumer announces the IDs that it has not seen. So a new count keeps the ID, and a new grade does not.
  const identity = [policy, resource.kind, resource.namespace, resource.name, grade.result].join('/');
  const resultID = createHash('sha256').update(identity).digest('hex').slice(0, 32);
  const shown = Object.entries(facts).map(([key, fact]) => [key, showName(String(fact ?? ''))] as const);
  return {
    source: GUARD_NAME,
    category: 'Data protection',
    policy,
    ...grade,
    timestamp: { seconds: Math.floor(now / 1000), nanos: 0 },
    resources: [resource],
    properties: { resultID, ...Object.fromEntries(shown.filter(([, text]) => text !== '')) },
  };
}

export function bucketResult(
  item: AuditItem,
  { policy, isUnenforced }: { policy: PolicyUsed; isUnenforced?: boolean },
  now: number,
): ReportResult {
  const { namespace, onDelete, deletionPolicy, protection, mode, state, objectCount, bucketId, claim } = item;
  const grade = GRADES[onDelete ?? 'unknown'];
  const says = (item.counted ? undefined : UNCOUNTED[onDelete ?? 'unknown']) ?? grade.message;
  const message =
    says +
    (isUnenforced && onDelete === 'refused'
      ? " But the guard's webhooks are missing, so nothing enforces that."
      : '') +
    (policy.source === 'assumed' ? ' This assumes the default policy.' : '');
  const facts = {
    namespace,
    onDelete,
    deletionPolicy,
    protection,
    mode,
    state,
    objectCount,
    bucketId,
    claim,
  };
  return resultOf('bucket-deletion', item.object, { ...grade, message }, facts, now);
}

export function leftoverResult(item: LeftoverItem, now: number): ReportResult {
  const { namespace, name, cause, phase, bucketId, keyId, objectCount } = item;
  const was = showName(wasOf(item));
  const grade: Grade =
    phase === 'Adopted'
      ? { result: 'pass', severity: 'info', message: `${was} has gone, and its data was adopted again.` }
      : { result: 'warn', severity: 'low', message: `${was} has gone, and its data or its key may remain.` };
  const facts = { namespace, cause, phase, bucketId, keyId, objectCount };
  return resultOf('leftover', { apiVersion: LEFTOVER_API, kind: 'Leftover', name }, grade, facts, now);
}
