// Charts: rendered by the real helm where they are in the repository, and judged by their values where they are not.
import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import t from 'tap';
import { stringify } from 'yaml';
import { binary } from '../../tools/binaries.js';
import { BUCKETS, chart, chartApplication, chartFile, helmRelease } from '../support/charts.js';
import { yamlOf } from '../support/check.js';
import * as o from '../support/objects.js';
import { table } from '../support/change-table.js';
import {
  application,
  brief,
  bucket,
  cascading,
  checkChange,
  cluster,
  configMap,
  flux,
  kustomization,
  REPOSITORY,
  service,
  withPath,
} from '../support/pipelines.js';
import { folderOf } from '../support/trees.js';

const argo = (...args) => ({ 'argo/web.yaml': chartApplication(...args) });
const ARGO = { ...chart(), ...argo() };
const NONE = { 'chart/values.yaml': { buckets: [] } };
const GONE = ['BucketPruned prod/data'];
const template = (text) => ({ 'chart/templates/buckets.yaml': text });
const within = (condition) => template(`{{- if ${condition} }}\n${BUCKETS}{{- end }}\n`);
const parameter = (name, value) => argo({ parameters: [{ name, value }] });

table('a chart under an Application', [
  ['a template is commented out', ARGO, template(`{{/* ${BUCKETS.replaceAll(/[{}]/g, '')} */}}`), GONE],
  [
    'a new version and an unused value are clean',
    ARGO,
    {
      'chart/Chart.yaml': chartFile({ version: '2.0.0' }),
      'chart/values.yaml': { buckets: ['data'], image: 'web:2' },
    },
    [],
  ],
  ['.helmignore leaves the template out', ARGO, { 'chart/.helmignore': 'buckets.yaml\n' }, GONE],
  [
    'a name comes from a file of the chart',
    { ...ARGO, 'chart/values.yaml': { buckets: ['{{ .Files.Get "name.txt" }}'] }, 'chart/name.txt': 'data' },
    { 'chart/name.txt': 'other' },
    GONE,
  ],
  [
    'the release gets another name',
    { ...ARGO, 'chart/values.yaml': { buckets: ['{{ .Release.Name }}'] } },
    argo({ releaseName: 'other' }),
    ['BucketPruned prod/web'],
  ],
  [
    'a parameter switches the bucket off',
    { ...ARGO, ...within('.Values.keep'), ...parameter('keep', 'true') },
    parameter('keep', 'false'),
    GONE,
  ],
  ['values as text lose the bucket', ARGO, argo({ values: 'buckets: []' }), GONE],
  [
    'a file of values that may be missing goes',
    {
      ...ARGO,
      ...NONE,
      'chart/prod.yaml': { buckets: ['data'] },
      ...argo({ valueFiles: ['prod.yaml'], ignoreMissingValueFiles: true }),
    },
    { 'chart/prod.yaml': null },
    GONE,
  ],
  [
    '.argocd-source.yaml overrides the values',
    ARGO,
    { 'chart/.argocd-source.yaml': { helm: { valuesObject: { buckets: [] } } } },
    GONE,
  ],
  [
    'the template asks whether the cluster has the API',
    { ...ARGO, ...within('.Capabilities.APIVersions.Has "garage.rajsingh.info/v1beta1"') },
    NONE,
    GONE,
  ],
  [
    'a hook is a re-create',
    ARGO,
    argo({ valuesObject: { annotations: { 'helm.sh/hook': 'pre-upgrade' } } }),
    ['ForcedRecreate prod/data'],
  ],
  [
    'a template that fails is not clean',
    ARGO,
    template(`${BUCKETS}{{ fail "no" }}`),
    ['NotChecked argocd/web'],
    /cannot be built.*: no/,
  ],
  [
    'the chart moves to a registry',
    ARGO,
    argo(undefined, { spec: { source: { repoURL: 'registry.example.com', chart: 'web', path: null } } }),
    ['NotChecked argocd/web'],
  ],
]);

function packed(files) {
  const folder = folderOf(files);
  execFileSync(binary('helm'), ['package', 'sub'], { cwd: folder });
  return readFileSync(join(folder, 'sub-1.0.0.tgz'));
}

const depending = (dependency) => ({
  'chart/Chart.yaml': chartFile({
    dependencies: [{ name: 'sub', version: '1.0.0', repository: 'https://example.com', ...dependency }],
  }),
});
const SUB = chart('sub', { buckets: ['{{ .Chart.Name }}'] }, { name: 'sub' });
const inSub = (sub) => ({
  ...ARGO,
  ...depending({ condition: 'sub.enabled' }),
  'chart/values.yaml': { sub },
});
const EXTRA = { extraObjects: [bucket()] };

table("a chart's dependencies", [
  ['a remote one is left out, and the bucket beside it is named', { ...ARGO, ...depending() }, NONE, GONE],
  ['a remote one gets a new version', { ...ARGO, ...depending() }, depending({ version: '2.0.0' }), []],
  [
    'a remote one whose values hold a bucket gets a new version',
    inSub(EXTRA),
    depending({ condition: 'sub.enabled', version: '2.0.0' }),
    ['NotChecked argocd/web'],
    /GarageBucket data in the values of the dependency sub/,
  ],
  [
    'a remote one whose values hold a bucket is switched off',
    inSub(EXTRA),
    inSub({ ...EXTRA, enabled: false }),
    ['NotChecked argocd/web'],
  ],
  [
    'a remote one gets another image beside its bucket',
    inSub(EXTRA),
    inSub({ ...EXTRA, image: 'web:2' }),
    [],
  ],
  [
    'a local one gets an alias',
    { ...ARGO, ...SUB, ...depending({ repository: 'file://../sub' }) },
    depending({ repository: 'file://../sub', alias: 'other' }),
    ['BucketPruned prod/sub'],
  ],
  [
    'a packed one is switched off',
    { ...inSub({}), ...template(null), 'chart/charts/sub-1.0.0.tgz': packed(SUB) },
    { 'chart/values.yaml': { sub: { enabled: false } } },
    ['BucketPruned prod/sub'],
  ],
]);

const released = (...args) => ({ 'app/release.yaml': helmRelease(...args) });
const FLUX = {
  ...cluster('east', flux('app', './app')),
  'app/service.yaml': service('web'),
  ...chart(),
  ...released(),
};
const PRUNED = ['BucketPruned prod/data in east'];
const REINSTALLED = ['BucketPruned prod/data race in east'];
const UNKNOWN = ['NotChecked prod/web in east'];
const KEPT = {
  'chart/values.yaml': { buckets: ['data'], annotations: { 'helm.sh/resource-policy': 'keep' } },
};
const from = (kind, more) => released({ valuesFrom: [{ kind, name: 'values', ...more }] });
const secret = (text) => ({
  'app/secret.yaml': {
    ...configMap('values', undefined, 'prod'),
    kind: 'Secret',
    stringData: { 'values.yaml': text },
  },
});
const elsewhere = (text) => ({
  ...cluster('east', flux('app', './app'), flux('settings', './settings')),
  'settings/map.yaml': configMap('values', { 'values.yaml': text }, 'prod'),
});
const remote = (spec, version = '1.0.0') =>
  released({ chart: { spec: { chart: 'web', version, sourceRef: { kind: 'HelmRepository' } } }, ...spec });
const substituting = (KEEP) => cluster('east', flux('app', './app', { postBuild: { substitute: { KEEP } } }));

table('a HelmRelease', [
  ['it is removed', FLUX, { 'app/release.yaml': null }, PRUNED],
  [
    'it is removed while it is suspended',
    { ...FLUX, ...released({ suspend: true }) },
    { 'app/release.yaml': null },
    [],
  ],
  [
    'it is removed, and its bucket is marked to be kept',
    { ...FLUX, ...KEPT },
    { 'app/release.yaml': null },
    [],
  ],
  ['it gets another interval', FLUX, released({ interval: '5m' }), []],
  ['it gets another release name', FLUX, released({ releaseName: 'other' }), REINSTALLED, /uninstalls it/],
  ['it gets another storage namespace', FLUX, released({ storageNamespace: 'other' }), REINSTALLED],
  ['it gets another target namespace', FLUX, released({ targetNamespace: 'other' }), PRUNED],
  ['its chart gets another name', FLUX, { 'chart/Chart.yaml': chartFile({ name: 'other' }) }, REINSTALLED],
  ['its default release name is written out', FLUX, released({ releaseName: 'web' }), []],
  [
    'it gains a post-renderer',
    FLUX,
    released({ postRenderers: [{ kustomize: {} }] }),
    UNKNOWN,
    /spec.postRenderers/,
  ],
  [
    'a failed upgrade would now uninstall it',
    FLUX,
    released({ upgrade: { remediation: { strategy: 'uninstall' } } }),
    UNKNOWN,
  ],
  [
    "its valuesFiles replace the chart's own",
    { ...FLUX, 'chart/prod.yaml': { image: 'web' } },
    released({ chart: { spec: { valuesFiles: ['./chart/prod.yaml'] } } }),
    PRUNED,
  ],
  [
    "its values change in another Kustomization's ConfigMap",
    { ...FLUX, ...from('ConfigMap'), ...elsewhere('{}') },
    elsewhere('buckets: []'),
    PRUNED,
  ],
  [
    'its values change in a Secret',
    { ...FLUX, ...from('Secret'), ...secret('{}') },
    secret('buckets: []'),
    PRUNED,
  ],
  [
    'its values change in an encrypted Secret',
    { ...FLUX, ...from('Secret'), ...secret('ENC[a]') },
    secret('ENC[b]'),
    UNKNOWN,
    /spec.valuesFrom/,
  ],
  [
    'one value comes from a targetPath',
    { ...FLUX, ...from('ConfigMap', { targetPath: 'buckets[0]' }), ...elsewhere('logs') },
    elsewhere('other'),
    ['BucketPruned prod/logs in east'],
  ],
  [
    'a variable switches its bucket off',
    {
      ...FLUX,
      ...within('.Values.keep'),
      ...released({ values: { keep: '${KEEP}' } }),
      ...substituting('true'),
    },
    substituting('false'),
    PRUNED,
  ],
  ['a remote chart gets a new version', { ...FLUX, ...remote() }, remote({}, '2.0.0'), []],
  [
    'a remote chart whose values hold a bucket gets a new version',
    { ...FLUX, ...remote({ values: EXTRA }) },
    remote({ values: EXTRA }, '2.0.0'),
    UNKNOWN,
  ],
  [
    'a remote chart with a bucket in a ConfigMap is removed',
    {
      ...FLUX,
      ...remote({ valuesFrom: [{ kind: 'ConfigMap', name: 'values' }] }),
      ...elsewhere(stringify(EXTRA)),
    },
    { 'app/release.yaml': null },
    UNKNOWN,
  ],
]);

const inflating = (entry, more) => ({
  'app/kustomization.yaml': kustomization([], {
    namespace: 'prod',
    helmCharts: [{ name: 'web', ...entry }],
    ...more,
  }),
});
const INFLATED = { 'argo/app.yaml': application('app', 'app'), ...chart('app/charts/web'), ...inflating() };
const APPS = `{{- range .Values.apps }}\n---\n${yamlOf(application('NAME', 'NAME', cascading)).replaceAll('NAME', '{{ . }}')}{{- end }}`;
const ROOT = {
  'root/Chart.yaml': chartFile(),
  'root/templates/apps.yaml': APPS,
  'root/values.yaml': { apps: ['app'] },
  'app/bucket.yaml': bucket(),
};
const helmfile = (namespace) => ({
  'helmfile.yaml': { releases: [{ name: 'web', namespace, chart: './chart', values: ['env/prod.yaml'] }] },
});

table('other ways to a chart', [
  [
    'kustomize inflates a chart whose template changes',
    INFLATED,
    { 'app/charts/web/templates/buckets.yaml': null },
    GONE,
  ],
  ['kustomize renames what a chart makes', INFLATED, inflating({}, { namePrefix: 'new-' }), GONE],
  [
    'kustomize gives a chart a file of values',
    { ...INFLATED, 'app/values.yaml': {}, ...inflating({ valuesFile: 'values.yaml' }) },
    { 'app/values.yaml': { buckets: [] } },
    GONE,
  ],
  [
    'a root chart that nothing applies loses an Application',
    ROOT,
    { 'root/values.yaml': { apps: [] } },
    ['BucketPruned prod/data in root'],
  ],
  [
    'a chart that nothing applies changes a template that is off by default',
    chart('chart', {}),
    template(BUCKETS.replace('tpl . $', '. | upper')),
    ['NotChecked chart in chart'],
    /under values that are not known/,
  ],
  [
    'a chart that nothing applies loses a bucket in another file of values',
    { ...chart('chart', {}), 'chart/values-prod.yaml': { buckets: ['data'] } },
    { 'chart/values-prod.yaml': {} },
    ['BucketPruned default/data in chart'],
  ],
  [
    'a chart that nothing applies gets back a template that was commented out',
    { ...chart(), ...template(BUCKETS.replace(/^/gm, '# ').replaceAll(/[{}]/g, '')) },
    template(BUCKETS),
    [],
  ],
  ['helmfile moves a release', { ...chart(), ...helmfile('a') }, helmfile('b'), ['NotChecked helmfile.yaml']],
  [
    "a file of helmfile's values changes",
    { ...chart(), ...helmfile('a'), 'env/prod.yaml': {} },
    { 'env/prod.yaml': { buckets: [] } },
    ['NotChecked prod.yaml'],
  ],
]);

t.test('without helm, a change that reaches a chart says so, and any other is judged', async (t) => {
  await withPath(dirname(binary('kustomize')), async () => {
    for (const [base, change] of [
      [ARGO, NONE],
      [ARGO, { 'argo/web.yaml': null }],
      [FLUX, NONE],
      [ROOT, { 'root/values.yaml': { apps: [] } }],
    ])
      t.match((await checkChange(base, change)).findings, [
        { reason: 'NotChecked', message: /helm is not on PATH/ },
      ]);
    t.same(brief(await checkChange(ROOT, { 'app/bucket.yaml': null })), GONE);
    t.same(brief(await checkChange(FLUX, { 'app/service.yaml': service('web', 81) })), []);
  });
});

t.test('of many Applications on one chart, only the one that changes is rendered', async (t) => {
  const spy = folderOf({ helm: `#!/bin/sh\necho "$@" >> "$0.log"\nexec '${binary('helm')}' "$@"\n` });
  chmodSync(join(spy, 'helm'), 0o755);
  const names = ['a', 'b', 'c'];
  const files = Object.fromEntries(
    names.flatMap((name) => [
      [
        `argo/${name}.yaml`,
        o.merge(chartApplication({ valueFiles: [`values-${name}.yaml`] }), { metadata: { name } }),
      ],
      [`chart/values-${name}.yaml`, { buckets: [name] }],
    ]),
  );
  const result = await withPath(spy + delimiter + process.env.PATH, () =>
    checkChange({ ...chart(), ...files }, { 'chart/values-b.yaml': { buckets: [] } }),
  );
  t.same(brief(result), ['BucketPruned prod/b']);
  t.same(readFileSync(join(spy, 'helm.log'), 'utf8').match(/(?<= -- )\w+/g), ['b', 'b']);
});

t.test("a chart's new tag is followed only if its release has a bucket in its values", async (t) => {
  const tagged = (name, tag) => ({
    [`app/${name}-chart.yaml`]: {
      apiVersion: 'source.toolkit.fluxcd.io/v1',
      kind: 'OCIRepository',
      metadata: { name, namespace: 'prod' },
      spec: { url: `oci://example.com/${name}`, ref: { tag } },
    },
  });
  const app = (name, values) => ({
    ...tagged(name, '1'),
    [`app/${name}.yaml`]: helmRelease(
      { chart: null, chartRef: { kind: 'OCIRepository', name }, values },
      name,
    ),
  });
  const base = { ...cluster('east', flux('app', './app')), ...app('web', EXTRA), ...app('queue', {}) };
  t.same(brief(await checkChange(base, tagged('web', '2'))), UNKNOWN);
  t.match(await checkChange(base, tagged('queue', '2')), {
    findings: { length: 0 },
    notes: [/nothing was built/],
  });
});

t.test('a release name stays text, and a file of values cannot lie outside the repository', async (t) => {
  const outside = folderOf({ 'values.yaml': { buckets: ['canary'] } });
  const written = join(outside, 'written');
  for (const helm of [
    { releaseName: `--output-dir=${written}` },
    { valueFiles: [`${'../'.repeat(20)}${outside}/values.yaml`] },
  ])
    t.same(brief(await checkChange(ARGO, argo(helm))), ['NotChecked argocd/web']);
  t.notOk(existsSync(written));
});

t.test("a finding names the template's line, and the file that changed", async (t) => {
  const sources = [
    { repoURL: REPOSITORY, path: 'chart', helm: { valueFiles: ['$here/env/prod.yaml'] } },
    { repoURL: REPOSITORY, ref: 'here' },
  ];
  const base = { ...chart(), ...argo(undefined, { spec: { source: null, sources } }), 'env/prod.yaml': {} };
  t.match((await checkChange(base, { 'env/prod.yaml': { buckets: [] } })).findings, [
    { file: /chart\/templates\/buckets.yaml$/, line: 4, message: /after a change to env\/prod.yaml/ },
  ]);
});
