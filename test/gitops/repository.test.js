// `check` on a repository: its history, the paths that are asked about, and the files that are no concern of it.
import { chmodSync, existsSync, mkdirSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import t from 'tap';
import { binary } from '../../tools/binaries.js';
import { yamlOf } from '../support/check.js';
import {
  brief,
  bucket,
  check,
  checkChange,
  checkSinceCommit,
  cluster,
  flux,
  kustomization,
  namespace,
  service,
  withPath,
} from '../support/pipelines.js';
import { commit, folderOf, repositoryOf, writeFiles } from '../support/trees.js';

const FLEET = {
  ...cluster('east', flux('app', './app'), flux('web', './web')),
  'app/bucket.yaml': bucket(),
  'app/service.yaml': service('app'),
  'app/kustomization.yaml': kustomization(['bucket.yaml', 'service.yaml']),
  'web/service.yaml': service('web'),
};
const UNLIST = { 'app/kustomization.yaml': kustomization(['service.yaml']) };
const PRUNED = ['BucketPruned prod/data in east'];
const since = async (top, ...paths) => brief(await checkSinceCommit(top, ...paths));

t.test('a prune that a failing build deferred is found in the change that mends it', async (t) => {
  const top = writeFiles(repositoryOf(FLEET), { 'app/bucket.yaml': null });
  t.same(await since(top, '.'), ['NotChecked flux-system/app in east']);
  commit(commit(top), { 'app/service.yaml': service('app', 81) });
  t.same(await since(writeFiles(top, UNLIST), '.'), PRUNED);
});

t.test('with no ancestor to build, a base that lists an absent file is not clean', async (t) => {
  const broken = { ...FLEET, 'app/bucket.yaml': null };
  t.same(brief(await checkChange(broken, UNLIST)), ['NotChecked flux-system/app in east']);
  t.same(await since(writeFiles(repositoryOf(broken), UNLIST), '.'), ['NotChecked flux-system/app in east']);
});

t.test('an app that has never built can be mended', async (t) => {
  const top = commit(repositoryOf(cluster('east')), {
    ...FLEET,
    'app/kustomization.yaml': kustomization(['bucket.yaml', 'typo.yaml']),
  });
  t.same(await since(writeFiles(top, FLEET), '.'), []);
});

t.test('a parent that has stopped building leaves its variables in the cluster', async (t) => {
  const settings = {
    namespace: 'flux-system',
    generatorOptions: { disableNameSuffixHash: true },
    configMapGenerator: [{ name: 'settings', envs: ['vars.env'] }],
  };
  const top = repositoryOf({
    ...cluster(
      'east',
      flux('app', './app', { postBuild: { substituteFrom: [{ kind: 'ConfigMap', name: 'settings' }] } }),
    ),
    'clusters/east/kustomization.yaml': kustomization(['gotk-sync.yaml', 'apps.yaml'], settings),
    'clusters/east/vars.env': 'NAME=logs\n',
    'app/buckets.yaml': yamlOf(bucket('${NAME}'), bucket()),
  });
  commit(top, { 'clusters/east/vars.env': null });
  t.same(await since(writeFiles(top, { 'app/buckets.yaml': bucket('${NAME}') }), '.'), PRUNED);
});

t.test('PATH selects the findings whose bucket or route lies under it', async (t) => {
  const top = repositoryOf({ ...FLEET, ...cluster('west', flux('app', './app')) });
  writeFiles(top, { ...cluster('east', flux('web', './web')), ...cluster('west') });
  t.same(await since(top, 'app'), ['BucketPruned prod/data in east,west']);
  t.same(await since(top, 'clusters/east'), PRUNED);
  t.same(await since(top, 'web'), []);
});

t.test("a Namespace's folder selects the buckets that go with it", async (t) => {
  const top = repositoryOf({ ...FLEET, 'web/namespace.yaml': namespace('prod') });
  t.same(await since(writeFiles(top, { 'web/namespace.yaml': null }), 'web'), PRUNED);
});

t.test('a named path that the change removed is a prune', async (t) => {
  const top = writeFiles(repositoryOf({ 'a/bucket.yaml': bucket(), 'b.yaml': service('b') }), { a: null });
  for (const path of ['a', 'a/bucket.yaml']) t.same(await since(top, path), ['BucketPruned prod/data'], path);
  await t.rejects(since(top, 'typo'), /no such file or folder, now or at HEAD/);
  const base = folderOf({ 'bucket.yaml': bucket() });
  t.same(brief(await check({ paths: [join(top, 'a')], base: [base] })), ['BucketPruned prod/data']);
});

t.test('a named folder that git ignores is never clean', async (t) => {
  const top = repositoryOf({ ...FLEET, '.gitignore': '/out\n', 'kept/.gitignore': '*.yaml\n' });
  const invalid = bucket('rendered', { spec: { deletionPolicy: 'Keep' } });
  writeFiles(top, { ...UNLIST, 'out/all.yaml': invalid, 'kept/all.yaml': service('x') });
  t.same(await since(top, 'out'), ['InvalidPolicy prod/rendered', 'NotChecked out']);
  t.same(await since(top, 'kept', 'app'), [...PRUNED, 'NotChecked kept'], 'nor does it hide the others');
});

t.test('a file that cannot concern a bucket never stops the check', async (t) => {
  const clutter = {
    '.vscode/settings.json': '{ // a comment\n}',
    '.kube/resources.json': JSON.stringify({
      kind: 'APIResourceList',
      groupVersion: 'argoproj.io/v1alpha1',
      resources: [{ kind: 'Application' }, { kind: 'ApplicationSet' }],
    }),
    'notes/application.yaml': 'apiVersion: argoproj.io/v1alpha1\nkind: Application\n{% include "rest" %}',
    'notes/broken.yaml': 'a: [',
    'notes/binary.yaml': Buffer.from([0xff, 0, 0xc3]),
    'notes/template.yaml': '{{ include "anything" . }}',
    'notes/large.json': `[${'{"a":1},'.repeat(2 ** 19)}1]`,
    'notes/huge.json': '',
  };
  for (const [base, change, expected] of [
    [FLEET, UNLIST, PRUNED],
    [{ 'b.yaml': bucket() }, { 'b.yaml': null }, ['BucketPruned prod/data']],
  ]) {
    const head = writeFiles(folderOf({ ...base, ...clutter }), change);
    truncateSync(join(head, 'notes/huge.json'), 40 * 2 ** 20);
    t.same(brief(await check({ paths: [head], base: [folderOf({ ...base, ...clutter })] })), expected);
  }
});

t.test('a broken file that may hold a bucket stops it, unless it is excluded or being mended', async (t) => {
  const broken = { 'app/bucket.yaml': `${yamlOf(bucket())}oops: [` };
  for (const files of [FLEET, { 'app/bucket.yaml': bucket() }]) {
    await t.rejects(checkChange(files, broken), /app\/bucket.yaml:\d+/);
    t.same(brief(await checkChange({ ...files, ...broken }, { 'app/bucket.yaml': bucket() })), []);
    t.same(brief(await checkChange(files, broken, ['app/*.yaml'])), []);
  }
});

t.test('a folder whose name is not UTF-8 is read', { skip: process.platform !== 'linux' }, async (t) => {
  const base = folderOf({});
  const folder = Buffer.concat([Buffer.from(`${base}/caf`), Buffer.of(0xe9)]);
  mkdirSync(folder);
  writeFileSync(Buffer.concat([folder, Buffer.from('/bucket.yaml')]), yamlOf(bucket()));
  const head = folderOf({ 'service.yaml': service('web') });
  t.same(brief(await check({ paths: [head], base: [base] })), ['BucketPruned prod/data']);
});

t.test('kubectl stands in for kustomize, and with neither only plain files are judged', async (t) => {
  await withPath(dirname(binary('kubectl')), async () =>
    t.same(brief(await checkChange(FLEET, UNLIST)), PRUNED),
  );
  await withPath('', async () => {
    t.match((await checkChange(FLEET, UNLIST)).findings, [
      { reason: 'NotChecked', message: /kustomize nor kubectl.*Install/ },
    ]);
    t.same(brief(await checkChange({ 'b.yaml': bucket() }, { 'b.yaml': null })), ['BucketPruned prod/data']);
    t.same(brief(await checkChange(FLEET, { 'web/service.yaml': service('web', 81) })), []);
  });
});

t.test('a change that cannot reach a bucket runs no build', async (t) => {
  const spy = folderOf({ kustomize: '#!/bin/sh\n: > "$0.ran"\n' });
  chmodSync(join(spy, 'kustomize'), 0o755);
  const builds = async (change) => {
    await withPath(spy, () => checkChange(FLEET, change));
    return existsSync(join(spy, 'kustomize.ran'));
  };
  const images = [{ name: 'app', newTag: '2' }];
  for (const [what, change] of Object.entries({
    'no change': {},
    'a document': { 'README.md': 'Hello' },
    'a new object where there is no bucket': { 'web/other.yaml': service('other') },
    'an edit to an object beside a bucket': { 'app/service.yaml': service('app', 81) },
    'a new image beside a bucket': {
      'app/kustomization.yaml': { ...FLEET['app/kustomization.yaml'], images },
    },
  }))
    t.equal(await builds(change), false, what);
  t.equal(await builds(UNLIST), true, 'while one that can does');
});
