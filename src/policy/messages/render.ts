// The two forms of a finding that kubectl prints.
import type { Finding, Way } from '../finding.js';
import { inFull, within, type Line } from './line.js';

// The API server may cut a longer warning, and drops one that holds a newline.
const WARNING_LIMIT = 256;

export function renderWarning(reason: string, headline: Line): string {
  return within([`[${reason}] `, ...headline], WARNING_LIMIT);
}

export function renderWays(ways: Way[]): string[] {
  return ways.flatMap(({ say, run }) => [`  ${say}`, ...run.map((command) => `    ${command}`)]);
}

export function renderDenial({ reason, headline, stake = '', ways = [] }: Finding): string {
  const text = [`[${reason}] ${inFull(headline)}`, stake, ...renderWays(ways)].join('\n');
  // Flux takes this word as its cue to delete and re-create the object. Only a name can bring it here,
  // and a shell reads the empty quotes as nothing, so the commands still work.
  return text.replace(/(immu)(table)/gi, "$1''$2");
}
