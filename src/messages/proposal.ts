// The entries that `doctor` proposes, as YAML for the policy.
import type { Proposal } from '../model/diagnostics.js';
import { listAt } from '../model/json.js';
import type { Policy } from '../model/policy.js';
import { SOME_ACCOUNT } from '../model/workloads.js';
import { printable } from '../text/printable.js';
import { yamlScalar } from '../text/serialize.js';

/** A list in the policy, and what `doctor` would change in it. */
export interface ProposedList {
  key: keyof Policy;
  proposals: (Proposal & { isValid: boolean })[];
}

function linesOf({ entry, guess, why }: Proposal): string[] {
  return Object.entries(entry).map(([field, value], index) => {
    const comment = field === guess?.field ? `a guess: ${guess.text}` : field === why?.field && why.text;
    const text = typeof value === 'boolean' ? String(value) : yamlScalar(value ?? SOME_ACCOUNT);
    return `${index === 0 ? '-' : ' '} ${field}: ${text}${comment ? ` # ${printable(comment)}` : ''}`;
  });
}

/** With the wrong account the guard would refuse the real controller, so such an entry must not work as pasted. */
function proposed(proposal: ProposedList['proposals'][number]): string[] {
  const [unknown] = Object.entries(proposal.entry).find(([, value]) => value === null) ?? [];
  const lack = proposal.isValid
    ? unknown && `Fill in its ${unknown}'s ServiceAccount:`
    : 'No policy takes this name:';
  return lack ? [lack, ...linesOf(proposal)].map((line) => `# ${line}`) : linesOf(proposal);
}

/** The whole list, because Helm replaces a list and does not add to it. */
export function proposalYaml({ key, proposals }: ProposedList, policy: Policy): string[] {
  const replaced = new Set(proposals.map(({ entry }) => entry.name.toLowerCase()));
  const kept = (listAt(policy, key) as (string | Proposal['entry'])[])
    .filter((entry) => !replaced.has((typeof entry === 'string' ? entry : entry.name).toLowerCase()))
    .flatMap((entry) => (typeof entry === 'string' ? [`- ${yamlScalar(entry)}`] : linesOf({ entry })));
  const lines = [...kept, ...proposals.flatMap(proposed)];
  const isEmpty = lines.every((line) => line.startsWith('#'));
  return [isEmpty ? `${key}: []` : `${key}:`, ...lines.map((line) => `  ${line}`)];
}
