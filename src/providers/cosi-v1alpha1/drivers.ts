// The drivers that the policy lists with a sidecar.
import type { Policy, SidecarDriver } from '../../model/policy.js';
import { remedy, type Remedy } from '../../model/remedy.js';

/** All of them, or the entries for one driver. A sidecar ignores the case of its driver's name. */
export function sidecarDrivers({ cosiDrivers }: Pick<Policy, 'cosiDrivers'>, name?: string): SidecarDriver[] {
  return cosiDrivers
    .filter((entry) => typeof entry !== 'string')
    .filter((entry) => name === undefined || entry.name.toLowerCase() === name.toLowerCase());
}

export function sidecarHint(username: string, policy: Policy, isFinalizing: boolean): Remedy[] | undefined {
  if (sidecarDrivers(policy).some(({ sidecar }) => sidecar === username)) return [];
  const say = `If ${username} is the sidecar of this object's driver, say so in that driver's entry (Helm value policy.cosiDrivers).`;
  return isFinalizing ? [remedy(say)] : undefined;
}
