import t from 'tap';
import { startGuard } from '../support/guard-process.js';
import * as o from '../support/objects.js';
import { eventually } from '../support/processes.js';

const guard = await startGuard();
t.teardown(() => guard.stop());

const blocked = o.garageBucket('prod', 'backups', o.terminating, o.full, { metadata: { uid: 'object-1' } });
const strip = (request = {}, object = blocked) => o.merge(o.updating(object, o.stripped), { request });
const answer = async (body, path = '/validate') => (await guard.post(path, body)).json.response;

t.test('a denial is answered, annotated, logged and counted', async (t) => {
  const key = `cleanup-${o.idOf('backups').slice(0, 12)}`;
  const { text } = await guard.post('/validate?timeout=10s', strip({ uid: 'first' }));
  t.same(JSON.parse(text.replace(/[\d-]{10}T00:00:00Z/, 'DAY')), {
    apiVersion: 'admission.k8s.io/v1',
    kind: 'AdmissionReview',
    response: {
      uid: 'first',
      allowed: false,
      auditAnnotations: { reason: 'BucketBlocked' },
      status: {
        code: 403,
        reason: 'Forbidden',
        message: [
          '[BucketBlocked] GarageBucket prod/backups is not empty (259 objects, 4.0 GiB when last reported).',
          'Removing its finalizer would leave that data in Garage with nothing tracking it.',
          '  To keep the data, set deletionPolicy: Retain (in Git too, if it is managed there):',
          `    kubectl -n prod patch garagebuckets.garage.rajsingh.info backups --field-manager=bucket-guard --type=merge -p '{"spec":{"deletionPolicy":"Retain"}}'`,
          '  Or, to undo the deletion and go on using the data:',
          '    bucket-guard rescue garagebucket/backups -n prod',
          `  To delete the data: empty the bucket over S3 (its ID is ${o.idOf('backups')}), as docs/delete.md shows. The deletion then finishes by itself. If you have no key, this puts one in the Secret ${key}, for up to two days:`,
          `    echo '{"apiVersion":"garage.rajsingh.info/v1beta1","kind":"GarageKey","metadata":{"namespace":"prod","name":"${key}"},"spec":{"clusterRef":{"name":"garage"},"bucketPermissions":[{"bucketRef":{"name":"backups"},"read":true,"write":true}],"expiresAt":"DAY"}}' | kubectl apply -f -`,
        ].join('\n'),
      },
    },
  });
  t.has(await eventually('the line', () => guard.log().find(({ uid }) => uid === 'first')), {
    user: 'alice',
    operation: 'UPDATE',
    object: 'GarageBucket prod/backups',
    objectUid: 'object-1',
    bucketId: o.idOf('backups'),
    decision: 'deny',
    reason: 'BucketBlocked',
    dryRun: false,
  });
  const labels = {
    resource: 'garagebuckets',
    operation: 'UPDATE',
    decision: 'deny',
    reason: 'BucketBlocked',
  };
  t.equal(await guard.metric('admission_requests_total', labels), 1);
  t.equal(await guard.metric('admission_duration_seconds_count'), 1);
  t.ok((await guard.metric('certificate_expiry_timestamp_seconds')) > Date.now() / 1000);
});

t.test('a mutation comes back as a JSON patch', async (t) => {
  const response = await answer(o.creating(o.cosiBucket('prod', 'new', o.noPolicy)), '/mutate');
  t.match(response, {
    allowed: true,
    patchType: 'JSONPatch',
    warnings: [/^\[PolicyDefaulted\] Bucket new /],
  });
  t.same(JSON.parse(Buffer.from(response.patch, 'base64')), [
    { op: 'add', path: '/spec/deletionPolicy', value: 'Delete' },
  ]);
});

t.test('a body that is not an AdmissionReview gets 400 with the cause', async (t) => {
  const bodies = [
    ['', /not usable JSON/],
    ['{"kind":', /not usable JSON/],
    ['[]', /not a JSON object/],
    [{ kind: 'Pod' }, /kind is not AdmissionReview/],
    [o.merge(strip(), { apiVersion: 'v2' }), /apiVersion/],
    [o.merge(strip(), { request: null }), /no request/],
    [strip({ uid: 7 }), /request.uid/],
  ];
  for (const [body, message] of bodies)
    t.match(await guard.post('/validate', body), { status: 400, json: { message } });
});

t.test('a body of 7 MiB is judged, and one byte more gets 413', async (t) => {
  const padded = (size) => JSON.stringify(strip()).padEnd(size);
  t.equal((await answer(padded(7 * 2 ** 20))).auditAnnotations.reason, 'BucketBlocked');
  t.equal((await guard.post('/validate', padded(7 * 2 ** 20 + 1))).status, 413);
  const chunked = { headers: { 'content-type': 'application/json', 'transfer-encoding': 'chunked' } };
  t.equal(
    (await guard.post('/validate', padded(8 * 2 ** 20), chunked)).status,
    413,
    'also with no declared length',
  );
});

t.test('a review that cannot be judged is denied as Unreadable, with its uid', async (t) => {
  const defects = [
    { oldObject: null },
    { object: null },
    { userInfo: null },
    { operation: 'PATCH' },
    { resource: null, kind: null },
    { oldObject: { metadata: { finalizers: o.BUCKET_FINALIZER } } },
    { oldObject: { metadata: 'x' } },
  ];
  for (const defect of defects) {
    for (const path of ['/validate', '/mutate']) {
      const expected = {
        uid: 'review-1',
        allowed: false,
        status: { code: 403, message: /^\[Unreadable\] / },
      };
      t.match(await answer(strip(defect), path), expected, JSON.stringify(defect));
    }
  }
  const namespace = o.merge(o.deleting(o.namespace('prod')), { request: { oldObject: null } });
  t.match(
    await answer(namespace),
    { allowed: true, warnings: [/^\[NotChecked\] Namespace prod /] },
    'but never a Namespace',
  );
});

t.test('unknown fields, odd status shapes and __proto__ change no verdict', async (t) => {
  const odd = [
    { future: { field: [1] }, spec: { more: true } },
    { status: { conditions: 'none', size: 7, error: [] } },
    { status: { conditions: [null, 3, { type: {} }, []] } },
    { status: { quotaUsage: { objectCount: '259', sizeBytes: 'many' } } },
  ];
  for (const change of odd) {
    t.equal((await answer(strip({}, o.merge(blocked, change)))).auditAnnotations.reason, 'BucketBlocked');
  }
  const proto = JSON.stringify(strip({}, o.merge(blocked, o.noPolicy))).replaceAll(
    '"spec":{',
    '"spec":{"__proto__":{"deletionPolicy":"Retain"},"constructor":{"prototype":{}},',
  );
  t.equal((await answer(proto)).auditAnnotations.reason, 'BucketBlocked');
});

t.test("a user's text cannot forge a log line or a metric label", async (t) => {
  const username = 'eve\n{"reason":"Forged"}';
  await answer(strip({ uid: 'eve', userInfo: { username } }));
  t.equal((await eventually('the line', () => guard.log().find(({ uid }) => uid === 'eve'))).user, username);
  await answer(strip({ operation: 'Forged', resource: { resource: 'Forged' } }));
  t.notMatch((await guard.probe('/metrics')).text, /Forged/);
});

t.test("doctor's probe is answered, and is not written to the audit log", async (t) => {
  const probe = o.garageBucket('prod', 'probe', o.asWritten, {
    metadata: { labels: { 'bucket-guard/probe': 'true' } },
  });
  t.match((await answer(o.creating(probe, { uid: 'probe', dryRun: true }))).warnings, ['[ProbeAnswered]']);
  await answer(strip({ uid: 'after-probe', dryRun: true }));
  await eventually('a later line', () => guard.log().find(({ uid }) => uid === 'after-probe'));
  t.notOk(guard.log().find(({ uid }) => uid === 'probe'));
});
