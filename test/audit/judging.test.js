// What `audit` makes of a bucket, with no cluster.
import t from 'tap';
import { toCsv } from '../../dist/commands/audit/csv.js';
import { failing } from '../../dist/commands/audit/enforcement.js';
import { itemOf } from '../../dist/commands/audit/items.js';
import { storageReader } from '../../dist/commands/audit/storage.js';
import { DEFAULT_POLICY } from '../../dist/config/default-policy.js';
import { parsePolicy } from '../../dist/config/policy-file.js';
import { withContext } from '../../dist/policy/evaluate.js';
import { allHolders } from '../../dist/policy/on-delete.js';
import * as c from '../support/cosi-v1alpha1/objects.js';
import { clusterOf, staleCluster } from '../support/judge.js';
import * as o from '../support/objects.js';
import * as s from '../support/storage.js';

const itemsIn = (source, policy) =>
  withContext({ source, policy: { ...DEFAULT_POLICY, ...policy }, now: Date.now() }, (context) =>
    allHolders(context).map((holder) => ({
      ...itemOf(holder, context),
      storage: storageReader(context)(holder),
    })),
  );
const itemFor = async (objects, policy) => (await itemsIn(clusterOf(objects), policy))[0];
const bucket = (name, ...changes) => o.garageBucket('prod', name, ...changes);

t.test('a confirmed Bucket with a protected access is refused, as the server refuses it', async (t) => {
  const confirmed = c.bucket('prod', 'data', c.drivenBy(c.PURGING), c.confirmed);
  const policy = { cosiDrivers: c.LISTED };
  t.has(await itemFor([confirmed, c.access('prod', 'data', o.protect)], policy), { onDelete: 'refused' });
  t.has(await itemFor([confirmed, c.access('prod', 'data')], policy), { onDelete: 'destroyed' });
});

t.test('a bucket with no current count is not called empty', async (t) => {
  const item = await itemFor([bucket('data', o.failing('no key'))]);
  t.has(item, { onDelete: 'blocked', counted: false, objectCount: null });
});

t.test('live approvals and exemptions are shown, and lapsed ones are not', async (t) => {
  const live = await itemFor([bucket('data', o.protect, o.approvedBy('bob'))]);
  t.has(live, { onDelete: 'destroyed', approvals: [{ object: 'GarageBucket prod/data', by: 'bob' }] });
  t.equal(Date.parse(live.approvals[0].until) - Date.parse(live.approvals[0].at), 24 * 3_600_000);
  const lapsed = await itemFor([bucket('data', o.protect, o.approvedBy('bob', 25 * 3_600_000))]);
  t.same([lapsed.onDelete, lapsed.approvals], ['refused', []]);
  const exempt = await itemFor([o.claim('prod', 'a', c.confirmed), o.cosiBucket('prod', 'a')], {
    protectByDefault: true,
  });
  t.has(exempt, { onDelete: 'destroyed', exemptBy: ['BucketClaim prod/a'] });
});

t.test('so are the approvals on what a bucket stands on, and on its keys', async (t) => {
  const bob = o.approvedBy('bob');
  const { storage } = await itemFor([
    bucket('data', o.full),
    o.namespace('prod', bob),
    o.garageCluster('prod', 'garage', s.confirmed),
    s.statefulSet('prod', 'garage-0', bob),
    s.volume('prod', 'disk', o.approvedBy('bob', 25 * 3_600_000)),
    o.garageKey('prod', 'app', s.opening('data'), bob),
  ]);
  t.same(storage.confirmedOn, ['GarageCluster prod/garage', 'Namespace prod', 'StatefulSet prod/garage-0']);
  t.same(
    storage.approvals.map(({ object }) => object),
    ['Namespace prod', 'StatefulSet prod/garage-0', 'GarageKey prod/app'],
  );
});

t.test('--fail-on counts a refused bucket wherever the guard was not seen to enforce', async (t) => {
  const stored = [
    bucket('empty'),
    bucket('full', o.full),
    bucket('kept', o.retain, o.protect),
    bucket('ledger', o.protect),
  ];
  const items = await itemsIn(clusterOf(stored));
  const names = (level, unconfirmed) =>
    failing({ items, gaps: [] }, level, { unconfirmed }).map(({ name }) => name);
  t.same(names('destroyed', []), ['empty']);
  t.same(names('blocked', []), ['empty', 'full']);
  t.same(names('destroyed', ['prod']), ['empty', 'ledger']);
});

t.test('what cannot be read has no answer', async (t) => {
  const [item] = await itemsIn(staleCluster(['BucketClaim'], [o.cosiBucket('prod', 'data')]));
  t.has(item, { onDelete: null, fate: 'unknown', protection: null });
});

t.test('the CSV has a column for each label, and says when nothing enforces', async (t) => {
  const items = [{ ...(await itemFor([bucket('data')])), labels: { team: '=a' } }];
  const audit = { items, leftovers: [], gaps: [] };
  const [head, row] = toCsv(audit, { source: 'file' }, { installed: false }, ['team']).split('\n');
  t.same(
    [head, row].map((line) => line.split(',').slice(-2)),
    [
      ['enforced', 'label:team'],
      ['false', "'=a"],
    ],
  );
});

t.test('a Helm values file gives its policy', async (t) => {
  const values = 'replicaCount: 3\npolicy:\n  protectByDefault: true\n';
  t.equal(parsePolicy(values, 'values.yaml').protectByDefault, true);
  t.equal(parsePolicy('bucket-guard:\n  policy:\n    mode: warn\n', 'values.yaml').mode, 'warn');
  t.throws(() => parsePolicy(`${values}  mode: strict\n`, 'values.yaml'), /values.yaml:4: mode must be/);
});
