// A shadow can outlive its COSI Bucket. Advice to patch that Bucket would then be a dead end.
import t from 'tap';
import { holderOf } from '../../dist/model/holder.js';
import { consult } from '../../dist/inventory/view.js';
import { checkAdoptable, storageHindrance } from '../../dist/commands/rescue/hindrances.js';
import { renderRemedies } from '../../dist/messages/render.js';
import { GARAGE_ADOPTER } from '../../dist/providers/garage/adopter.js';
import { clusterOf, factsOf, judge } from '../support/judge.js';
import * as o from '../support/objects.js';

const owner = o.cosiBucket('prod', 'data');
const garage = o.garageCluster(o.OPERATOR_NAMESPACE, 'garage');
const live = o.shadow('data', o.full);
const blocked = o.merge(live, o.terminating);
const ITS_BUCKET = /COSI Bucket|\bBucket data|buckets\.objectstorage/;
const PATCH_ITSELF = new RegExp(`patch garagebuckets\\S* ${o.shadowNameOf('data')} .*Retain`);

// [the message, the request, the stored shadow, the advice once the Bucket is gone, policy]
const MESSAGES = [
  ['IdentityLocked', o.updating(blocked, { spec: { clusterRef: { name: 'other' } } }), blocked, PATCH_ITSELF],
  [
    'AlreadyDeleting',
    o.updating(blocked, { metadata: { labels: { a: 'b' } } }),
    blocked,
    /set deletionPolicy: Retain\. /,
  ],
  ['the BucketBlocked warning', o.deleting(blocked), blocked, /switched to deletionPolicy: Retain/],
  ['the BucketBlocked denial', o.updating(blocked, o.stripped), blocked, PATCH_ITSELF],
  ['deleting the shadow', o.deleting(live), live, /switched to deletionPolicy: Retain/],
  ['deleting the shadow under deny', o.deleting(live), live, PATCH_ITSELF, { nonEmptyDelete: 'deny' }],
  ['deleting its cluster', o.deleting(garage), live, PATCH_ITSELF, { nonEmptyDelete: 'deny' }],
  [
    'deleting its namespace',
    o.deleting(o.namespace(o.OPERATOR_NAMESPACE)),
    live,
    PATCH_ITSELF,
    { nonEmptyDelete: 'deny' },
  ],
  ['StillHoldsBuckets', o.updating(o.merge(garage, o.terminating), o.stripped), blocked, PATCH_ITSELF],
];

for (const [message, request, shadow, advice, policy] of MESSAGES) {
  t.test(`${message} points to the COSI Bucket only while that exists`, async (t) => {
    const said = async (...objects) => (await judge(request, { ...policy, cluster: objects })).text;
    t.match(await said(shadow, owner), ITS_BUCKET);
    t.notMatch(await said(shadow), ITS_BUCKET);
    t.match(await said(shadow), advice);
  });
}

t.test('the advice for an orphan includes releasing it, since the operator never will', async (t) => {
  const RELEASE = /"op":"remove","path":"\/metadata\/finalizers\/0"/;
  t.match((await judge(o.updating(blocked, o.stripped), { cluster: [] })).text, RELEASE);
  for (const orphan of [live, blocked, o.merge(blocked, o.retain)]) {
    const { text } = await judge(o.deleting(garage), { nonEmptyDelete: 'deny', cluster: [orphan] });
    t.match(text, RELEASE);
  }
  const ordinary = o.garageBucket(o.OPERATOR_NAMESPACE, 'plain', o.full);
  const { text } = await judge(o.deleting(garage), { nonEmptyDelete: 'deny', cluster: [ordinary] });
  t.match(text, /patch garagebuckets\S* plain .*Retain.*\n.* delete garagebuckets\S* plain/);
  t.notMatch(text, RELEASE, 'the operator does release an ordinary bucket');
  const released = { nonEmptyDelete: 'deny', cluster: [o.merge(blocked, o.retain, o.stripped)] };
  t.match(
    (await judge(o.deleting(garage), released)).text,
    'wait for it to go',
    'no finalizer is left to release',
  );
});

t.test('an orphan is an ordinary bucket, with no shadow of its own', async (t) => {
  const shadowIn = (...objects) =>
    consult(clusterOf(objects), (view) => holderOf(factsOf(live), { view }).record?.name);
  t.equal(await shadowIn(owner), live.metadata.name);
  t.equal(await shadowIn(), undefined);
});

t.test('a shadow can be rescued only once its COSI Bucket is gone', async (t) => {
  async function obstacle(...objects) {
    const [source, shadow] = [clusterOf([o.namespace(o.OPERATOR_NAMESPACE), ...objects]), factsOf(blocked)];
    const refusal = await checkAdoptable(shadow, GARAGE_ADOPTER, { source }).then(
      () => consult(source, (view) => storageHindrance(shadow, shadow, view, shadow)),
      (error) => error,
    );
    return refusal && renderRemedies(refusal.remedies);
  }
  t.match(await obstacle(garage, owner), /patch buckets\.objectstorage\.k8s\.io data/);
  t.equal(await obstacle(garage), undefined);
  t.match(await obstacle(), PATCH_ITSELF, 'with its cluster gone too, the advice is about the shadow');
});
