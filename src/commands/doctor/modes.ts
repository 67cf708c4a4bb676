// Which namespaces enforce, by the policy and by the running guard's own word.
import { fail, note, ok, type Checkup } from '../../model/checkup.js';
import { allPolicies, policyIn, strictestMode, type Policy } from '../../model/policy.js';
import { someOf } from '../../text/printable.js';
import type { Reach } from './reach.js';

const ENFORCE_IT = 'When the roll-out is done, set the Helm value policy.mode to enforce, and upgrade.';

export const enforcesEverywhere = (policy: Policy): boolean =>
  allPolicies(policy).every(({ mode }) => mode === 'enforce');

function describe(policy: Policy): string {
  const entries = policy.namespaces.map(({ match, mode = policy.mode }) => `${mode} in ${someOf(match)}`);
  return `The mode is ${entries.join('; ')}; ${policy.mode} elsewhere.`;
}

/** Enforcing in only some namespaces is a choice, and no fault. `policy` is undefined if it could not be read. */
export function* checkModes(policy: Policy | undefined, reaches: Reach[]): Iterable<Checkup> {
  const lax = reaches.filter(({ mode }) => mode !== undefined && mode !== 'enforce');
  const names = (some: Reach[]): string => someOf(some.map(({ namespace }) => namespace));
  // What the policy cannot be seen to intend is not excused.
  const astray = lax.filter(({ namespace }) => !policy || policyIn(policy, namespace).mode === 'enforce');
  if (astray[0]) {
    const text = `The mode is ${astray[0].mode ?? ''} in ${names(astray)}, so nothing is refused there.`;
    const say = 'The policy says enforce. Remove any --mode from the Deployment, and restart it.';
    yield fail(text, policy ? say : ENFORCE_IT);
  } else if (!policy) {
    const enforcing = reaches.filter(({ mode }) => mode === 'enforce');
    if (enforcing.length > 0) yield ok(`The mode is enforce in ${names(enforcing)}.`);
  } else if (strictestMode(policy) !== 'enforce') {
    yield fail(`The mode is ${policy.mode}, so nothing is refused.`, ENFORCE_IT);
  } else if (enforcesEverywhere(policy)) {
    yield ok('The mode is enforce.');
  } else {
    yield ok(describe(policy));
    if (lax.length > 0) yield note(`Nothing is refused in ${names(lax)}.`);
  }
}
