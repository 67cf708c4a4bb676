// The value of cosiDrivers that `doctor` proposes.
import { parsePolicy } from '../../../config/policy-file.js';
import { InputError } from '../../../config/text-file.js';
import type { Policy, SidecarDriver } from '../../../model/policy.js';
import { printable } from '../../../text/printable.js';
import { safeJson, safeYaml } from '../../../text/serialize.js';

export const SOME_ACCOUNT = 'system:serviceaccount:NAMESPACE:NAME';

/** An entry to add, or to put in the place of its driver's. */
export interface Proposal {
  name: string;
  /** Null if none was found. */
  sidecar: string | null;
  purges: boolean;
  /** What `sidecar` rests on, if it is a guess. */
  guess?: string;
  /** The reason for `purges`. */
  why?: string;
}

/** On one line, whatever it holds. */
export function scalar(text: string): string {
  return /^[\w.:-]+$/.test(text) ? safeYaml(text).trimEnd() : safeJson(text);
}

function linesOf({ name, sidecar, purges, guess, why }: Proposal): string[] {
  const comment = (text: string | undefined): string => (text ? ` # ${printable(text)}` : '');
  return [
    `- name: ${scalar(name)}`,
    `  sidecar: ${scalar(sidecar ?? SOME_ACCOUNT)}${comment(guess && `a guess: ${guess}`)}`,
    `  purges: ${String(purges)}${comment(why)}`,
  ];
}

function isValid(lines: string[]): boolean {
  try {
    parsePolicy(['cosiDrivers:', ...lines].join('\n'), 'the entry');
    return true;
  } catch (error) {
    if (error instanceof InputError) return false;
    throw error;
  }
}

/** With the wrong account the guard would refuse the real sidecar, so such an entry must not work as pasted. */
function proposed(proposal: Proposal): string[] {
  const lines = linesOf(proposal);
  if (proposal.sidecar !== null && isValid(lines)) return lines;
  const lack = isValid(lines) ? "Fill in its sidecar's ServiceAccount:" : 'No policy takes this name:';
  return [lack, ...lines].map((line) => `# ${line}`);
}

/** The whole list, because Helm replaces a list and does not add to it. */
export function proposalYaml(proposals: Proposal[], { cosiDrivers }: Policy): string[] {
  const nameOf = (entry: string | SidecarDriver): string =>
    (typeof entry === 'string' ? entry : entry.name).toLowerCase();
  const replaced = new Set(proposals.map(({ name }) => name.toLowerCase()));
  const lines = [
    ...cosiDrivers
      .filter((entry) => !replaced.has(nameOf(entry)))
      .flatMap((entry) => (typeof entry === 'string' ? [`- ${scalar(entry)}`] : linesOf(entry))),
    ...proposals.flatMap(proposed),
  ];
  const isEmpty = lines.every((line) => line.startsWith('#'));
  return [isEmpty ? 'cosiDrivers: []' : 'cosiDrivers:', ...lines.map((line) => `  ${line}`)];
}
