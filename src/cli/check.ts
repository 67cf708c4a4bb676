// `check`: reads the two sides, and prints the findings in one of three formats.
import { relative } from 'node:path';
import { failsStrict, type CheckFinding } from '../commands/check/finding.js';
import { runCheck } from '../commands/check/run.js';
import { InputError } from '../config/text-file.js';
import { allPolicies, type Policy } from '../model/policy.js';
import { count, printable } from '../text/printable.js';
import { safeJson } from '../text/serialize.js';
import { policyFrom } from './policy.js';
import { paint, print } from './terminal.js';

export interface CheckOptions {
  base?: string[];
  baseRef?: string;
  exclude?: string[];
  namespace: string;
  config?: string;
  strict?: boolean;
  output: 'text' | 'json' | 'github';
}

export async function check(paths: string[], options: CheckOptions): Promise<number> {
  try {
    const policy = await policyFrom(options.config);
    const { base, baseRef, namespace, exclude = [] } = options;
    const { notes: remarks, ...result } = await runCheck({ ...options, paths, exclude }, namespace, policy);
    const notes = [
      summary(result.findings, result.checked),
      ...((base ?? baseRef)
        ? []
        : ['With no --base or --base-ref, policy changes and prunes were not checked.']),
      ...auditNote(policy),
      ...remarks.map(printable),
    ];
    if (options.output === 'json') {
      print(safeJson(result, 2));
      console.error(notes.join('\n'));
    } else print(...result.findings.map(options.output === 'github' ? annotation : text), ...notes);

    const fails = (finding: CheckFinding): boolean =>
      options.strict ? failsStrict(finding) : finding.severity === 'error';
    return result.findings.some(fails) ? 1 : 0;
  } catch (error) {
    if (options.output === 'github' && error instanceof InputError) {
      const properties = { file: fromWorkspace(error.file), line: error.line, title: 'Could not check' };
      print(workflowCommand('error', properties, error.problem));
    }
    throw error;
  }
}

function auditNote(policy: Policy): string[] {
  const audits = allPolicies(policy).map(({ mode }) => mode === 'audit');
  if (!audits.includes(true)) return [];
  return audits.includes(false)
    ? ["The policy's mode is audit in some namespaces, so what the guard would deny there is not shown."]
    : ["The policy's mode is audit, so what the guard would deny is not shown."];
}

function summary(findings: CheckFinding[], checked: number): string {
  const errors = findings.filter(({ severity }) => severity === 'error').length;
  return `Checked ${count(checked, 'object')}: ${count(errors, 'error')}, ${count(findings.length - errors, 'warning')}.`;
}

function text({ file, line, severity, message }: CheckFinding): string {
  const label = paint(severity === 'error' ? 'red' : 'yellow', severity);
  return `${printable(file)}:${line}: ${label}: ${message.replaceAll('\n', '\n  ')}\n`;
}

function annotation({ severity, file, line, reason, message }: CheckFinding): string {
  return workflowCommand(severity, { file: fromWorkspace(file), line, title: reason }, message);
}

/** GitHub places an annotation by its path from the root of the checkout. */
function fromWorkspace(file: string): string {
  const path = relative(process.env.GITHUB_WORKSPACE ?? '.', file);
  return path.startsWith('..') ? file : path;
}

function workflowCommand(
  name: string,
  properties: Record<string, string | number | undefined>,
  message: string,
): string {
  const escape = (value: string, special: RegExp): string =>
    printable(value.replace(special, encodeURIComponent));
  const pairs = Object.entries(properties).flatMap(([key, value]) =>
    value === undefined ? [] : [`${key}=${escape(String(value), /[%\r\n:,]/g)}`],
  );
  return `::${name} ${pairs.join(',')}::${escape(message, /[%\r\n]/g)}`;
}
