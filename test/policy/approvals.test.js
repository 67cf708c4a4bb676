// Approvals: who may give one, what the guard stamps, what one lets through, and unprotect: two-person.
import jsonPatch from 'fast-json-patch';
import t from 'tap';
import * as c from '../support/cosi-v1alpha1/objects.js';
import { clusterOf, judge, repair, staleCluster, table } from '../support/judge.js';
import { commandsIn } from '../support/kubectl.js';
import * as o from '../support/objects.js';
import * as s from '../support/storage.js';

const HOUR = 3_600_000;
const [WHY, BY, AT] = ['approve', 'approved-by', 'approved-at'].map((name) => `bucket-guard/${name}`);
const annotated = (annotations) => ({ metadata: { annotations } });
const optOut = { metadata: { labels: { 'bucket-guard/protect': 'false' } } };
const bucket = (...changes) =>
  o.garageBucket('prod', 'data', { metadata: { uid: 'u', resourceVersion: '1' } }, ...changes);
const among = (...objects) => ({ cluster: clusterOf(objects, ['alice', 'bob']) });
const twoPerson = (...objects) => ({ unprotect: 'two-person', ...among(...objects) });
const { approvedBy } = o;

/** The annotations that are stored once the mutator and then the validator have had the review. */
async function admitted(review, settings) {
  const { patch = [] } = await repair(review, settings);
  const object = jsonPatch.applyPatch(structuredClone(review.request.object), patch, true).newDocument;
  const { outcome } = await judge({ ...review, request: { ...review.request, object } }, settings);
  return { outcome, ...object.metadata.annotations };
}

t.test('the guard stamps an approval with who gave it and when', async (t) => {
  const stored = await admitted(o.updating(bucket(o.protect), annotated({ [WHY]: 'ticket 7', [BY]: 'bob' })));
  t.has(stored, { outcome: 'warned Approved', [WHY]: 'ticket 7', [BY]: 'alice' });
  t.ok(Math.abs(Date.parse(stored[AT]) - Date.now()) < 60_000);
});

t.test('no write renews, moves or forges the stamps', async (t) => {
  const old = bucket(approvedBy('bob', 5 * HOUR));
  const kept = { outcome: 'allowed', ...old.metadata.annotations };
  const fresh = approvedBy('carol').metadata.annotations;
  const after = (change, stored = old, options) => admitted(o.updating(stored, annotated(change), options));
  t.same(await after({ [WHY]: kept[WHY] }), kept, 'the same reason again');
  t.same(await after({ [WHY]: `${kept[WHY]} ` }), { ...kept, [WHY]: `${kept[WHY]} ` }, 'or with a space');
  t.same(await after({ [BY]: null, [AT]: null }), kept, 'a replace that drops them');
  t.same(await after({ [BY]: fresh[BY], [AT]: fresh[AT] }), kept, 'new stamps');
  t.same(await after({ [WHY]: null }), { outcome: 'allowed' }, 'they go with the approval');
  t.same(await after({ [BY]: 'bob', [AT]: fresh[AT] }, bucket()), { outcome: 'allowed' }, 'stamps alone');
  const unstamped = { outcome: 'allowed', [WHY]: fresh[WHY] };
  t.same(await after(fresh, bucket(), { user: o.OPERATOR }), unstamped, "a controller's copy");
  t.same(await admitted(o.creating(bucket(annotated(fresh)))), unstamped, 'a restored backup');
  t.has(await after({ [WHY]: 'another reason' }), { [BY]: 'alice' }, 'a new reason is a new approval');
});

t.test("stamps that were written while a volume lacked the operator's labels are dropped", async (t) => {
  const noCluster = { metadata: { labels: { 'garage.rajsingh.info/cluster': null } } };
  for (const make of [s.volume, s.statefulSet])
    for (const hidden of [s.someoneElses, s.ofNode('gateway'), noCluster]) {
      const relabelling = o.updating(make('prod', 'disk', hidden, approvedBy('bob')), s.ofNode('storage'));
      t.same(await admitted(relabelling), { outcome: 'allowed', [WHY]: 'it is not needed' });
      t.equal((await judge(relabelling)).outcome, 'denied UnprotectNotAuthorized');
    }
});

t.test('a user who lacks the verb is given the approval that would let the change through', async (t) => {
  const expiry = { spec: { lifecycle: { rules: [{ id: 'all', expirationDays: 1 }] } } };
  const [garage, node] = [o.garageCluster('prod', 'garage'), s.statefulSet('prod', 'garage-0')];
  const ledger = bucket(o.protect);
  for (const [unprotect, edited, edit, place] of [
    ['authorized', ledger, expiry, ledger],
    ['two-person', ledger, expiry, ledger],
    ['two-person', garage, s.drains, garage],
    ['two-person', node, s.withItsVolumes, garage],
  ]) {
    const tried = (asStored) =>
      judge(o.updating(asStored(edited), edit, { user: 'carol' }), {
        unprotect,
        ...among(...[garage, ledger].map(asStored)),
      });
    const { text } = await tried((object) => object);
    t.match(commandsIn(text).at(-1), new RegExp(`patch ${o.resourceOf(place).resource}.*${WHY}`));
    t.ok((await tried((object) => (object === place ? o.merge(object, approvedBy('bob')) : object))).allowed);
  }
});

t.test('where the mutator was skipped, the validator refuses what it would have corrected', async (t) => {
  const forged = 'denied UnprotectNotAuthorized';
  const old = bucket(approvedBy('bob', 5 * HOUR));
  const onlyProd = { mode: 'warn', namespaces: [{ match: ['payments'], mode: 'enforce' }] };
  table(t, [
    ['a create with stamps', o.creating(old), forged],
    ["another user's name", o.updating(bucket(), approvedBy('bob')), forged],
    ['a time in the future', o.updating(bucket(), approvedBy('alice', -HOUR)), forged],
    ['a later time', o.updating(old, approvedBy('bob')), forged],
    ['a new reason under the old stamps', o.updating(old, annotated({ [WHY]: 'new' })), forged],
    ['an approval with no stamps', o.updating(bucket(), annotated({ [WHY]: 'new' })), forged],
    [
      "a namespace's status",
      o.updating(o.namespace('prod'), approvedBy('bob'), { subResource: 'status' }),
      forged,
    ],
    [
      'on a storage cluster in a namespace that only warns, if another enforces',
      o.creating(o.garageCluster('prod', 'garage', approvedBy('bob'))),
      forged,
      onlyProd,
    ],
    ['taking the approval away is no forgery', o.updating(old, annotated({ [WHY]: null })), 'allowed'],
  ]);
});

t.test('approving takes the verb, unless the policy says anyone, and a real reason', async (t) => {
  const approve = (user, why = 'ticket 7') =>
    o.updating(bucket(o.protect), annotated({ [WHY]: why }), { user });
  for (const unprotect of ['authorized', 'two-person']) {
    const settings = { ...among(), unprotect };
    t.has(await admitted(approve('bob'), settings), { outcome: 'warned Approved' });
    t.has(await admitted(approve('carol'), settings), { outcome: 'denied UnprotectNotAuthorized' });
  }
  t.has(await admitted(approve('carol'), among()), { outcome: 'warned Approved' });
  for (const why of ['YOUR REASON', 'x'.repeat(1025)])
    t.has(await admitted(approve('bob', why), among()), { outcome: 'denied ApprovalRequired' });
});

t.test('a live approval counts as the label false', async (t) => {
  const remove = (...changes) => o.deleting(bucket(o.protect, ...changes));
  const [claim, cosi] = [o.claim('prod', 'data', o.protect), o.cosiBucket('prod', 'data', approvedBy('bob'))];
  const purged = c.bucket('prod', 'data', c.drivenBy(c.PURGING));
  const refused = 'denied DeleteProtected';
  table(t, [
    ['whatever the label says', remove(approvedBy('alice')), 'allowed'],
    [
      'under protectByDefault',
      o.deleting(bucket(approvedBy('alice'))),
      'allowed',
      { protectByDefault: true },
    ],
    ['in a cascade', o.deleting(o.namespace('prod')), 'allowed', among(bucket(o.protect, approvedBy('bob')))],
    ['on a namespace', o.deleting(o.namespace('prod', o.protect, approvedBy('bob'))), 'allowed', among()],
    [
      'for a driver that purges',
      o.deleting(c.claim('prod', 'data', approvedBy('bob'))),
      'allowed',
      { ...among(purged), cosiDrivers: c.LISTED },
    ],
    ['just before it lapses', remove(approvedBy('alice', 23.9 * HOUR)), 'allowed'],
    ['not once it has lapsed', remove(approvedBy('alice', 24.1 * HOUR)), refused],
    [
      'not past a shorter approvalLasts',
      remove(approvedBy('alice', 2 * HOUR)),
      refused,
      { approvalLasts: HOUR },
    ],
    ['not before its time', remove(approvedBy('alice', -HOUR)), refused],
    ['not without its stamps', remove(annotated({ [WHY]: 'restored' })), refused],
    ['not without its reason', remove(approvedBy('bob'), annotated({ [WHY]: null })), refused],
    ["not against another object's label", o.deleting(cosi), refused, among(claim, cosi)],
    [
      'not on what a namespace holds',
      o.deleting(o.namespace('prod', approvedBy('bob'))),
      refused,
      among(bucket(o.protect)),
    ],
  ]);
});

t.test('two-person needs a live approval by another user', async (t) => {
  const [own, others] = ['alice', 'bob'].map((user) => bucket(o.protect, approvedBy(user)));
  const expiry = { spec: { lifecycle: { rules: [{ id: 'all', expirationDays: 1 }] } } };
  const required = 'denied ApprovalRequired';
  const by = (user) => ({ user });
  const going = o.namespace('prod', o.terminating);
  const MANAGER = by('system:kube-controller-manager');
  table(t, [
    ['a delete with no approval', o.deleting(bucket(o.protect)), required, twoPerson()],
    ['a delete by the approver', o.deleting(own), required, twoPerson()],
    ['a delete by another user', o.deleting(others), 'allowed', twoPerson()],
    ['lifting the label with no approval', o.updating(bucket(o.protect), o.unprotect), required, twoPerson()],
    ['lifting the label as the approver', o.updating(own, optOut), required, twoPerson()],
    [
      'lifting the label in the write that approves',
      o.updating(bucket(o.protect), o.merge(approvedBy('alice'), optOut)),
      required,
      twoPerson(),
    ],
    [
      'lifting the label as another user',
      o.updating(others, optOut),
      'warned ProtectionRemoved',
      twoPerson(),
    ],
    [
      'lifting it still takes the verb',
      o.updating(others, optOut, by('carol')),
      'denied UnprotectNotAuthorized',
      twoPerson(),
    ],
    [
      'opting out of the default',
      o.updating(bucket(), optOut),
      required,
      { ...twoPerson(), protectByDefault: true },
    ],
    [
      'creating a bucket that opts out',
      o.creating(o.garageBucket('prod', 'new', optOut)),
      required,
      { ...twoPerson(), protectByDefault: true },
    ],
    ['an expiry by the approver', o.updating(own, expiry), required, twoPerson()],
    [
      "a cascade by one bucket's approver",
      o.deleting(o.namespace('prod')),
      required,
      twoPerson(others, o.garageBucket('prod', 'more', o.protect, approvedBy('alice'))),
    ],
    ['a cascade by nobody who approved', o.deleting(o.namespace('prod')), 'allowed', twoPerson(others)],
    ['the garbage collector', o.deleting(others, by(o.GARBAGE_COLLECTOR)), required, twoPerson()],
    [
      'the garbage collector under its shared name',
      o.deleting(others, MANAGER),
      required,
      twoPerson(o.namespace('prod')),
    ],
    ['the namespace controller under that name', o.deleting(others, MANAGER), 'allowed', twoPerson(going)],
    ['the namespace controller', o.deleting(others, by(o.NAMESPACE_CONTROLLER)), 'allowed', twoPerson()],
    [
      'a label false from before',
      o.deleting(bucket(optOut)),
      'allowed',
      { ...twoPerson(), protectByDefault: true },
    ],
    [
      'a namespace whose buckets cannot be read',
      o.deleting(o.namespace('prod')),
      'denied NotChecked',
      { unprotect: 'two-person', cluster: staleCluster(['GarageBucket']) },
    ],
  ]);
});

t.test('a refusal that an approval would lift prints the command', async (t) => {
  for (const unprotect of ['anyone', 'authorized', 'two-person']) {
    const { text } = await judge(o.deleting(o.namespace('prod')), { ...among(bucket(o.protect)), unprotect });
    t.match(
      commandsIn(text).at(-1),
      /patch garagebuckets\S+ data .*"bucket-guard\/approve":"YOUR REASON"/,
      unprotect,
    );
  }
  const { text } = await judge(o.deleting(bucket(o.protect, approvedBy('alice'))), twoPerson());
  t.match(text, /have another user.* or is your own/);
});
