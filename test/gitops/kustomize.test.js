import { once } from 'node:events';
import { chmodSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join, relative } from 'node:path';
import t from 'tap';
import { stringify } from 'yaml';
import { kustomizeRecipe } from '../../dist/gitops/renderers/kustomize/build.js';
import { topLayer } from '../../dist/gitops/renderers/kustomize/kustomization.js';
import { Programs } from '../../dist/gitops/renderers/programs.js';
import { folderTree } from '../../dist/gitops/trees/tree.js';
import { binary } from '../../tools/binaries.js';
import { needs } from '../support/cluster-test.js';
import { run, scratch } from '../support/processes.js';
import { folderOf, link, writeFiles } from '../support/trees.js';

const { skip } = needs('kustomize', 'kubectl');
const K = 'app/kustomization.yaml';
const map = (name, more = {}) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, ...more });
const builtin = (kind, fields) => ({ apiVersion: 'builtin', kind, metadata: { name: 'config' }, ...fields });
const target = { kind: 'ConfigMap', name: 'a' };
const treeOf = (files) => folderTree(folderOf(files), []);
const request = (changes) => ({ path: 'app', ...changes });
const only = (program) => folderOf({ [program]: link(binary(program)) });

/** Builds with the programs on that PATH, and counts the runs. */
function builderOn(path, limits) {
  const { PATH } = process.env;
  process.env.PATH = path;
  const programs = new Programs(limits);
  process.env.PATH = PATH;
  const run = programs.run.bind(programs);
  const builder = {
    builds: 0,
    build: (tree, request) =>
      kustomizeRecipe(tree, request)
        .render(programs)
        .catch(({ message }) => ({ failure: message })),
  };
  programs.run = (...args) => ((builder.builds += 1), run(...args));
  return builder;
}

const kustomize = () => builderOn(only('kustomize'));
const remotesOf = ({ blindSpots }) => blindSpots.map(({ what }) => what.replace('the remote entry ', ''));
const build = (files, changes) => kustomize().build(treeOf(files), request(changes));
const names = (built) => built.failure ?? built.objects.map(({ object }) => object.metadata.name).sort();

function standIn(script, limits) {
  const path = folderOf({ kustomize: `#!/bin/sh\n${script}\n` });
  chmodSync(join(path, 'kustomize'), 0o755);
  return builderOn(path, limits);
}

for (const program of ['kustomize', 'kubectl']) {
  t.test(`with only ${program}, an overlay builds, and each object names its file`, { skip }, async (t) => {
    const tree = treeOf({
      [K]: {
        namespace: 'shop',
        resources: ['../base', '../shared/b.yaml'],
        configMapGenerator: [{ name: 'c', files: ['x/key.txt'], options: { disableNameSuffixHash: true } }],
      },
      'app/x/key.txt': 'value',
      'base/kustomization.yml': '\ufeffresources:\r\n- a.yaml\r\n',
      'base/a.yaml': map('a', { data: { port: '80' } }),
      'shared/b.yaml': map('b'),
    });
    const inShop = (name, more) => map(name, { metadata: { name, namespace: 'shop' }, ...more });
    t.hasStrict(await builderOn(only(program)).build(tree, request()), {
      objects: [
        { object: inShop('a', { data: { port: '80' } }), file: 'base/a.yaml' },
        { object: inShop('b'), file: 'shared/b.yaml' },
        { object: inShop('c', { data: { 'key.txt': 'value' } }), file: K },
      ],
    });
  });
}

t.test(
  'with neither program, or one in a relative folder of PATH, nothing is available',
  { skip },
  async (t) => {
    const none = builderOn(relative('.', only('kustomize')));
    t.match(await none.build(treeOf({ [K]: '' }), request()), {
      failure: /neither kustomize nor/,
    });
  },
);

t.test("Flux's namespace, prefix and suffix replace the kustomization's own", { skip }, async (t) => {
  const files = {
    [K]: { namespace: 'own', namePrefix: 'own-', nameSuffix: '-own', resources: ['a.yaml'] },
    'app/a.yaml': map('a'),
  };
  const { objects } = await build(files, {
    edits: { namespace: 'flux', namePrefix: 'p-', nameSuffix: '-s' },
  });
  t.same(objects[0].object.metadata, { name: 'p-a-s', namespace: 'flux' });
});

t.test("Flux's patches and components come after the kustomization's own", { skip }, async (t) => {
  const patch = (data) => ({ patch: stringify(map('a', { data })), target });
  const component = (name) => ({
    [`${name}/kustomization.yaml`]: { kind: 'Component', resources: ['r.yaml'] },
    [`${name}/r.yaml`]: map(name),
  });
  const built = await build(
    {
      [K]: { resources: ['a.yaml'], patches: [patch({ own: 'x', last: 'own' })], components: ['../own'] },
      'app/a.yaml': map('a'),
      ...component('own'),
      ...component('added'),
    },
    { edits: { patches: [patch({ last: 'flux' })], components: ['../added'] } },
  );
  t.same(names(built), ['a', 'added', 'own']);
  t.same(built.objects[0].object.data, { own: 'x', last: 'flux' });
});

const PLAIN = {
  'app/a.yaml': map('a'),
  'app/j.json': JSON.stringify(map('json')),
  'app/deep/er/b.yml': map('b'),
  'app/README.md': 'text',
};

t.test('Flux takes YAML at any depth, and a subfolder with a kustomization whole', { skip }, async (t) => {
  const sub = {
    'app/sub/kustomization.yaml': { resources: ['c.yaml'] },
    'app/sub/c.yaml': map('c'),
    'app/sub/unlisted.yaml': map('unlisted'),
  };
  t.same(names(await build({ ...PLAIN, ...sub, 'app/empty.yaml': '# nothing\n' })), ['a', 'b', 'c']);
});

t.test(
  'YAML that is no object fails a Flux build, unless the artifact leaves it out',
  { skip },
  async (t) => {
    t.match(await build({ ...PLAIN, 'app/values.yaml': 'a: 1' }), { failure: /app\/values.yaml/ });
    const ignored = { '.sourceignore': 'values.yaml\n', 'app/values.yaml': 'a: 1', 'app/.sops.yaml': 'a: 1' };
    t.same(names(await build({ ...PLAIN, ...ignored, '.github/ci.yml': 'on: push' }, { path: '' })), [
      'a',
      'b',
    ]);
  },
);

t.test('Argo CD takes JSON too, and follows recurse, include and exclude', { skip }, async (t) => {
  const files = { ...PLAIN, 'app/values.yaml': 'a: 1' };
  for (const [directory, expected] of [
    [{ recurse: false }, ['a', 'json']],
    [{ recurse: true }, ['a', 'b', 'json']],
    [{ recurse: true, include: '*.yml' }, ['b']],
    [{ recurse: true, include: '{*.yml,*.json}' }, ['b', 'json']],
    [{ recurse: true, exclude: '{deep/*}' }, ['a', 'json']],
  ])
    t.same(names(await build(files, { directory })), expected, JSON.stringify(directory));
});

t.test('an empty kustomization builds to nothing at the top, and fails below it', { skip }, async (t) => {
  t.same(names(await build({ [K]: '', 'app/a.yaml': map('a') })), []);
  const nested = await build({ [K]: { resources: ['sub'] }, 'app/sub/kustomization.yaml': '' });
  t.match(nested, { failure: /empty/ });
});

t.test('a build goes through links, and folders whose names are not UTF-8', { skip }, async (t) => {
  const top = folderOf({ 'app/a.yaml': link('../real/a.txt'), 'real/a.txt': map('a'), app2: link('app') });
  mkdirSync(Buffer.from(`${top}/app/caf\xe9`, 'latin1'));
  writeFileSync(Buffer.from(`${top}/app/caf\xe9/b.yaml`, 'latin1'), stringify(map('b')));
  const { objects } = await kustomize().build(folderTree(top, []), request({ path: 'app2' }));
  t.same(
    objects.map(({ file }) => file),
    ['real/a.txt', 'app/caf\udce9/b.yaml'],
  );
});

t.test("a failure names the tree's files", { skip }, async (t) => {
  const { failure } = await build({
    [K]: { resources: ['../base'] },
    'base/kustomization.yaml': { resources: ['bad.yaml'] },
    'base/bad.yaml': 'a: [\n',
  });
  t.match(failure, /base\/bad.yaml/);
  t.notMatch(failure, /bucket-guard-|in~/);
  const circle = await build({
    [K]: { resources: ['sub'] },
    'app/sub/kustomization.yaml': { resources: ['..'] },
  });
  t.match(circle, { failure: /cycle/ });
});

t.test('a build is run again only if one of its inputs differs', { skip }, async (t) => {
  const files = { [K]: { resources: ['a.yaml'] }, 'app/a.yaml': map('a') };
  const [builder, first] = [kustomize(), treeOf(files)];
  const changed = (change) => folderTree(folderOf({ ...files, ...change }), [], first);
  await builder.build(first, request());
  await builder.build(changed({ 'app/unlisted.yaml': map('b') }), request());
  t.equal(builder.builds, 1);
  t.same(names(await builder.build(changed({ 'app/a.yaml': map('b') }), request())), ['b']);
  t.same(names(await builder.build(first, request({ edits: { namePrefix: 'x' } }))), ['xa']);
});

t.test('inputs tell manifests from patches, and name what is missing', async (t) => {
  const tree = treeOf({
    [K]: {
      resources: ['a.yaml', 'gone/', '../broken'],
      patches: [{ path: 'p.yaml' }],
      helmCharts: [{ name: 'chart', version: '1.0', repo: 'oci://example.com', valuesFile: 'values.yaml' }],
    },
    'app/a.yaml': '',
    'app/p.yaml': '',
    'app/values.yaml': '',
    'broken/kustomization.yaml': 'resources: [',
  });
  const { files, manifests, missing } = kustomizeRecipe(tree, request());
  t.same(files.toSorted(), ['app/a.yaml', K, 'app/p.yaml', 'app/values.yaml', 'broken/kustomization.yaml']);
  t.same(manifests, ['app/a.yaml']);
  t.same(missing, ['app/gone', 'broken/kustomization.yaml']);
  t.same(kustomizeRecipe(tree, request({ path: 'nowhere' })).missing, ['nowhere']);
});

// These name other hosts, so no program is run on them.
t.test('a git-shaped entry is remote even if a folder has that name', async (t) => {
  for (const entry of [
    'github.com/org/repo',
    'GitHub.com:org/repo',
    'git@example.com:org/repo',
    'git::x/y',
  ]) {
    const tree = treeOf({
      [K]: { resources: [entry] },
      [`app/${entry}/kustomization.yaml`]: 'resources: []',
    });
    const { files, remotes, kustomization } = topLayer(tree, request());
    t.same([files, remotesOf({ blindSpots: remotes }), kustomization.resources], [[K], [entry], []], entry);
  }
  const file = treeOf({ [K]: { resources: ['user@shop.yaml'] }, 'app/user@shop.yaml': '' });
  t.same(kustomizeRecipe(file, request()).manifests, ['app/user@shop.yaml']);
});

// What a pull request can do. Each field is given a local file, a URL, and paths that lead outside.

const CANARY = 'canary';
const PAYLOADS = {
  object: stringify(map(CANARY)),
  merge: stringify(map('a', { data: { k: CANARY } })),
  operations: stringify([{ op: 'add', path: '/data/k', value: CANARY }]),
  env: `k=${CANARY}\n`,
  replacement: stringify({
    source: { ...target, fieldPath: 'data.k' },
    targets: [{ select: target, fieldPaths: [`data.${CANARY}`], options: { create: true } }],
  }),
  transformer: stringify(
    builtin('PrefixTransformer', { prefix: CANARY, fieldSpecs: [{ path: 'metadata/name' }] }),
  ),
  generator: stringify(builtin('ConfigMapGenerator', { literals: [`k=${CANARY}`] })),
  targets: stringify({ targets: [{ fieldPath: `data/${CANARY}` }] }),
  nothing: '{}',
  unchanged: stringify({ targets: [{ selector: { kind: 'Secret' }, fieldPath: 'data/k' }] }),
  noLabels: stringify(builtin('LabelTransformer', {})),
};
const own = (kustomization, files) => ({ kustomization, files });
const inline = (field, kind, fields) => own({ [field]: [stringify(builtin(kind, fields))] });
const inFile = (field, kind, fields) => own({ [field]: ['c.yaml'] }, { 'app/c.yaml': builtin(kind, fields) });
const inFolder = (field, kind, fields) =>
  own(
    { [field]: ['c'] },
    { 'app/c/kustomization.yaml': { resources: ['c.yaml'] }, 'app/c/c.yaml': builtin(kind, fields) },
  );

const FIELDS = {
  resources: ['object', (x) => own({ resources: ['a.yaml', x] })],
  bases: ['object', (x) => own({ bases: [x] })],
  'bases in capitals': ['object', (x) => own({ BASES: [x] })],
  'bases with a long s': ['object', (x) => own({ baſes: [x] })],
  crds: ['nothing', (x) => own({ crds: [x] })],
  configurations: ['nothing', (x) => own({ configurations: [x] })],
  openapi: ['nothing', (x) => own({ openapi: { path: x } })],
  patches: ['merge', (x) => own({ patches: [{ path: x }] })],
  'Path in patches': ['merge', (x) => own({ patches: [{ Path: x }] })],
  patchesStrategicMerge: ['merge', (x) => own({ patchesStrategicMerge: [x] })],
  patchesJson6902: ['operations', (x) => own({ patchesJson6902: [{ path: x, target }] })],
  replacements: ['replacement', (x) => own({ replacements: [{ path: x }] })],
  "a generator's files": ['env', (x) => own({ configMapGenerator: [{ name: 'g', files: [x] }] })],
  "a generator's keyed files": [
    'env',
    (x) => own({ configMapGenerator: [{ name: 'g', files: [`k=${x}`] }] }),
  ],
  "a generator's env": ['env', (x) => own({ configMapGenerator: [{ name: 'g', env: x }] })],
  "a secret generator's envs": ['env', (x) => own({ secretGenerator: [{ name: CANARY, envs: [x] }] })],
  transformers: ['transformer', (x) => own({ transformers: [x] })],
  generators: ['generator', (x) => own({ generators: [x] })],
  validators: ['noLabels', (x) => own({ validators: [x] })],
  'an inline transformer': ['merge', (x) => inline('transformers', 'PatchTransformer', { path: x })],
  'an inline generator': ['env', (x) => inline('generators', 'ConfigMapGenerator', { envs: [x] })],
  'an inline validator': [
    'unchanged',
    (x) => inline('validators', 'ValueAddTransformer', { targetFilePath: x }),
  ],
  'a transformer in a folder': ['merge', (x) => inFolder('transformers', 'PatchTransformer', { path: x })],
  'a merge transformer': [
    'merge',
    (x) => inFile('transformers', 'PatchStrategicMergeTransformer', { paths: [x] }),
  ],
  'a JSON patch transformer': [
    'operations',
    (x) => inFile('transformers', 'PatchJson6902Transformer', { path: x, target }),
  ],
  'a replacement transformer': [
    'replacement',
    (x) => inFile('transformers', 'ReplacementTransformer', { replacements: [{ path: x }] }),
  ],
  'a value transformer': [
    'targets',
    (x) => inFile('transformers', 'ValueAddTransformer', { targetFilePath: x }),
  ],
  "Flux's patches": ['merge', (x) => ({ edits: { patches: [{ path: x }] } })],
  components: ['component', (x) => own({ components: [x] })],
  "Flux's components": ['component', (x) => ({ edits: { components: [x] } })],
};
const WITHOUT_EFFECT = ['nothing', 'noLabels', 'unchanged'];

function payloadAt(path, payload) {
  if (payload !== 'component') return { [path]: PAYLOADS[payload] };
  return { [`${path}/kustomization.yaml`]: { kind: 'Component', namePrefix: CANARY } };
}

/** The tree is the folder `top`. Beside it lies the payload, as `outside`. */
function pullRequest([payload, use], entry) {
  const outer = folderOf(payloadAt('outside', payload));
  const { kustomization, files, edits = {} } = use(entry(outer));
  const top = writeFiles(join(outer, 'top'), {
    [K]: { resources: ['a.yaml'], ...kustomization },
    'app/a.yaml': map('a', { data: { k: 'v' } }),
    'app/link': link('../../outside'),
    ...payloadAt('inside', payload),
    ...files,
  });
  return { top, tree: folderTree(top, []), request: request({ edits }) };
}

t.test('no field reaches the network or reads outside the tree', { skip }, async (t) => {
  let connections = 0;
  const listener = createServer((_, response) => response.writeHead(404).end());
  listener.on('connection', () => (connections += 1));
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => listener.close());
  const url = `http://127.0.0.1:${listener.address().port}/org/repo`;
  const builder = kustomize();
  const attempt = (field, entry) => {
    const { tree, request } = pullRequest(field, entry);
    return builder.build(tree, request).then((built) => ({ built, inputs: kustomizeRecipe(tree, request) }));
  };

  await t.test('kustomize by itself does both, so the listener and the canary can tell', async (t) => {
    const plain = (entry) =>
      run(binary('kustomize'), ['build', '--load-restrictor=LoadRestrictionsNone', 'app'], {
        cwd: pullRequest(FIELDS.patches, () => entry).top,
      });
    t.match((await plain('../../outside')).stdout, CANARY);
    await plain(url);
    t.ok(connections > 0);
    connections = 0;
  });

  for (const [name, field] of Object.entries(FIELDS)) {
    await t.test(`${name} reads a file in the tree, and nothing else`, async (t) => {
      const [local, remote] = await Promise.all(
        ['../inside', url].map((entry) => attempt(field, () => entry)),
      );
      t.equal(local.built.failure, undefined);
      t.match(local.inputs.files.join(' '), /\binside/);
      if (!WITHOUT_EFFECT.includes(field[0])) t.match(JSON.stringify(local.built), CANARY);

      t.same([remote.built.failure, remotesOf(remote.built)], [undefined, [url]]);
      t.equal(connections, 0);

      for (const entry of [() => '../../outside', () => 'link', (outer) => join(outer, 'outside')]) {
        const { built } = await attempt(field, entry);
        t.match(built, { failure: /is not in the repository/ });
        t.notMatch(built.failure, CANARY);
      }
    });
  }

  await t.test('a URL that is also a folder on disk is left out, in a base that then builds', async (t) => {
    for (const entry of [url, `git::${url}`, url.toUpperCase()]) {
      const built = await build({
        [K]: { resources: ['a.yaml', '../base'] },
        'app/a.yaml': map('a'),
        'base/kustomization.yaml': { resources: [entry] },
        [`base/${entry}/kustomization.yaml`]: { resources: ['b.yaml'] },
        [`base/${entry}/b.yaml`]: map('b'),
      });
      t.same(names(built), ['a'], entry);
    }
    t.equal(connections, 0);
  });

  await t.test('a URL cannot be slipped into a config by a patch, a list or a merge key', async (t) => {
    const config = builtin('PatchTransformer', { path: url });
    const addPath = stringify([{ op: 'add', path: '/path', value: url }]);
    const patched = { resources: ['c.yaml'], patches: [{ target: { name: 'config' }, patch: addPath }] };
    for (const [files, failure] of [
      [
        { 'app/c/kustomization.yaml': patched, 'app/c/c.yaml': builtin('PatchTransformer') },
        /only lists them/,
      ],
      [{ 'app/c': { apiVersion: 'v1', kind: 'List', items: [config] } }, /plugins are never run/],
      [{ 'app/c': JSON.stringify(builtin('PatchTransformer', { '<<': { path: url } })) }, /quoted key <</],
    ])
      t.match(await build({ [K]: { transformers: ['c'] }, ...files }), { failure });
    t.equal(connections, 0);
  });

  await t.test('a chart is left out, however it is asked for', async (t) => {
    const chart = { name: 'chart', version: '1', repo: url };
    const generators = [stringify(builtin('HelmChartInflationGenerator', chart))];
    const files = { [K]: { resources: ['a.yaml'], helmCharts: [chart], generators }, 'app/a.yaml': map('a') };
    t.same(names(await build(files)), ['a']);
    t.equal(connections, 0);
  });
});

t.test('a plugin is never run', { skip }, async (t) => {
  const ran = join(scratch(), 'ran');
  const annotations = { 'config.kubernetes.io/function': 'exec: {path: ./plugin}' };
  const top = folderOf({
    [K]: { generators: ['g.yaml'] },
    'app/g.yaml': { apiVersion: 'example.com/v1', kind: 'Plugin', metadata: { name: 'g', annotations } },
    'app/plugin': `#!/bin/sh\ntouch ${ran}\n`,
  });
  chmodSync(join(top, 'app/plugin'), 0o755);
  t.match(await kustomize().build(folderTree(top, []), request()), { failure: /needs the plugin Plugin/ });
  t.notOk(existsSync(ran));
});

t.test('what cannot be built safely fails without running anything', async (t) => {
  const levels = Array.from({ length: 30 }, (_, i) => `  a${i + 1}: &a${i + 1} [*a${i}, *a${i}]`);
  const builder = standIn('exit 0');
  for (const [files, failure] of [
    [{ [K]: { fetchFrom: 'x' } }, /unknown field fetchFrom/],
    [{ [K]: { resources: 'a.yaml' } }, /a list is needed/],
    [{ [K]: { resources: [{ path: 'a.yaml' }] } }, /not a path/],
    [{ [K]: ['metadata:', '  a0: &a0 x', ...levels].join('\n') }, /does not parse/],
    [{ [K]: 'resources: &a [*a]' }, /does not parse/],
    [{ [K]: '', 'app/Kustomization': '' }, /in one folder/],
    [{ 'app/a.yaml': link('../../a.yaml') }, /not in the repository/],
  ])
    t.match(await builder.build(treeOf(files), request()), { failure });
  t.equal(builder.builds, 0);
});

t.test('a build is stopped at the limits of time and output', async (t) => {
  const tree = treeOf({ 'app/a.yaml': map('a') });
  const [slow, loud] = [
    standIn('exec /bin/sleep 300', { seconds: 0.2 }),
    standIn('exec /usr/bin/yes', { outputMiB: 1 }),
  ];
  t.same(await slow.build(tree, request()), { failure: 'kustomize took longer than the limit of 0.2 s' });
  t.same(await loud.build(tree, request()), { failure: 'kustomize wrote more than the limit of 1 MiB' });
});

const BOMB = [
  'data:',
  '  a0: &a0 [x]',
  ...Array.from({ length: 24 }, (_, i) => `  a${i + 1}: &a${i + 1} [*a${i}, *a${i}]`),
];

t.test('a listed file of endless aliases is refused before kustomize reads it', async (t) => {
  const builder = standIn('exit 0');
  const tree = treeOf({ 'app/a.yaml': stringify(map('a')) + BOMB.join('\n') });
  t.match(await builder.build(tree, request()), { failure: /app\/a.yaml: aliases expand past the limit/ });
  t.equal(builder.builds, 0);
});

t.test(
  'a build is stopped at the limit of memory',
  { skip: skip || process.platform !== 'linux' },
  async (t) => {
    const patches = [{ patch: stringify(map('a')) + BOMB.join('\n') }];
    const tree = treeOf({ [K]: { resources: ['a.yaml'], patches }, 'app/a.yaml': map('a') });
    const built = await builderOn(only('kustomize'), { memoryMiB: 200 }).build(tree, request());
    t.same(built, { failure: 'kustomize needs more than the limit of 200 MiB of memory' });
  },
);

t.test("a build is not given the job's secrets", async (t) => {
  process.env.DEPLOY_TOKEN = 'secret';
  const script = 'echo "{apiVersion: v1, kind: ConfigMap, token: x$DEPLOY_TOKEN}"';
  const built = await standIn(script).build(treeOf({ [K]: '' }), request());
  t.equal(built.objects[0].object.token, 'x');
});
