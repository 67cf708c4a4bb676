// A file that cannot concern a bucket never stops the check, and one that can is never passed over.
import { appendFileSync, mkdirSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { FILE_LIMIT } from '../../dist/gitops/files/file.js';
import { SIGNS } from '../../dist/gitops/files/traits.js';
import { checkTexts, yamlOf } from '../support/check.js';
import * as o from '../support/objects.js';
import { check } from '../support/pipelines.js';
import { scratch, scratchFile } from '../support/processes.js';

const BUCKET = yamlOf(o.garageBucket('prod', 'data', o.asWritten));
const FOUND = 1;
const GARAGE = 'apiVersion: garage.rajsingh.info/v1beta1';
// A folder that is named twice is plain manifests, and not a repository's top.
const plainly = (...paths) => check({ paths: [...paths, ...paths] });
const read = async (...paths) => (await plainly(...paths)).checked;
const piped = (text) => checkTexts(undefined, text, {}, 'piped');

function besideBucket(content) {
  const folder = scratch();
  const [bucket, other] = ['bucket.yaml', 'other.yaml'].map((name) => join(folder, name));
  writeFileSync(bucket, BUCKET);
  writeFileSync(other, content);
  return { folder, bucket, other };
}

const UNRELATED = {
  'JSON with comments': '{\n  // tabs\n  "editor.tabSize": 2 "a": [\n}',
  'a broken ConfigMap': 'apiVersion: v1\nkind: ConfigMap\ndata: [a\nb: c',
  'a broken GarageKey': `${GARAGE}\nkind: GarageKey\nspec: [a\nb: c`,
  "a broken Bucket of Flux's": 'apiVersion: source.toolkit.fluxcd.io/v1\nkind: Bucket\nspec: [a\nb: c',
  'a broken role that names the group':
    'kind: Role\nrules: [{apiGroups: [garage.rajsingh.info], resources: [garagebuckets]',
  'templated values': 'image: {{ image }}\n{% if a %}\nb: c\n{% endif %}',
  'an alias inside its own anchor': 'a: &a [*a]',
  'a binary file': Buffer.from([31, 139, 8, 0, 0]),
};
for (const [what, content] of Object.entries(UNRELATED)) {
  t.test(`${what} does not stop the check, in a folder or named`, async (t) => {
    const { folder, bucket, other } = besideBucket(content);
    t.same([await read(folder), await read(bucket, other)], [FOUND, FOUND]);
  });
}

const SUSPECT = {
  'a broken bucket': `${BUCKET}  a: [`,
  'a bucket with no apiVersion': 'kind: Bucket\nmetadata: {name: a}',
  'a bucket with no kind': `${GARAGE}\nmetadata: {name: a}`,
  'a templated kind in our group': `${GARAGE}\nkind: {{ .kind }}\nmetadata: {name: a}`,
  'a bucket among NUL bytes': `${BUCKET}\0\0`,
  'a broken guarded CRD': `${yamlOf(o.crd('garagebuckets.garage.rajsingh.info'))}a: [`,
};
for (const [what, content] of Object.entries(SUSPECT)) {
  t.test(`${what} stops the check, even in a folder`, async (t) =>
    t.rejects(read(besideBucket(content).folder), /other\.yaml/),
  );
}

t.test('a bucket is seen however its kind is written', async (t) => {
  for (const kind of [
    '"GarageBucket"',
    '!!str GarageBucket',
    '*k',
    '>-\n  GarageBucket',
    '"Garage\\x42ucket"',
  ])
    t.ok(SIGNS.bucket(`${GARAGE}\nkind: ${kind}\n`), kind);
});

t.test(
  'a template that may write anything is refused when named or piped, and noted in a folder',
  async (t) => {
    for (const template of [
      '{{ include "all" . }}',
      '{{- range .Values.extra }}\n---\n  {{ toYaml . }}\n{{- end }}',
    ]) {
      const { folder, bucket, other } = besideBucket(template);
      await t.rejects(read(bucket, other), /an unrendered template/);
      await t.rejects(piped(template), /an unrendered template/);
      t.match((await plainly(folder)).notes, [`Skipped ${other}`]);
    }
  },
);

t.test('the output of a render that failed is refused', async (t) => {
  await t.rejects(piped('Error: chart not found'), /empty input/);
  await t.rejects(
    piped('apiVersion: v1\nkind: Secret\n---\napiVersion: v1\nkind: Pod\nspec: ['),
    /not valid YAML/,
  );
});

t.test('a Namespace is read, on its own line, from a file whose other documents are broken', async (t) => {
  const { folder } = besideBucket(`a: [\n---\n${yamlOf(o.namespace('prod', o.protect))}`);
  const { findings } = await check({ paths: [join(folder, 'bucket.yaml')], base: [folder] });
  t.match(
    findings.find(({ kind }) => kind === 'Namespace'),
    { line: 3 },
  );
});

t.test('large input with no bucket is not parsed', async (t) => {
  // Parsing would refuse its end.
  const large = `{"apiVersion": "v1", "kind": "ConfigMap", "data": [${'1,'.repeat(2 ** 20)}`;
  t.equal((await piped(large)).checked, 0);
  t.same(await read(scratchFile('large.json', large)), 0);
});

t.test('a file past the limit stops the check only if a bucket is somewhere in it', async (t) => {
  const { folder, bucket, other } = besideBucket('');
  truncateSync(other, FILE_LIMIT + 1);
  t.same([await read(folder), await read(bucket, other)], [FOUND, FOUND]);
  appendFileSync(other, BUCKET);
  await t.rejects(read(folder), /limit of 32 MiB/);
});

t.test('a link that leads nowhere does not stop the check', async (t) => {
  const { folder } = besideBucket('');
  symlinkSync('absent', join(folder, 'link.yaml'));
  t.same(await read(folder), FOUND);
});

t.test('a folder whose name is not UTF-8 is read', { skip: process.platform !== 'linux' }, async (t) => {
  const top = scratch();
  const latin1 = (path) => Buffer.concat([Buffer.from(top), Buffer.from(path, 'latin1')]);
  mkdirSync(latin1('/caf\xe9'));
  writeFileSync(latin1('/caf\xe9/\xff.yaml'), BUCKET);
  t.same(await read(top), FOUND);
});
