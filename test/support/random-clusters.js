// Seeded generators of whole clusters, in which every API has buckets in independent states.
import fc from 'fast-check';
import { policies } from './arbitraries.js';
import * as c from './cosi-v1alpha1/objects.js';
import * as b from './obc/objects.js';
import * as o from './objects.js';
import * as s from './storage.js';

const STORE = o.OPERATOR_NAMESPACE;
const rarely = (...changes) => fc.constantFrom({}, {}, {}, ...changes);
const maybe = (...changes) => fc.constantFrom({}, ...changes);
const label = rarely(o.protect, s.confirmed);
const home = fc.constantFrom('prod', 'dev', STORE);

/** Some of the objects that `make` gives for these values. */
const group = (values, make) =>
  fc.option(
    fc.tuple(...values).map((all) => make(...all)),
    { nil: [], freq: 4 },
  );

const storage = fc
  .tuple(label, rarely(s.deletesVolumes, s.drains), label, maybe(s.withItsVolumes))
  .map(([ofCluster, retention, ofDisk, ofNode]) => [
    o.garageCluster(STORE, 'garage', ofCluster, retention),
    s.volume(STORE, 'data-garage-0-0', ofDisk),
    s.statefulSet(STORE, 'garage-0', ofNode),
  ]);

/** Two of these share a bucket if their `id`s are equal. */
const garageBucket = (name) =>
  group(
    [home, fc.constantFrom(name, name, 'shared'), label, maybe(o.retain), maybe(o.full, o.failing('no key'))],
    (ns, id, ...changes) => [
      o.garageBucket(ns, name, o.usingCluster(STORE), { status: { bucketId: o.idOf(id) } }, ...changes),
    ],
  );

const key = group([home, label], (ns, mark) => [
  o.garageKey(ns, 'app', o.usingCluster(STORE), s.opening('one'), mark),
]);

const cosiV1alpha2 = group([home, label, label, label, maybe(o.retain), maybe(o.full)], (ns, ...changes) => {
  const [ofClaim, ofBucket, ofAccess, policy, contents] = changes;
  return [
    o.claim(ns, 'cosi', ofClaim),
    o.cosiBucket(ns, 'cosi', ofBucket, policy),
    o.shadow('cosi', contents),
    o.access(ns, 'cosi', ofAccess),
  ];
});

const cosiV1alpha1 = group(
  [home, label, label, label, maybe(o.retain), maybe(c.drivenBy(c.PURGING))],
  (ns, ...changes) => {
    const [ofClaim, ofBucket, ofAccess, policy, driver] = changes;
    return [
      c.claim(ns, 'cosi', ofClaim),
      c.bucket(ns, 'cosi', ofBucket, policy, driver),
      c.access(ns, 'cosi', ofAccess),
    ];
  },
);

const objectBucket = group([home, label, label, maybe(b.retain)], (ns, ofClaim, ...changes) => [
  b.claim(ns, 'rook', ofClaim),
  b.bucket(ns, 'rook', ...changes),
  b.storageClass('standard'),
]);

const namespaces = fc
  .tuple(label, label, label)
  .map((labels) => ['prod', 'dev', STORE].map((name, i) => o.namespace(name, labels[i])));

export const clusters = fc.record({
  // No cluster has both versions of COSI.
  objects: fc
    .tuple(
      namespaces,
      storage,
      garageBucket('one'),
      garageBucket('two'),
      key,
      fc.oneof(cosiV1alpha2, cosiV1alpha1),
      objectBucket,
    )
    .map((groups) =>
      groups
        .flat()
        .map((object, i) => o.merge(object, { metadata: { uid: `uid-${i}`, resourceVersion: '1' } })),
    ),
  policy: policies.map((policy) => ({
    ...policy,
    cosiDrivers: [o.DRIVER, ...c.LISTED],
    obcProvisioners: b.LISTED,
  })),
});
