import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import t from 'tap';
import { parse, parseAllDocuments, stringify } from 'yaml';
import { readObject } from '../../dist/model/read.js';
import { V1ALPHA1_ADOPTER } from '../../dist/providers/cosi-v1alpha1/adopter.js';
import { parsePlan, savePlan } from '../../dist/commands/rescue/file.js';
import { recordedIn } from '../../dist/commands/rescue/leftovers.js';
import { planFrom, planOf } from '../../dist/commands/rescue/plan.js';
import { quoted } from '../../dist/commands/rescue/refusal.js';
import { moved } from '../../dist/commands/rescue/move.js';
import * as c from '../support/cosi-v1alpha1/objects.js';
import * as o from '../support/objects.js';
import { ROOT, scratch } from '../support/processes.js';

const RELEASED = readFileSync(join(ROOT, 'test/fixtures/released.rescue.yaml'), 'utf8');
const VERSION_1 = readFileSync(join(ROOT, 'test/fixtures/version-1.rescue.yaml'), 'utf8');
const VERSION_2 = readFileSync(join(ROOT, 'test/fixtures/version-2.rescue.yaml'), 'utf8');
const read = (text) => parsePlan(text, 'saved.rescue.yaml');
const planFromLeftover = (leftover) => planFrom(...recordedIn(leftover));
const manifestsOf = ({ parts }) => parts.map(({ manifest }) => manifest);
const EMPTY_CLUSTER = { find: async () => undefined };

function textOf(plan) {
  const file = join(scratch(), 'new.rescue.yaml');
  savePlan({ ...plan, origin: 'object', file }, 'https://cluster.example');
  return readFileSync(file, 'utf8');
}

const releasedWith = (change) => planOf(read(RELEASED), [o.merge(parse(RELEASED), change)]);

function saved() {
  const rules = [{ expirationDays: 365, filter: { prefix: 'tmp/' }, id: 'tmp', status: 'Disabled' }];
  return textOf(releasedWith({ spec: { lifecycle: { rules } } }));
}

/** The API server sorts a spec, so an ID that it already had comes first. */
function releasedWithIdFirst() {
  const manifest = parse(RELEASED);
  const spec = { bucketId: manifest.spec.bucketId, ...manifest.spec };
  return `${RELEASED.split('\n')[0]}\n${stringify({ ...manifest, spec }, { compat: 'yaml-1.1' })}`;
}

for (const [name, text] of [
  ['a file of 0.1.0', RELEASED],
  ['a file of 0.2.0', VERSION_1],
  ['a file of 0.1.0 of a bucket that had been adopted before', releasedWithIdFirst()],
  ['a new file', saved()],
]) {
  t.test(`${name} is read whole, and cut at any byte is refused or still whole`, async (t) => {
    const whole = read(text);
    t.same(manifestsOf(whole), [parse(text)]);
    t.same(read(text.replaceAll('\n', '\r\n')), whole, 'Windows line ends change nothing');
    for (const variant of [`---\n${text}`, `\n# mine\n---\n${text}---\n`, `${text}...\n# mine\n`])
      t.same(read(variant), whole, 'nor do document marks and comments');
    const wrong = [...text].flatMap((_, length) => {
      try {
        return isDeepStrictEqual(read(text.slice(0, length)), whole) ? [] : [length];
      } catch (error) {
        return error.message.startsWith('saved.rescue.yaml is cut short') ? [] : [length];
      }
    });
    t.same(wrong, []);
  });
}

t.test(
  'a bucket that moves keeps its cluster and alias, and loses the keys of its old namespace',
  async (t) => {
    const shared = { keyRef: { namespace: 'apps', name: 'reader' } };
    const spec = {
      keyPermissions: [{ keyRef: { name: 'app' } }, shared],
      localAliases: [{ keyRef: 'app', alias: 'a' }],
    };
    const old = releasedWith({ spec: { ...spec, globalAlias: null, quotas: null } });
    const next = await moved(old, { namespace: 'new', name: 'other' }, EMPTY_CLUSTER);
    t.same(JSON.parse(JSON.stringify(next.home.manifest.spec)), {
      bucketId: old.bucket.adoptedId,
      clusterRef: { namespace: 'prod', name: 'garage' },
      deletionPolicy: 'Retain',
      globalAlias: 'released',
      keyPermissions: [shared],
    });
    t.match(next.notes, [/keyPermissions/, /localAliases/]);
    t.same(await moved(old, old.home, EMPTY_CLUSTER), old);
  },
);

t.test('a copy elsewhere loses the marks by which the old pipeline would prune it', async (t) => {
  const labels = {
    'app.kubernetes.io/instance': 'shop',
    'app.kubernetes.io/managed-by': 'Helm',
    'kustomize.toolkit.fluxcd.io/name': 'apps',
    'kustomize.toolkit.fluxcd.io/namespace': 'flux-system',
    'helm.toolkit.fluxcd.io/name': 'shop',
  };
  const kept = { 'kustomize.toolkit.fluxcd.io/prune': 'disabled' };
  const annotations = {
    ...kept,
    'argocd.argoproj.io/tracking-id': 'shop:x',
    'meta.helm.sh/release-name': 'shop',
  };
  const old = releasedWith({ metadata: { labels, annotations } });
  t.has(old.home.manifest.metadata, { labels, annotations }, 'in place it keeps them');
  const to = { namespace: 'new', name: 'other' };
  const next = await moved(old, to, EMPTY_CLUSTER);
  t.strictSame(next.home.manifest.metadata, { ...to, labels: { team: 'on' }, annotations: kept });
  t.match(next.notes, [/tracking labels/]);
});

t.test('an approval is dropped from an old file and from an old Leftover', async (t) => {
  const annotations = {
    note: 'kept',
    'bucket-guard/approve': 'why',
    'bucket-guard/approved-by': 'bob',
    'bucket-guard/approved-at': '2026-01-01T00:00:00Z',
  };
  const manifest = o.merge(parse(RELEASED), { metadata: { annotations } });
  const spec = { object: { ...manifest, ...manifest.metadata }, bucketId: manifest.spec.bucketId, manifest };
  const plans = [
    read(`${RELEASED.split('\n')[0]}\n${stringify(manifest, { compat: 'yaml-1.1' })}`),
    read(VERSION_2.replaceAll('note: kept', 'note: kept\n    bucket-guard/approve: why')),
    planFromLeftover({ name: 'old', phase: 'Released', spec }),
  ];
  for (const { home } of plans) t.strictSame(home.manifest.metadata.annotations, { note: 'kept' });
});

t.test('a file that was edited is refused with what is wrong in it', async (t) => {
  for (const [from, to, flaw] of [
    ['  name: data\n', '', /a manifest has no name/],
    ['  namespace: prod', '\tnamespace: prod', /line 6 is not valid YAML/],
    ['deletionPolicy: Retain', 'deletionPolicy: Delete', /does not adopt a bucket with Retain/],
    ['kind: GarageBucket', 'kind: Secret', /no known kind/],
  ])
    t.throws(() => read(VERSION_1.replace(from, to)), flaw);
});

t.test('a long operator error shows that it was cut, and keeps its cause', async (t) => {
  t.match(
    quoted(`reconcile: ${'wrapped:\n'.repeat(500)}connection refused`),
    /^reconcile: .{1,900}\.\.\..{1,300}connection refused$/,
  );
});

t.test('a label that lifted protection is dropped from an old file and from an old Leftover', async (t) => {
  for (const [value, kept] of [
    ['false', { team: 'a' }],
    ['true', { team: 'a', 'bucket-guard/protect': 'true' }],
  ]) {
    const manifest = parse(RELEASED);
    manifest.metadata.labels = { team: 'a', 'bucket-guard/protect': value };
    const object = { apiVersion: manifest.apiVersion, kind: manifest.kind, ...manifest.metadata };
    const spec = { object, bucketId: manifest.spec.bucketId, manifest };
    const plans = [
      read(`${RELEASED.split('\n')[0]}\n${stringify(manifest, { compat: 'yaml-1.1' })}`),
      planFromLeftover({ name: 'old', phase: 'Released', spec }),
    ];
    for (const plan of plans) t.strictSame(plan.home.manifest.metadata.labels, kept);
  }
});

function v1alpha1Plan(...changes) {
  const { type } = V1ALPHA1_ADOPTER;
  const stored = c.bucket('prod', 'data', ...changes);
  const bucket = readObject(type, stored);
  const spec = {
    object: { apiVersion: stored.apiVersion, kind: 'Bucket', name: 'data' },
    claim: stored.spec.bucketClaim,
    bucketId: bucket.bucketId,
    manifest: type.adoption(bucket, stored),
  };
  return { ...planFromLeftover({ name: 'old', phase: 'Released', spec }), old: bucket };
}

for (const [name, text] of [
  ['a released', VERSION_2],
  ['a new', textOf(v1alpha1Plan())],
])
  t.test(`${name} file with a Bucket and its claim is read whole or not at all`, async (t) => {
    t.same(
      manifestsOf(read(text)),
      parseAllDocuments(text).map((document) => document.toJS()),
    );
    const bucketName = /existingBucketName: (.*)/.exec(text)[1];
    t.has(read(text), {
      old: { name: bucketName },
      oldClaim: { namespace: 'prod', name: 'data', bucketName },
    });
    t.same(read(text.replaceAll('\n', '\r\n')), read(text));
    const opens = (length) => {
      try {
        return Boolean(read(text.slice(0, length)));
      } catch {
        return false;
      }
    };
    t.same([...Array(text.length - 1).keys()].filter(opens), [], 'cut at any byte');
    t.throws(() => read(text.replace(/---\n[^#]*/, '')), /cut short/, 'without its claim');
    t.throws(() => read(text.replace('"version":2', '"version":3')), /saved by a later release/);
    t.throws(() => read(text.replace('kind: Bucket\n', 'kind: Secret\n')), /not as rescue saved it/);
    t.throws(() => parse(text, { logLevel: 'error' }), /multiple documents/, 'as version 1 was read');
  });

t.test('a Bucket is named after its ID only for the drivers that look it up so', async (t) => {
  for (const [driverName, name] of [
    ['rook-ceph.ceph.objectstorage.k8s.io', 'the-id'],
    ['cosi.scality.com', 'the-id'],
    ['cosi.hpe.com', 'the-id'],
    ['seaweedfs.objectstorage.k8s.io', 'data'],
  ]) {
    const [manifest, claim] = manifestsOf(
      v1alpha1Plan({ spec: { driverName }, status: { bucketID: 'the-id' } }),
    );
    t.same([manifest.metadata.name, claim.spec.existingBucketName], [name, name], driverName);
  }
});
