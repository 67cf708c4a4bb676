// `explain`: the chain that holds an object, and the ways out.
import type { Connection } from '../commands/connection.js';
import { concerns, requireLeftovers } from '../commands/diagnose/leftovers.js';
import { factsOf, type TreeNode } from '../commands/explain/chain.js';
import { explainObject, type Explanation } from '../commands/explain/explanation.js';
import { findTarget, NotInAnyNamespace } from '../commands/target.js';
import { spell } from '../messages/commands.js';
import { renderRemedies } from '../messages/render.js';
import { messageOf, UserError } from '../model/errors.js';
import type { Named } from '../model/objects.js';
import { describeCommand, guardCommand } from '../model/remedy.js';
import { waited } from '../model/state.js';
import { formatDuration } from '../model/time.js';
import { show } from '../text/line.js';
import { printable, showName } from '../text/printable.js';
import { connect, printNotes, type ClusterOptions } from './connection.js';
import { explainHistory } from './history.js';
import { explainLeftovers } from './leftovers.js';
import { paint, paintState, print, printNext, table } from './terminal.js';

export async function explain(words: string[], options: ClusterOptions, program: string): Promise<number> {
  const connection = await connect(options, program);
  const [, name] = /^leftovers?(?:\.[\w.-]+)?\/([^/]+)$/i.exec(words.join('/')) ?? [];
  if (name !== undefined) {
    const found = (await requireLeftovers(connection.api)).filter((leftover) => leftover.name === name);
    if (found.length === 0)
      throw new UserError(`Leftover ${showName(name)} not found. "status --leftovers -A" lists them`);
    await explainLeftovers(found, connection);
    return 0;
  }
  const target = await findTarget(words, options, connection).catch(async (error: unknown) => {
    if (error instanceof NotInAnyNamespace && (await explainGone(error.target, true, connection)))
      return undefined;
    throw error;
  });
  if (!target) return 0;
  const explanation = await explainObject(target, connection);
  printNotes(connection.setting);
  if (explanation) printExplanation(explanation, connection);
  else if (!(await explainGone(target, false, connection))) throw notFound(target);
  return 0;
}

function notFound(target: Named, more = ''): UserError {
  return new UserError(
    `${show(target)} not found. Check the name${target.namespace ? ', and -n' : ''}${more}`,
  );
}

/** False if neither the history nor a Leftover tells of it. */
async function explainGone(target: Named, anyNamespace: boolean, connection: Connection): Promise<boolean> {
  const unread: string[] = [];
  const noting = (what: string) => (error: unknown) =>
    void unread.push(`It may have ${what}, but: ${messageOf(error)}`);
  const all = await requireLeftovers(connection.api).catch(noting('a Leftover'));
  const hasHistory = await explainHistory(target, anyNamespace, connection).catch(noting('a history'));
  const found = all?.filter((leftover) => concerns(leftover, target, anyNamespace)) ?? [];
  if (found.length > 0) await explainLeftovers(found, connection);
  else if (hasHistory)
    print(
      ...unread.map(printable),
      'Next:',
      `  ${spell(guardCommand('history', '-A'), connection.spelling)}`,
    );
  else if (unread.length > 0) throw notFound(target, `. ${unread[0] ?? ''}`);
  return found.length > 0 || hasHistory === true;
}

function printExplanation(explanation: Explanation, { setting, spelling }: Connection): void {
  const { tree, hidden, failure, deleting, sections, next } = explanation;
  print(...table(rowsOf(tree, '', '', setting.now)));
  if (hidden > 0) print(`... and ${hidden} more`);
  if (failure !== undefined) print('', `This may be incomplete: ${printable(failure)}`);
  if (deleting)
    print('', paint('bold', deleting.headline), deleting.messages.join('\n').replace(/^/gm, '  '));
  for (const { title, remedies } of sections)
    print('', paint('bold', title) + renderRemedies(remedies, spelling));
  // Not `status`, which would send people back here.
  printNext(next.length > 0 ? next : [describeCommand(tree.object)], spelling);
}

function rowsOf(node: TreeNode, branch: string, indent: string, now: number): string[][] {
  const children = node.children.flatMap((child, index) => {
    const isLast = index === node.children.length - 1;
    return rowsOf(child, indent + (isLast ? '└─ ' : '├─ '), indent + (isLast ? '   ' : '│  '), now);
  });
  const { object, assessment, remark } = node;
  const state = remark?.failure
    ? 'Failed'
    : (assessment?.state ?? (object.terminating ? 'Terminating' : 'Live'));
  const age = object.terminating ? formatDuration(waited(object, now)) : '';
  return [[branch + show(object), paintState(state), age, factsOf(node)], ...children];
}
