// What a class gives to a claim or an access, and whether the guard's policy lists that driver.
import { identityOf, type Manifest } from './input/manifest.js';
import { isVariable } from './input/policy-field.js';
import { textAt } from '../../model/json.js';
import type { ManifestType } from '../../model/manifest-traits.js';
import type { Policy } from '../../model/policy.js';
import { traitsOf } from '../../providers/manifests.js';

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

export function mayBeCovered(driver: string, type: ManifestType, policy: Policy): boolean {
  const { isListed, worstDriver, unlistedNote } = traitsOf(type);
  if (!isUnknown(driver)) return isListed?.(driver, policy) ?? true;
  return !unlistedNote || worstDriver?.(policy) !== undefined;
}
