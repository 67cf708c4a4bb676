// Reading one object, for a caller that acts on its absence.
import type { Json } from '../model/json.js';
import type { Named } from '../model/objects.js';
import { hasStatus, type KubeApi } from './api.js';
import { confirmAbsent, type ApiResource } from './discovery.js';
import { typePath } from './paths.js';

const READ_MS = 7000;

/** Undefined only if it is certainly not there: a version that is not served hides objects that exist. */
export async function findObject(
  api: KubeApi,
  target: Named,
  known: readonly ApiResource[],
): Promise<Json | undefined> {
  const signal = AbortSignal.timeout(READ_MS);
  for (const version of target.type.versions) {
    try {
      return (await api.call('GET', typePath(target.type, target, version), { signal })).body;
    } catch (error) {
      if (!hasStatus(error, 404)) throw error;
      if (!error.notServed) return undefined;
    }
  }
  await confirmAbsent(api, target.type, known, signal);
  return undefined;
}
