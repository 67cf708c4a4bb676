// What status and explain say of an object, on a cluster that is only a list of objects.
import t from 'tap';
import { diagnose } from '../../dist/commands/diagnose/diagnosis.js';
import { chainOf, factsOf as shownFacts } from '../../dist/commands/explain/chain.js';
import { ifDeleted } from '../../dist/commands/explain/if-deleted.js';
import { otherHolder, sharingHindrance } from '../../dist/commands/rescue/hindrances.js';
import { DEFAULT_POLICY } from '../../dist/config/default-policy.js';
import { spell } from '../../dist/messages/commands.js';
import { renderRemedies } from '../../dist/messages/render.js';
import { withContext } from '../../dist/policy/evaluate.js';
import { allHolders, forecastDelete, onDelete } from '../../dist/policy/on-delete.js';
import * as c from '../support/cosi-v1alpha1/objects.js';
import { clusterOf, factsOf, staleCluster } from '../support/judge.js';
import * as b from '../support/obc/objects.js';
import * as o from '../support/objects.js';

const policy = { ...DEFAULT_POLICY, cosiDrivers: [o.DRIVER, ...c.LISTED], obcProvisioners: b.LISTED };
const PROD = [o.namespace('prod'), o.garageCluster('prod', 'garage')];

/** The first object is the one that is asked about. */
function about(objects, read, source = clusterOf([...PROD, ...objects])) {
  return withContext({ policy, source, now: Date.now() }, (context) =>
    read(context.view.get(factsOf(objects[0])), context),
  );
}

async function said(objects, source) {
  const { state, step, remedies, next } = await about(objects, diagnose, source);
  return { state, step, text: renderRemedies(remedies), next: next.map((one) => spell(one)).join('\n') };
}

const bucket = (...changes) => o.garageBucket('prod', 'data', ...changes);
const blocked = bucket(o.terminating, o.full);
const obc = (...changes) => b.claim('prod', 'data', ...changes);
const ob = (...changes) => b.bucket('prod', 'data', ...changes);
const STANDARD = b.storageClass('standard');
const only = (...finalizers) => ({ metadata: { finalizers } });

for (const [sentence, objects, expected] of [
  [
    'a full bucket is told to retain first, and can be emptied',
    [blocked],
    { state: 'Blocked', step: /^empty it, or switch it to Retain$/, next: /"Retain"/, text: /GarageKey/ },
  ],
  [
    'a bucket that another holder keeps is never told to be emptied',
    [blocked, o.garageBucket('other', 'data', o.usingCluster('prod'), o.retain)],
    { step: /^switch it to Retain$/, text: /^(?!.*(empty|GarageKey)).*other\/data holds the same/s },
  ],
  [
    'the next step for a key that was just deleted is not the strip that would leave it working',
    [o.garageKey('prod', 'app', o.terminating)],
    { next: / describe /, text: /finalizers/ },
  ],
  ['an overdue key is told to strip', [o.garageKey('prod', 'app', o.overdue)], { next: /finalizers/ }],
  [
    'a bucket with only foregroundDeletion left waits for the garbage collector',
    [bucket(o.terminating, only('foregroundDeletion'))],
    { step: /^wait for the garbage collector/, text: /^(?!.*operator)/s },
  ],
  [
    'a bucket that waits for a finalizer of someone else names it',
    [bucket(o.terminating, only('example.com/pin'))],
    { step: 'wait for example.com/pin' },
  ],
  [
    'a bucket whose alias is taken has failed',
    [bucket({ status: { bucketId: null } }, o.failing(o.aliasTaken('data', o.idOf('old'))))],
    { state: 'Failed', step: /rescue it.*its alias is taken/, text: o.idOf('old') },
  ],
  [
    'a stalled bucket is told to retain before it is told to force',
    [bucket(o.overdue)],
    { state: 'Stalled', next: /"Retain"/, text: /"Retain".*YOUR REASON/s },
  ],
  [
    'a v1alpha1 Bucket whose claim has gone is released by hand',
    [c.bucket('prod', 'data', o.terminating, o.retain)],
    { state: 'Releasing', step: /its claim has gone/, next: /"remove"/ },
  ],
  [
    'a v1alpha1 claim whose Bucket is still live is edited, once the data is safe',
    [c.claim('prod', 'data', o.terminating), c.bucket('prod', 'data')],
    { state: 'Held', step: /wake/, next: /"Retain".*\n.*patch bucketclaims.*bucket-guard\/wake/ },
  ],
  [
    'a v1alpha1 claim is not woken while its Bucket is protected',
    [c.claim('prod', 'data', o.terminating), c.bucket('prod', 'data', o.protect)],
    { step: 'finish Bucket data first', text: /^(?!.*wake).*lift its protection/s },
  ],
  [
    'a v1alpha1 claim that has outlived its Bucket is released',
    [c.claim('prod', 'data', o.terminating)],
    { state: 'Releasing', next: /patch bucketclaims.*"remove"/ },
  ],
  [
    'an ObjectBucketClaim that has outlived its ObjectBucket is released with its Secret and ConfigMap',
    [obc(o.terminating)],
    { next: /patch secret,configmap data.*\n.*patch objectbucketclaims.*"remove"/ },
  ],
  [
    'so is a claim whose purge is held because the bucket belongs to another claim',
    [b.claim('a-b', 'c', o.terminating), b.claim('a', 'b-c'), b.bucket('a', 'b-c'), STANDARD],
    { state: 'Held', next: /-n a-b patch secret,configmap c.*\n.*-n a-b patch objectbucketclaims/ },
  ],
  [
    'a claim whose purge is imminent is told to retain, and not to wait',
    [obc(o.terminating, b.confirmed), ob(), STANDARD],
    { step: /^to keep the data, switch ObjectBucket obc-prod-data to Retain/, next: /"Retain"/ },
  ],
  [
    'a claim whose class is missing is not told to wait',
    [obc(o.terminating), ob(b.retain)],
    { step: /^create its class again, or finish it by hand/ },
  ],
  [
    'a terminating ObjectBucket waits for its live claim, however long that takes',
    [ob(o.overdue, b.retain), obc(), STANDARD],
    { step: /^leave it: the bucket works until ObjectBucketClaim prod\/data is deleted/ },
  ],
])
  t.test(sentence, async (t) => t.match(await said(objects), expected));

t.test('a diagnosis offers no rescue, which explain tries before it offers', async (t) => {
  t.notMatch((await said([blocked])).text, 'rescue');
});

t.test('someone who cannot see every holder is told so before emptying a bucket', async (t) => {
  const confined = staleCluster(['GarageBucket'], [...PROD, blocked]);
  t.match((await said([blocked], confined)).text, 'cannot tell whether another one keeps');
  t.notMatch((await said([blocked])).text, 'cannot tell');
});

t.test('explain says that a confirmed delete destroys the data, where the storage purges', async (t) => {
  const forecast = await about([obc(b.confirmed), ob(), STANDARD], (root, context) =>
    context.view.checking(() => forecastDelete(root, context)),
  );
  const { messages } = await ifDeleted(forecast, { setting: { policy }, policyGiven: true });
  t.match(messages, [/^All data would be destroyed in ObjectBucket obc-prod-data/]);
});

t.test('audit does not call a bucket safe because purgeDelay sends its delete to the claim', async (t) => {
  const objects = [c.claim('prod', 'data', c.confirmed), c.bucket('prod', 'data', c.drivenBy(c.PURGING))];
  const setting = { policy: { ...policy, purgeDelay: 1000 }, source: clusterOf(objects), now: Date.now() };
  const { outcome } = await withContext(setting, (context) => onDelete(allHolders(context)[0], context));
  t.equal(outcome, 'destroyed');
});

t.test("a brownfield claim is a guest in a bucket, and does not stop that bucket's rescue", async (t) => {
  const plan = { bucket: factsOf(b.bucket('prod', 'rescued', { spec: ob().spec })) };
  const holderIn = async (...objects) =>
    (await about(objects, (_root, { view }) => otherHolder(plan, view, policy))).holder?.name;
  t.equal(await holderIn(ob(), STANDARD), 'obc-prod-data');
  t.equal(await holderIn(ob(), o.merge(STANDARD, { parameters: { bucketName: 'prod.data' } })), undefined);
});

t.test('a copy that is being deleted is not rescued beside the live original', async (t) => {
  const original = o.garageBucket('other', 'data', o.usingCluster('prod'));
  const hindranceAmong = (...others) =>
    about([blocked, ...others], (old, context) => sharingHindrance(old, { bucket: old }, context));
  const { message, remedies } = await hindranceAmong(original);
  t.match(message + renderRemedies(remedies), /other\/data has the same.*-n prod patch.*"Retain"/s);
  t.equal(await hindranceAmong(o.merge(original, o.terminating)), undefined);
});

const chain = (objects) =>
  about(objects, (root, context) => chainOf(forecastDelete(root, context).impact, context));

t.test("explain's tree leads from a claim through its Bucket to the shadow that has the count", async (t) => {
  const { tree } = await chain([
    o.claim('prod', 'data'),
    o.cosiBucket('prod', 'data'),
    o.shadow('data', o.full),
  ]);
  const [{ object, children }] = tree.children;
  t.same([object.type.kind, shownFacts(children[0])], ['Bucket', 'shadow, 259 objects, 4.0 GiB']);
});

t.test("explain says that a live Bucket's claim has gone, in either version of COSI", async (t) => {
  for (const orphan of [c.bucket('prod', 'data'), o.cosiBucket('prod', 'data')])
    t.match(shownFacts((await chain([orphan])).tree), 'its claim has gone');
});

t.test("explain's tree of a large namespace shows the stuck buckets, and counts the rest", async (t) => {
  const many = Array.from({ length: 60 }, (_, index) => o.garageBucket('prod', `a-${index}`));
  const { nodes, hidden } = await chain([o.namespace('prod'), ...many, blocked]);
  t.same([nodes[1].object.name, nodes.length - 1 + hidden], ['data', 62]);
});
