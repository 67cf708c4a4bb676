import type { Policy } from '../model/policy.js';
import { PROVIDERS } from '../providers/index.js';

export const DEFAULT_POLICY: Policy = {
  mode: 'enforce',
  nonEmptyDelete: 'warn',
  storageLoss: 'deny',
  protectByDefault: false,
  unprotect: 'anyone',
  purgeDelay: 0,
  obcProvisioners: [],
  maxTeardownWait: 3_600_000,
  approvalLasts: 24 * 3_600_000,
  keepHistory: 2160 * 3_600_000,
  cosiDrivers: PROVIDERS.flatMap(({ defaults }) => defaults?.cosiDrivers ?? []),
  controllers: [...new Set(PROVIDERS.flatMap(({ defaults }) => defaults?.controllers ?? []))],
  namespaces: [],
};
