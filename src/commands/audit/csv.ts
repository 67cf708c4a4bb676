// The audit as one table for a spreadsheet: buckets, then Leftovers, then what could not be read.
import { textAt } from '../../model/json.js';
import { printable } from '../../text/printable.js';
import { wasOf, type Audit, type PolicyUsed } from './audit.js';
import type { Enforcement } from './enforcement.js';
import type { AuditItem } from './items.js';

const COLUMNS = [
  'kind',
  'namespace',
  'name',
  'onDelete',
  'deletionPolicy',
  'protection',
  'protectedBy',
  'mode',
  'nonEmptyDelete',
  'unprotect',
  'state',
  'objectCount',
  'sizeBytes',
  'bucketId',
  'alias',
  'claim',
  'cause',
  'was',
  'by',
  'why',
  'policySource',
  'exemptBy',
  'approvedBy',
  'approvedUntil',
  'enforced',
] as const;
type Value = string | number | null | undefined;
type CsvRow = Partial<Record<(typeof COLUMNS)[number], Value>>;

// Quotes do not stop a spreadsheet from running a formula, but an apostrophe does. Some take the full-width
// signs too, and where the list separator is a semicolon, one of those starts a cell.
const FORMULA = /(^|;)(?=[\s"]*[=+\-@＝＋－＠])/g;
// A bucket ID with no letter but one `e` would be rounded.
const NUMBER = /^\d+(e\d+)?$/i;

export function csvCell(value: Value): string {
  if (typeof value !== 'string') return String(value ?? '');
  const text =
    NUMBER.test(value) && value.length > 15 ? `'${value}` : printable(value).replace(FORMULA, "$1'");
  return /[",;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export function toCsv(
  { items, leftovers, gaps }: Audit,
  policy: PolicyUsed,
  { installed }: Enforcement,
  labels: string[] = [],
): string {
  const rows: (CsvRow & Pick<AuditItem, 'labels'>)[] = [
    ...items.map((item) => ({
      ...item,
      onDelete: item.onDelete ?? 'unknown',
      protection: item.protection ?? 'unknown',
      objectCount: item.counted ? item.objectCount : 'unknown',
      protectedBy: item.protectedBy.join(', '),
      policySource: policy.source,
      exemptBy: item.exemptBy.join(', '),
      approvedBy: item.approvals[0]?.by,
      approvedUntil: item.approvals[0]?.until,
      why: item.approvals[0]?.why,
      enforced: String(installed ?? 'unknown'),
    })),
    ...leftovers.map((item) => ({
      ...item,
      kind: 'Leftover',
      state: item.phase,
      claim: item.claim?.name,
      was: wasOf(item),
    })),
    ...gaps.map(({ kind, cause }) => ({ kind: 'INCOMPLETE', name: kind, cause })),
  ];
  const lines = rows.map((row) =>
    [...COLUMNS.map((column) => row[column]), ...labels.map((label) => textAt(row.labels, label))]
      .map(csvCell)
      .join(),
  );
  return [[...COLUMNS, ...labels.map((label) => `label:${label}`)].map(csvCell).join(), ...lines].join('\n');
}
