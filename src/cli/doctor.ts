// `doctor`: whether this cluster is really guarded, and the operator really trusted.
import { proposalYaml, type Proposal } from '../commands/diagnose/cosi/proposal.js';
import { examine, type Examination } from '../commands/diagnose/doctor.js';
import { enforcesEverywhere } from '../commands/diagnose/modes.js';
import type { Result } from '../commands/diagnose/result.js';
import { spell } from '../messages/commands.js';
import { renderRemedies } from '../messages/render.js';
import { guardCommand } from '../model/remedy.js';
import { printable } from '../text/printable.js';
import { safeJson } from '../text/serialize.js';
import { connect, type ClusterOptions, type Connection } from './connection.js';
import { count, paint, print } from './terminal.js';

export interface DoctorOptions extends ClusterOptions {
  output: 'text' | 'json';
}

const LABELS: Record<Result['status'], string> = {
  ok: paint('green', 'ok  '),
  note: paint('yellow', 'note'),
  fail: paint('red', 'FAIL'),
};

function asJson({ results, reaches, proposals }: Examination, { spelling }: Connection): string {
  const checks = results.map(({ status, text, fix = [] }) => ({
    status,
    text,
    fix: fix.map(({ say, run }) => ({ say, run: run.map((command) => spell(command, spelling)) })),
  }));
  const namespaces = reaches.map(({ namespace, mode = null, entries }) => ({
    name: namespace,
    mode,
    entries,
  }));
  return safeJson(
    { ok: results.every(({ status }) => status !== 'fail'), checks, namespaces, cosiDrivers: proposals },
    2,
  );
}

function proposal(proposals: Proposal[], { setting, policyAssumed }: Connection): string[] {
  if (proposals.length === 0) return [];
  const keep = policyAssumed === undefined ? '' : ' Keep any other entries that your policy has.';
  return [
    '',
    `Put this under "policy:" in the Helm values, and upgrade.${keep}`,
    '',
    ...proposalYaml(proposals, setting.policy),
  ];
}

const failuresIn = (results: Result[]): number => results.filter(({ status }) => status === 'fail').length;

function conclusion(results: Result[], options: DoctorOptions, connection: Connection): string[] {
  const { setting, policyAssumed, spelling } = connection;
  const command = (words: string): string => spell(guardCommand(...words.split(' ')), spelling);
  const failures = failuresIn(results);
  if (failures > 0) {
    const asked = options.namespace === undefined ? '' : ` -n ${options.namespace}`;
    const again = command(`doctor${options.allNamespaces ? ' -A' : asked}`);
    return [`${count(failures, 'check')} failed. After the fixes, run:`, `  ${again}`];
  }
  if (results.some(({ isGap }) => isGap))
    return [
      'The guard works, but the notes show what it does not cover, or what could not be checked. Next:',
      `  ${command('audit -A')}`,
    ];
  const verdict =
    policyAssumed === undefined && enforcesEverywhere(setting.policy)
      ? 'This cluster is guarded.'
      : 'The guard works, and refuses only where the mode is enforce.';
  return [`${verdict} Next:`, `  ${command('status -A')}`];
}

export async function doctor(options: DoctorOptions, program: string): Promise<number> {
  const connection = await connect(options, program);
  const examination = await examine({
    ...connection,
    allNamespaces: options.allNamespaces === true,
  });
  const { results, proposals } = examination;
  if (options.output === 'json') {
    print(asJson(examination, connection));
  } else {
    for (const { status, text, fix = [] } of results)
      print(
        `${LABELS[status]}  ${printable(text)}${renderRemedies(fix, connection.spelling).replaceAll('\n', '\n    ')}`,
      );
    print(...proposal(proposals, connection), '', ...conclusion(results, options, connection));
  }
  return failuresIn(results) === 0 ? 0 : 1;
}
