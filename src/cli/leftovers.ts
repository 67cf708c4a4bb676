// `status --leftovers`, and the Leftovers that `explain` shows for an object that has gone.
import type { Connection } from '../commands/connection.js';
import { advise, requireLeftovers, type Advised } from '../commands/diagnose/leftovers.js';
import { spell } from '../messages/commands.js';
import { renderRemedies } from '../messages/render.js';
import { refKey } from '../model/objects.js';
import { guardCommand, kubectlCommand } from '../model/remedy.js';
import { waited } from '../model/state.js';
import { formatDuration } from '../model/time.js';
import { namespaceOf, type Leftover } from '../records/leftover.js';
import { count, printable, showName } from '../text/printable.js';
import { safeJson } from '../text/serialize.js';
import { formatUsage } from '../text/usage.js';
import { paint, print, printNext, table } from './terminal.js';

const EXPLAINED = 5;

const commandsOf = ({ remedies }: Advised, { spelling }: Connection): string[] =>
  remedies.flatMap(({ run }) => run.map((command) => spell(command, spelling)));

const ageOf = ({ spec }: Leftover, { setting }: Connection): number =>
  waited({ deletedAt: spec.releasedAt }, setting.now);

export async function printLeftovers(
  connection: Connection,
  namespace: string | undefined,
  output: 'text' | 'json',
): Promise<void> {
  const all = await requireLeftovers(connection.api);
  const here = all.filter((leftover) => namespace === undefined || namespaceOf(leftover) === namespace);
  const found = await advise(here, connection);
  if (output === 'json') {
    const items = found.map((item) => ({
      name: item.name,
      namespace: namespaceOf(item),
      phase: item.phase,
      ...item.spec,
      manifest: undefined,
      ageSeconds: Math.floor(ageOf(item, connection) / 1000),
      storage: item.storage,
      nextStep: item.nextStep,
      commands: commandsOf(item, connection),
    }));
    print(safeJson({ items }, 2));
    return;
  }

  // A record whose rescue was cut short is Adopted too, and still needs attention.
  const listed = found.filter(({ isSettled }) => !isSettled);
  const settled = found.length - listed.length;
  const adopted = `${count(settled, 'Adopted record')} not shown: another object took the data over. To list every record, add -o json.`;
  const [first] = listed;
  if (!first && settled > 0) {
    print(adopted);
    printNext([kubectlCommand('get', 'leftovers')], connection.spelling);
    return;
  }
  if (!first) {
    const elsewhere = all.length > 0 ? ` Other namespaces have ${all.length}.` : '';
    const next = spell(
      guardCommand('status', ...(all.length > 0 ? ['--leftovers'] : []), '-A'),
      connection.spelling,
    );
    const where = namespace === undefined ? 'any namespace' : `namespace ${namespace}`;
    print(`No Leftover is recorded for ${where}.${elsewhere}`, '', 'Next:', `  ${next}`);
    return;
  }
  const rows = listed.map((item) => [
    ...[namespaceOf(item) || '-', item.name, item.spec.object.kind, item.spec.cause, item.phase].map(
      showName,
    ),
    formatDuration(ageOf(item, connection)),
    item.storage === 'gone' ? `its storage has gone: ${item.nextStep}` : item.nextStep,
  ]);
  print(...table([['NAMESPACE', 'NAME', 'KIND', 'CAUSE', 'PHASE', 'AGE', 'NEXT STEP'], ...rows]));
  if (settled > 0) print(adopted);
  print(
    '',
    paint('bold', `Next, for ${showName(first.name)}:`) + renderRemedies(first.remedies, connection.spelling),
  );
}

function factsOf({ spec }: Leftover): string[] {
  const { objectCount: objects, sizeBytes: bytes } = spec;
  const facts = {
    Cause: spec.cause,
    By: spec.by,
    Why: spec.why,
    'Deleted by': spec.deletedBy,
    'Bucket ID': spec.bucketId,
    Driver: spec.driver,
    Claim: spec.claim && refKey(spec.claim),
    Alias: spec.alias,
    'Key ID': spec.keyId,
    'Last count': objects === undefined ? undefined : formatUsage({ objects, bytes }),
    'Not in its manifest': spec.omitted?.join(', '),
  };
  return table(
    Object.entries(facts).flatMap(([name, fact]) => (fact ? [[`  ${name}:`, showName(fact)]] : [])),
  );
}

export async function explainLeftovers(leftovers: Leftover[], connection: Connection): Promise<void> {
  const found = await advise(leftovers.slice(0, EXPLAINED), connection);
  for (const item of found) {
    const { kind, namespace = '', name } = item.spec.object;
    const object = printable(`${kind} ${showName(refKey({ namespace, name }))}`);
    const what = item.spec.cause === 'Rebound' ? 'lost an ID' : 'went';
    const title = `${object} ${what} ${formatDuration(ageOf(item, connection))} ago. Leftover ${item.name} records it:`;
    print(
      paint('bold', title),
      factsOf(item).join('\n') + renderRemedies(item.remedies, connection.spelling),
      '',
    );
  }
  if (leftovers.length > EXPLAINED) print(`... and ${leftovers.length - EXPLAINED} more`, '');
  const [only, other] = found;
  const next = only && !other ? (only.remedies.find(({ run }) => run.length > 0)?.run ?? []) : [];
  const commands = next.length > 0 ? next : [guardCommand('status', '--leftovers', '-A')];
  print('Next:', ...commands.map((command) => `  ${spell(command, connection.spelling)}`));
}
