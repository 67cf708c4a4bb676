// `doctor`: whether this cluster is really guarded, and the operator really trusted.
import { examine, type Result } from '../diagnose/doctor.js';
import { renderWays } from '../policy/messages/render.js';
import { printable } from '../policy/messages/text.js';
import { openSession, type ClusterOptions } from './session.js';
import { count, paint, print } from './terminal.js';

const LABELS: Record<Result['status'], string> = {
  ok: paint('green', 'ok  '),
  note: paint('yellow', 'note'),
  fail: paint('red', 'FAIL'),
};

export async function doctor(options: ClusterOptions, program: string): Promise<number> {
  const session = await openSession(options, program);
  let failures = 0;
  for await (const { status, text, fix } of examine(
    session.api,
    session.context.policy,
    session.namespace,
    session.policyFault,
  )) {
    print(
      `${LABELS[status]}  ${printable(text)}${session.aim(renderWays(fix ?? [])).replaceAll('\n', '\n    ')}`,
    );
    if (status === 'fail') failures += 1;
  }
  const [verdict, next] =
    failures === 0
      ? ['This cluster is guarded. Next:', 'status -A']
      : [`${count(failures, 'check')} failed. After the fixes, run:`, 'doctor'];
  print('', verdict, `  ${session.command(next)}`);
  return failures === 0 ? 0 : 1;
}
