// `audit` as text for a terminal.
import { summarize, wasOf, type Audit, type PolicyUsed } from '../commands/audit/audit.js';
import type { Enforcement, FailOn } from '../commands/audit/enforcement.js';
import type { AuditItem } from '../commands/audit/items.js';
import { textAt } from '../model/json.js';
import { PROTECT_LABEL } from '../model/names.js';
import { refKey } from '../model/objects.js';
import { ON_DELETE } from '../policy/on-delete.js';
import { count, printable, showName, someOf } from '../text/printable.js';
import { paint, paintState, table } from './terminal.js';

const COLOURS = {
  refused: 'green',
  kept: 'green',
  blocked: 'yellow',
  destroyed: 'red',
  unknown: 'yellow',
} as const;

function protectionCell({ protection, approvals, exemptBy }: AuditItem): string {
  if (protection !== 'none') return protection ?? 'unknown';
  if (approvals.length > 0) return 'approved';
  return exemptBy.length > 0 ? 'exempt' : 'none';
}

function bucketRow(item: AuditItem, labels: string[]): string[] {
  const outcome = item.onDelete ?? 'unknown';
  return [
    ...[item.namespace || '-', item.kind, item.name, item.deletionPolicy].map(showName),
    protectionCell(item),
    item.mode,
    paintState(item.state),
    item.counted ? String(item.objectCount ?? '-') : 'unknown',
    paint(COLOURS[outcome], outcome),
    ...labels.map((label) => showName(textAt(item.labels, label))),
  ];
}

function bucketTable({ items }: Audit, labels: string[]): string[] {
  const head = ['NAMESPACE', 'KIND', 'NAME', 'POLICY', 'PROTECTION', 'MODE', 'STATE', 'OBJECTS', 'ON DELETE'];
  // As kubectl heads them.
  head.push(...labels.map((label) => showName(label.replace(/.*\//, '').toUpperCase())));
  return items.length === 0 ? [] : [...table([head, ...items.map((item) => bucketRow(item, labels))]), ''];
}

function approvalTable({ items }: Audit): string[] {
  const all = items.flatMap(({ approvals, storage }) => [...approvals, ...(storage?.approvals ?? [])]);
  const rows = [...new Map(all.map((one) => [one.object, one])).values()].map(({ object, by, until, why }) =>
    [object, by, until, why].map(showName),
  );
  return rows.length === 0 ? [] : [...table([['APPROVED', 'BY', 'UNTIL', 'WHY'], ...rows]), ''];
}

/** Only the storage that calls for attention. */
function storageLines({ items }: Audit): string[] {
  const all = items.flatMap(({ storage }) => storage ?? []);
  return [...new Map(all.map((storage) => [storage.cluster, storage])).values()].flatMap(
    ({ cluster, ending, confirmedOn }) => {
      if (ending === 'destroyed')
        return paint('red', `The volumes of ${showName(cluster)} are going, with all data on them.`);
      const where = someOf(confirmedOn.map(showName));
      return confirmedOn.length > 0
        ? `The loss of the volumes of ${showName(cluster)} is confirmed, on ${where}.`
        : [];
    },
  );
}

function leftoverTable({ leftovers }: Audit): string[] {
  const rows = leftovers.map((item) =>
    [
      item.namespace || '-',
      item.name,
      wasOf(item),
      item.cause,
      item.phase,
      String(item.objectCount ?? '-'),
    ].map(showName),
  );
  return rows.length === 0
    ? []
    : [...table([['NAMESPACE', 'LEFTOVER', 'WAS', 'CAUSE', 'PHASE', 'OBJECTS'], ...rows]), ''];
}

function summary(found: Audit, policy: PolicyUsed, namespace: string | undefined): string[] {
  const totals = summarize(found);
  const outcomes = [...ON_DELETE, ...(totals.unknown > 0 ? (['unknown'] as const) : [])];
  const where = namespace === undefined ? 'all namespaces' : `namespace ${showName(namespace)}`;
  const amount = (total: number, noun: string): string =>
    (found.gaps.length > 0 ? 'At least ' : '') + count(total, noun);
  const lines = [
    `${amount(totals.buckets, 'bucket')} in ${where}. On delete: ${outcomes.map((key) => `${totals[key]} ${key}`).join(', ')}.`,
    `${amount(totals.leftovers, 'Leftover')}.`,
    `Policy: ${policy.description}.`,
  ];
  if (totals.notCovered > 0)
    lines.push(
      `Not listed, and not guarded: ${count(totals.notCovered, 'bucket')} of drivers and provisioners that the policy does not name.`,
      ...found.unlistedDrivers.map(({ name, buckets }) => `  ${showName(name)}: ${count(buckets, 'bucket')}`),
    );
  const exempt = found.items.filter(({ exemptBy }) => exemptBy.length > 0).length;
  if (exempt > 0) lines.push(`Exempt by the label ${PROTECT_LABEL}: "false": ${count(exempt, 'bucket')}.`);
  const purged = found.items.filter((item) => item.purged && item.onDelete === 'destroyed').length;
  if (purged > 0) lines.push(paint('red', `One delete would purge all data in ${count(purged, 'bucket')}.`));
  return [
    ...lines,
    ...storageLines(found),
    ...gapLines(found).map((line) => paint('red', `INCOMPLETE: ${line}`)),
  ];
}

export function auditText(
  found: Audit,
  policy: PolicyUsed,
  namespace: string | undefined,
  labels: string[],
): string[] {
  return [
    ...bucketTable(found, labels),
    ...approvalTable(found),
    ...leftoverTable(found),
    ...summary(found, policy, namespace),
  ];
}

export const gapLines = ({ gaps }: Audit): string[] =>
  gaps.map(({ kind, cause }) => `not every ${kind} could be read: ${printable(cause)}`);

export function enforcementLines({ installed, problem = '', unconfirmed = [] }: Enforcement): string[] {
  if (installed === false)
    return [`Nothing enforces the policy, so no delete would in fact be refused: ${problem}.`];
  if (unconfirmed.length > 0)
    return [
      `The guard was not seen to enforce in ${someOf(unconfirmed.map(showName))}, so "refused" does not count there.`,
    ];
  return [];
}

export function failureLines(failures: AuditItem[], level: FailOn): string[] {
  const names = someOf(
    failures.map(({ kind, namespace, name }) => `${kind} ${showName(refKey({ namespace, name }))}`),
  );
  const what = level === 'blocked' ? 'blocked or destroyed' : level;
  return failures.length === 0
    ? []
    : [`--fail-on: ${count(failures.length, 'bucket')} would be ${what}: ${names}.`];
}
