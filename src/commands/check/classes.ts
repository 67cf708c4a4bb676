// What a class gives to a claim or an access, and whether the guard's policy lists that driver.
import { identityOf, type Manifest } from '../../gitops/files/manifest.js';
import { isVariable } from '../../gitops/files/policy-field.js';
import { isListed, sidecarDrivers, type Coverage } from '../../model/drivers.js';
import { textAt } from '../../model/json.js';
import { traitsOf, type ManifestType } from '../../providers/manifests.js';

/** Each is '' if it is not known. */
export interface FromClass {
  policy: string;
  driver: string;
}

export function classOf({ type, object }: Manifest, among: ReadonlyMap<string, Manifest>): FromClass {
  const { classRef, binding } = traitsOf(type);
  const name = classRef ? textAt(object, ...classRef.path) : '';
  const found = classRef && among.get(identityOf({ kind: classRef.type.kind, namespace: '', name }));
  // A bucket that existed before its claim owes nothing to that one's class.
  if (!found || found.type !== classRef.type || (binding && textAt(object, ...binding.wantedPath) !== ''))
    return { policy: '', driver: '' };
  const { policy } = traitsOf(classRef.type);
  const written = policy ? textAt(found.object, ...policy.path) || policy.fallback : '';
  return {
    policy: policy?.isLenient && written !== 'Delete' && !isVariable(written) ? policy.fallback : written,
    driver: textAt(found.object, ...classRef.type.driverPath),
  };
}

export const isUnknown = (value: string): boolean => value === '' || isVariable(value);

export function mayBeCovered(driver: string, type: ManifestType, coverage: Coverage): boolean {
  if (!isUnknown(driver)) return isListed(driver, type, coverage);
  return !type.hasSidecars || sidecarDrivers(coverage).length > 0;
}

/** What stands in for a driver that is not known: the listed one with which most can be lost. */
export function worstDriver({ hasSidecars }: ManifestType, coverage: Coverage): string | undefined {
  if (!hasSidecars) return coverage.cosiDrivers.find((entry) => typeof entry === 'string');
  const listed = sidecarDrivers(coverage);
  return (listed.find(({ purges }) => purges) ?? listed[0])?.name;
}
