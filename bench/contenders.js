// The servers under test, all on one certificate.
import { join } from 'node:path';
import { issueLeaf } from '../dist/tls/issue.js';
import { startGuard } from '../test/support/guard-process.js';
import { send } from '../test/support/http.js';
import { freePort, ROOT, scratchFile, start, whenUp } from '../test/support/processes.js';
import { binary } from '../tools/binaries.js';
import { STRIP } from './fixture.js';

const { cert: ca, key } = await issueLeaf('bucket-guard', 86_400_000);
const [certFile, keyFile] = [scratchFile('tls.crt', ca), scratchFile('tls.key', key)];

export async function ask({ port, path, ca }, review) {
  const headers = { 'content-type': 'application/json' };
  return (
    await send(`https://127.0.0.1:${port}${path}`, {
      method: 'POST',
      ca,
      headers,
      body: review,
      agent: false,
    })
  ).json.response;
}

/** Spawn options that send the audit log down a pipe to a reader of its own, as in a pod. */
export function logToPipe() {
  const reader = start('cat', [], { input: null, stdio: ['pipe', 'ignore', 'ignore'] });
  reader.child.unref();
  reader.child.stdin.unref();
  return { stdio: ['ignore', reader.child.stdin, 'pipe'] };
}

export const asContender = (server, trusted = ca) => ({
  server,
  port: server.port,
  path: '/validate?timeout=10s',
  ca: trusted,
});

export async function startLoneGuard() {
  return asContender(
    await startGuard(['serve', `--tls-cert-file=${certFile}`, `--tls-key-file=${keyFile}`], logToPipe()),
  );
}

async function startPeer(name, command, args) {
  const port = await freePort();
  const peer = { server: start(command, args(port)), port, path: '/', ca };
  await whenUp(name, peer.server, () => ask(peer, STRIP));
  return peer;
}

export const startFloor = () =>
  startPeer('the floor', process.execPath, (port) => [join(ROOT, 'bench/floor.js'), port, certFile, keyFile]);

export const startOpa = () =>
  startPeer('OPA', binary('opa'), (port) => [
    ...['run', '--server', '--skip-version-check', '--log-level=error', `--addr=127.0.0.1:${port}`],
    ...[`--tls-cert-file=${certFile}`, `--tls-private-key-file=${keyFile}`, join(ROOT, 'bench/rules.rego')],
  ]);
