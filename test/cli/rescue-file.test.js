import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import t from 'tap';
import { parse, parseAllDocuments, stringify } from 'yaml';
import { readObject } from '../../dist/model/read.js';
import { V1ALPHA1_ADOPTER } from '../../dist/providers/cosi-v1alpha1/adopter.js';
import { GARAGE_ADOPTER } from '../../dist/providers/garage/adopter.js';
import { planFromLeftover } from '../../dist/commands/rescue/leftovers.js';
import { quoted } from '../../dist/commands/rescue/plan.js';
import { parseRecord, saveRecord } from '../../dist/commands/rescue/record.js';
import * as c from '../support/cosi-v1alpha1/objects.js';
import * as o from '../support/objects.js';
import { ROOT, scratch } from '../support/processes.js';

const RELEASED = readFileSync(join(ROOT, 'test/fixtures/released.rescue.yaml'), 'utf8');
const read = (text) => parseRecord(text, 'saved.rescue.yaml', GARAGE_ADOPTER);

function saved() {
  const file = join(scratch(), 'new.rescue.yaml');
  const plan = read(RELEASED);
  const rules = [{ expirationDays: 365, filter: { prefix: 'tmp/' }, id: 'tmp', status: 'Disabled' }];
  saveRecord(
    file,
    o.merge({ ...plan, adopter: undefined }, { manifest: { spec: { lifecycle: { rules } } } }),
    plan.server,
  );
  return readFileSync(file, 'utf8');
}

/** The API server sorts a spec, so an ID that it already had comes first. */
function releasedWithIdFirst() {
  const manifest = parse(RELEASED);
  const spec = { bucketId: manifest.spec.bucketId, ...manifest.spec };
  return `${RELEASED.split('\n')[0]}\n${stringify({ ...manifest, spec }, { compat: 'yaml-1.1' })}`;
}

for (const [name, text] of [
  ['a released file', RELEASED],
  ['a released file of a bucket that had been adopted before', releasedWithIdFirst()],
  ['a new file', saved()],
]) {
  t.test(`${name} is read whole, and cut at any byte is refused or still whole`, async (t) => {
    const whole = read(text);
    t.same(whole.manifest, parse(text));
    t.same(read(text.replaceAll('\n', '\r\n')), whole, 'Windows line ends change nothing');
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
    const old = o.garageBucket('prod', 'data', o.asWritten, { spec });
    const moved = GARAGE_ADOPTER.place(old, { namespace: 'new', name: 'other' }, {});
    t.same(JSON.parse(JSON.stringify(moved.manifest.spec)), {
      clusterRef: { namespace: 'prod', name: 'garage' },
      deletionPolicy: 'Delete',
      globalAlias: 'data',
      keyPermissions: [shared],
    });
    t.match(moved.notes, [/keyPermissions/, /localAliases/]);
    t.same(GARAGE_ADOPTER.place(old, old.metadata, {}), { manifest: old, notes: [] });
  },
);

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
    for (const plan of plans) t.strictSame(plan.manifest.metadata.labels, kept);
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

t.test('a file with a Bucket and its claim is read whole or not at all', async (t) => {
  const file = join(scratch(), 'two.rescue.yaml');
  saveRecord(file, v1alpha1Plan(), 'https://cluster.example');
  const text = readFileSync(file, 'utf8');
  const open = (content) => parseRecord(content, 'two.rescue.yaml', V1ALPHA1_ADOPTER);
  const { manifest, claim } = open(text);
  t.same(
    [manifest, claim.manifest],
    parseAllDocuments(text).map((document) => document.toJS()),
  );
  t.same(open(text.replaceAll('\n', '\r\n')), open(text));
  const opens = (length) => {
    try {
      return Boolean(open(text.slice(0, length)));
    } catch {
      return false;
    }
  };
  t.same([...Array(text.length - 1).keys()].filter(opens), [], 'cut at any byte');
  t.throws(() => open(text.replace(/---\n[^#]*/, '')), /cut short/, 'without its claim');
  t.throws(() => open(text.replace('"version":2', '"version":3')), /saved by a later release/);
  t.throws(() => read(text), /not as rescue saved it/, 'as a GarageBucket');
  t.throws(() => parse(text, { logLevel: 'error' }), /multiple documents/, 'as version 1 was read');
});

t.test('a Bucket is named after its ID only for the drivers that look it up so', async (t) => {
  for (const [driverName, name] of [
    ['rook-ceph.ceph.objectstorage.k8s.io', 'the-id'],
    ['cosi.scality.com', 'the-id'],
    ['cosi.hpe.com', 'the-id'],
    ['seaweedfs.objectstorage.k8s.io', 'data'],
  ]) {
    const { manifest, claim } = v1alpha1Plan({ spec: { driverName }, status: { bucketID: 'the-id' } });
    t.same([manifest.metadata.name, claim.manifest.spec.existingBucketName], [name, name], driverName);
  }
});
