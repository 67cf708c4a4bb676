// A count of the objects read so far, for someone who is waiting at a terminal.
import { count } from '../text/printable.js';

const EVERY_MS = 100;
const ERASE_LINE = '\r\x1b[K';

/** On standard error, and erased at the end, so that output can be redirected or follow it. */
export async function withProgress<T>(work: (onObject: () => void) => Promise<T>): Promise<T> {
  if (!process.stderr.isTTY || process.env.TERM === 'dumb') return work(() => undefined);
  let [read, shownAt] = [0, 0];
  const show = (): void => {
    shownAt = performance.now();
    process.stderr.write(`${ERASE_LINE}Reading the cluster: ${count(read, 'object')}`);
  };
  show();
  try {
    return await work(() => {
      read++;
      if (performance.now() - shownAt >= EVERY_MS) show();
    });
  } finally {
    process.stderr.write(ERASE_LINE);
  }
}
