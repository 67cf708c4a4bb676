// `doctor`: whether this cluster is really guarded, and the operator really trusted.
import type { Connection } from '../commands/connection.js';
import { examine, type Examination } from '../commands/doctor/doctor.js';
import { spell } from '../messages/commands.js';
import { proposalYaml } from '../messages/proposal.js';
import { renderRemedies } from '../messages/render.js';
import type { Checkup } from '../model/checkup.js';
import type { Proposal } from '../model/diagnostics.js';
import type { Json } from '../model/json.js';
import { printable } from '../text/printable.js';
import { safeJson } from '../text/serialize.js';
import { connect, type ClusterOptions } from './connection.js';
import { paint, print } from './terminal.js';

export interface DoctorOptions extends ClusterOptions {
  output: 'text' | 'json';
}

const LABELS: Record<Checkup['status'], string> = {
  ok: paint('green', 'ok  '),
  note: paint('yellow', 'note'),
  fail: paint('red', 'FAIL'),
};

function asJson({ checkups, failures, reaches, proposed }: Examination, { spelling }: Connection): Json {
  const entryOf = ({ entry, guess, why }: Proposal): Json => ({
    ...entry,
    guess: guess?.text,
    why: why?.text,
  });
  return {
    ok: failures === 0,
    checks: checkups.map(({ status, text, fix = [] }) => ({
      status,
      text,
      fix: fix.map(({ say, run }) => ({ say, run: run.map((command) => spell(command, spelling)) })),
    })),
    namespaces: reaches.map(({ namespace, mode = null, entries }) => ({ name: namespace, mode, entries })),
    ...Object.fromEntries(proposed.map(({ key, proposals }) => [key, proposals.map(entryOf)])),
  };
}

function printText({ checkups, proposed, conclusion }: Examination, connection: Connection): void {
  const { spelling, setting, policyAssumed } = connection;
  for (const { status, text, fix = [] } of checkups)
    print(`${LABELS[status]}  ${printable(text)}${renderRemedies(fix, spelling).replaceAll('\n', '\n    ')}`);
  const yaml = proposed.flatMap((list) =>
    list.proposals.length > 0 ? proposalYaml(list, setting.policy) : [],
  );
  const keep = policyAssumed === undefined ? '' : ' Keep any other entries that your policy has.';
  if (yaml.length > 0)
    print('', `Put this under "policy:" in the Helm values, and upgrade.${keep}`, '', ...yaml);
  print('', conclusion.say, ...conclusion.run.map((command) => `  ${spell(command, spelling)}`));
}

export async function doctor(options: DoctorOptions, program: string): Promise<number> {
  const connection = await connect(options, program);
  const examination = await examine(connection, options);
  if (options.output === 'json') print(safeJson(asJson(examination, connection), 2));
  else printText(examination, connection);
  return examination.failures === 0 ? 0 : 1;
}
