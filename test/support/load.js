import { setTimeout as sleep } from 'node:timers/promises';

const MOST_REQUESTS = 50_000;

/** Repeats `request` on a few lanes until stopped. `stop` resolves to how often each result came. */
export function keepAsking(request, lanes = 3) {
  const results = {};
  let left = MOST_REQUESTS;
  const lane = async () => {
    while (left-- > 0) {
      const result = await request().catch((error) => `error: ${error.message}`);
      results[result] = (results[result] ?? 0) + 1;
      await sleep(25);
    }
  };
  const running = Promise.all(Array.from({ length: lanes }, lane));
  return {
    async stop() {
      left = 0;
      await running;
      return results;
    },
  };
}
