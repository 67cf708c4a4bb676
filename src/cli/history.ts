// `history`, and the history that `explain` shows for an object that has gone.
import { csvCell } from '../commands/audit/csv.js';
import type { Connection } from '../commands/connection.js';
import { HISTORY_FIELDS, historyOf, type HistoryItem } from '../commands/history/history.js';
import { findTarget } from '../commands/target.js';
import { spell } from '../messages/commands.js';
import type { Named } from '../model/objects.js';
import { guardCommand } from '../model/remedy.js';
import { printable, shorten } from '../text/printable.js';
import { safeJson } from '../text/serialize.js';
import { connect, type ClusterOptions } from './connection.js';
import { paint, print, table } from './terminal.js';

export interface HistoryOptions extends ClusterOptions {
  /** A time, in milliseconds. */
  since?: number;
  output: 'text' | 'json' | 'csv';
}

const EXPLAINED = 10;

const named = (item: HistoryItem): HistoryItem => ({ ...item, by: item.by ?? 'unknown' });

function rowsOf(items: HistoryItem[]): string[] {
  const rows = items.map(named).map((item) => {
    const { time, namespace, kind, name, action, by, via, approvedBy, outcome, why } = item;
    const what = [time?.replace(/\.\d+/, ''), namespace, kind, name, action];
    return [...what, by, via, approvedBy, outcome, why && shorten(why, 80)].map((cell) =>
      printable(cell || '-'),
    );
  });
  const heads = ['TIME', 'NAMESPACE', 'KIND', 'NAME', 'ACTION', 'BY', 'VIA', 'APPROVED BY', 'OUTCOME', 'WHY'];
  return table([heads, ...rows]);
}

export async function history(words: string[], options: HistoryOptions, program: string): Promise<number> {
  const connection = await connect(options, program);
  const namespace = options.allNamespaces ? undefined : connection.namespace;
  // The object has probably gone, so it is not looked for.
  const target = words.length > 0 ? await findTarget(words, { allNamespaces: false }, connection) : undefined;
  const items = await historyOf(connection.api, { namespace, target, since: options.since });
  if (connection.setting.policy.keepHistory === 0)
    console.error('warning: keepHistory is 0s in the policy, so the history is only in the log of the guard');

  if (options.output === 'json') print(safeJson({ items }, 2));
  else if (options.output === 'csv') {
    const lines = items.map(named).map((item) => HISTORY_FIELDS.map((field) => csvCell(item[field])).join());
    print([HISTORY_FIELDS.join(), ...lines].join('\n'));
  } else if (items.length > 0) print(rowsOf(items).join('\n'));
  else {
    const where = namespace === undefined ? 'any namespace' : `namespace ${namespace}`;
    const what = target ? `${target.type.kind} ${printable(target.name)}` : where;
    print(`The history has nothing for ${what}${options.since === undefined ? '' : ' in that time'}.`);
    if (namespace !== undefined)
      print('', 'Next:', `  ${spell(guardCommand('history', '-A'), connection.spelling)}`);
  }
  return 0;
}

/** False if the history has nothing of it. */
export async function explainHistory(
  target: Named,
  anyNamespace: boolean,
  connection: Connection,
): Promise<boolean> {
  const items = await historyOf(connection.api, {
    namespace: anyNamespace ? undefined : target.namespace,
    target,
  });
  if (items.length === 0) return false;
  const title = `${target.type.kind} ${printable(target.name)} has gone. Its history:`;
  print(paint('bold', title), ...rowsOf(items.slice(0, EXPLAINED)).map((row) => `  ${row}`));
  if (items.length > EXPLAINED) print(`  ... and ${items.length - EXPLAINED} more`);
  print('');
  return true;
}
