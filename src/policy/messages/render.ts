// The two forms of a finding that kubectl prints.
import type { Finding, Way } from '../finding.js';
import { inFull, within, type Line } from './line.js';

// The API server may cut a longer warning, and drops one that holds a newline.
const WARNING_LIMIT = 256;

export function renderWarning(reason: string, headline: Line): string {
  return within([`[${reason}] `, ...headline], WARNING_LIMIT);
}

/** Each line begins with a newline. */
export function renderWays(ways: Way[]): string {
  let text = '';
  for (const { say, run } of ways) {
    text += `\n  ${say}`;
    for (const command of run) text += `\n    ${command}`;
  }
  return text;
}

export function renderDenial({ reason, headline, stake = '', ways = [] }: Finding, moreWays: Way[]): string {
  const text = `[${reason}] ${inFull(headline)}\n${stake}${renderWays(ways)}${renderWays(moreWays)}`;
  // Flux takes this word as its cue to delete and re-create the object. Only a name can bring it here,
  // and a shell reads the empty quotes as nothing, so the commands still work.
  return text.replace(/(immu)(table)/gi, "$1''$2");
}
