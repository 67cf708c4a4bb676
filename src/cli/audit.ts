// `audit`: every bucket, and what one delete would do to it now.
import type { KubeApi } from '../cluster/api.js';
import { collect, summarize, type Audit, type PolicyUsed } from '../commands/audit/audit.js';
import { toCsv } from '../commands/audit/csv.js';
import {
  confirmedEnforcement,
  enforcementOf,
  failing,
  type Enforcement,
  type FailOn,
} from '../commands/audit/enforcement.js';
import { publish } from '../commands/audit/publish.js';
import {
  REPORT_APIS,
  reportsOf,
  type PolicyReport,
  type ReportFormat,
  type ReportRequest,
} from '../commands/audit/reports.js';
import type { Connection } from '../commands/connection.js';
import { howToCover } from '../commands/diagnose/unlisted.js';
import { ListedSource } from '../inventory/listed.js';
import type { Spelling } from '../messages/commands.js';
import { UserError } from '../model/errors.js';
import { apiVersionOf } from '../model/resource-type.js';
import { GUARDED_TYPES } from '../providers/index.js';
import { count, printable } from '../text/printable.js';
import { safeJson, safeYaml } from '../text/serialize.js';
import { auditText, enforcementLines, failureLines, gapLines } from './audit-table.js';
import { connect, printNotes, type ClusterOptions } from './connection.js';
import { withProgress } from './progress.js';
import { paint, print } from './terminal.js';

export interface AuditOptions extends ClusterOptions {
  output: 'text' | 'json' | 'csv' | ReportFormat;
  publish?: boolean;
  failOn?: FailOn;
  selector?: string;
  labelColumns?: string[];
}

const [FAILED, INCOMPLETE] = [1, 2];

const isReportFormat = (output: string): output is ReportFormat => output in REPORT_APIS;

const exitCode = (hasFailures: boolean, { gaps }: Audit): number =>
  hasFailures ? FAILED : gaps.length > 0 ? INCOMPLETE : 0;

const columnsOf = ({ labelColumns = [] }: AuditOptions): string[] =>
  labelColumns.flatMap((list) => list.split(',')).filter(Boolean);

async function judged(found: Audit, api: KubeApi, failOn: AuditOptions['failOn']) {
  const enforcement = failOn ? await confirmedEnforcement(api, found.items) : await enforcementOf(api);
  const failures = failOn ? failing(found, failOn, enforcement) : [];
  const remarks = [...enforcementLines(enforcement), ...(failOn ? failureLines(failures, failOn) : [])];
  return { enforcement, failures, remarks };
}

export async function audit(options: AuditOptions, program: string): Promise<number> {
  const { output, allNamespaces, failOn, selector } = options;
  const columns = columnsOf(options);
  if (options.publish) checkPublishing(options);
  const connection = await connect(options, program);
  const { api } = connection;
  const namespace = allNamespaces ? undefined : connection.namespace;
  const policy = policyUsed(options, connection);
  const { found, setting } = await withProgress(async (onObject) => {
    const setting = { ...connection.setting, source: new ListedSource(api, onObject) };
    return { setting, found: await collect(api, setting, namespace, { selector, columns }) };
  });

  // A report has no keys in it.
  if (!isReportFormat(output)) printNotes(setting);
  const { enforcement, failures, remarks } = await judged(found, api, failOn);
  const code = exitCode(failures.length > 0, found);

  // A table says all this in its summary.
  if (output !== 'text' || !process.stdout.isTTY) warn(found, policy, connection.spelling);
  if (output !== 'text' && failOn) for (const remark of remarks) console.error(`warning: ${remark}`);
  if (isReportFormat(output)) {
    const request = { format: output, policy, namespace, isUnenforced: enforcement.installed === false };
    return (await report(found, request, { ...connection, setting }, options.publish)) || code;
  }
  if (output === 'json') print(asJson(found, policy, enforcement));
  else if (output === 'csv') print(toCsv(found, policy, enforcement, columns));
  else
    print(
      [...auditText(found, policy, namespace, columns), ...remarks.map((line) => paint('red', line))].join(
        '\n',
      ),
    );
  return code;
}

function checkPublishing({ allNamespaces, output, selector }: AuditOptions): void {
  if (!allNamespaces || !isReportFormat(output))
    throw new UserError('--publish needs -A, and -o openreports or -o policyreport');
  if (selector !== undefined)
    throw new UserError('--publish replaces the reports of every bucket, so it takes no -l');
}

function asJson(found: Audit, policy: PolicyUsed, enforcement: Enforcement): string {
  const { items, leftovers, unlistedDrivers, gaps } = found;
  const summary = summarize(found);
  return safeJson(
    { items, leftovers, unlistedDrivers, summary, policy, enforcement, complete: gaps.length === 0, gaps },
    2,
  );
}

async function report(
  found: Audit,
  request: ReportRequest,
  connection: Connection,
  publishes = false,
): Promise<number> {
  // A report is read far from this command's warnings, and replaces the last whole one.
  if (found.gaps.length > 0)
    throw new UserError('the audit is incomplete, so no report was made, changed or removed');
  const reports = await reportsOf(found, request, connection.setting);
  if (publishes) return publishAll(connection, request.format, reports);
  for (const one of reports) print('---', safeYaml(one).trimEnd());
  return 0;
}

function policyUsed({ config }: AuditOptions, { policyAssumed }: Connection): PolicyUsed {
  if (config !== undefined) return { source: 'file', description: `the file ${printable(config)}` };
  return policyAssumed === undefined
    ? { source: 'installed', description: "the installed guard's" }
    : { source: 'assumed', description: `the default is assumed, because ${printable(policyAssumed)}` };
}

function warn(found: Audit, policy: PolicyUsed, spelling: Spelling): void {
  if (policy.source === 'assumed') console.error(`warning: policy: ${policy.description}`);
  for (const { name, apiVersion, buckets } of found.unlistedDrivers) {
    const type = GUARDED_TYPES.find((known) => apiVersionOf(known) === apiVersion);
    const how = howToCover(type, name, spelling);
    if (how) console.error(`warning: not covered: ${count(buckets, 'bucket')}. ${how}`);
  }
  for (const line of gapLines(found)) console.error(`warning: ${line}`);
}

async function publishAll(
  { api }: Connection,
  format: ReportFormat,
  reports: PolicyReport[],
): Promise<number> {
  const { written, removed, failures } = await publish(api, format, reports);
  for (const failure of failures) console.error(`error: ${printable(failure)}`);
  print(`Wrote ${count(written, 'report')}, and removed ${count(removed, 'stale report')}.`);
  return failures.length > 0 ? INCOMPLETE : 0;
}
