// Seeded generators of reviews, and of the clusters and policies that they are judged in.
import fc from 'fast-check';
import * as c from './cosi-v1alpha1/objects.js';
import * as o from './objects.js';
import * as s from './storage.js';

/** SEED picks other cases. FUZZ_SECONDS runs each property for that long instead of a fixed count. */
export function runs(numRuns) {
  const seed = Number(process.env.SEED ?? 1);
  const seconds = Number(process.env.FUZZ_SECONDS ?? 0);
  return seconds ? { seed, numRuns: Infinity, interruptAfterTimeLimit: seconds * 1000 } : { seed, numRuns };
}

/** Stands for anything that a user or the operator can write into an object. */
export const FREE_TEXT = 'FREE\nTEXT field is immutable $(id)';

const LONG = 'x'.repeat(240);
export const name = fc.constantFrom('data', 'immutable-logs', `${LONG}.end`);
const namespace = fc.constantFrom('prod', 'immutable', 'n'.repeat(63));
const some = (...changes) => fc.subarray(changes);
const maybe = (...changes) => fc.constantFrom({}, ...changes);

const lifecycle = maybe(o.terminating, o.terminating, o.overdue, {
  metadata: { deletionTimestamp: FREE_TEXT },
});
const trimmings = some(o.protect, o.forced(FREE_TEXT), {
  metadata: { annotations: { note: FREE_TEXT } },
  spec: { extra: FREE_TEXT },
});
const policy = maybe(o.retain, o.noPolicy, { spec: { deletionPolicy: FREE_TEXT } });
const errors = [
  'bucket "a" is not empty',
  o.TOKEN_GONE,
  o.CLUSTER_GONE,
  'unsupported deletionPolicy',
  o.waitingFor(FREE_TEXT),
  '',
];
const error = (wrap) => maybe(...errors.map((text) => wrap(`${text} ${FREE_TEXT}`)));
const withThirdParty = (object, index) =>
  index < 0
    ? object
    : o.merge(object, {
        metadata: { finalizers: (object.metadata.finalizers ?? []).toSpliced(index, 0, FREE_TEXT) },
      });

const build = (make, ...changes) =>
  fc
    .tuple(fc.integer({ min: -1, max: 1 }), lifecycle, trimmings, ...changes)
    .map(([index, ...rest]) => withThirdParty(make(...rest.flat()), index));

const garageStatus = [
  maybe(o.full),
  maybe(o.refusedByGarage),
  error(o.failing),
  maybe({}, { status: { size: FREE_TEXT } }),
];

/** One of each kind, all related, in independent states. */
const family = fc.tuple(namespace, name).chain(([ns, n]) =>
  fc.tuple(
    build((...c) => o.garageBucket(ns, n, ...c), policy, ...garageStatus),
    build((...c) => o.shadow(n, ...c), maybe(o.retain), ...garageStatus),
    build((...c) => o.cosiBucket(ns, n, ...c), policy, error(o.cosiError)),
    build((...c) => o.access(ns, n, ...c), error(o.cosiError)),
    build((...c) => o.claim(ns, n, ...c)),
    build((...c) => o.garageCluster(ns, 'garage', ...c)),
    lifecycle.map((state) => o.namespace(ns, state)),
  ),
);

const edits = fc.tuple(
  maybe(
    o.stripped,
    { metadata: { finalizers: [FREE_TEXT] } },
    { metadata: { finalizers: [o.COSI_FINALIZER] } },
  ),
  maybe({}, {}, o.retain, o.toDelete, o.noPolicy, { spec: { deletionPolicy: 'Other' } }),
  maybe(o.forced(`new ${FREE_TEXT}`)),
  maybe(
    {},
    {},
    o.unprotect,
    { metadata: { labels: { 'bucket-guard/protect': 'false' } } },
    { spec: { lifecycle: { rules: [{ id: FREE_TEXT, expirationDays: 1 }] } } },
    { spec: { clusterRef: { name: FREE_TEXT } } },
    { status: null },
    { status: { quotaUsage: null, conditions: null, error: null } },
    { metadata: { deletionTimestamp: null } },
    { spec: { finalizers: [] } },
    { spec: { bucketId: o.idOf('data') } },
    o.merge(o.approvedBy('admin'), { metadata: { annotations: { 'bucket-guard/approve': FREE_TEXT } } }),
  ),
);

export const user = fc.constantFrom(
  'alice',
  'alice',
  'admin',
  'system:serviceaccount:flux-system:immutable',
  o.OPERATOR,
  o.GARBAGE_COLLECTOR,
  FREE_TEXT,
);

const localSettings = {
  mode: fc.constantFrom('enforce', 'enforce', 'warn', 'audit'),
  nonEmptyDelete: fc.constantFrom('warn', 'deny'),
  storageLoss: fc.constantFrom('deny', 'deny', 'warn'),
  protectByDefault: fc.boolean(),
  unprotect: fc.constantFrom('anyone', 'anyone', 'authorized', 'two-person'),
};
const pattern = fc.constantFrom(
  'prod',
  'pro',
  'p*',
  '*od',
  '*r*d',
  'prod-*',
  '*',
  'n*',
  'garage-*',
  'immutable',
);
const plain = (value) => JSON.parse(JSON.stringify(value));

/** The keys of a policy that may differ by namespace, at the top and in entries. */
export const policies = fc
  .record({
    ...localSettings,
    namespaces: fc.array(
      fc.record(
        { match: fc.array(pattern, { minLength: 1, maxLength: 2 }), ...localSettings },
        { requiredKeys: ['match'] },
      ),
      { maxLength: 3 },
    ),
  })
  .map(plain);

/** `objects` is the rest of the cluster, or undefined when that cannot be read. */
const situationOf = (parts) =>
  fc
    .record({
      ...parts,
      operation: fc.constantFrom('UPDATE', 'UPDATE', 'UPDATE', 'DELETE', 'CREATE'),
      dryRun: fc.boolean(),
    })
    .map(({ family, subject, operation, edits, user, dryRun, present, policy }) => {
      const stored = operation === 'CREATE' ? null : family[subject];
      const next = operation === 'DELETE' ? null : o.merge(family[subject], ...edits);
      const objects = present?.map((index) => family[index]);
      return { review: o.review(operation, stored, next, { user, dryRun }), objects, policy };
    });

export const situation = situationOf({
  family,
  subject: fc.constantFrom(0, 0, 0, 1, 2, 2, 3, 4, 5, 6),
  edits,
  user,
  present: fc.option(fc.subarray([0, 1, 2, 3, 4, 5]), { nil: undefined }),
  policy: policies,
});

/** A bucket with all that it stands on. */
export const storageSituation = situationOf({
  family: fc.tuple(namespace, name).chain(([ns, n]) =>
    fc.tuple(
      build((...c) => o.garageBucket(ns, n, ...c), policy, ...garageStatus),
      build((...c) => o.garageCluster(ns, 'garage', ...c), maybe(s.deletesVolumes, s.drains)),
      build((...c) =>
        o.garageKey(ns, n, s.opening(n), { spec: { importKey: { secretAccessKey: FREE_TEXT } } }, ...c),
      ),
      build((...c) => s.volume(ns, n, ...c), maybe({ spec: { volumeName: FREE_TEXT } })),
      build((...c) => s.statefulSet(ns, n, ...c), maybe(s.withItsVolumes)),
      lifecycle.map((state) => o.namespace(ns, state)),
      fc.constant(s.leftover(ns, 'old')),
    ),
  ),
  subject: fc.constantFrom(0, 1, 1, 2, 2, 3, 4, 5),
  edits: fc.tuple(
    maybe({}, o.stripped, s.confirmed),
    maybe({ spec: { globalAlias: FREE_TEXT } }, s.annotated({ 'purge-blocks': FREE_TEXT })),
    maybe(...Object.values(s.DESTRUCTIVE_EDITS)),
  ),
  user,
  present: fc.option(fc.subarray([0, 1, 2, 3, 4, 5, 6], { minLength: 4 }), { nil: undefined }),
  policy: policies,
});

export const v1alpha1Situation = situationOf({
  family: fc.tuple(namespace, name).chain(([ns, n]) =>
    fc.tuple(
      build(
        (...changes) => c.bucket(ns, n, { status: { bucketID: o.idOf(n) } }, ...changes),
        policy,
        maybe(c.drivenBy(c.PURGING), c.drivenBy(c.UNLISTED)),
        maybe({}, { status: null }),
      ),
      build((...changes) => c.claim(ns, n, ...changes)),
      build((...changes) => c.access(ns, n, ...changes)),
      lifecycle.map((state) => o.namespace(ns, state)),
    ),
  ),
  subject: fc.constantFrom(0, 0, 1, 2, 3),
  edits: fc.tuple(edits, maybe({}, {}, c.drivenBy({ name: FREE_TEXT }))).map((changes) => changes.flat()),
  user: fc.oneof(user, fc.constantFrom(c.REFUSING.sidecar, c.PURGING.sidecar)),
  present: fc.option(fc.subarray([0, 1, 2, 3]), { nil: undefined }),
  policy: policies.map((generated) => ({ ...generated, cosiDrivers: c.LISTED })),
});

/** The test's own reading of "a person takes a guarded finalizer off a Blocked bucket". */
export function stripsBlockedBucket({ request }, objects = []) {
  const { oldObject: stored, object: next, userInfo, operation } = request;
  if (operation !== 'UPDATE' || userInfo.username === o.OPERATOR || !/^(Garage)?Bucket$/.test(stored.kind))
    return false;
  if (!stored.metadata.deletionTimestamp || (stored.spec.deletionPolicy ?? 'Delete') !== 'Delete')
    return false;
  const shadow =
    stored.kind === 'Bucket' &&
    objects.find((other) => other.metadata.name === o.shadowNameOf(stored.metadata.name));
  const isFull =
    JSON.stringify(stored.status).includes('is not empty') ||
    (shadow || stored).status.quotaUsage?.objectCount > 0;
  const finalizer = stored.kind === 'Bucket' ? o.DRIVER_FINALIZER : o.BUCKET_FINALIZER;
  return isFull && !next.metadata.finalizers?.includes(finalizer);
}
