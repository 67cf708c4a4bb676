import { readFileSync } from 'node:fs';
import t from 'tap';
import { newAllowance, parseYaml } from '../../dist/gitops/files/yaml.js';
import { stringify } from 'yaml';
import { brief, findings } from '../support/check.js';
import { parseManifests } from '../support/install.js';

const [BASE, HEAD] = ['base', 'head'].map((side) =>
  readFileSync(new URL(`../samples/${side}/storage.yaml`, import.meta.url), 'utf8'),
);
const EXPECTED = ['error PolicyLocked backups', 'warning BucketPruned photos', 'warning BucketRetained logs'];
const items = parseManifests(HEAD);
const list = { apiVersion: 'v1', kind: 'List', items };
const utf16 = Buffer.from(`\uFEFF${HEAD.replaceAll('\n', '\r\n')}`, 'utf16le');
const beside = (text) => `${HEAD}---\n${text}`;

const LAX = 'apiVersion: v1\nkind: ConfigMap\ndata:\n  a: "one\n  two"\n  b: [\n  "c"\n  ]';

const FORMS = {
  'a BOM and CRLF': `\uFEFF${HEAD.replaceAll('\n', '\r\n')}`,
  'UTF-16': utf16,
  'UTF-16, big-endian': Buffer.from(utf16).swap16(),
  'UTF-16 with no BOM': utf16.subarray(2),
  'Latin-1 in a comment': Buffer.from(`# caf\xe9\n${HEAD}`, 'latin1'),
  'comments and empty documents': `# top\n---\n---\n# only a comment\n---\n${HEAD.replaceAll('---', '...\n--- # next')}---\n`,
  'a List': stringify(list),
  'a typed list whose items have no kind': `${stringify(items[0])}---\n${stringify({ apiVersion: items[1].apiVersion, kind: 'GarageBucketList', items: items.slice(1).map(({ metadata, spec }) => ({ metadata, spec })) })}`,
  'JSON indented with tabs': JSON.stringify(list, undefined, '\t'),
  'a JSON array': JSON.stringify(items),
  'JSON objects one after another': items.map((item) => JSON.stringify(item, undefined, 2)).join('\n'),
  'JSON objects with nothing between them': items
    .map((item) => JSON.stringify({ note: 'a \\"}{', ...item }))
    .join(''),
  'anchors and merge keys': `apiVersion: v1\nkind: List\nitems:
  - ${JSON.stringify(items[0])}
  - &bucket
    apiVersion: garage.rajsingh.info/v1beta1
    kind: GarageBucket
    metadata: &meta {name: backups, namespace: prod}
    spec: &spec {clusterRef: {name: garage}}
  - <<: *bucket
    metadata: {<<: *meta, name: logs}
    spec: {<<: *spec, deletionPolicy: Retain}`,
  'indentation that only kubectl allows, in other kinds': `${LAX}\n---\n${HEAD.replace('---', `---\n${LAX}\n---`)}---\n${LAX}`,
  'the same object twice': beside(stringify(items[1])),
  'unrelated YAML alongside': beside(
    '- a\n- b\n---\nhello\n---\nkey: !Ref other\nkey: twice\n---\nkind: Bucket\nsize: 3',
  ),
  'braces in a text': beside(
    'apiVersion: v1\nkind: ConfigMap\ndata:\n  a: "{{ $labels.name }}"\n  b: |\n    {{ end }}',
  ),
  'an unquoted false in the label': HEAD.replace(
    'name: logs',
    'name: logs\n  labels: {bucket-guard/protect: false}',
  ),
};
for (const [form, content] of Object.entries(FORMS)) {
  t.test(`the sample gives the same findings with ${form}`, async (t) =>
    t.same(brief(await findings(BASE, content)), EXPECTED),
  );
}

t.test('findings carry their file and line', async (t) => {
  for (const head of [HEAD, utf16]) {
    t.same(
      (await findings(BASE, head)).map(({ file, line }) => `${file}:${line}`),
      ['base.yaml:16', 'head.yaml:6', 'head.yaml:23'],
    );
  }
});

t.test('JSON objects that share a line are reported on that line', async (t) => {
  const [namespace, backups, logs] = items.map((item) => JSON.stringify(item));
  const found = await findings(BASE, `${namespace} ${backups}\n\n${namespace}${logs}`);
  t.same(
    found.map(({ file, line }) => `${file}:${line}`),
    ['base.yaml:16', 'head.yaml:1', 'head.yaml:3'],
  );
});

const bomb = (seed, use) =>
  Array.from({ length: 30 }, (_, i) => `a${i}: &a${i} ${i === 0 ? seed : use(`*a${i - 1}`)}`).join('\n');
const UNREADABLE = {
  'broken YAML': [HEAD.replace('name: logs', 'name: [logs'), /^head.yaml:1[89]: not valid YAML/],
  'broken YAML in another kind': [
    beside('apiVersion: v1\nkind: ConfigMap\ndata: [a\nb: c'),
    /not valid YAML/,
  ],
  'a key before a merge that sets it too': [
    `${HEAD}  <<: {deletionPolicy: Delete}\n`,
    /:24: .*put any << first/,
  ],
  'a misspelt kind': [HEAD.replace('GarageBucket', 'Garagebucket'), /:6: this may be a bucket/],
  'a spec that is a variable': [HEAD.replace(/spec:\n.*\n.*/, 'spec: ${SPEC}'), /:11: spec is not a map/],
  'a tab': [HEAD.replace('  name: logs', '\tname: logs'), /:18: .*tab characters/],
  'a no-break space': [HEAD.replace('kind: Namespace', 'kind:\u00a0Namespace'), /:2: .*no-break space/],
  'a Markdown fence': [`\`\`\`yaml\n${HEAD}\`\`\``, /:1: .*code fence/],
  'a missing ---': [HEAD.replace('---\n', ''), /:6: .*Put ---/],
  'a key twice': [`${HEAD}  deletionPolicy: Delete\n`, /:24: the key "deletionPolicy" stands twice/],
  'no name': [HEAD.replace('  name: logs\n', ''), /:17: .*no metadata.name/],
  'no apiVersion': [beside('kind: GarageBucket\nmetadata: {name: a}'), /:25: this may be a bucket/],
  'two definitions': [
    beside(stringify({ ...items[1], spec: {} })),
    /:25: GarageBucket prod\/backups is defined differently at head.yaml:6.*kustomize build/,
  ],
  'a template that parses': [
    HEAD.replace('name: logs', 'name: {{ .Values.name }}'),
    /:18: an unrendered template.*helm template/,
  ],
  'a quoted template': [HEAD.replace('Retain', '"{{ .Values.policy }}"'), /:23: an unrendered template/],
  'a template that does not parse': [`{{- if .Values.on }}\n${HEAD}{{- end }}`, /:1: an unrendered template/],
  'a template that may write anything': [
    '{{- range .Values.extra }}\n---\n{{ toYaml . }}\n{{- end }}',
    /an unrendered template/,
  ],
  'an alias bomb': [bomb('[]', (alias) => `[${alias}, ${alias}]`), /aliases expand past the limit/],
  'a merge bomb': [bomb('{}', (alias) => `{<<: [${alias}, ${alias}]}`), /aliases expand past the limit/],
  'an alias inside its own anchor': ['a: &a [*a]', /aliases expand past the limit/],
  'an alias from another document': ['a: &a 1\n---\nb: *a', /:3: .*unidentified alias/],
  'endless nesting': ['['.repeat(50_000), /not valid YAML/],
  'a binary file': [Buffer.from([31, 139, 8, 0, 0]), /not UTF-8 or UTF-16/],
};
for (const [what, [content, message]] of Object.entries(UNREADABLE)) {
  t.test(`${what} is never passed`, (t) => t.rejects(findings(BASE, content), { message }));
}

t.test('a template that plainly holds another kind is skipped', async (t) => {
  const template =
    '{{- if .Values.on }}\napiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: {{ .Release.Name }}\n{{- end }}';
  t.same(await findings(undefined, template), []);
  t.same(
    await findings(undefined, 'apiVersion: v1\nkind: Pod\nmetadata:\n  name: "{{ include "name" . }}-test"'),
    [],
  );
});

t.test('a file is refused once it has used up its allowance of mappings', async (t) => {
  const allowance = { ...newAllowance(), maps: 2 };
  t.same(parseYaml('- a: 1\n- a: 2', 1, allowance)[0].value, [{ a: 1 }, { a: 2 }]);
  t.throws(() => parseYaml('a: 3', 1, allowance), /limit of 750000 mappings/);
});
