// A change on the way to a bucket is rendered, known to be harmless, or reported.
import { join } from 'node:path';
import t from 'tap';
import { BUCKETS, chart, chartApplication, helmRelease } from '../support/charts.js';
import { yamlOf } from '../support/check.js';
import * as o from '../support/objects.js';
import { table } from '../support/change-table.js';
import {
  application,
  brief,
  bucket,
  cascading,
  check,
  checkChange,
  cluster,
  configMap,
  flux,
  kustomization,
  namespace,
  REPOSITORY,
  service,
} from '../support/pipelines.js';
import { repositoryOf, writeFiles } from '../support/trees.js';

const APP = { 'app/bucket.yaml': bucket(), 'app/service.yaml': service('web') };
const DROP = { 'app/bucket.yaml': null };
const origin = (spec) => ({
  apiVersion: 'source.toolkit.fluxcd.io/v1',
  kind: 'GitRepository',
  metadata: { name: 'flux-system', namespace: 'flux-system' },
  spec: { url: REPOSITORY, interval: '1m', ref: { branch: 'main' }, ...spec },
});
const east = (spec, ofOrigin, ...more) =>
  cluster('east', origin(ofOrigin), flux('app', './app', spec), ...more);
const FLEET = { ...east(), ...APP };
const APP_UNKNOWN = ['NotChecked flux-system/app in east'];
const ROOT_UNKNOWN = ['NotChecked flux-system/flux-system in east'];
const PRUNED = ['BucketPruned prod/data in east'];
const GONE = ['BucketPruned prod/data'];
const argo = (...changes) => ({ 'argo/app.yaml': application('app', 'app', ...changes) });
const patching = (branch) => ({
  'clusters/east/kustomization.yaml': kustomization(['gotk-sync.yaml', 'apps.yaml'], {
    patches: [{ patch: yamlOf(origin({ ref: { branch } })) }],
  }),
});
const named = (NAME) => ({
  ...east(
    { postBuild: { substituteFrom: [{ kind: 'Secret', name: 'names' }] } },
    {},
    { ...configMap('names'), kind: 'Secret', stringData: { NAME } },
  ),
  'app/bucket.yaml': bucket('${NAME}'),
});

table('the fields of a source', [
  [
    'intervals, timeouts and dependencies are harmless',
    FLEET,
    east(
      { interval: '1h', timeout: '1m', dependsOn: [{ name: 'x' }] },
      { interval: '5m', secretRef: { name: 'key' } },
    ),
    [],
  ],
  [
    'an unknown field is named',
    FLEET,
    east({ postBuild: { strategy: 'x' } }),
    APP_UNKNOWN,
    /spec.postBuild.strategy/,
  ],
  [
    'an unknown field that stays is no change',
    { ...east({ later: 1 }), ...APP },
    east({ later: 1, interval: '1h' }),
    [],
  ],
  ['an unknown field is harmless where no bucket is', { ...FLEET, ...DROP }, east({ later: 1 }), []],
  [
    "an unknown field counts where a bucket's Namespace is",
    {
      ...east({}, {}, namespace('prod'), flux('web', './web')),
      'app/namespace.yaml': namespace('prod'),
      'web/bucket.yaml': bucket(),
    },
    east({ later: 1 }, {}, namespace('prod'), flux('web', './web')),
    APP_UNKNOWN,
  ],
  [
    'a tag takes the place of the branch, and is reported once',
    FLEET,
    east({}, { ref: { tag: 'v1' } }),
    ROOT_UNKNOWN,
    /GitRepository's spec.ref/,
  ],
  ['a patch changes the branch', { ...FLEET, ...patching('main') }, patching('next'), ROOT_UNKNOWN],
  [
    'a Kustomization turns to another repository',
    FLEET,
    east(
      { sourceRef: { name: 'other' } },
      {},
      o.merge(origin({ url: 'https://example.com/other' }), { metadata: { name: 'other' } }),
    ),
    APP_UNKNOWN,
  ],
  [
    "a Secret's value in a bucket's name changes",
    named('ENC[a]'),
    named('ENC[b]'),
    APP_UNKNOWN,
    /the Secret's value of \$\{NAME\}/,
  ],
  [
    'an Application reads another revision',
    { ...argo(), ...APP },
    argo({ spec: { source: { targetRevision: 'v1' } } }),
    ['NotChecked argocd/app'],
    /spec.source.targetRevision/,
  ],
  [
    'an Application gains a plugin',
    { ...argo(), ...APP },
    argo({ spec: { source: { plugin: { name: 'x' } } } }),
    ['NotChecked argocd/app'],
  ],
  [
    "a file that an Application's plugin may read changes",
    { ...argo({ spec: { source: { plugin: { name: 'x' } } } }), ...APP },
    { 'app/names.env': 'A=b' },
    ['NotChecked argocd/app'],
  ],
  [
    'an Application gets another project and retries',
    { ...argo(), ...APP },
    argo({ spec: { project: 'x', syncPolicy: { retry: { limit: 3 } } } }),
    [],
  ],
  [
    'Delete=false on an Application is not relied on',
    { ...argo(cascading, { spec: { syncPolicy: { syncOptions: ['Delete=false'] } } }), ...APP },
    { 'argo/app.yaml': null },
    GONE,
    /only from 3.4/,
  ],
]);

const holder = (spec) => ({
  'app/holder.yaml': {
    apiVersion: 'example.com/v1',
    kind: 'Object',
    metadata: { name: 'holder', namespace: 'prod' },
    spec,
  },
});
const fleetBundle = (defaultNamespace) => ({ 'edge/fleet.yaml': { defaultNamespace } });
const GUARD = {
  'app/guard.yaml': helmRelease(
    { chart: { spec: { chart: 'bucket-guard', sourceRef: { kind: 'HelmRepository' } } } },
    'guard',
  ),
};
const WEBHOOKS = {
  'app/guard.yaml': {
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'ValidatingWebhookConfiguration',
    metadata: { name: 'bucket-guard' },
  },
};
const ring = {
  'a/b.yaml': flux('b', './b'),
  'b/a.yaml': flux('a', './a'),
  'b/app.yaml': flux('app', './app'),
  ...APP,
};

table('what no known source reaches', [
  [
    'an object that holds a bucket changes around it',
    { ...FLEET, ...holder({ manifest: bucket('inner') }) },
    holder({ manifest: bucket('inner'), when: 'never' }),
    ['NotChecked prod/holder in east'],
    /holds GarageBucket inner/,
  ],
  [
    'an object that only refers to a bucket goes',
    { ...FLEET, ...holder({ ref: { apiVersion: bucket().apiVersion, kind: 'GarageBucket', name: 'data' } }) },
    { 'app/holder.yaml': null },
    [],
  ],
  [
    "a Fleet bundle's namespace changes",
    { ...FLEET, ...fleetBundle('a'), 'edge/bucket.yaml': bucket('edge') },
    fleetBundle('b'),
    ['NotChecked fleet.yaml'],
  ],
  [
    'a bucket leaves a Fleet bundle beside Flux',
    { ...FLEET, ...fleetBundle('a'), 'edge/bucket.yaml': bucket('edge') },
    { 'edge/bucket.yaml': null },
    ['BucketPruned prod/edge'],
  ],
  [
    'Jsonnet that writes a bucket goes',
    { ...FLEET, 'lib/bucket.libsonnet': JSON.stringify(bucket()) },
    { lib: null },
    ['NotChecked bucket.libsonnet'],
  ],
  ['a bundle that names no bucket changes', { ...FLEET, 'main.tf': 'a = 1' }, { 'main.tf': 'a = 2' }, []],
  [
    'a Kustomization that is applied by hand is followed',
    {
      ...FLEET,
      'manual/edge.yaml': flux('edge', './edge'),
      'edge/bucket.yaml': bucket('edge'),
      'edge/a.yaml': service('a'),
    },
    { 'edge/bucket.yaml': null },
    ['BucketPruned prod/edge'],
  ],
  [
    'a Kustomization that a kustomization leaves out is dead',
    {
      ...FLEET,
      'old/kustomization.yaml': kustomization([]),
      'old/edge.yaml': flux('edge', './edge'),
      'edge/bucket.yaml': bucket('edge'),
    },
    { edge: null },
    [],
  ],
  [
    'Flux roots that apply each other are followed',
    ring,
    { 'b/app.yaml': null },
    ['BucketPruned prod/data in a'],
  ],
  ['a root that drops itself takes all with it', FLEET, { 'clusters/east/gotk-sync.yaml': null }, PRUNED],
  [
    'a bucket that could not be read in the base goes',
    { ...APP, 'app/bucket.yaml': `${yamlOf(bucket())}spec: {}\n` },
    DROP,
    ['NotChecked prod/data'],
  ],
  [
    "the guard's release is removed",
    { ...FLEET, ...GUARD },
    { 'app/guard.yaml': null },
    ['NotChecked prod/guard in east'],
    /is bucket-guard itself/,
  ],
  [
    "the guard's webhooks are unwired",
    { ...east(), ...WEBHOOKS },
    cluster('east', origin()),
    ['NotChecked bucket-guard in east'],
  ],
  ["the guard's release takes the place of its webhooks", { ...FLEET, ...WEBHOOKS }, GUARD, []],
]);

const overlay = (more, resources = ['bucket.yaml']) => ({
  'app/kustomization.yaml': kustomization(resources, more),
});
const PATCHED = { ...FLEET, 'app/patch.yaml': bucket('data', { metadata: { labels: { team: 'docs' } } }) };
const ENCRYPTED = {
  ...FLEET,
  ...overlay({ generators: ['ksops.yaml'] }),
  'app/ksops.yaml': { apiVersion: 'viaduct.ai/v1', kind: 'ksops', files: ['secret.yaml'] },
  'app/secret.yaml': bucket('ENC[AES256_GCM,data:a,type:str]'),
};

table('what only an older kustomize or a plugin builds', [
  [
    'a bare path under patches is read',
    { ...PATCHED, ...overlay({ patches: ['patch.yaml'] }) },
    overlay({ patches: ['patch.yaml'], namePrefix: 'new-' }),
    PRUNED,
  ],
  [
    'a bucket leaves beside one whose name is encrypted',
    ENCRYPTED,
    overlay({ generators: ['ksops.yaml'] }, []),
    PRUNED,
  ],
  [
    'a bucket whose name is encrypted leaves',
    ENCRYPTED,
    overlay(),
    APP_UNKNOWN,
    /the encrypted app\/secret.yaml/,
  ],
]);

const remote = (values) => ({
  'web.yaml': helmRelease({
    chart: { spec: { chart: 'web', sourceRef: { kind: 'HelmRepository' } } },
    values,
  }),
});
const RAW = { extra: [bucket()] };
const TEMPLATED = { extra: [bucket('{{ .Values.team }}')] };
const WEB_UNKNOWN = ['NotChecked prod/web'];

table("a remote chart's values", [
  [
    'a switch above the bucket goes off',
    remote({ raw: RAW }),
    remote({ raw: { ...RAW, enabled: false } }),
    WEB_UNKNOWN,
  ],
  ['the bucket moves to another key', remote(RAW), remote({ extras: RAW.extra }), WEB_UNKNOWN],
  [
    'a value in its name changes',
    remote({ ...TEMPLATED, team: 'a' }),
    remote({ ...TEMPLATED, team: 'b' }),
    WEB_UNKNOWN,
  ],
  ['the release is given another name', remote(RAW), remote({ ...RAW, fullnameOverride: 'b' }), WEB_UNKNOWN],
  [
    'a Namespace whose name is a template is passed over',
    remote(RAW),
    remote({ ...RAW, more: [namespace('{{ .Release.Name }}')] }),
    [],
  ],
  [
    'the release turns to another cluster',
    remote(RAW),
    {
      'web.yaml': o.merge(remote(RAW)['web.yaml'], { spec: { kubeConfig: { secretRef: { name: 'far' } } } }),
    },
    ['NotChecked prod/web in far'],
  ],
  ['a switch to Retain is harmless', remote(RAW), remote({ extra: [bucket('data', o.retain)] }), []],
  [
    "a bucket's Namespace leaves them",
    { ...remote({ extra: [namespace('prod')] }), ...APP },
    remote({}),
    GONE,
  ],
  [
    "the bucket's Namespace is removed",
    { ...remote(RAW), 'ns.yaml': namespace('prod') },
    { 'ns.yaml': null },
    WEB_UNKNOWN,
  ],
]);

const annotated = (annotations) => ({ metadata: { annotations } });
const parent = (...syncOptions) => ({
  'root.yaml': application('root', 'argo', { spec: { syncPolicy: { syncOptions } } }),
});
const RACED = ['BucketPruned prod/data race'];

table('what deletes a source or an object that stays', [
  [
    'a source goes with its Namespace',
    { ...argo(cascading), ...APP, 'ns.yaml': namespace('argocd') },
    { 'ns.yaml': null },
    GONE,
    /goes with Namespace argocd/,
  ],
  [
    'a source becomes a hook',
    { ...parent(), ...argo(cascading), ...APP },
    argo(cascading, annotated({ 'argocd.argoproj.io/hook': 'PreSync' })),
    RACED,
  ],
  [
    'a source is edited under force',
    { ...parent('Force=true'), ...argo(cascading), ...APP },
    argo(cascading, { spec: { project: 5 } }),
    RACED,
  ],
  [
    "an annotation's key is not valid under force",
    { ...argo({ spec: { syncPolicy: { syncOptions: ['Force=true'] } } }), ...APP },
    { 'app/bucket.yaml': bucket('data', annotated({ 'a b': 'c' })) },
    ['ForcedRecreate prod/data'],
  ],
  [
    'a new parent for a source that was applied by hand deletes nothing',
    { ...argo(cascading), ...APP },
    parent(),
    [],
  ],
  [
    'a bucket that goes together with its approved Namespace is intended',
    { ...APP, 'ns.yaml': o.merge(namespace('prod'), annotated({ 'bucket-guard/approve': 'done' })) },
    { ...DROP, 'ns.yaml': null },
    GONE,
    /this is intended/,
  ],
]);

const fromImage = cluster(
  'east',
  flux('app', './app', { sourceRef: { kind: 'OCIRepository', name: 'image' } }),
);
const IMAGE = { ...fromImage, 'apps/app/bucket.yaml': bucket() };
const substituting = (name) => ({
  'app.yaml': flux('app', './app', { postBuild: { substituteFrom: [{ kind: 'Secret', name }] } }),
  'app/bucket.yaml': bucket('${NAME}'),
});
const LIBRARY = {
  ...chart('chart', undefined, {
    dependencies: [{ name: 'common', repository: 'oci://example.com/charts' }],
  }),
  'chart/templates/all.yaml': '{{ include "common.all" . }}',
  'web.yaml': chartApplication(),
};

table('inputs that are easy to overlook', [
  ['a bucket that an image may hold is not dead', IMAGE, { apps: null }, GONE],
  [
    "a Secret takes over a value that a bucket's template reads",
    { ...chart(), 'web.yaml': helmRelease() },
    { 'web.yaml': helmRelease({ valuesFrom: [{ kind: 'Secret', name: 'a', targetPath: 'annotations.a' }] }) },
    WEB_UNKNOWN,
  ],
  ['the Kustomization of that image goes', IMAGE, cluster('east'), APP_UNKNOWN],
  [
    'variables come from another Secret',
    substituting('a'),
    substituting('b'),
    ['NotChecked flux-system/app'],
  ],
  [
    'a bucket is made only at the first install',
    { ...chart(), 'web.yaml': helmRelease() },
    { 'chart/templates/buckets.yaml': `{{ if .Release.IsInstall }}\n${BUCKETS}{{ end }}` },
    WEB_UNKNOWN,
  ],
  [
    'a chart that needs a remote library is rendered without its workloads',
    LIBRARY,
    { 'chart/values.yaml': { buckets: [] } },
    GONE,
  ],
  [
    'inline values do not parse',
    { ...chart(), 'web.yaml': chartApplication() },
    { 'web.yaml': chartApplication({ values: 'buckets: [' }) },
    ['NotChecked argocd/web'],
  ],
  [
    'an option for plain files makes Argo CD pass over a chart',
    { ...chart(), 'web.yaml': chartApplication() },
    { 'web.yaml': chartApplication(undefined, { spec: { source: { directory: { include: '*.json' } } } }) },
    GONE,
  ],
]);

t.test('a change of the policy file is judged by the stricter of the two', async (t) => {
  const since = async (before, after, files) => {
    const top = repositoryOf({ ...APP, ...files, 'policy.yaml': before });
    writeFiles(top, { ...DROP, 'policy.yaml': after });
    return brief(await check({ paths: [top], baseRef: 'HEAD', config: join(top, 'policy.yaml') }, after));
  };
  const PROTECTED = [...GONE, 'DeleteProtected prod/data'];
  t.same(await since({ protectByDefault: true }, { mode: 'audit' }), PROTECTED);
  t.same(await since({ mode: 'audit' }, { protectByDefault: true }), PROTECTED);
  const labelled = {
    'app/bucket.yaml': bucket('data', { metadata: { labels: { 'bucket-guard/protect': 'true' } } }),
  };
  t.same(
    await since(null, { mode: 'audit' }, labelled),
    PROTECTED,
    'before a policy file, the defaults held',
  );
  t.same(await since('mode: [', {}), GONE, 'a policy that did not parse does not block its mending');
});

t.test("a bucket that leaves each cluster's own file is one finding", async (t) => {
  const clusters = ['east', 'west'];
  const files = Object.assign(
    {},
    ...clusters.map((name) => ({ ...cluster(name), [`clusters/${name}/bucket.yaml`]: bucket() })),
  );
  const { findings } = await checkChange(files, {
    'clusters/east/bucket.yaml': null,
    'clusters/west/bucket.yaml': null,
  });
  t.match(findings, { length: 1, 0: { clusters, message: /Also in: .*west\/bucket.yaml/ } });
});
