import {
  cpSync,
  mkdirSync,
  readFileSync,
  renameSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import t from 'tap';
import { binary } from '../../tools/binaries.js';
import { yamlOf } from '../support/check.js';
import * as o from '../support/objects.js';
import { cli, COMPILED_MAIN, must, ROOT, run, scratch, scratchFile } from '../support/processes.js';

const cwd = join(ROOT, 'test/samples');
const env = { GITHUB_WORKSPACE: cwd, PATH: `${dirname(binary('kustomize'))}${delimiter}${process.env.PATH}` };
const check = (args, options) => cli(['check', ...args], { cwd, env, ...options });
const bucket = (...changes) => yamlOf(o.garageBucket('prod', 'data', o.asWritten, ...changes));
const reasons = ({ stdout }) => JSON.parse(stdout).findings.map(({ reason, file }) => `${reason} ${file}`);

t.test('the three formats', async (t) => {
  const text = await check(['head', '--base', 'base']);
  t.match(text, {
    code: 1,
    stdout: /^head\/storage.yaml:6: error: \[PolicyLocked\] GarageBucket prod\/backups /m,
  });
  t.match(text.stdout, /\nChecked 4 objects: 1 error, 2 warnings.\n$/);

  const { findings, ...rest } = JSON.parse((await check(['head', '--base', 'base', '-o', 'json'])).stdout);
  t.same(rest, { checked: 4 });
  const { message, ...place } = findings[1];
  t.same(place, {
    severity: 'error',
    reason: 'PolicyLocked',
    kind: 'GarageBucket',
    namespace: 'prod',
    name: 'backups',
    file: 'head/storage.yaml',
    line: 6,
  });
  t.match(message, /^\[PolicyLocked\]/);

  const github = await check(['head', '--base', 'base', '-o', 'github']);
  t.match(
    github.stdout,
    /^::error file=head\/storage.yaml,line=6,title=PolicyLocked::\[PolicyLocked\].*%0A/m,
  );
});

t.test('names and paths stay text', async (t) => {
  const file = scratchFile(
    'a,b:c%\n.yaml',
    bucket({ metadata: { name: 'x\n::error::forged\x1b[2J' }, spec: { deletionPolicy: '100%' } }),
  );
  const [annotation, ...rest] = (await check([file, '-o', 'github'])).stdout.trim().split('\n');
  t.match(annotation, /a%2Cb%3Ac%25%0A.yaml,line=\d+,title=InvalidPolicy::.*100%25/);
  t.notMatch(rest.join('\n'), /^::/m);
  const { stdout } = await check([file]);
  t.notOk(stdout.includes('\x1b') || /^ *::/m.test(stdout));
});

t.test('the exit code', async (t) => {
  const code = async (base, head, ...flags) =>
    (await check(['-', '--base', scratchFile('base.yaml', base), ...flags], { input: head })).code;
  const renamed = bucket({ metadata: { name: 'new' } });
  t.same(
    [await code(bucket(), renamed), await code(bucket(), renamed, '--strict')],
    [0, 1],
    'a warning fails only --strict',
  );
  t.equal(await code(bucket(), bucket(o.retain), '--strict'), 0, 'BucketRetained never does');
  t.equal(await code(bucket(o.retain), bucket(), '--config', scratchFile('p.yaml', 'mode: warn')), 0);
  t.equal(
    await code(bucket(), bucket({ metadata: { namespace: null } }), '-n', 'prod', '--strict'),
    0,
    '-n fills a namespace in',
  );
});

t.test('with no base it says what it did not check', async (t) => {
  t.match(await check(['head']), {
    code: 0,
    stdout: /Checked 3 objects.*\n.*policy changes and prunes were not checked/,
  });
});

t.test('what it cannot check is exit 2 and one line', async (t) => {
  const huge = scratchFile('huge.yaml', '');
  truncateSync(huge, 33 * 2 ** 20);
  const cases = [
    [['absent'], /absent: cannot be read: no such file/],
    [['head', '--base', 'absent'], /absent: cannot be read/],
    [['head', '-'], /<stdin>: empty input/],
    [[scratch()], /empty input/],
    [['head', '--base', scratchFile('b.yaml', '# nothing')], /b.yaml: empty input/],
    [[huge], /limit of 32 MiB/],
    [['-', '--base', '-'], /only once/],
    [['-', '--base-ref', 'HEAD'], /--base-ref cannot compare standard input/],
    [[scratchFile('a.yaml', bucket()), '--base-ref', 'HEAD'], /not in a git repository/],
    [['head', '--strct'], /unknown option '--strct'.*--strict/],
    [[], /missing required argument/],
  ];
  for (const [args, stderr] of cases) {
    const result = await check(args);
    t.match(
      { ...result, lines: result.output.trim().split('\n').length },
      { code: 2, stderr, lines: 1 },
      args.join(' '),
    );
  }
  t.match(
    (await check([scratchFile('bad.yaml', 'a: ['), '-o', 'github'])).stdout,
    /^::error file=.*bad.yaml,line=1,/,
  );
});

t.test('--base-ref compares the same paths at that ref', async (t) => {
  const repo = scratch();
  const git = (...args) =>
    must(run('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args], { cwd: repo }));
  cpSync(join(cwd, 'base'), join(repo, 'apps/prod'), { recursive: true });
  mkdirSync(join(repo, 'common'));
  writeFileSync(join(repo, 'common/linked bucket.yml'), bucket(o.retain));
  symlinkSync('../common', join(repo, 'apps/link'));
  symlinkSync('..', join(repo, 'apps/prod/loop'));
  await git('init', '-q');
  await git('add', '-A');
  await git('commit', '-qm', 'base');
  const since = (paths, folder = repo) =>
    check([...paths, '--base-ref', 'HEAD', '-o', 'json'], { cwd: folder });

  renameSync(join(repo, 'apps/prod/storage.yaml'), join(repo, 'apps/moved.yaml'));
  t.same(reasons(await since(['apps'])), [], 'a move between files is no change');

  cpSync(join(cwd, 'head/storage.yaml'), join(repo, 'apps/moved.yaml'));
  writeFileSync(join(repo, 'common/linked bucket.yml'), bucket());
  const expected = [
    'PolicyLocked link/linked bucket.yml',
    'PolicyLocked moved.yaml',
    'BucketRetained moved.yaml',
    'BucketPruned prod/storage.yaml',
  ];
  t.same(reasons(await since(['.'], join(repo, 'apps'))), expected);
  t.equal(reasons(await since([repo], scratch())).length, 4, 'also from outside the repository');
  t.match(await since(['apps/moved.yaml']), { code: 0, stderr: /every object counts as new/ });
  t.match(await check(['apps', '--base-ref=--output=x'], { cwd: repo }), { code: 2, stderr: /no such ref/ });
});

t.test('it loads neither the Kubernetes client nor fastify', async (t) => {
  const loaded = join(scratch(), 'loaded');
  const hooks = `import { appendFileSync } from 'node:fs';
    export const load = (url, context, next) => (appendFileSync(${JSON.stringify(loaded)}, url + '\\n'), next(url, context));`;
  const register = `import { register } from 'node:module'; register(${JSON.stringify(`file://${scratchFile('hooks.mjs', hooks)}`)});`;
  await must(
    run(
      process.execPath,
      ['--import', scratchFile('register.mjs', register), COMPILED_MAIN, 'check', 'head'],
      {
        cwd,
      },
    ),
  );
  const packages = new Set(readFileSync(loaded, 'utf8').match(/(?<=node_modules\/)(@[^/]+\/)?[^/]+/g));
  t.same([...packages].sort(), ['commander', 'fast-json-patch', 'js-yaml', 'p-limit', 'yaml', 'yocto-queue']);
});

t.test('every command has help with examples', async (t) => {
  for (const command of ['serve', 'check', 'status', 'explain', 'rescue', 'doctor']) {
    t.match(await cli([command, '--help'], {}), {
      code: 0,
      stdout: new RegExp(`Examples:\\n  bucket-guard ${command}`),
    });
  }
});

t.test('a bucket that a kustomization stops listing is reported, though its file stays', async (t) => {
  const side = (resources) => {
    const folder = scratch();
    mkdirSync(join(folder, 'app'));
    writeFileSync(join(folder, 'kustomization.yaml'), yamlOf({ resources }));
    writeFileSync(join(folder, 'app/kustomization.yaml'), yamlOf({ resources: ['bucket.yaml'] }));
    writeFileSync(join(folder, 'app/bucket.yaml'), bucket());
    return folder;
  };
  t.match(await check([side([]), '--base', side(['app']), '--strict']), {
    code: 1,
    stdout: /BucketPruned.*no longer renders it/,
  });
  t.match(await check([side(['./app/']), '--base', side(['app']), '--strict']), {
    code: 0,
    stdout: /0 errors, 0 warnings/,
  });
});

t.test('JSON escapes the controls in a name, and a note tells of namespaces that only audit', async (t) => {
  const input = bucket({ metadata: { name: 'a\u202eb' }, spec: { deletionPolicy: 'retain' } });
  const config = scratchFile('policy.yaml', 'namespaces:\n  - match: [dev]\n    mode: audit\n');
  const { stdout, stderr } = await check(['-', '-o', 'json', '--config', config], { input });
  t.match(stdout, '"name": "a\\u202eb"');
  t.match(stderr, 'audit in some namespaces');
});

t.test('--exclude leaves files out, and may be repeated', async (t) => {
  const folder = scratch();
  writeFileSync(join(folder, 'good.yaml'), bucket());
  for (const name of ['a.yaml', 'b.yaml']) writeFileSync(join(folder, name), `${bucket()}oops: [`);
  t.match(await check([folder, '--exclude', 'a.*']), { code: 2, stderr: /b.yaml:/ });
  t.match(await check([folder, '--exclude', 'a.*', '--exclude', 'b.*']), {
    code: 0,
    stdout: /Checked 1 object/,
  });
});
