// The audit as one table for a spreadsheet: buckets, then Leftovers, then what could not be read.
import { printable } from '../../text/printable.js';
import { wasOf, type Audit, type PolicyUsed } from './audit.js';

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
] as const;
type Value = string | number | null | undefined;
type Row = Partial<Record<(typeof COLUMNS)[number], Value>>;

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

export function toCsv({ items, leftovers, gaps }: Audit, policy: PolicyUsed): string {
  const rows: Row[] = [
    ...items.map((item) => ({
      ...item,
      onDelete: item.onDelete ?? 'unknown',
      protection: item.protection ?? 'unknown',
      objectCount: item.counted ? item.objectCount : 'unknown',
      protectedBy: item.protectedBy.join(', '),
      policySource: policy.source,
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
  const lines = rows.map((row) => COLUMNS.map((column) => csvCell(row[column])).join());
  return [COLUMNS.join(), ...lines].join('\n');
}
