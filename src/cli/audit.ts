// `audit`: every bucket, and what one delete would do to it now.
import { collect, summarize, wasOf, type Audit, type PolicyUsed } from '../commands/audit/audit.js';
import { toCsv } from '../commands/audit/csv.js';
import type { Item } from '../commands/audit/items.js';
import { publish } from '../commands/audit/publish.js';
import { REPORT_APIS, reportsOf, type Report, type ReportFormat } from '../commands/audit/reports.js';
import { howToCover } from '../commands/diagnose/cosi/unlisted.js';
import { ListedSource } from '../inventory/listed.js';
import { spell } from '../messages/commands.js';
import { UserError } from '../model/errors.js';
import { guardCommand } from '../model/remedy.js';
import { apiVersionOf } from '../model/resource-type.js';
import { ON_DELETE } from '../policy/on-delete.js';
import { V1ALPHA1_BUCKET } from '../providers/cosi-v1alpha1/resources.js';
import { printable, showName } from '../text/printable.js';
import { safeJson, safeYaml } from '../text/serialize.js';
import { connect, type ClusterOptions, type Connection } from './connection.js';
import { withProgress } from './progress.js';
import { count, paint, paintState, print, table } from './terminal.js';

export interface AuditOptions extends ClusterOptions {
  output: 'text' | 'json' | 'csv' | ReportFormat;
  publish?: boolean;
}

const INCOMPLETE = 2;

const isReportFormat = (output: string): output is ReportFormat => output in REPORT_APIS;

export async function audit(options: AuditOptions, program: string): Promise<number> {
  const { output, allNamespaces } = options;
  if (options.publish && !(allNamespaces && isReportFormat(output)))
    throw new UserError('--publish needs -A, and -o openreports or -o policyreport');
  const connection = await connect(options, program);
  const { api } = connection;
  const namespace = allNamespaces ? undefined : connection.namespace;
  const policy = policyUsed(options, connection);
  const { found, setting } = await withProgress(async (onObject) => {
    const setting = { ...connection.setting, source: new ListedSource(api, onObject) };
    return { setting, found: await collect(api, setting, namespace) };
  });

  // A table says both in its summary.
  if (output !== 'text' || !process.stdout.isTTY)
    warn(found, policy, spell(guardCommand('doctor'), connection.spelling));
  if (isReportFormat(output)) {
    // A report is read far from this command's warnings, and replaces the last whole one.
    if (found.gaps.length > 0)
      throw new UserError('the audit is incomplete, so no report was made, changed or removed');
    const reports = await reportsOf(found, { format: output, policy, namespace }, setting);
    if (options.publish) return publishAll(connection, output, reports);
    for (const report of reports) print('---', safeYaml(report).trimEnd());
  } else if (output === 'json') {
    const { items, leftovers, unlistedDrivers, gaps } = found;
    print(
      safeJson(
        {
          items,
          leftovers,
          unlistedDrivers,
          summary: summarize(found),
          policy,
          complete: gaps.length === 0,
          gaps,
        },
        2,
      ),
    );
  } else if (output === 'csv') print(toCsv(found, policy));
  else
    print([...bucketTable(found), ...leftoverTable(found), ...summary(found, policy, namespace)].join('\n'));
  return found.gaps.length > 0 ? INCOMPLETE : 0;
}

function policyUsed({ config }: AuditOptions, { policyAssumed }: Connection): PolicyUsed {
  if (config !== undefined) return { source: 'file', description: `the file ${printable(config)}` };
  return policyAssumed === undefined
    ? { source: 'installed', description: "the installed guard's" }
    : { source: 'assumed', description: `the default is assumed, because ${printable(policyAssumed)}` };
}

const gapLines = ({ gaps }: Audit): string[] =>
  gaps.map(({ kind, cause }) => `not every ${kind} could be read: ${printable(cause)}`);

function warn(found: Audit, policy: PolicyUsed, doctor: string): void {
  if (policy.source === 'assumed') console.error(`warning: policy: ${policy.description}`);
  for (const { name, apiVersion, buckets } of found.unlistedDrivers) {
    if (apiVersion === apiVersionOf(V1ALPHA1_BUCKET))
      console.error(`warning: not covered: ${count(buckets, 'bucket')}. ${howToCover(name, doctor)}`);
  }
  for (const line of gapLines(found)) console.error(`warning: ${line}`);
}

async function publishAll({ api }: Connection, format: ReportFormat, reports: Report[]): Promise<number> {
  const { written, removed, failures } = await publish(api, format, reports);
  for (const failure of failures) console.error(`error: ${printable(failure)}`);
  print(`Wrote ${count(written, 'report')}, and removed ${count(removed, 'stale report')}.`);
  return failures.length > 0 ? INCOMPLETE : 0;
}

const COLOURS = {
  refused: 'green',
  kept: 'green',
  blocked: 'yellow',
  destroyed: 'red',
  unknown: 'yellow',
} as const;

function bucketRow(item: Item): string[] {
  const outcome = item.onDelete ?? 'unknown';
  return [
    ...[item.namespace || '-', item.kind, item.name, item.deletionPolicy].map(showName),
    item.protection ?? 'unknown',
    item.mode,
    paintState(item.state),
    item.counted ? String(item.objectCount ?? '-') : 'unknown',
    paint(COLOURS[outcome], outcome),
  ];
}

function bucketTable({ items }: Audit): string[] {
  const head = ['NAMESPACE', 'KIND', 'NAME', 'POLICY', 'PROTECTION', 'MODE', 'STATE', 'OBJECTS', 'ON DELETE'];
  return items.length === 0 ? [] : [...table([head, ...items.map(bucketRow)]), ''];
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
      `Not listed, and not guarded: ${count(totals.notCovered, 'bucket')} of drivers outside cosiDrivers.`,
      ...found.unlistedDrivers.map(({ name, buckets }) => `  ${showName(name)}: ${count(buckets, 'bucket')}`),
    );
  const purged = found.items.filter((item) => item.purged && item.onDelete === 'destroyed').length;
  if (purged > 0) lines.push(paint('red', `One delete would purge all data in ${count(purged, 'bucket')}.`));
  return [...lines, ...gapLines(found).map((line) => paint('red', `INCOMPLETE: ${line}`))];
}
