// Reading the stored records, for the commands.
import { hasStatus, type KubeApi } from '../cluster/api.js';
import { confirmAbsent } from '../cluster/discovery.js';
import { whenNotBusy } from '../cluster/retry.js';
import { LEFTOVERS, leftoverPath, readLeftover, type Leftover } from './leftover.js';

/** Newest first. Undefined if their CRD is not installed. */
export function listLeftovers(api: KubeApi): Promise<Leftover[] | undefined> {
  return whenNotBusy(async () => {
    const found: Leftover[] = [];
    try {
      for await (const page of api.pages(leftoverPath())) found.push(...page.map(readLeftover));
    } catch (error) {
      if (!hasStatus(error, 404)) throw error;
      await confirmAbsent(api, LEFTOVERS);
      return undefined;
    }
    return found.sort((a, b) => b.spec.releasedAt.localeCompare(a.spec.releasedAt));
  });
}
