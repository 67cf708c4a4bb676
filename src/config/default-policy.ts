import type { Policy } from '../model/policy.js';
import { COSI_CONTROLLER_ACCOUNT } from '../providers/cosi.js';
import { GARAGE_GROUP, OPERATOR_ACCOUNTS } from '../providers/garage/operator.js';

export const DEFAULT_POLICY: Policy = {
  mode: 'enforce',
  nonEmptyDelete: 'warn',
  protectByDefault: false,
  unprotect: 'anyone',
  maxTeardownWait: 3_600_000,
  cosiDrivers: [GARAGE_GROUP],
  controllers: [...OPERATOR_ACCOUNTS, COSI_CONTROLLER_ACCOUNT],
  namespaces: [],
};
