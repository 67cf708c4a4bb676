// Tells the reader which drivers' objects were passed over, since silence would look like safety.
import { traitsOf } from '../../providers/manifests.js';
import { isUnknown } from './classes.js';
import type { Plan } from './plan.js';

/** One note for each driver that the policy would have to list. */
export function unlistedDrivers(plan: Plan): string[] {
  return [...plan.steps.values()]
    .flatMap(({ stored, next, bystander }) => (bystander ? [] : (stored ?? next ?? [])))
    .filter((version) => version.facts.role !== 'access' && !plan.standsForData(version))
    .flatMap((version) => {
      const driver = plan.driverOf(version);
      return traitsOf(version.facts.type).unlistedNote?.(isUnknown(driver) ? '' : driver) ?? [];
    });
}
