// What `status`, `explain` and `doctor` say of COSI v1alpha1.
import type { Diagnostics } from '../../../model/diagnostics.js';
import { SOME_ACCOUNT } from '../../../model/workloads.js';
import { showName } from '../../../text/printable.js';
import { yamlScalar } from '../../../text/serialize.js';
import { COSI_CONTROLLER } from '../../cosi.js';
import { sidecarDrivers } from '../drivers.js';
import { purgingOf } from '../known-drivers.js';
import { checkDrivers } from './coverage.js';
import { failedDelete } from './events.js';
import { surveyCosi } from './survey.js';

export const DIAGNOSTICS: Diagnostics = {
  policyKey: 'cosiDrivers',
  examine: async (reader, policy) => ({
    ...checkDrivers(await surveyCosi(reader), policy),
    coversAny: sidecarDrivers(policy).length > 0,
    controllers: [COSI_CONTROLLER],
  }),
  howToCover(driver, doctor) {
    if (driver === '')
      return `cosiDrivers lists no COSI v1alpha1 driver. "${doctor}" prints the entries to add`;
    const name = showName(driver);
    const entry = `{ name: ${yamlScalar(name)}, sidecar: "${SOME_ACCOUNT}", purges: ${String(purgingOf(driver).purges)} }`;
    return `cosiDrivers has no v1alpha1 entry for the driver ${name}. Add ${entry}, for which "${doctor}" finds the sidecar`;
  },
  evidence: failedDelete,
};
