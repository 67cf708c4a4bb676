// How many requests one piece of work has in flight.
import pLimit from 'p-limit';

export const REQUESTS_AT_ONCE = 8;

/** The results, in order. Once one has failed, no more are begun. */
export function mapLimited<Item, Result>(
  items: Iterable<Item>,
  request: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const limit = pLimit(REQUESTS_AT_ONCE);
  return limit.map(items, (item) => request(item)).finally(() => limit.clearQueue());
}
