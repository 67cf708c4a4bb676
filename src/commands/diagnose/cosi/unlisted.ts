// What is said of the objects of a COSI v1alpha1 driver that the policy does not list.
import type { Resource } from '../../../model/objects.js';
import { isCovered } from '../../../model/relations.js';
import type { Context } from '../../../policy/request.js';
import { purgingOf } from '../../../providers/cosi-v1alpha1/known-drivers.js';
import { bucketBehind } from '../../../providers/cosi-v1alpha1/relatives.js';
import { show } from '../../../text/line.js';
import { showName } from '../../../text/printable.js';
import type { Section } from '../advice.js';
import { someOf } from '../result.js';
import { isV1alpha1 } from './api.js';
import { scalar, SOME_ACCOUNT } from './proposal.js';

/** By driver, which is '' where no Bucket names it. */
export function unlistedAmong(objects: Resource[], { view, policy }: Context): Map<string, Resource[]> {
  const found = new Map<string, Resource[]>();
  for (const object of objects) {
    if (!isV1alpha1(object.type) || isCovered(object, { view, policy })) continue;
    const driver =
      (object.role === 'claim' || object.role === 'access' ? bucketBehind(object, view) : object)?.driver ??
      '';
    const group = found.get(driver) ?? [];
    found.set(driver, group);
    group.push(object);
  }
  return found;
}

/** `doctor` is that command, as the user would type it. */
export function howToCover(driver: string, doctor: string): string {
  if (driver === '')
    return `cosiDrivers lists no COSI v1alpha1 driver. "${doctor}" prints the entries to add`;
  const name = showName(driver);
  const entry = `{ name: ${scalar(name)}, sidecar: "${SOME_ACCOUNT}", purges: ${String(purgingOf(driver).purges)} }`;
  return `cosiDrivers has no v1alpha1 entry for the driver ${name}. Add ${entry}, for which "${doctor}" finds the sidecar`;
}

/** For the object itself, or for what is in a namespace. */
export function unlistedSections(root: Resource, context: Context, doctor: string): Section[] {
  const { view } = context;
  const objects =
    root.role === 'namespace'
      ? view.types.flatMap((type) => (isV1alpha1(type) && type.namespaced ? view.list(type, root.name) : []))
      : [root];
  return [...unlistedAmong(objects, context)].map(([driver, group]) => ({
    title: `Not covered, beyond a claim's protect label: ${someOf(group.map(show))}`,
    remedies: [{ say: `${howToCover(driver, doctor)}.`, run: [] }],
  }));
}
