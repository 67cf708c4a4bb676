// The three ways to get a server out of this repository. They need the npm registry, or its cache.
import { chmodSync, cpSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { issueLeaf } from '../../dist/tls/issue.js';
import { startGuard } from '../support/guard-process.js';
import * as o from '../support/objects.js';
import { must, ROOT, run, scratch } from '../support/processes.js';

const env = { npm_config_prefer_offline: 'true', npm_config_audit: 'false', npm_config_fund: 'false' };
const sh = (cwd, command) => must(run('sh', ['-c', command], { cwd, env }));

async function serves(t, args, { ca, ...options }) {
  const guard = await startGuard(args, options);
  t.teardown(() => guard.stop());
  const strip = o.updating(o.garageBucket('prod', 'data', o.terminating, o.full), o.stripped);
  t.match((await guard.post('/validate', strip, { ca })).json.response.status.message, /^\[BucketBlocked\]/);
}

/** A repository of the project's files as they are now, so that nothing is built in the checkout. */
async function snapshot() {
  const folder = scratch();
  const local = ['node_modules', 'dist', '.git', '.cache', '.tap', 'certs'];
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
  const { stdout } = await sh(folder, `ln -s '${join(ROOT, 'node_modules')}' . && npm pack --silent`);
  await installs(t, join(folder, stdout.trim().split('\n').at(-1)));
});

/** Carries out the Dockerfile with a folder for each stage. It refuses an instruction that it does not know. */
async function replayDockerfile() {
  const stages = {};
  const image = { env: {} };
  const inImage = (path) => join(image.root, path.startsWith('/') ? '' : image.workdir, path);
  const instructions = {
    FROM(base, _as, name) {
      Object.assign(image, { base, root: (stages[name] = scratch()), workdir: '/' });
    },
    WORKDIR: (path) => mkdirSync(inImage((image.workdir = path))),
    COPY(...args) {
      const from = args[0].startsWith('--from=') ? stages[args.shift().slice(7)] : ROOT;
      const to = args.pop();
      for (const path of args)
        cpSync(join(from, path), inImage(to.endsWith('/') ? to + path : to), {
          recursive: true,
          verbatimSymlinks: true,
        });
    },
    RUN: (...command) => sh(inImage('.'), command.join(' ')),
    ENV: (pair) => Object.assign(image.env, Object.fromEntries([pair.split('=')])),
    USER: (user) => ([image.uid, image.gid] = user.split(':').map(Number)),
    EXPOSE() {},
    ENTRYPOINT: (...json) => (image.entrypoint = JSON.parse(json.join(' '))),
    CMD: (...json) => (image.cmd = JSON.parse(json.join(' '))),
  };
  for (const line of readFileSync(join(ROOT, 'Dockerfile'), 'utf8')
    .split('\n')
    .filter((l) => /^\w/.test(l))) {
    const [name, ...args] = line.split(' ');
    await instructions[name](...args);
  }
  return { ...image, inImage };
}

t.test("the Dockerfile's steps give a server that runs as a user who can write nothing", async (t) => {
  const { base, root, uid, gid, env, entrypoint, cmd, inImage } = await replayDockerfile();
  t.match(base, /^node:24-/);
  t.ok(uid > 0);
  for (const tool of ['tap', 'typescript', 'eslint'])
    t.notOk(existsSync(inImage(`node_modules/${tool}`)), `without ${tool}`);

  const { cert, key } = await issueLeaf('bucket-guard', 600_000);
  writeFileSync(inImage('/tls.crt'), cert);
  writeFileSync(inImage('/tls.key'), key);
  chmodSync(root, 0o755);
  // A Node in root's home folder is out of that user's reach.
  const node = process.execPath.startsWith('/root/') ? inImage('/node') : process.execPath;
  if (node !== process.execPath) cpSync(process.execPath, node);
  const user = process.getuid() === 0 ? { uid, gid } : {};
  const args = [...cmd, `--tls-cert-file=${inImage('/tls.crt')}`, `--tls-key-file=${inImage('/tls.key')}`];
  await serves(t, args, {
    ...user,
    env,
    ca: cert,
    cwd: inImage('.'),
    command: [node, ...entrypoint.slice(1, -1), inImage(entrypoint.at(-1))],
  });
});
