// A change on the way to a bucket is rendered, known to be harmless, or reported.
import { join } from 'node:path';
import t from 'tap';
import { helmRelease } from '../support/charts.js';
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

t.test('a change of the policy file is judged by the stricter of the two', async (t) => {
  const since = async (before, after) => {
    const top = repositoryOf({ ...APP, 'policy.yaml': before });
    writeFiles(top, { ...DROP, 'policy.yaml': after });
    return brief(await check({ paths: [top], baseRef: 'HEAD', config: join(top, 'policy.yaml') }, after));
  };
  const PROTECTED = [...GONE, 'DeleteProtected prod/data'];
  t.same(await since({ protectByDefault: true }, { mode: 'audit' }), PROTECTED);
  t.same(await since({ mode: 'audit' }, { protectByDefault: true }), PROTECTED);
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
