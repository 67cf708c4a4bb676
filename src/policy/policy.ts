// The settings that the rules depend on. docs/configuration.md describes each.
import type { User } from '../model/users.js';

export const MODES = ['enforce', 'warn', 'audit'] as const;
export type Mode = (typeof MODES)[number];

export interface Policy {
  mode: Mode;
  nonEmptyDelete: 'warn' | 'deny';
  /** In milliseconds. */
  maxTeardownWait: number;
  cosiDrivers: readonly string[];
  controllers: readonly string[];
}

export const DEFAULT_POLICY: Policy = {
  mode: 'enforce',
  nonEmptyDelete: 'warn',
  maxTeardownWait: 3_600_000,
  cosiDrivers: ['garage.rajsingh.info'],
  controllers: [
    'system:serviceaccount:garage-operator-system:garage-operator',
    'system:serviceaccount:garage-operator-system:garage-operator-controller-manager',
    'system:serviceaccount:container-object-storage-system:container-object-storage-controller-sa',
  ],
};

export function isController(user: User, policy: Policy): boolean {
  return policy.controllers.includes(user.username);
}
