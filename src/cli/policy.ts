import { DEFAULT_POLICY } from '../config/default-policy.js';
import type { Policy } from '../model/policy.js';

/** The schema library is loaded only when there is a file to check: it would double `check`'s start-up. */
export async function policyFrom(file: string | undefined): Promise<Policy> {
  if (file === undefined) return DEFAULT_POLICY;
  return (await import('../config/policy-file.js')).readPolicyFile(file);
}
