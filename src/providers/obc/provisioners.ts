// The provisioners that the policy lists.
import type { Policy, Provisioner } from '../../model/policy.js';
import { remedy, type Remedy } from '../../model/remedy.js';

export const PROVISIONER_LABEL = 'bucket-provisioner';

/** A provisioner's name as the library writes it in that label. The label's own value stays as it is. */
export const asLabel = (name: string): string => name.slice(0, 63).replaceAll('/', '-');

/** The likeliest name of the provisioner that has this label. It is right for Rook and NooBaa. */
export const nameBehind = (label: string): string =>
  label.includes('/') ? label : label.replace(/-([^-]*)$/, '/$1');

/** The entries for a provisioner, given by its name or by its label. */
export function entriesFor({ obcProvisioners }: Policy, provisioner = ''): Provisioner[] {
  return obcProvisioners.filter(({ name }) => asLabel(name) === asLabel(provisioner));
}

export const isListed = (provisioner: string | undefined, policy: Policy): boolean =>
  entriesFor(policy, provisioner).length > 0;

/** Each installation chooses the prefix, and Rook's may be absent. */
export const isRook = (provisioner = ''): boolean =>
  /(^|\.)ceph\.rook\.io-bucket$/.test(asLabel(provisioner));
export const isNooBaa = (provisioner = ''): boolean => /(^|\.)noobaa\.io-obc$/.test(asLabel(provisioner));

export function controllerHint(username: string, policy: Policy, isFinalizing: boolean): Remedy[] {
  if (!isFinalizing || policy.obcProvisioners.some(({ controller }) => controller === username)) return [];
  return [
    remedy(
      `If ${username} is the controller of this object's provisioner, say so in that provisioner's entry (Helm value policy.obcProvisioners).`,
    ),
  ];
}
