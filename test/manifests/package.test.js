// The three ways to get a server out of this repository. They need the npm registry, or its cache.
import { cpSync, existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { startGuard } from '../support/guard-process.js';
import * as o from '../support/objects.js';
import { COMPILED_MAIN, must, ROOT, run, scratch } from '../support/processes.js';

const env = { npm_config_prefer_offline: 'true', npm_config_audit: 'false', npm_config_fund: 'false' };
const sh = (cwd, command) => must(run('sh', ['-c', command], { cwd, env }));

async function serves(t, args, options) {
  const guard = await startGuard(args, options);
  t.teardown(() => guard.stop());
  const strip = o.updating(o.garageBucket('prod', 'data', o.terminating, o.full), o.stripped);
  t.match((await guard.post('/validate', strip)).json.response.status.message, /^\[BucketBlocked\]/);
}

/** A repository of the project's files as they are now, so that nothing is built in the checkout. */
async function snapshot() {
  const folder = scratch();
  const local = ['node_modules', 'dist', 'bundle', '.git', '.cache', '.tap', 'certs'];
  for (const name of readdirSync(ROOT).filter((entry) => !local.includes(entry))) {
    cpSync(join(ROOT, name), join(folder, name), { recursive: true });
  }
  await sh(
    folder,
    'git init -q && git add -A && git -c user.name=test -c user.email=test@example.com commit -qm snapshot',
  );
  return folder;
}

async function installs(t, source) {
  const cwd = scratch();
  await sh(cwd, `npm init -y && npm install ${source}`);
  const bin = join(cwd, 'node_modules/.bin');
  await serves(t, ['serve'], { cwd, command: [join(bin, 'bucket-guard')] });
  t.match(
    (await must(run(join(bin, 'kubectl-bucket_guard'), ['--help'], {}))).stdout,
    'Usage: kubectl bucket-guard',
  );
  t.ok(existsSync(join(cwd, 'node_modules/bucket-guard/manifests/chart/Chart.yaml')));
}

t.test('it installs from a git URL and serves', async (t) => installs(t, `git+file://${await snapshot()}`));

t.test('it installs from `npm pack` and serves', async (t) => {
  const folder = await snapshot();
  // Installing from git has shown that `prepare` builds it.
  cpSync(join(ROOT, 'dist'), join(folder, 'dist'), { recursive: true });
  const { stdout } = await sh(folder, 'npm pkg delete scripts.prepare && npm pack --silent');
  await installs(t, join(folder, stdout.trim().split('\n').at(-1)));
});

t.test('the bundle serves a denial and runs `check` with no package installed', async (t) => {
  const cwd = scratch();
  await must(run(process.execPath, [join(ROOT, 'tools/bundle.js'), cwd], {}));
  const main = join(cwd, 'bundle/dist/cli/main.js');
  await serves(t, ['serve'], { cwd, command: [process.execPath, main] });

  // Only the laxer parser takes the second document. It and the matcher of --exclude come by createRequire.
  const configMap = (name) => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n`;
  const input = `${configMap('plain')}---\n${configMap('lax')}data:\n  text: "one\ntwo"\n`;
  const [head, base] = ['head', 'base'].map((name) => join(ROOT, 'test/samples', name));
  const args = ['check', head, '-', '--base', base, '--exclude=*.old'];
  const bundled = await run(process.execPath, [main, ...args], { input });
  t.equal(bundled.code, 1, 'it finds what the samples are denied for');
  t.same(bundled, await run(process.execPath, [COMPILED_MAIN, ...args], { input }));
});
