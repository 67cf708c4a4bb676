// What status and explain say of an object, on a cluster that is only a list of objects.
import t from 'tap';
import { diagnose } from '../../dist/commands/diagnose/diagnosis.js';
import { chainOf, factsOf as shownFacts } from '../../dist/commands/explain/chain.js';
import { DEFAULT_POLICY } from '../../dist/config/default-policy.js';
import { spell } from '../../dist/messages/commands.js';
import { renderRemedies } from '../../dist/messages/render.js';
import { withContext } from '../../dist/policy/evaluate.js';
import { forecastDelete } from '../../dist/policy/on-delete.js';
import * as c from '../support/cosi-v1alpha1/objects.js';
import { clusterOf, factsOf, staleCluster } from '../support/judge.js';
import * as o from '../support/objects.js';

const policy = { ...DEFAULT_POLICY, cosiDrivers: [o.DRIVER, ...c.LISTED] };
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
