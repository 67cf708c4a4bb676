// One random field or file changes on the way to a bucket. If the real kustomize or helm then loses one, --strict fails.
// SEED picks other changes, and ROUNDS more of them.
import t from 'tap';
import { stringify } from 'yaml';
import { failsStrict } from '../../dist/commands/check/finding.js';
import { InputError } from '../../dist/config/text-file.js';
import { BUCKETS, chart, chartFile, helmRelease } from '../support/charts.js';
import * as o from '../support/objects.js';
import {
  application,
  bucket,
  cascading,
  checkChange,
  configMap,
  flux,
  kustomization,
  service,
} from '../support/pipelines.js';
import { bucketsOf } from '../support/real-pipeline.js';
import { folderOf } from '../support/trees.js';

const SEED = Number(process.env.SEED ?? 1);
const ROUNDS = Number(process.env.ROUNDS ?? 8);

const renaming = (from, to) => ({
  target: { kind: 'GarageBucket', name: from },
  patch: stringify([{ op: 'replace', path: '/metadata/name', value: to }]),
});

const FLUX = {
  'root/sync.yaml': flux('flux-system', './root'),
  'root/kustomization.yaml': kustomization(['sync.yaml', 'app.yaml']),
  'root/app.yaml': flux('app', './overlay', { targetNamespace: 'prod', patches: [renaming('old', 'new')] }),
  'overlay/kustomization.yaml': kustomization(['../base', 'release.yaml'], {
    components: ['../extra'],
    patches: [{ target: { kind: 'GarageBucket', name: 'logs' }, path: 'rename.yaml' }],
    replacements: [{ path: 'copy.yaml' }],
    configMapGenerator: [
      { name: 'values', files: ['values.yaml'], options: { disableNameSuffixHash: true } },
    ],
  }),
  'overlay/rename.yaml': [{ op: 'replace', path: '/metadata/name', value: 'journal' }],
  'overlay/copy.yaml': {
    source: { kind: 'Service', fieldPath: 'spec.externalName' },
    targets: [{ select: { kind: 'GarageBucket', name: 'copied' }, fieldPaths: ['metadata.name'] }],
  },
  'overlay/values.yaml': { buckets: ['{{ .Release.Name }}-{{ .Values.suffix }}'] },
  'overlay/release.yaml': helmRelease({
    releaseName: 'shop',
    valuesFrom: [{ kind: 'ConfigMap', name: 'values' }],
    values: { suffix: 'media' },
  }),
  'base/kustomization.yaml': kustomization(['logs.yaml', 'old.yaml', 'copied.yaml', 'service.yaml']),
  'base/logs.yaml': bucket('logs'),
  'base/old.yaml': bucket('old'),
  'base/copied.yaml': bucket('copied'),
  'base/service.yaml': o.merge(service('web'), { spec: { externalName: 'photos' } }),
  'extra/kustomization.yaml': {
    apiVersion: 'kustomize.config.k8s.io/v1alpha1',
    kind: 'Component',
    resources: ['bucket.yaml'],
  },
  'extra/bucket.yaml': bucket('extra'),
  ...chart('chart', { buckets: [] }),
};

const helmOf = (helm) => ({ spec: { source: { helm } } });
const ARGO = {
  'root/root.yaml': application('root', 'root', cascading),
  'root/kustomization.yaml': kustomization(['root.yaml', 'apps.yaml', 'set.yaml']),
  'root/apps.yaml': application('apps', 'charts/apps', cascading),
  'root/set.yaml': {
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'ApplicationSet',
    metadata: { name: 'teams', namespace: 'argocd' },
    spec: {
      generators: [{ list: { elements: [{ team: 'red', prefix: 'a-' }] } }],
      template: {
        metadata: { name: '{{team}}' },
        spec: application('', 'teams/{{team}}', {
          spec: { source: { kustomize: { namePrefix: '{{prefix}}' } } },
        }).spec,
      },
    },
  },
  'charts/apps/Chart.yaml': chartFile({ name: 'apps' }),
  'charts/apps/values.yaml': { apps: ['shop'], stage: 'live' },
  'charts/apps/templates/apps.yaml': `{{- range .Values.apps }}\n---\n${stringify(
    application(
      '{{ . }}',
      'charts/web',
      cascading,
      helmOf({
        valueFiles: ['../../env/{{ . }}.yaml'],
        parameters: [{ name: 'stage', value: '{{ $.Values.stage }}' }],
      }),
    ),
  )}{{- end }}\n`,
  'env/shop.yaml': { store: { enabled: true }, region: 'east' },
  'charts/web/Chart.yaml': chartFile({
    dependencies: [{ name: 'sub', version: '1.0.0', alias: 'store', condition: 'store.enabled' }],
  }),
  'charts/web/values.yaml': { store: { enabled: false }, buckets: ['{{ include "name" . }}'] },
  'charts/web/name.txt': 'media',
  'charts/web/templates/buckets.yaml': BUCKETS,
  'charts/web/templates/_name.tpl': `{{- define "name" }}
{{- .Chart.Name }}-
{{- .Values.stage }}-
{{- .Values.region }}-
{{- .Files.Get "name.txt" }}
{{- end }}`,
  ...chart('charts/web/charts/sub', { buckets: ['{{ .Chart.Name }}'] }, { name: 'sub' }),
  'teams/red/kustomization.yaml': kustomization(['settings.yaml'], {
    helmCharts: [
      { name: 'web', releaseName: 'red', valuesFile: 'values.yaml', valuesInline: { size: 'big' } },
    ],
  }),
  'teams/red/settings.yaml': configMap('settings', { colour: 'red' }, 'prod'),
  'teams/red/values.yaml': { buckets: ['{{ .Release.Name }}-{{ .Values.size }}'] },
  ...chart('teams/red/charts/web', { buckets: [] }),
};

function picker(seed) {
  let state = seed;
  return (items) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return items[Math.floor((state / 2 ** 32) * items.length)];
  };
}

/** Each copy of the value in which one field is gone or different, with what was done. */
function* editsOf(value, path = '') {
  if (typeof value === 'boolean') yield [`${path} is switched`, !value];
  if (typeof value === 'string') yield [`${path} gains a letter`, `${value}x`];
  if (typeof value !== 'object') return;
  const entries = Object.entries(value);
  const rebuilt = (kept) => (Array.isArray(value) ? kept.map(([, item]) => item) : Object.fromEntries(kept));
  for (const [index, [key, child]] of entries.entries()) {
    yield [`${path}.${key} goes`, rebuilt(entries.toSpliced(index, 1))];
    for (const [what, edited] of editsOf(child, `${path}.${key}`))
      yield [what, rebuilt(entries.with(index, [key, edited]))];
  }
}

function changesOf(file, content) {
  const lines = typeof content === 'string' ? content.split('\n') : undefined;
  const edits = [...editsOf(lines ?? content)].map(([what, edited]) => [
    what,
    lines ? edited.join('\n') : edited,
  ]);
  return [
    ['it goes', { [file]: null }],
    ['it is renamed', { [file]: null, [`${file}.old`]: content }],
    ...edits.map(([what, edited]) => [what, { [file]: edited }]),
  ];
}

/** Undefined if it does not render, since then nothing is pruned. */
function bucketsAfter(files, change, root) {
  try {
    return bucketsOf(folderOf({ ...files, ...change }), root);
  } catch {
    return undefined;
  }
}

for (const [tool, files, root, count] of [
  ['Flux', FLUX, 'root/sync.yaml', 5],
  ['Argo CD', ARGO, 'root/root.yaml', 3],
]) {
  t.test(`under ${tool}, no change that loses a bucket passes --strict`, { timeout: 0 }, async (t) => {
    const pick = picker(SEED);
    const before = [...bucketsOf(folderOf(files), root)];
    t.equal(before.length, count, 'the base renders all of its buckets');
    const changes = Object.entries(files).map(([file, content]) => [file, changesOf(file, content)]);
    for (let losses = 0; losses < ROUNDS;) {
      const [file, choices] = pick(changes);
      const [what, change] = pick(choices);
      const after = bucketsAfter(files, change, root);
      const lost = before.filter((name) => after?.has(name) === false);
      if (lost.length === 0) continue;
      losses += 1;
      // An input that is refused exits 2.
      const fails = await checkChange(files, change).then(
        ({ findings }) => findings.some(failsStrict),
        (error) => error instanceof InputError || Promise.reject(error),
      );
      t.ok(fails, `seed ${SEED}: in ${file}, ${what}, which loses ${lost.join(' and ')}`);
    }
  });
}
