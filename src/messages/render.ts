// The two forms of a finding that kubectl prints. Nothing before this puts a finding into words.
import type { Remedy } from '../model/remedy.js';
import type { Ruling } from '../policy/verdict.js';
import { inFull, within, type Line } from '../text/line.js';
import { spell, type Spelling } from './commands.js';

// The API server may cut a longer warning, and drops one that holds a newline.
const WARNING_LIMIT = 256;

/** Each line begins with a newline. */
export function renderRemedies(remedies: Remedy[], spelling?: Spelling): string {
  let text = '';
  for (const { say, run } of remedies) {
    text += `\n  ${say}`;
    for (const command of run) text += `\n    ${spell(command, spelling)}`;
  }
  return text;
}

/** With the first ending that leaves the names whole, or else with the last. A command is never cut. */
function warningOf(parts: Line, endings: Remedy[], spelling?: Spelling): string {
  const room = WARNING_LIMIT - inFull(parts).length;
  let ending = '';
  for (const { say, run } of endings) {
    ending = say && ` ${[say, ...run.map((command) => spell(command, spelling))].join(' ')}`;
    if (ending.length <= room) break;
  }
  return within(parts, WARNING_LIMIT - ending.length) + ending;
}

export function renderRuling({ decision, finding, mode }: Ruling, spelling?: Spelling): string {
  const { reason, headline, refuses, stake = '', remedies = [] } = finding;
  if (decision !== 'deny') {
    const excuse = refuses ? [` Allowed only because of mode: ${mode}.`] : [];
    return warningOf([`[${reason}] `, ...headline, ...excuse], finding.endings ?? [], spelling);
  }
  const text = `[${reason}] ${inFull(headline)}\n${stake}${renderRemedies(remedies, spelling)}`;
  // Flux takes this word as its cue to delete and re-create the object. Only a name can bring it here,
  // and a shell reads the empty quotes as nothing, so the commands still work.
  return text.replace(/(immu)(table)/gi, "$1''$2");
}

/** The reason that a denial or a warning starts with, also within a Warning header. */
export const reasonIn = (text: string): string | undefined => /^(?:\d+ \S+ ")?\[(\w+)\] /.exec(text)?.[1];
