// Reading the stored records, for the commands.
import { hasStatus, type KubeApi } from '../cluster/api.js';
import { confirmAbsent, type ApiResource } from '../cluster/discovery.js';
import { apiPath } from '../cluster/paths.js';
import { whenNotBusy } from '../cluster/retry.js';
import type { Json } from '../model/json.js';
import { HISTORY, NAMESPACE_LABEL, newestFirst, readEntry, type HistoryEntry } from './history/entry.js';
import { LEFTOVER_API, LEFTOVERS, readLeftover, type Leftover } from './leftover.js';

function listRecords<T>(
  api: KubeApi,
  resource: ApiResource,
  read: (stored: Json) => T,
  labelSelector?: string,
): Promise<T[] | undefined> {
  return whenNotBusy(async () => {
    const found: T[] = [];
    try {
      for await (const page of api.pages(apiPath(LEFTOVER_API, resource.plural), {
        query: { labelSelector },
      }))
        found.push(...page.map(read));
    } catch (error) {
      if (!hasStatus(error, 404)) throw error;
      await confirmAbsent(api, resource);
      return undefined;
    }
    return found;
  });
}

/** Newest first. Undefined if their CRD is not installed. */
export async function listLeftovers(api: KubeApi): Promise<Leftover[] | undefined> {
  const found = await listRecords(api, LEFTOVERS, readLeftover);
  return found?.sort((a, b) => b.spec.releasedAt.localeCompare(a.spec.releasedAt));
}

/** Newest first. Undefined if their CRD is not installed. */
export async function listHistory(api: KubeApi, namespace?: string): Promise<HistoryEntry[] | undefined> {
  const selector = namespace === undefined ? undefined : `${NAMESPACE_LABEL}=${namespace}`;
  return (await listRecords(api, HISTORY, readEntry, selector))?.sort(newestFirst);
}
