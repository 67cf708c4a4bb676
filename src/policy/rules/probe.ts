// Lets `doctor` see that the API server really reaches the guard.
// Reads: the probe label on a dry-run create.
import { warn } from '../finding.js';
import { line } from '../messages/line.js';
import type { Create, Rule } from '../request.js';

export const probe: Rule<Create> = ({ next, dryRun }, { policy }) =>
  dryRun && next.kind === 'GarageBucket' && next.probe
    ? warn('ProbeAnswered', line`${next} reached the guard (mode: ${policy.mode}).`)
    : undefined;
