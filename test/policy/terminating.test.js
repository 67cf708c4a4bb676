import t from 'tap';
import { DEFAULT_POLICY } from '../../dist/config/default-policy.js';
import { withContext } from '../../dist/policy/evaluate.js';
import { terminatingObjects } from '../../dist/impact/terminating.js';
import { COSI_BUCKET } from '../../dist/providers/garage/cosi-resources.js';
import { GARAGE_BUCKET } from '../../dist/providers/garage/resources.js';
import { clusterOf } from '../support/judge.js';
import * as o from '../support/objects.js';

const source = clusterOf([
  o.garageBucket('prod', 'live'),
  o.garageBucket('prod', 'full', o.terminating, o.full),
  o.garageBucket('team', 'kept', o.terminating, o.retain),
  o.cosiBucket('prod', 'old', o.overdue),
  o.cosiBucket('team', 'new', o.terminating),
  o.cosiBucket('prod', 'foreign', o.terminating, { spec: { driverName: 'example.com' } }),
]);
const listed = (type, namespace) =>
  withContext({ source, policy: DEFAULT_POLICY, now: Date.now() }, (context) =>
    terminatingObjects(type, context, namespace).map(
      ({ object, assessment }) => `${object.name} ${assessment.state}`,
    ),
  );

t.test('every covered object that is being deleted is listed with its state', async (t) => {
  t.same(await listed(GARAGE_BUCKET), ['full Blocked', 'kept Releasing']);
  t.same(await listed(COSI_BUCKET), ['old Stalled', 'new Pending']);
});

t.test("a namespace's list has its own buckets, and the COSI Buckets of its claims", async (t) => {
  t.same(await listed(GARAGE_BUCKET, 'prod'), ['full Blocked']);
  t.same(await listed(COSI_BUCKET, 'prod'), ['old Stalled']);
});
