// The two forms of a finding that kubectl prints.
import type { Finding, Remedy } from '../policy/finding.js';
import { inFull, within, type Line } from './line.js';

// The API server may cut a longer warning, and drops one that holds a newline.
const WARNING_LIMIT = 256;

export function renderWarning(reason: string, headline: Line): string {
  return within([`[${reason}] `, ...headline], WARNING_LIMIT);
}

/** Each line begins with a newline. */
export function renderRemedies(remedies: Remedy[]): string {
  let text = '';
  for (const { say, run } of remedies) {
    text += `\n  ${say}`;
    for (const command of run) text += `\n    ${command}`;
  }
  return text;
}

export function renderDenial(
  { reason, headline, stake = '', remedies = [] }: Finding,
  moreRemedies: Remedy[],
): string {
  const text = `[${reason}] ${inFull(headline)}\n${stake}${renderRemedies(remedies)}${renderRemedies(moreRemedies)}`;
  // Flux takes this word as its cue to delete and re-create the object. Only a name can bring it here,
  // and a shell reads the empty quotes as nothing, so the commands still work.
  return text.replace(/(immu)(table)/gi, "$1''$2");
}
