// Tells the reader which drivers' objects were passed over, since silence would look like safety.
import { showName } from '../../text/printable.js';
import { isUnknown } from './classes.js';
import type { Plan } from './plan.js';

/** The drivers that the policy would have to list with a sidecar. '' stands for those that are not known. */
export function unlistedDrivers(plan: Plan): string[] {
  return [...plan.steps.values()]
    .flatMap(({ stored, next, bystander }) => (bystander ? [] : (stored ?? next ?? [])))
    .filter(({ facts }) => facts.type.hasSidecars === true && facts.role !== 'access')
    .filter((version) => !plan.standsForData(version))
    .map((version) => plan.driverOf(version))
    .map((driver) => (isUnknown(driver) ? '' : driver.toLowerCase()));
}

export function unlistedNotes(drivers: Iterable<string>): string[] {
  return [...new Set(drivers)].sort().map((driver) => {
    const whose = driver === '' ? 'an unknown COSI driver' : `the COSI driver ${showName(driver)}`;
    const entry = `{name: ${driver === '' ? 'DRIVER' : showName(driver)}, sidecar: "system:serviceaccount:NAMESPACE:NAME"}`;
    return `Claims and Buckets of ${whose} were not checked, except for a claim's protect label. To check them, add ${entry} to cosiDrivers in the policy given with --config.`;
  });
}
