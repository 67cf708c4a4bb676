// The servers under test, all on one certificate.
import { join } from 'node:path';
import { issueLeaf } from '../dist/tls/issue.js';
import { startGuard } from '../test/support/guard-process.js';
import { send } from '../test/support/http.js';
import { VALIDATING } from '../test/support/install.js';
import { freePort, ROOT, scratchFile, start, whenUp } from '../test/support/processes.js';
import { binary } from '../tools/binaries.js';
import { STRICT_POLICY, STRIP } from './fixture.js';
import { imageCommand, released } from './released.js';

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

export const BUNDLE = join(ROOT, 'bundle');
export const IMAGE_COMMAND = imageCommand(ROOT, BUNDLE);

/** Options that run the guard with the image's flags, and send its audit log down a pipe to another process. */
export function asInPod() {
  const reader = start('cat', [], { input: null, stdio: ['pipe', 'ignore', 'ignore'] });
  reader.child.unref();
  reader.child.stdin.unref();
  return { command: IMAGE_COMMAND, stdio: ['ignore', reader.child.stdin, 'pipe'] };
}

/** The same for the released server. It gets a policy file of its own, because the chart's may have later keys. */
export const asReleasedPod = (policy = STRICT_POLICY) => ({
  ...asInPod(),
  command: released().command,
  args: [`--config=${scratchFile('policy.yaml', JSON.stringify(policy))}`],
});

const asContender = (server, trusted = ca) => ({
  server,
  port: server.port,
  path: '/validate?timeout=10s',
  ca: trusted,
});

/** A guard that is installed in a cluster, and so has its own CA. */
export async function installedContender(guard, plane) {
  const { webhooks } = await plane.admin.get(VALIDATING);
  return asContender(guard, atob(webhooks[0].clientConfig.caBundle));
}

export async function startLoneGuard({ args = [], ...options } = asInPod()) {
  const policy = scratchFile('policy.yaml', JSON.stringify(STRICT_POLICY));
  const files = [`--config=${policy}`, `--tls-cert-file=${certFile}`, `--tls-key-file=${keyFile}`];
  return asContender(await startGuard(['serve', ...files, ...args], options));
}

async function startPeer(name, command, args) {
  const port = await freePort();
  const peer = { server: start(command, args(port)), port, path: '/', ca };
  await whenUp(name, peer.server, () => ask(peer, STRIP));
  return peer;
}

export const startFloor = () =>
  startPeer('the floor', binary('node'), (port) => [join(ROOT, 'bench/floor.js'), port, certFile, keyFile]);

export const startOpa = () =>
  startPeer('OPA', binary('opa'), (port) => [
    ...['run', '--server', '--skip-version-check', '--log-level=error', `--addr=127.0.0.1:${port}`],
    ...[`--tls-cert-file=${certFile}`, `--tls-private-key-file=${keyFile}`, join(ROOT, 'bench/rules.rego')],
  ]);
