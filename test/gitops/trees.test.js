import { mkdirSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { FILE_LIMIT } from '../../dist/gitops/files/file.js';
import { Repository } from '../../dist/gitops/trees/git.js';
import { changedFiles, folderTree } from '../../dist/gitops/trees/tree.js';
import { check } from '../support/pipelines.js';
import { commit, folderOf, git, link, repositoryOf, writeFiles } from '../support/trees.js';

const text = (tree, path) => tree.file(path).read().toString();
const open = (top, exclude = []) => new Repository(top, 'HEAD', exclude);
const changesIn = (top) => {
  const { base, head } = open(top);
  return changedFiles(base, head);
};

/** Each takes a folder that is already written. */
const KINDS = {
  'a folder': (top, exclude = []) => folderTree(top, exclude),
  'a work tree': (top, exclude) => {
    git(top, 'init', '-q');
    return open(commit(top), exclude).head;
  },
  'a commit': (top, exclude) => {
    git(top, 'init', '-q');
    git(commit(top), 'rm', '-rq', '.');
    return open(top, exclude).base;
  },
};

for (const [kind, treeOf] of Object.entries(KINDS)) {
  t.test(`${kind} lists its files in order, without .git and node_modules`, async (t) => {
    const tree = treeOf(
      folderOf({ 'b/c/d.yaml': 'ddd', 'b-2/x': '', 'a.txt': '', 'b/node_modules/e.yaml': '' }),
    );
    t.same(tree.files, ['a.txt', 'b-2/x', 'b/c/d.yaml']);
    t.same(tree.walk('b'), ['b/c/d.yaml']);
    t.same(
      ['', 'b/c', 'a.txt', 'no'].map((path) => tree.isFolder(path)),
      [true, true, false, false],
    );
    t.same([tree.file('b/c/d.yaml').size, text(tree, 'b/c/d.yaml')], [3, 'ddd']);
    t.equal(tree.file('no'), undefined);
  });

  t.test(`${kind} follows links that stay inside, and lists each file once`, async (t) => {
    const top = folderOf({
      'real/a.yaml': 'a',
      'app/dir': link('../real'),
      'app/b.yaml': link('dir/a.yaml'),
    });
    const tree = treeOf(writeFiles(top, { 'real/self': link('.'), absolute: link(join(top, 'real')) }));
    t.same(tree.files, ['real/a.yaml']);
    for (const path of ['app/b.yaml', 'app/dir/a.yaml', 'real/self/self/a.yaml', 'absolute/a.yaml'])
      t.same([tree.realPath(path), text(tree, path)], ['real/a.yaml', 'a'], path);
    t.same(new Set(tree.walk('app').map((path) => tree.realPath(path))), new Set(['real/a.yaml']));
  });

  t.test(`${kind} does not follow a link that leads out, nowhere or in a circle`, async (t) => {
    const links = {
      up: link('../secret'),
      parent: link('..'),
      broken: link('no'),
      a: link('b'),
      b: link('a'),
    };
    const outer = folderOf({ secret: 'canary' });
    const tree = treeOf(writeFiles(join(outer, 'top'), { ...links, absolute: link(join(outer, 'secret')) }));
    t.same(
      tree.walk('').filter((path) => tree.file(path)),
      [],
    );
    for (const path of [
      ...Object.keys(links),
      'absolute',
      'parent/secret',
      '../secret',
      join(outer, 'secret'),
    ])
      t.equal(tree.realPath(path), undefined, path);
  });

  t.test(`${kind} keeps apart folders whose names are not UTF-8`, async (t) => {
    const top = folderOf({ 'é/new\nline.yaml': 'utf-8' });
    for (const name of ['caf\xe8', 'caf\xe9']) {
      mkdirSync(Buffer.from(join(top, name), 'latin1'));
      writeFileSync(Buffer.from(join(top, name, 'a.yaml'), 'latin1'), name);
    }
    const tree = treeOf(top);
    t.same(
      tree.files.map((file) => text(tree, file)),
      ['cafè', 'café', 'utf-8'],
    );
    t.equal(tree.files[2], 'é/new\nline.yaml');
  });

  t.test(`${kind} marks excluded files as a .gitignore would, and can still read them`, async (t) => {
    const names = ['a/docs/x.yaml', 'a/t.json', 'keep.json', 'top/y.yaml', 'a/top/y.yaml'];
    const top = folderOf(Object.fromEntries(names.map((name) => [name, name])));
    const tree = treeOf(top, ['docs', '*.json', '!keep.json', './top/']);
    t.same(
      names.filter((name) => tree.isExcluded(name)),
      ['a/docs/x.yaml', 'a/t.json', 'top/y.yaml'],
    );
    t.equal(text(tree, 'a/t.json'), 'a/t.json');
  });
}

t.test('a file past the limit is compared, but refused when it is read', async (t) => {
  const [base, head] = [1, 2].map((extra) => {
    const top = folderOf({ 'big.json': '' });
    truncateSync(join(top, 'big.json'), FILE_LIMIT + extra);
    return folderTree(top, []);
  });
  t.same(changedFiles(base, head), ['big.json']);
  t.throws(() => head.file('big.json').read(), /big.json: larger than the limit of 32 MiB/);
});

for (const format of ['sha1', 'sha256']) {
  t.test(
    `in a ${format} repository, changes count whether staged or not, and ignored files do not`,
    async (t) => {
      const names = ['same', 'edited', 'staged', 'removed', 'rewritten', 'reverted', 'assumed'];
      const files = Object.fromEntries(names.map((name) => [name, 'old']));
      const top = repositoryOf({ ...files, '.gitignore': 'ignored' }, `--object-format=${format}`);
      git(writeFiles(top, { staged: 'new', reverted: 'new' }), 'add', '-A');
      git(top, 'update-index', '--assume-unchanged', 'assumed');
      writeFiles(top, { edited: 'new', assumed: 'new', removed: null, rewritten: 'old', reverted: 'old' });
      writeFiles(top, { 'dir/untracked': 'new', ignored: 'new' });
      const { base, head } = open(top);
      t.same(changedFiles(base, head), ['assumed', 'dir/untracked', 'edited', 'removed', 'staged']);
      t.same([text(base, 'edited'), text(head, 'edited'), text(base, 'removed')], ['old', 'new', 'old']);
      t.notOk(head.file('removed'));
    },
  );
}

t.test('a link that is pointed elsewhere changes the files behind it', async (t) => {
  const top = repositoryOf({ 'v1/a.yaml': '1', 'v2/a.yaml': '2', 'other.yaml': '', current: link('v1') });
  t.same(changesIn(writeFiles(top, { current: link('v2') })), ['v1/a.yaml', 'v2/a.yaml']);
});

t.test('a tracked folder that was replaced by a link to the outside is gone', async (t) => {
  const top = repositoryOf({ 'app/a.yaml': 'old' });
  writeFiles(top, { app: link(folderOf({ 'a.yaml': 'canary' })) });
  t.same(open(top).head.files, []);
});

t.test('what a sparse checkout leaves out is not removed', async (t) => {
  const top = repositoryOf({ 'in/a.yaml': 'a', 'out/b.yaml': 'b' });
  git(top, 'sparse-checkout', 'set', 'in');
  t.same(changesIn(top), []);
  t.equal(text(open(top).head, 'out/b.yaml'), 'b');
});

t.test('a repository is found from a path that no longer exists, with its remotes', async (t) => {
  const top = repositoryOf({ 'apps/gone/a.yaml': 'a' });
  git(top, 'remote', 'add', 'origin', 'https://example.com/fleet.git');
  writeFiles(top, { apps: null });
  const repository = open(join(top, 'apps/gone/a.yaml'));
  t.same([repository.top, repository.base.files], [top, ['apps/gone/a.yaml']]);
  t.same(repository.remoteUrls(), ['https://example.com/fleet.git']);
});

t.test('a ref or a repository that does not exist is an error that says so', async (t) => {
  t.throws(() => new Repository(repositoryOf({}), '--help', []), /git has no such ref. In CI, fetch it/);
  t.throws(() => open(folderOf({})), /is not in a git repository/);
});

function withSubmodule(files = {}) {
  const top = repositoryOf({ 'apps/a.yaml': 'a', ...files });
  const inner = repositoryOf({ 'b.yaml': 'old' });
  git(top, '-c', 'protocol.file.allow=always', 'submodule', '-q', 'add', inner, 'vendor/shared');
  return commit(top);
}

function withUnreadableSubmodule(files) {
  const top = withSubmodule(files);
  git(top, 'submodule', '-q', 'deinit', '--all');
  git(top, 'update-index', '--cacheinfo', `160000,${'1'.repeat(40)},vendor/shared`);
  return top;
}

t.test('a submodule that is checked out is part of both trees', async (t) => {
  const top = withSubmodule();
  t.same(changesIn(top), []);
  commit(join(top, 'vendor/shared'), { 'b.yaml': 'new' });
  const { base, head } = open(top);
  t.same([text(base, 'vendor/shared/b.yaml'), text(head, 'vendor/shared/b.yaml')], ['old', 'new']);
});

t.test('a submodule that is neither checked out nor changed is no obstacle', async (t) => {
  const top = withSubmodule();
  git(top, 'submodule', '-q', 'deinit', '--all');
  t.same(changesIn(top), []);
});

t.test('a changed submodule that cannot be read is an error only where it may matter', async (t) => {
  const refusal = /vendor\/shared: is a submodule that has changed/;
  const top = withUnreadableSubmodule();
  const since = (path, exclude = []) => check({ paths: [path], baseRef: 'HEAD', exclude });
  await t.rejects(since(top), refusal);
  await t.resolves(since(top, ['vendor/shared/']));
  await t.resolves(since(join(top, 'apps')));
  const used = withUnreadableSubmodule({ 'apps/kustomization.yaml': { resources: ['../vendor/shared'] } });
  await t.rejects(since(join(used, 'apps')), refusal);
});

t.test('earlier trees are those before each first-parent commit that touched the paths', async (t) => {
  const top = repositoryOf({ 'app/a': '1' });
  commit(top, { 'app/a': '2' });
  commit(top, { other: 'x' });
  git(top, 'checkout', '-qb', 'side');
  commit(top, { 'app/a': 'side' });
  commit(top, { 'app/a': '3' });
  git(top, 'checkout', '-q', 'main');
  git(top, 'merge', '-q', '--no-ff', '-m', 'Merge', 'side');
  const versions = (paths) => [...open(top).earlier(paths)].map((tree) => text(tree, 'app/a'));
  t.same(versions(['app', '../outside']), ['2', '1']);
  t.same(versions(['']), ['2', '2', '1']);
  t.same(versions(['never']), []);
});

t.test('there are at most 30 earlier trees', async (t) => {
  const top = repositoryOf({});
  for (let i = 0; i < 32; i++) commit(top, { a: String(i) });
  t.equal([...open(top).earlier(['a'])].length, 30);
});
