// Outlives the process that started it, however that ends, and cleans up after it. It learns what to clean
// up on standard input, one JSON line each, and acts when that closes.
import { rmSync } from 'node:fs';
import { createInterface } from 'node:readline';

const pids = new Set();
const folders = [];
for await (const line of createInterface({ input: process.stdin })) {
  const { started, ended, folder } = JSON.parse(line);
  if (started) pids.add(started);
  if (ended) pids.delete(ended);
  if (folder) folders.push(folder);
}
for (const pid of pids) {
  try {
    process.kill(pid, 'SIGKILL');
  } catch {
    // It has already gone.
  }
}
for (const folder of folders) rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
