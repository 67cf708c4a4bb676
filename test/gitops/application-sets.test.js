// ApplicationSets, whose generators are run here and whose Go templates are run by helm.
import { dirname } from 'node:path';
import t from 'tap';
import { binary } from '../../tools/binaries.js';
import { chart } from '../support/charts.js';
import * as o from '../support/objects.js';
import { table } from '../support/change-table.js';
import {
  application,
  brief,
  bucket,
  checkChange,
  configMap,
  REPOSITORY,
  service,
  withPath,
} from '../support/pipelines.js';

/** It makes an Application of that name for the folder `path`. */
const set = (generator, name, path, spec) => ({
  'set.yaml': {
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'ApplicationSet',
    metadata: { name: 'apps', namespace: 'argocd' },
    spec: o.merge(
      { generators: [generator], template: { metadata: { name }, spec: application('', path).spec } },
      spec ?? {},
    ),
  },
});
const GO = { goTemplate: true };
const list = (...names) => ({ list: { elements: names.map((name) => ({ name })) } });
const git = (more) => ({ git: { repoURL: REPOSITORY, revision: 'HEAD', ...more } });
const matrix = (...generators) => ({ matrix: { generators } });
const APPS = {
  'apps/shop/bucket.yaml': bucket(),
  'apps/shop/service.yaml': service('shop'),
  'apps/web/service.yaml': service('web'),
};
const DROP = { 'apps/shop/bucket.yaml': null };
const GONE = ['BucketPruned prod/data'];
const UNKNOWN = ['NotChecked argocd/apps'];

const listed = (names, spec) => set(list(...names), '{{name}}', 'apps/{{ name }}', spec);
const goListed = (names, spec) =>
  set(list(...names), '{{ .name | normalize }}', 'apps/{{ lower .name }}', { ...GO, ...spec });
const folders = (directories, more) => set(git({ directories, ...more }), '{{path[1]}}', '{{path}}');
const ALL = [{ path: 'apps/*' }];
const described = set(
  git({ files: [{ path: 'apps/**/config.yaml' }] }),
  '{{ .app.name }}',
  '{{ .path.path }}',
  GO,
);
const selecting = (selector) => set({ ...list('shop', 'web'), selector }, '{{name}}', 'apps/{{name}}');
const patched = (to) =>
  goListed(['shop'], {
    templatePatch: `spec:\n  destination:\n    namespace: {{ default "${to}" .namespace }}`,
  });
const nested = (...names) =>
  set(
    matrix(list(...names), git({ directories: [{ path: '{{ .name }}/*' }] })),
    '{{ .name }}-{{ .path.basename }}',
    '{{ .path.path }}',
    GO,
  );
const PRESERVING = { syncPolicy: { preserveResourcesOnDeletion: true } };
const CHARTED = {
  ...chart('chart', {}),
  'env/shop.yaml': { buckets: ['data'] },
  ...set(list('shop'), '{{ .name }}', 'chart', {
    ...GO,
    template: { spec: { source: { helm: { valueFiles: ['/env/{{ .name }}.yaml'] } } } },
  }),
};

table('generators that need no cluster', [
  [
    'an element leaves a list with Go templates',
    { ...APPS, ...goListed(['Shop', 'Web']) },
    goListed(['Web']),
    GONE,
  ],
  ['the templates turn to Go, and make the same', { ...APPS, ...listed(['shop']) }, goListed(['shop']), []],
  [
    'the Applications get other names',
    { ...APPS, ...listed(['shop']) },
    listed(['shop'], { template: { metadata: { name: 'new-{{name}}' } } }),
    ['BucketPruned prod/data race'],
  ],
  ['the ApplicationSet is removed', { ...APPS, ...listed(['shop']) }, { 'set.yaml': null }, GONE],
  [
    'it is removed, and preserves resources',
    { ...APPS, ...listed(['shop'], PRESERVING) },
    { 'set.yaml': null },
    [],
  ],
  [
    'it starts to preserve resources too late',
    { ...APPS, ...listed(['shop']) },
    listed([], PRESERVING),
    GONE,
  ],
  ['preserving resources does not stop a prune', { ...APPS, ...listed(['shop'], PRESERVING) }, DROP, GONE],
  [
    'its policy never deletes',
    { ...APPS, ...listed(['shop'], { syncPolicy: { applicationsSync: 'create-update' } }) },
    listed([], { syncPolicy: { applicationsSync: 'create-update' } }),
    [],
  ],
  [
    'a directory is excluded',
    { ...APPS, ...folders(ALL) },
    folders([...ALL, { path: 'apps/sh*', exclude: true }]),
    GONE,
  ],
  ['a directory with no bucket goes', { ...APPS, ...folders(ALL) }, { 'apps/web': null }, []],
  [
    'the generator reads another revision',
    { ...APPS, ...folders(ALL) },
    folders(ALL, { revision: 'next' }),
    UNKNOWN,
  ],
  [
    "a generator's file renames its Application",
    { ...APPS, ...described, 'apps/shop/config.yaml': { app: { name: 'a' } } },
    { 'apps/shop/config.yaml': { app: { name: 'b' } } },
    ['BucketPruned prod/data race'],
  ],
  [
    'a selector leaves an element out',
    { ...APPS, ...selecting({}) },
    selecting({ matchExpressions: [{ key: 'name', operator: 'NotIn', values: ['shop'] }] }),
    GONE,
  ],
  [
    'templatePatch moves the namespace',
    { 'apps/shop/b.yaml': bucket('data', { metadata: { namespace: null } }), ...patched('prod') },
    patched('other'),
    GONE,
  ],
  [
    "a matrix's second generator uses the first one's parameters",
    { ...APPS, ...nested('apps') },
    nested(),
    GONE,
  ],
  ['a file of values that only a template names changes', CHARTED, { 'env/shop.yaml': {} }, GONE],
  [
    'a template that fails is not clean',
    { ...APPS, ...listed(['shop']) },
    set(list('shop'), '{{ oops }}', 'apps/shop', GO),
    UNKNOWN,
  ],
]);

const onClusters = (env, path = 'apps/shop') =>
  set({ clusters: { selector: { matchLabels: { env } } } }, 'shop-{{name}}', path);
const registered = (labels) => ({
  'east.yaml': o.merge(configMap('east', {}, 'argocd'), {
    kind: 'Secret',
    metadata: { labels: { 'argocd.argoproj.io/secret-type': 'cluster', ...labels } },
  }),
});
const BY_LABEL = set(
  { clusters: {} },
  '{{ .name }}',
  'apps/{{ index .metadata.labels "example.com/app" }}',
  GO,
);

table('a generator that needs a cluster', [
  [
    'its selector changes',
    { ...APPS, ...onClusters('a') },
    onClusters('b'),
    UNKNOWN,
    /its clusters generator/,
  ],
  [
    'its selector changes, and it leads to no bucket',
    { ...APPS, ...onClusters('a', 'apps/web') },
    onClusters('b', 'apps/web'),
    [],
  ],
  ['a bucket leaves its folder', { ...APPS, ...onClusters('a') }, DROP, GONE],
  [
    'a bucket in its folder gets a quota',
    { ...APPS, ...onClusters('a') },
    { 'apps/shop/bucket.yaml': bucket('data', { spec: { quotas: { maxObjects: 1 } } }) },
    [],
  ],
  ['a bucket leaves a folder that a label may name', { ...APPS, ...BY_LABEL }, DROP, GONE],
  [
    'a registered cluster loses the label',
    { ...APPS, ...onClusters('a'), ...registered({ env: 'a' }) },
    registered({}),
    UNKNOWN,
  ],
  [
    'a registered cluster gains another label',
    { ...APPS, ...onClusters('a'), ...registered({ env: 'a' }) },
    registered({ env: 'a', team: 'b' }),
    [],
  ],
]);

t.test('without helm, plain templates are filled in, and Go templates are not clean', async (t) => {
  await withPath(dirname(binary('kustomize')), async () => {
    t.same(brief(await checkChange({ ...APPS, ...listed(['shop']) }, listed([]))), GONE);
    for (const [base, change] of [
      [{ ...APPS, ...goListed(['shop', 'web']) }, goListed(['web'])],
      [{ ...APPS, ...goListed(['shop']) }, goListed([])],
      [CHARTED, { 'env/shop.yaml': {} }],
    ])
      t.match((await checkChange(base, change)).findings, [
        { reason: 'NotChecked', message: /helm is not on PATH/ },
      ]);
  });
});
