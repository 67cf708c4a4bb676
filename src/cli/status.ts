// `status`: what is stuck, or with --leftovers what has been left behind.
import type { Connection } from '../commands/connection.js';
import type { Diagnosis } from '../commands/diagnose/diagnosis.js';
import { findStuck } from '../commands/status/status.js';
import { spell } from '../messages/commands.js';
import type { Json } from '../model/json.js';
import { bucketIdOf } from '../model/objects.js';
import { explainCommand, guardCommand } from '../model/remedy.js';
import { waited } from '../model/state.js';
import { formatDuration } from '../model/time.js';
import { printable, showName } from '../text/printable.js';
import { safeJson } from '../text/serialize.js';
import { connect, printNotes, type ClusterOptions } from './connection.js';
import { printLeftovers } from './leftovers.js';
import { paintState, print, printNext, table } from './terminal.js';

export interface StatusOptions extends ClusterOptions {
  output: 'text' | 'json';
  leftovers?: boolean;
}

const UNDO_SHOWN = 5;

export async function status(options: StatusOptions, program: string): Promise<number> {
  const connection = await connect(options, program);
  const namespace = options.allNamespaces ? undefined : connection.namespace;
  if (options.leftovers) {
    await printLeftovers(connection, namespace, options.output);
    return 0;
  }
  const { items, warnings } = await findStuck(connection, namespace);
  printNotes(connection.setting);
  for (const warning of warnings) console.error(`warning: ${printable(warning)}`);
  if (options.output === 'json') print(safeJson({ items: items.map((item) => asJson(item, connection)) }, 2));
  else printTable(items, namespace, connection);
  return 0;
}

function asJson(
  { object, state, stall, step, next, hold }: Diagnosis,
  { setting, spelling }: Connection,
): Json {
  return {
    kind: object.type.kind,
    namespace: object.namespace,
    name: object.name,
    state,
    stall,
    ageSeconds: Math.floor(waited(object, setting.now) / 1000),
    bucketId: bucketIdOf(object),
    purgeHeld: hold && { cause: hold.cause, secondsLeft: Math.ceil(hold.left / 1000) },
    nextStep: step,
    commands: next.map((command) => spell(command, spelling)),
  };
}

function printTable(
  items: Diagnosis[],
  namespace: string | undefined,
  { setting, spelling }: Connection,
): void {
  const rows = items.map(({ object, state, step }) => [
    object.namespace || '-',
    object.type.kind,
    showName(object.name),
    paintState(state),
    object.terminating ? formatDuration(waited(object, setting.now)) : '-',
    step,
  ]);
  const first = items.find(({ state }) => state === 'Blocked') ?? items[0];
  if (first) print(...table([['NAMESPACE', 'KIND', 'NAME', 'STATE', 'AGE', 'NEXT STEP'], ...rows]));
  else
    print(`No guarded object is terminating in ${namespace ? `namespace ${namespace}` : 'any namespace'}.`);
  const elsewhere = namespace ? guardCommand('status', '-A') : guardCommand('doctor');
  const held = items.flatMap(({ hold, next }) => (hold && !hold.keeper ? next : []));
  const undo = [...new Set(held.map((command) => spell(command, spelling)))];
  printNext([...undo.slice(0, UNDO_SHOWN), first ? explainCommand(first.object) : elsewhere], spelling);
}
