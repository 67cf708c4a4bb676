// `explain`: the chain that holds an object, and the ways out.
import { explainObject, type Explanation, type TreeNode } from '../diagnose/explanation.js';
import { describeState } from '../diagnose/advice.js';
import { isGuarded, type Resource } from '../model/objects.js';
import { waited } from '../model/state.js';
import { formatDuration } from '../model/time.js';
import { show } from '../policy/messages/line.js';
import { renderWays } from '../policy/messages/render.js';
import { printable } from '../policy/messages/text.js';
import { findTarget, openSession, type ClusterOptions, type Session } from './session.js';
import { paint, paintState, print, table } from './terminal.js';

export async function explain(words: string[], options: ClusterOptions, program: string): Promise<number> {
  const session = await openSession(options, program);
  const explanation = await explainObject(
    await findTarget(words, options, session),
    session.api,
    session.context,
  );
  const { tree, hidden, failure, deleting, sections } = explanation;

  print(...table(rowsOf(tree, '', '', session)));
  if (hidden > 0) print(`... and ${hidden} more`);
  if (failure !== undefined) print('', `This may be incomplete: ${printable(failure)}`);
  if (deleting) {
    print(
      '',
      paint('bold', deleting.headline),
      ...deleting.messages.map((message) => session.aim(message).replace(/^/gm, '  ')),
    );
  }
  for (const { title, ways } of sections) print('', paint('bold', title) + session.aim(renderWays(ways)));
  if (explanation.rescuable) {
    print(
      '  To undo the deletion and keep using the bucket:',
      `    ${session.command('rescue', explanation.rescuable)}`,
    );
  }
  print('', 'Next:', ...nextCommands(explanation, session).map((command) => `  ${command}`));
  return 0;
}

function nextCommands({ next, rescuable }: Explanation, session: Session): string[] {
  // After Retain the object goes, and then it is too late for a rescue.
  if (rescuable) return [session.command('rescue', rescuable)];
  return next.length > 0 ? next.map(session.aim) : [session.command('status -A')];
}

function rowsOf(node: TreeNode, branch: string, indent: string, session: Session): string[][] {
  const children = node.children.flatMap((child, index) => {
    const isLast = index === node.children.length - 1;
    return rowsOf(child, indent + (isLast ? '└─ ' : '├─ '), indent + (isLast ? '   ' : '│  '), session);
  });
  const { object, standing } = node;
  const age = object.terminating ? formatDuration(waited(object, session.context.now)) : '';
  const state = standing ? paintState(standing.state) : plainState(object);
  const facts = [
    standing && isGuarded(object) ? describeState(object, standing).why : '',
    object.protected ? 'protected' : '',
  ];
  return [[branch + show(object), state, age, facts.filter(Boolean).join(', ')], ...children];
}

function plainState({ terminating }: Resource): string {
  return terminating ? paint('yellow', 'Terminating') : paintState('Live');
}
