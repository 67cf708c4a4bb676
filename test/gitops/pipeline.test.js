// What `check` says of a change, by who applies the files. Each row is [behaviour, base, change, findings].
import t from 'tap';
import { yamlOf } from '../support/check.js';
import * as o from '../support/objects.js';
import { table } from '../support/change-table.js';
import {
  application,
  bucket,
  cascading,
  checkChange,
  cluster,
  configMap,
  flux,
  kustomization,
  namespace,
  REPOSITORY,
  service,
} from '../support/pipelines.js';

const APP = { 'app/bucket.yaml': bucket(), 'app/service.yaml': service('web') };
const DROP = { 'app/bucket.yaml': null };
const east = (...objects) => cluster('east', ...objects);
const app = (spec, metadata) => flux('app', './app', spec, metadata);
const fleet = (spec, metadata) => ({ ...east(app(spec, metadata)), ...APP });
const annotated = (annotations) => ({ metadata: { annotations } });
const under = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([name, content]) => [`${folder}/${name}`, content]));
const PRUNED = ['BucketPruned prod/data in east'];
const RACE = ['BucketPruned prod/data race in east'];
const APP_UNKNOWN = ['NotChecked flux-system/app in east'];

const sync = { sync: { path: 'clusters/east' } };
const synced = { 'clusters/east/apps.yaml': app(), ...APP, 'template/bucket.yaml': bucket('example') };
const DROP_BOTH = { ...DROP, 'template/bucket.yaml': null };
const release = (spec) => ({
  apiVersion: 'helm.toolkit.fluxcd.io/v2',
  kind: 'HelmRelease',
  metadata: { name: 'web', namespace: 'prod' },
  spec,
});
const source = (name, url) => ({
  apiVersion: 'source.toolkit.fluxcd.io/v1',
  kind: 'GitRepository',
  metadata: { name, namespace: 'flux-system' },
  spec: { url },
});
const withSource = (url) => ({
  ...east(source('flux-system', REPOSITORY), source('second', url), app({ sourceRef: { name: 'second' } })),
  ...APP,
});

table('entry points', [
  [
    'a Kustomization that applies itself is one, and what it does not reach is dead',
    { ...synced, ...fleet() },
    DROP_BOTH,
    PRUNED,
  ],
  [
    "a FluxInstance's sync is one",
    {
      ...synced,
      'flux.yaml': {
        apiVersion: 'fluxcd.controlplane.io/v1',
        kind: 'FluxInstance',
        metadata: { name: 'flux' },
        spec: sync,
      },
    },
    DROP_BOTH,
    PRUNED,
  ],
  [
    "the flux-instance chart's HelmRelease is one",
    { ...synced, 'flux.yaml': release({ values: { instance: sync } }) },
    DROP_BOTH,
    PRUNED,
  ],
  [
    "the flux-instance chart's values file is one",
    { ...synced, 'bootstrap/values.yaml': { instance: sync } },
    DROP_BOTH,
    PRUNED,
  ],
  [
    'without those, a kustomization that nothing includes is one',
    {
      ...APP,
      'app/kustomization.yaml': kustomization(['bucket.yaml']),
      'live/kustomization.yaml': kustomization(['../app']),
    },
    { 'live/kustomization.yaml': kustomization([]) },
    ['BucketPruned prod/data in live'],
  ],
  [
    'a false one that leads to no bucket is silent, though it does not build',
    {
      ...fleet(),
      ...cluster('sample'),
      'clusters/sample/kustomization.yaml': kustomization(['gotk-sync.yaml', 'absent.yaml']),
    },
    DROP,
    PRUNED,
  ],
  [
    'paths start at the subfolder that is published as an OCI image',
    under('kubernetes', fleet()),
    under('kubernetes', DROP),
    PRUNED,
  ],
  [
    "a Kustomization of another repository's source does not apply this one's files",
    withSource('https://example.com/other.git'),
    DROP,
    [],
  ],
  [
    'a second source with the same URL is this repository',
    withSource('ssh://git@example.com/fleet'),
    DROP,
    PRUNED,
  ],
  [
    'each cluster is compared by itself',
    { ...fleet(), ...cluster('west', app()), ...cluster('edge', app()) },
    { ...east(), ...cluster('west') },
    ['BucketPruned prod/data in east,west'],
  ],
  [
    "a cluster's folder that is removed is not clean",
    fleet(),
    { 'clusters/east': null },
    ['NotChecked flux-system/flux-system in east'],
  ],
]);

const patchChildren = (prune) => ({
  ...fleet({ prune: false }),
  'clusters/east/gotk-sync.yaml': flux('flux-system', './clusters/east', {
    patches: [
      {
        target: { kind: 'Kustomization', name: 'app' },
        patch: JSON.stringify([{ op: 'replace', path: '/spec/prune', value: prune }]),
      },
    ],
  }),
});
const nameless = { 'app/bucket.yaml': bucket('data', { metadata: { namespace: null } }) };
const variable = { 'app/bucket.yaml': bucket('${NAME}') };
const fromSettings = { postBuild: { substituteFrom: [{ kind: 'ConfigMap', name: 'settings' }] } };
const settings = { ...east(flux('settings', './settings'), app(fromSettings)), ...variable };
const patched = {
  ...fleet(),
  'app/kustomization.yaml': kustomization(['bucket.yaml'], {
    patches: [{ path: 'patch.yaml', target: { kind: 'GarageBucket' } }],
  }),
};
const anyKind = (deletionPolicy) => ({
  'app/patch.yaml': { apiVersion: 'v1', kind: 'Any', metadata: { name: 'any' }, spec: { deletionPolicy } },
});
const copied = (name) => ({
  ...fleet(),
  'app/service.yaml': o.merge(service('web'), annotated({ bucket: name })),
  'app/kustomization.yaml': kustomization(['bucket.yaml', 'service.yaml'], {
    replacements: [
      {
        source: { kind: 'Service', fieldPath: 'metadata.annotations.bucket' },
        targets: [{ select: { kind: 'GarageBucket' }, fieldPaths: ['metadata.name'] }],
      },
    ],
  }),
});

table('what a Flux Kustomization gives', [
  ["a parent's patch turns pruning on", patchChildren(true), DROP, PRUNED],
  ["a parent's patch leaves pruning off", patchChildren(false), DROP, []],
  [
    'targetNamespace is the real namespace',
    { ...fleet({ targetNamespace: 'shop' }), ...nameless },
    DROP,
    ['BucketPruned shop/data in east'],
  ],
  ['an object with no namespace was never applied', { ...fleet(), ...nameless }, DROP, []],
  ['a new namePrefix renames the bucket', fleet(), east(app({ namePrefix: 'new-' })), PRUNED],
  [
    'a component that is dropped takes its bucket along',
    {
      ...east(flux('app', './web', { components: ['../app'] })),
      ...APP,
      'web/service.yaml': service('web'),
      'app/kustomization.yaml': kustomization(['bucket.yaml'], {
        apiVersion: 'kustomize.config.k8s.io/v1alpha1',
        kind: 'Component',
      }),
    },
    east(flux('app', './web')),
    PRUNED,
  ],
  [
    "a variable comes from a sibling's ConfigMap",
    { ...settings, 'settings/map.yaml': configMap('settings', { NAME: 'data' }) },
    { 'settings/map.yaml': configMap('settings', { NAME: 'other' }) },
    PRUNED,
  ],
  [
    "a variable comes from a generator's env file",
    {
      ...settings,
      'settings/vars.env': 'NAME=data\n',
      'settings/kustomization.yaml': kustomization([], {
        namespace: 'flux-system',
        generatorOptions: { disableNameSuffixHash: true },
        configMapGenerator: [{ name: 'settings', envs: ['vars.env'] }],
      }),
    },
    { 'settings/vars.env': 'NAME=other\n' },
    PRUNED,
  ],
  [
    'an inline value beats a ConfigMap',
    {
      ...east(
        flux('settings', './settings'),
        app(o.merge(fromSettings, { postBuild: { substitute: { NAME: 'data' } } })),
      ),
      ...variable,
      'settings/map.yaml': configMap('settings', { NAME: 'a' }),
    },
    { 'settings/map.yaml': configMap('settings', { NAME: 'b' }) },
    [],
  ],
  [
    'an absent value stays a variable',
    { ...settings, 'settings/service.yaml': service('x'), 'app/service.yaml': service('web') },
    DROP,
    ['BucketPruned prod/${NAME} in east'],
  ],
  [
    'a patch counts, whatever kind it calls itself',
    { ...patched, ...anyKind('Retain') },
    anyKind('Delete'),
    ['PolicyLocked prod/data in east'],
  ],
  ["a replacement's source counts", copied('data'), copied('other'), PRUNED],
  [
    'a change that is refused as immutable is a re-create under force',
    fleet({ force: true }),
    { 'app/bucket.yaml': bucket('data', { spec: { clusterRef: { name: 'other' } } }) },
    ['ForcedRecreate prod/data in east', 'IdentityLocked prod/data in east'],
  ],
]);

const marked = (metadata) => ({ ...fleet(), 'app/bucket.yaml': bucket('data', { metadata }) });
const NO_PRUNE = { annotations: { 'kustomize.toolkit.fluxcd.io/prune': 'disabled' } };
const withNamespace = (files) => ({ ...files, ...east(namespace('prod'), app()) });

table('what Flux deletes', [
  ['nothing leaves without prune', fleet({ prune: false }), DROP, []],
  ["the head's prune is the one that counts", fleet({ prune: false }), { ...DROP, ...east(app()) }, PRUNED],
  ['suspension only defers a prune', fleet({ suspend: true }), DROP, PRUNED],
  [
    'a Retain bucket may go',
    { ...fleet(), 'app/bucket.yaml': bucket('data', o.retain) },
    DROP,
    ['BucketRetained prod/data in east'],
  ],
  ['a deleted Kustomization mirrors prune: false', fleet({ prune: false }), east(), []],
  ['a deleted Kustomization that was suspended deletes nothing', fleet({ suspend: true }), east(), []],
  ['deletionPolicy Orphan deletes nothing', fleet({ deletionPolicy: 'Orphan' }), east(), []],
  ...['Delete', 'WaitForTermination'].map((deletionPolicy) => [
    `deletionPolicy ${deletionPolicy} deletes even without prune`,
    fleet({ prune: false, deletionPolicy }),
    east(),
    PRUNED,
  ]),
  ['deletion recurses', { ...east(flux('team', './team')), 'team/app.yaml': app(), ...APP }, east(), PRUNED],
  ['prune: disabled spares an object', marked(NO_PRUNE), DROP, []],
  [
    'ssa: Ignore spares it as a label, in any case',
    marked({ labels: { 'kustomize.toolkit.fluxcd.io/ssa': 'IGNORE' } }),
    east(),
    [],
  ],
  ['a mark in commonMetadata spares it', fleet({ commonMetadata: NO_PRUNE }), DROP, []],
  [
    "Argo CD's mark means nothing to Flux",
    marked({ annotations: { 'argocd.argoproj.io/sync-options': 'Prune=false' } }),
    DROP,
    PRUNED,
  ],
  ['no mark helps against its Namespace going', withNamespace(marked(NO_PRUNE)), east(app()), PRUNED],
  ['a child that is spared keeps its bucket', fleet({}, NO_PRUNE), east(), []],
  ['a child that is spared still prunes', fleet({}, NO_PRUNE), { ...east(), ...DROP }, PRUNED],
  [
    'a cascade crosses guessed entry points',
    {
      'app/bucket.yaml': bucket(),
      'app/kustomization.yaml': kustomization(['bucket.yaml']),
      'spaces/prod.yaml': namespace('prod'),
      'spaces/kustomization.yaml': kustomization(['prod.yaml']),
    },
    { 'spaces/kustomization.yaml': kustomization([]) },
    ['BucketPruned prod/data in spaces'],
  ],
]);

const two = { ...east(app(), flux('other', './other')), ...APP, 'other/service.yaml': service('other') };
const moved = { ...DROP, 'other/bucket.yaml': bucket() };

table('races', [
  ['a Kustomization is renamed', fleet(), east(flux('renamed', './app')), RACE],
  ...['new', 'old'].map((parent) => [
    `of two parents that give a Kustomization, the ${parent} one drops it`,
    {
      ...east(flux('new', './new'), flux('old', './old')),
      ...APP,
      'new/app.yaml': app(),
      'old/app.yaml': app(),
    },
    { [`${parent}/app.yaml`]: service(parent) },
    RACE,
  ]),
  ['a bucket moves between two', two, moved, RACE],
  [
    'a marked bucket moves safely',
    { ...two, 'app/bucket.yaml': bucket('data', { metadata: NO_PRUNE }) },
    moved,
    [],
  ],
  [
    'the path changes as the bucket leaves the old one',
    fleet(),
    { ...east(flux('app', './other')), ...moved },
    RACE,
  ],
  [
    'the path changes, and the old one keeps the bucket',
    fleet(),
    { ...east(flux('app', './other')), 'other/bucket.yaml': bucket() },
    [],
  ],
  [
    'the folder is renamed, so the old path no longer builds',
    fleet(),
    { ...east(flux('app', './other')), app: null, 'other/bucket.yaml': bucket() },
    [],
  ],
  [
    "a bucket's Namespace moves to a new Kustomization",
    withNamespace(APP),
    { ...east(app(), flux('spaces', './spaces')), 'spaces/prod.yaml': namespace('prod') },
    RACE,
  ],
  [
    'one of two Kustomizations that give a bucket drops it',
    { ...two, 'other/bucket.yaml': bucket() },
    DROP,
    RACE,
  ],
]);

const argo = (...changes) => ({ 'argo/app.yaml': application('app', 'app', ...changes), ...APP });
const options = (...syncOptions) => ({ spec: { syncPolicy: { syncOptions } } });
const withOption = (option) => ({
  'app/bucket.yaml': bucket('data', annotated({ 'argocd.argoproj.io/sync-options': option })),
});
const NO_APP = { 'argo/app.yaml': null };
const GONE = ['BucketPruned prod/data'];
const appOfApps = (...changes) => ({
  ...argo(cascading),
  'root.yaml': application('root', 'argo', ...changes),
});

table('what Argo CD deletes', [
  ["an object leaves an Application, in the destination's namespace", { ...argo(), ...nameless }, DROP, GONE],
  ['Prune=false spares it', { ...argo(), ...withOption('Prune=false') }, DROP, []],
  ['Prune=confirm only waits for a person', { ...argo(), ...withOption('Prune=confirm') }, DROP, GONE],
  ['a deleted Application with no finalizer deletes nothing', argo(), NO_APP, []],
  ['a deleted Application with the finalizer cascades', argo(cascading), NO_APP, GONE],
  [
    'Delete=false spares an object from that',
    { ...argo(cascading), ...withOption('Delete=false') },
    NO_APP,
    [],
  ],
  [
    'so does resource-policy: keep',
    {
      ...argo(cascading),
      'app/bucket.yaml': bucket('data', annotated({ 'helm.sh/resource-policy': 'keep' })),
    },
    NO_APP,
    [],
  ],
  ['an app of apps cascades through its children', appOfApps(cascading), { 'root.yaml': null }, GONE],
  ['an app of apps with no finalizer leaves them', appOfApps(), { 'root.yaml': null }, []],
  [
    'a renamed Application is a race',
    argo(cascading),
    { 'argo/app.yaml': application('new', 'app', cascading) },
    ['BucketPruned prod/data race'],
  ],
  [
    'one of several sources is dropped',
    {
      ...argo({
        spec: { source: null, sources: ['web', 'app'].map((path) => ({ repoURL: REPOSITORY, path })) },
      }),
      'web/service.yaml': service('other'),
    },
    { 'argo/app.yaml': application('app', 'web') },
    GONE,
  ],
  [
    'recursion is switched off',
    {
      ...argo({ spec: { source: { directory: { recurse: true } } } }),
      ...DROP,
      'app/deep/bucket.yaml': bucket(),
    },
    { 'argo/app.yaml': application('app', 'app') },
    GONE,
  ],
  [
    'another destination is named as the cluster',
    argo({ spec: { destination: { server: null, name: 'edge' } } }),
    DROP,
    ['BucketPruned prod/data in edge'],
  ],
  [
    'an Application that forces and replaces re-creates a changed bucket',
    argo(options('Force=true', 'Replace=true')),
    { 'app/bucket.yaml': bucket('data', { spec: { quotas: { maxSize: '1Gi' } } }) },
    ['ForcedRecreate prod/data'],
  ],
]);

const applicationSet = (...names) => ({
  apiVersion: 'argoproj.io/v1alpha1',
  kind: 'ApplicationSet',
  metadata: { name: 'apps', namespace: 'argocd' },
  spec: {
    generators: [{ list: { elements: names.map((name) => ({ name })) } }],
    template: { metadata: { name: '{{name}}' }, spec: application('', '{{name}}').spec },
  },
});
const searching = (path) =>
  o.merge(applicationSet(), {
    spec: {
      goTemplate: true,
      generators: [{ git: { repoURL: REPOSITORY, directories: [{ path }] } }],
      template: {
        metadata: { name: '{{ .path.basename }}' },
        spec: { source: { path: '{{ .path.path }}' } },
      },
    },
  });
const resourceSet = (...names) => ({
  apiVersion: 'fluxcd.controlplane.io/v1',
  kind: 'ResourceSet',
  metadata: { name: 'teams', namespace: 'flux-system' },
  spec: { inputs: names.map((name) => ({ name })), resources: [bucket('<< inputs.name >>')] },
});
const inValues = (values) => ({ 'app/release.yaml': release({ values }) });
const CHART = {
  'chart/Chart.yaml': { apiVersion: 'v2', name: 'web', version: '1.0.0' },
  'chart/values.yaml': { image: 'web:1', buckets: ['a', 'b'] },
  'chart/templates/buckets.yaml': `{{- range .Values.buckets }}\n---\n${yamlOf(bucket('NAME')).replace('NAME', '{{ . }}')}{{- end }}\n`,
};
const fromChart = (spec) => ({
  'app/release.yaml': release({ chart: { spec: { chart: './chart' } }, ...spec }),
});
const inflated = (...extraObjects) => ({
  'app/kustomization.yaml': kustomization([], {
    helmCharts: [{ name: 'web', version: '1', repo: 'https://example.com', valuesInline: { extraObjects } }],
  }),
});
const generatedValues = (...extraObjects) => ({
  'app/values.yaml': { extraObjects },
  'app/kustomization.yaml': kustomization([], {
    namespace: 'prod',
    generatorOptions: { disableNameSuffixHash: true },
    configMapGenerator: [{ name: 'values', files: ['values.yaml'] }],
  }),
});
const RELEASE_UNKNOWN = ['NotChecked prod/web in east'];
const remote = (version, ...more) => ({
  'app/kustomization.yaml': kustomization([`https://example.com/app-${version}.yaml`, ...more]),
});

table('templates, values and remote entries', [
  [
    'a bucket that an ApplicationSet may apply is not dead',
    { ...east(applicationSet('app')), ...APP },
    DROP,
    PRUNED,
  ],
  [
    "a bucket outside an ApplicationSet's directories is still dead",
    { ...east(searching('apps/*')), ...APP, 'apps/logs/bucket.yaml': bucket('logs') },
    { ...DROP, apps: null },
    ['BucketPruned prod/logs in east'],
  ],
  [
    'an element leaves an ApplicationSet',
    { 'set.yaml': applicationSet('app', 'web'), ...APP },
    { 'set.yaml': applicationSet('web') },
    GONE,
  ],
  [
    'an element joins an ApplicationSet',
    { 'set.yaml': applicationSet('app'), ...APP },
    { 'set.yaml': applicationSet('app', 'web') },
    [],
  ],
  [
    'an input leaves a ResourceSet that makes buckets',
    east(resourceSet('a', 'b')),
    east(resourceSet('a')),
    ['BucketPruned prod/b in east'],
  ],
  ['an input joins it', east(resourceSet('a')), east(resourceSet('a', 'b')), []],
  [
    "a bucket leaves a HelmRelease's values",
    { ...fleet(), ...inValues({ extra: [bucket('logs')] }) },
    inValues({}),
    RELEASE_UNKNOWN,
  ],
  [
    'other values change beside it',
    { ...fleet(), ...inValues({ extra: [bucket('logs')] }) },
    inValues({ extra: [bucket('logs')], image: 'web:2' }),
    [],
  ],
  [
    "a bucket leaves a generator's file of values",
    { ...east(app()), ...generatedValues(bucket()) },
    generatedValues(),
    ['NotChecked prod/values in east'],
  ],
  [
    'a bucket leaves the values of helmCharts',
    { ...east(app()), ...inflated(bucket()) },
    inflated(),
    APP_UNKNOWN,
  ],
  [
    'a local chart loses its template',
    { ...fleet(), ...CHART },
    { 'chart/templates/buckets.yaml': null },
    ['BucketPruned prod/a in chart', 'BucketPruned prod/b in chart'],
  ],
  [
    'a local chart loses a value that its buckets read',
    { ...fleet(), ...CHART },
    { 'chart/values.yaml': { image: 'web:1', buckets: ['a'] } },
    ['BucketPruned prod/b in chart'],
  ],
  [
    'a local chart gets another image',
    { ...fleet(), ...CHART },
    { 'chart/values.yaml': { image: 'web:2', buckets: ['a', 'b'] } },
    [],
  ],
  [
    "a local chart's release gets other values",
    { ...fleet(), ...CHART, ...fromChart({ values: { buckets: ['c'] } }) },
    fromChart({}),
    ['BucketPruned prod/c in east'],
  ],
  [
    "a local chart's values change in a ConfigMap",
    {
      ...fleet(),
      ...CHART,
      ...fromChart({ valuesFrom: [{ kind: 'ConfigMap', name: 'web' }] }),
      'app/map.yaml': configMap('web', { 'values.yaml': 'buckets: [c]' }, 'prod'),
    },
    { 'app/map.yaml': configMap('web', { 'values.yaml': 'buckets: []' }, 'prod') },
    ['BucketPruned prod/c in east'],
  ],
  [
    "a local chart's values change in an Application's file",
    {
      ...CHART,
      'argo/app.yaml': application('app', 'chart', {
        spec: { source: { helm: { valueFiles: ['../env/prod.yaml'] } } },
      }),
      'env/prod.yaml': { buckets: ['c'] },
    },
    { 'env/prod.yaml': { buckets: [] } },
    ['BucketPruned prod/c'],
  ],
  ['a remote entry changes', { ...fleet(), ...remote(1) }, remote(2), APP_UNKNOWN],
  [
    'a remote entry stays, and the bucket beside it goes',
    { ...fleet(), ...remote(1, 'bucket.yaml') },
    remote(1),
    PRUNED,
  ],
  [
    'the head does not build',
    { ...fleet(), 'app/kustomization.yaml': kustomization(['bucket.yaml']) },
    DROP,
    APP_UNKNOWN,
  ],
  [
    'a head with no bucket does not build',
    { ...two, 'other/kustomization.yaml': kustomization(['service.yaml']) },
    { 'other/service.yaml': null },
    [],
  ],
  [
    'the children of a parent that stays broken are followed',
    { ...fleet(), 'clusters/east/broken.yaml': 'a: [' },
    DROP,
    PRUNED,
  ],
]);

const template = (path) => `---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: { name: << inputs.name | quote >>, namespace: << inputs.provider.namespace >> }
spec:
  path: ${path}
  targetNamespace: shop
  sourceRef: { kind: GitRepository, name: flux-system }
  dependsOn:
  <<- range $other := inputs.after >>
    - name: << $other >>
  <<- end >>
  <<- if (index inputs "keep") >>
  prune: false
  <<- else >>
  prune: true
  <<- end >>
`;
const making = (inputs, path = '<< inputs.name >>') =>
  east(o.merge(resourceSet(), { spec: { inputs, resources: null, resourcesTemplate: template(path) } }));
const ONE = [{ name: 'app', after: ['base'] }];
const IN_SHOP = ['BucketPruned shop/data in east'];

table('a ResourceSet that makes Kustomizations', [
  ['a bucket leaves one of them', { ...making(ONE), ...APP }, DROP, IN_SHOP],
  ['one of them does not prune', { ...making([{ name: 'app', keep: true }]), ...APP }, DROP, []],
  [
    'its input is replaced',
    { ...making(ONE), ...APP, 'web/a.yaml': service('a') },
    making([{ name: 'web' }]),
    IN_SHOP,
  ],
  ['its input changes harmlessly', { ...making(ONE), ...APP }, making([{ name: 'app' }]), []],
  ['a template may call a function', { ...making(ONE, '<< lower inputs.name >>'), ...APP }, DROP, IN_SHOP],
  [
    'the input of a template that calls a function is replaced',
    { ...making(ONE, '<< lower inputs.name >>'), ...APP },
    making([{ name: 'web' }], '<< lower inputs.name >>'),
    IN_SHOP,
  ],
]);

t.test('a finding names the file, the line, the step, and for a race the safe way', async (t) => {
  const base = { ...fleet(), 'app/bucket.yaml': yamlOf(service('first'), bucket()) };
  t.match((await checkChange(base, east())).findings, [
    {
      file: /app\/bucket.yaml$/,
      line: 10,
      message: /flux-system\/app, which is deleted.*clusters\/east\/apps.yaml[^]*Cluster: east$/,
    },
  ]);
  t.match((await checkChange(two, moved)).findings, [
    { race: true, message: /in a race[^]*First merge the annotation/ },
  ]);
});
