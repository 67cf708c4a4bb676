// One check, from the paths that someone names to its findings.
import type { Policy } from '../../model/policy.js';
import type { Outcome } from './change.js';
import { checkRepository } from './repository.js';
import { sidesOf, type Paths } from './sides.js';

/** `namespace` is for the objects that state none. */
export async function runCheck(given: Paths, namespace: string, policy: Policy): Promise<Outcome> {
  const { repository, plain } = sidesOf(given);
  const outcomes = [
    ...(repository ? [await checkRepository(repository, namespace, policy)] : []),
    ...(plain
      ? [await (await import('./plain.js')).checkPlain(plain, { namespace, exclude: given.exclude }, policy)]
      : []),
  ];
  return {
    findings: outcomes.flatMap(({ findings }) => findings),
    checked: outcomes.reduce((sum, { checked }) => sum + checked, 0),
    notes: [...new Set(outcomes.flatMap(({ notes }) => notes))],
  };
}
