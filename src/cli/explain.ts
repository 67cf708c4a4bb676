// `explain`: the chain that holds an object, and the ways out.
import { factsOf } from '../commands/diagnose/advice.js';
import { failsOnAlias } from '../commands/diagnose/alias-taken.js';
import type { TreeNode } from '../commands/diagnose/chain.js';
import { explainObject, type Explanation } from '../commands/diagnose/explanation.js';
import { concerns, requireLeftovers } from '../commands/diagnose/leftovers.js';
import { spell } from '../messages/commands.js';
import { renderRemedies } from '../messages/render.js';
import { messageOf, UserError } from '../model/errors.js';
import type { Named } from '../model/objects.js';
import { describeCommand, guardCommand } from '../model/remedy.js';
import { isGuarded } from '../model/resource-type.js';
import { waited } from '../model/state.js';
import { formatDuration } from '../model/time.js';
import { show } from '../text/line.js';
import { printable, showName } from '../text/printable.js';
import {
  connect,
  findTarget,
  NotInAnyNamespace,
  type ClusterOptions,
  type Connection,
} from './connection.js';
import { explainHistory } from './history.js';
import { explainLeftovers } from './leftovers.js';
import { paint, paintState, print, table } from './terminal.js';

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

function printExplanation(explanation: Explanation, connection: Connection): void {
  const { tree, hidden, failure, deleting, sections } = explanation;

  print(...table(rowsOf(tree, '', '', connection)));
  if (hidden > 0) print(`... and ${hidden} more`);
  if (failure !== undefined) print('', `This may be incomplete: ${printable(failure)}`);
  if (deleting) {
    print(
      '',
      paint('bold', deleting.headline),
      ...deleting.messages.map((message) => message.replace(/^/gm, '  ')),
    );
  }
  for (const { title, remedies } of sections)
    print('', paint('bold', title) + renderRemedies(remedies, connection.spelling));
  if (explanation.rescuable) {
    print(
      tree.object.terminating ? '  To undo the deletion and keep using the bucket:' : '  To re-adopt it:',
      `    ${spell({ do: 'guard', args: ['rescue'], object: explanation.rescuable }, connection.spelling)}`,
    );
  }
  print('', 'Next:', ...nextCommands(explanation, connection).map((command) => `  ${command}`));
}

function nextCommands({ tree, next, rescuable }: Explanation, connection: Connection): string[] {
  if (rescuable) return [spell({ do: 'guard', args: ['rescue'], object: rescuable }, connection.spelling)];
  // Not `status`, which would send people back here.
  return (next.length > 0 ? next : [describeCommand(tree.object)]).map((command) =>
    spell(command, connection.spelling),
  );
}

function rowsOf(node: TreeNode, branch: string, indent: string, connection: Connection): string[][] {
  const children = node.children.flatMap((child, index) => {
    const isLast = index === node.children.length - 1;
    return rowsOf(child, indent + (isLast ? '└─ ' : '├─ '), indent + (isLast ? '   ' : '│  '), connection);
  });
  const { object, assessment } = node;
  const age = object.terminating ? formatDuration(waited(object, connection.setting.now)) : '';
  const state = stateCell(node);
  const facts = [
    assessment && isGuarded(object) ? factsOf(object, assessment) : '',
    failsOnAlias(object) ? 'its alias is taken' : '',
    object.protected ? 'protected' : '',
  ];
  return [[branch + show(object), state, age, facts.filter(Boolean).join(', ')], ...children];
}

function stateCell({ object, assessment }: TreeNode): string {
  if (failsOnAlias(object)) return paint('red', 'Failed');
  if (assessment) return paintState(assessment.state);
  return object.terminating ? paint('yellow', 'Terminating') : paintState('Live');
}
