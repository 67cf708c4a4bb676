// The two forms of a finding that kubectl prints. Nothing before this puts a finding into words.
import { GUARD_NAME } from '../model/names.js';
import type { Remedy } from '../model/remedy.js';
import type { Ruling } from '../policy/verdict.js';
import { inFull, within } from '../text/line.js';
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

export function renderRuling({ decision, finding, mode }: Ruling, spelling?: Spelling): string {
  const { reason, headline, refuses, stake = '', remedies = [] } = finding;
  if (decision !== 'deny') {
    const excuse = refuses ? [` Allowed only because of mode: ${mode}.`] : [];
    const parts = [`[${reason}] `, ...headline, ...excuse];
    const command = finding.command ? ` ${spell(finding.command, spelling)}` : '';
    // A command that was cut would not work, so one that leaves the headline no room gives way.
    const tail = command.length <= WARNING_LIMIT / 2 ? command : ` ${GUARD_NAME} status`;
    return within(parts, WARNING_LIMIT - tail.length) + tail;
  }
  const text = `[${reason}] ${inFull(headline)}\n${stake}${renderRemedies(remedies, spelling)}`;
  // Flux takes this word as its cue to delete and re-create the object. Only a name can bring it here,
  // and a shell reads the empty quotes as nothing, so the commands still work.
  return text.replace(/(immu)(table)/gi, "$1''$2");
}

/** The reason that a denial or a warning starts with, also within a Warning header. */
export const reasonIn = (text: string): string | undefined => /^(?:\d+ \S+ ")?\[(\w+)\] /.exec(text)?.[1];
