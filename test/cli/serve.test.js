import { once } from 'node:events';
import { existsSync, statSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import t from 'tap';
import { issueLeaf } from '../../dist/tls/issue.js';
import { startGuard } from '../support/guard-process.js';
import * as o from '../support/objects.js';
import { cli, eventually, MAIN, scratch, scratchFile, start } from '../support/processes.js';

t.test('start-up stops with one line that names what is wrong', async (t) => {
  const busy = createServer().listen(0, '127.0.0.1');
  await once(busy, 'listening');
  t.teardown(() => busy.close());
  const [pair, other, expired] = await Promise.all([60_000, 60_000, -60_000].map((ms) => issueLeaf('x', ms)));
  const tls = (cert, key) => [
    '--tls-cert-file',
    scratchFile('my.crt', cert),
    '--tls-key-file',
    scratchFile('my.key', key),
  ];
  const cases = [
    [['--config', 'absent.yaml'], /absent.yaml.*no such file/],
    [['--config', scratchFile('p.yaml', 'mode: warn\nmodes: warn')], /p.yaml:2: unknown key "modes"/],
    [['--mode', 'off'], /--mode.*'off'/],
    [['--max-teardown-wait', '1d'], /--max-teardown-wait.*'1d'/],
    [['--port', '70000'], /--port.*'70000'/],
    [['--port', `${busy.address().port}`], /--port \d+: it is already in use/],
    [['--metrics-port', `${busy.address().port}`], /--metrics-port \d+: it is already in use/],
    [['--tls-cert-file', 'a.crt'], /--tls-key-file/],
    [tls('junk', pair.key), /my.crt is not a PEM certificate/],
    [tls(pair.cert, 'junk'), /my.key is not an unencrypted PEM private key/],
    [tls(pair.cert, other.key), /my.key does not match/],
    [tls(expired.cert, expired.key), /my.crt expired/],
    [['--kubeconfig', 'absent'], /kubeconfig absent: no such file/],
  ];
  for (const [args, message] of cases) {
    const { code, stderr } = await cli(['serve', '--port=0', '--metrics-port=0', ...args], {
      cwd: scratch(),
    });
    t.match(
      { code, lines: stderr.trim().split('\n').length, stderr },
      { code: 2, lines: 1, stderr: message },
      args[0],
    );
  }
});

t.test(
  'with no cluster it binds loopback, ignores an ambient kubeconfig, and keeps its certificate',
  async (t) => {
    const cwd = scratch();
    const env = { KUBECONFIG: scratchFile('config', 'not a kubeconfig') };
    const server = start(process.execPath, [MAIN, 'serve', '--port=0', '--metrics-port=0'], { cwd, env });
    await eventually('the first line', () => server.stdout.includes('\n'));
    t.has(JSON.parse(server.stdout), { msg: 'serving', host: '127.0.0.1', cluster: 'none' });
    t.equal(await server.stop('SIGINT'), 0);
    t.equal(statSync(join(cwd, 'certs/tls.key')).mode & 0o077, 0, 'the key is private');

    const { mtimeMs } = statSync(join(cwd, 'certs/tls.crt'));
    await (await startGuard(['serve'], { cwd })).stop();
    t.equal(statSync(join(cwd, 'certs/tls.crt')).mtimeMs, mtimeMs);
  },
);

t.test('flags win over the policy file, and given certificates need no certs folder', async (t) => {
  const { cert, key } = await issueLeaf('x', 600_000);
  const cwd = scratch();
  const files = { config: 'mode: audit\nmaxTeardownWait: 9h', 'tls-cert-file': cert, 'tls-key-file': key };
  const flags = Object.entries(files).map(([flag, content]) => `--${flag}=${scratchFile(flag, content)}`);
  const guard = await startGuard(['serve', '--mode=warn', '--max-teardown-wait=1m', ...flags], { cwd });
  t.teardown(() => guard.stop());
  const { json } = await guard.post(
    '/validate',
    o.updating(o.garageBucket('prod', 'a', o.overdue), o.stripped),
    { ca: cert },
  );
  t.match(json.response, { allowed: true, warnings: [/^\[TeardownStalled\]/] });
  t.notOk(existsSync(join(cwd, 'certs')));
});
