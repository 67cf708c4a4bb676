// Child processes, scratch folders and ports that never outlive the test.
import { spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const COMPILED_MAIN = join(ROOT, 'dist/cli/main.js');
/** `npm test` runs the commands from the bundle, which starts in a third of the time. */
export const MAIN = process.env.BUNDLED ? join(ROOT, 'bundle/dist/cli/main.js') : COMPILED_MAIN;

/** tap puts its loaders into every child's NODE_OPTIONS. `env` takes them out again, and keeps the pid. */
function spawnPlain(command, args, options) {
  return spawn('env', ['-u', 'NODE_OPTIONS', command, ...args], {
    ...options,
    env: { ...process.env, ...options.env },
  });
}

let reaper;
function tellReaper(message) {
  if (!reaper) {
    const script = fileURLToPath(new URL('reaper.js', import.meta.url));
    reaper = spawnPlain(process.execPath, [script], { detached: true, stdio: ['pipe', 'ignore', 'ignore'] });
    reaper.unref();
    reaper.stdin.unref();
  }
  reaper.stdin.write(`${JSON.stringify(message)}\n`);
}

export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), 'bucket-guard-'));
  tellReaper({ folder });
  return folder;
}

export function scratchFile(name, content) {
  const path = join(scratch(), name);
  writeFileSync(path, content);
  return path;
}

// Keeps the end of a long-running process's output without growing for ever.
const KEPT = 8 * 2 ** 20;

export function start(command, args, { input, ...options } = {}) {
  const child = spawnPlain(command, args, options);
  tellReaper({ started: child.pid });
  child.on('exit', () => tellReaper({ ended: child.pid }));
  const running = { child, stdout: '', stderr: '', code: undefined };
  for (const stream of ['stdout', 'stderr']) {
    child[stream]?.setEncoding('utf8').on('data', (text) => {
      running[stream] += text;
      if (running[stream].length > 2 * KEPT) running[stream] = running[stream].slice(-KEPT);
    });
  }
  child.stdin?.on('error', () => {});
  if (input !== null) child.stdin?.end(input);
  running.ended = once(child, 'close').then(([code, signal]) => (running.code = code ?? signal));
  running.stop = (signal = 'SIGKILL') => {
    child.kill(signal);
    return running.ended;
  };
  return running;
}

export async function run(command, args, options) {
  const running = start(command, args, options);
  const code = await running.ended;
  return { code, stdout: running.stdout, stderr: running.stderr, output: running.stderr + running.stdout };
}

export async function must(promise) {
  const result = await promise;
  if (result.code !== 0) throw new Error(`exit ${result.code}: ${result.output}`);
  return result;
}

export const cli = (args, options) => run(process.execPath, [MAIN, ...args], options);

const handedOut = new Set();

/** Below the ephemeral range, so that no outgoing connection takes it while its server is stopped. */
export async function freePort() {
  for (;;) {
    const port = randomInt(12_000, 32_000);
    if (handedOut.has(port)) continue;
    const server = createServer().listen(port, '127.0.0.1');
    if (await once(server, 'listening').catch(() => false)) {
      await new Promise((resolve) => server.close(resolve));
      handedOut.add(port);
      return port;
    }
  }
}

/** Resolves to the first truthy result. The limit only ends a hang: no test measures speed with it. */
export async function eventually(what, check, limitMs = 90_000) {
  const deadline = Date.now() + limitMs;
  let last = '';
  for (let pauseMs = 40; Date.now() < deadline; pauseMs = Math.min(1.2 * pauseMs, 300)) {
    try {
      const result = await check();
      if (result) return result;
    } catch (error) {
      if (error.fatal) throw error;
      last = `: ${error.message}`;
    }
    await sleep(pauseMs);
  }
  throw new Error(`gave up waiting for ${what}${last}`);
}

/** Like `eventually`, but fails at once, with the output, if the process ends. */
export function whenUp(name, running, check) {
  return eventually(name, () => {
    if (running.code === undefined) return check();
    throw Object.assign(new Error(`${name} ended: ${running.stderr.slice(-2000)}`), { fatal: true });
  });
}
