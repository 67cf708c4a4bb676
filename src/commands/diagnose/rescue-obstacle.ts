// What `rescue` would refuse with, in the form of other advice.
import type { Spelling } from '../../messages/commands.js';
import type { Remedy } from '../../model/remedy.js';
import { printable } from '../../text/printable.js';

const COMMAND = /^(kubectl|bucket-guard|garage|echo) /;

/** A refusal has its commands on lines of their own. */
export function obstacleRemedies(obstacle: string, { program, flags }: Spelling): Remedy[] {
  const [first = '', ...rest] = obstacle.split('\n').map(printable);
  let last: Remedy = { say: `A rescue would stop now: ${first}`, run: [] };
  const remedies = [last];
  for (const line of rest) {
    if (COMMAND.test(line))
      last.run.push(
        line.replace(/^bucket-guard (.*)/, (_, words: string) => `${program} ${words}${flags.kubectl}`),
      );
    else remedies.push((last = { say: line, run: [] }));
  }
  return remedies;
}
