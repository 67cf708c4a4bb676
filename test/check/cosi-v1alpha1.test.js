import t from 'tap';
import { brief, findings, yamlOf } from '../support/check.js';
import * as v1 from '../support/cosi-v1alpha1/objects.js';
import * as o from '../support/objects.js';
import { bucketClass as v1alpha2Class } from '../support/operator/cosi-controller.js';
import * as repo from '../support/pipelines.js';

const POLICY = { cosiDrivers: [o.DRIVER, ...v1.LISTED] };
const claim = (...changes) => v1.claim('prod', 'data', o.asWritten, ...changes);
const second = (...changes) => v1.claim('prod', 'second', o.asWritten, ...changes);
const classOf = ({ name }, deletionPolicy = 'Delete') =>
  v1.bucketClass('standard', { driverName: name, deletionPolicy });
const spec = (fields) => ({ spec: fields });
const bucket = (...changes) =>
  v1.bucket(
    'prod',
    'data',
    o.asWritten,
    v1.drivenBy(v1.PURGING),
    spec({ existingBucketID: 'id' }),
    ...changes,
  );
const [purging, refusing, unlisted] = [v1.PURGING, v1.REFUSING, v1.UNLISTED].map((driver) => classOf(driver));
const adopter = (...changes) => claim(v1.adopting('data'), ...changes);
const unbound = spec({ bucketClaim: null });
const other = o.namespace('other');
const PROTECTED = 'error DeleteProtected data';
const PRUNED = 'warning BucketPruned data';
const RETAINED = 'warning BucketRetained data';
const LOCKED = 'error IdentityLocked data';
const UNCHECKED = 'warning NotChecked data';

// [sentence, base, head, findings]
const CASES = [
  ['an unchanged claim has no finding', [purging, claim()], [purging, claim()], []],
  ['a new claim has no finding', [purging], [purging, claim()], []],
  ['a pruned claim of a purging driver is protected', [purging, claim()], [purging], [PROTECTED, PRUNED]],
  [
    'a renamed claim of a purging driver is protected',
    [purging, claim()],
    [purging, second()],
    [PROTECTED, PRUNED],
  ],
  ['the label false in the base confirms a purge', [purging, claim(v1.confirmed)], [purging], [PRUNED]],
  [
    'setting the label false is reported',
    [purging, claim()],
    [purging, claim(v1.confirmed)],
    ['warning ProtectionRemoved data'],
  ],
  ['a pruned claim of a refusing driver is a warning', [refusing, claim()], [refusing], [PRUNED]],
  [
    "a driver's name ignores case",
    [classOf({ name: 'Purging.Example.COM' }), claim()],
    [other],
    [PROTECTED, PRUNED],
  ],
  ['a Retain class keeps the data', [classOf(v1.PURGING, 'Retain'), claim()], [other], [RETAINED]],
  ['a class with no policy is Retain', [classOf(v1.PURGING, null), claim()], [other], [RETAINED]],
  [
    'a class that turns Retain with the prune is too late',
    [purging, claim()],
    [classOf(v1.PURGING, 'Retain')],
    [PROTECTED, PRUNED],
  ],
  [
    'a claim that changes class is reported',
    [purging, claim()],
    [purging, claim(spec({ bucketClassName: 'kept' }))],
    [UNCHECKED],
  ],
  ['a class that is not in the manifests is not safe', [claim()], [other], [PRUNED]],
  ['a variable policy on a class is not safe', [classOf(v1.PURGING, '${P}'), claim()], [other], [PRUNED]],
  ['a variable driver on a class is not safe', [classOf({ name: '${D}' }), claim()], [other], [PRUNED]],
  [
    'a variable class name is not safe',
    [purging, claim(spec({ bucketClassName: '${C}' }))],
    [purging],
    [PRUNED],
  ],
  [
    "the other version's class says nothing",
    [v1alpha2Class('standard', { deletionPolicy: 'Retain' }), claim()],
    [other],
    [PRUNED],
  ],
  [
    'a misspelt policy on a class is invalid',
    undefined,
    [classOf(v1.PURGING, 'delete')],
    ['error InvalidPolicy standard'],
  ],
  [
    "a policy under a class's spec is invalid",
    undefined,
    [v1.bucketClass('standard', { deletionPolicy: null }, o.retain)],
    ['error InvalidPolicy standard'],
  ],
  [
    'a misspelt policy in the base acts as Retain',
    [classOf(v1.PURGING, 'delete'), claim()],
    [other],
    [RETAINED],
  ],
  ["an unlisted driver's claim is pruned all the same", [unlisted, claim()], [other], [PRUNED]],
  [
    "an unlisted driver's claim goes with its Namespace",
    [o.namespace('prod'), unlisted, claim()],
    [unlisted, claim()],
    [PRUNED],
  ],
  [
    "an unlisted driver's Retain class keeps the data",
    [classOf(v1.UNLISTED, 'Retain'), claim()],
    [other],
    [],
  ],
  [
    "an unlisted driver's static Retain Bucket keeps the data",
    [bucket(o.retain, v1.drivenBy(v1.UNLISTED)), adopter()],
    [other],
    [],
  ],
  [
    "an unlisted driver's static Delete Bucket is pruned",
    [bucket(v1.drivenBy(v1.UNLISTED))],
    [other],
    [PRUNED],
  ],
  [
    "an unlisted driver's typos are left alone",
    undefined,
    [classOf(v1.UNLISTED, 'delete'), claim(o.retain)],
    [],
  ],
  [
    'the protect label counts whatever the driver',
    [unlisted, claim(o.protect)],
    [other],
    [PROTECTED, PRUNED],
  ],
  [
    'a protected access stops the prune of its claim',
    [refusing, claim(), v1.access('prod', 'data', o.protect)],
    [refusing, v1.access('prod', 'data', o.protect)],
    [PROTECTED, PRUNED],
  ],
  [
    'a Namespace takes its claims',
    [o.namespace('prod'), purging, claim()],
    [purging, claim()],
    ['error DeleteProtected prod', PRUNED],
  ],
  [
    "the Buckets' CRD takes a claim's data",
    [o.crd('buckets.objectstorage.k8s.io'), refusing, claim()],
    [refusing, claim()],
    [PRUNED],
  ],

  ["a static Bucket's driver decides for its claim", [bucket(), adopter()], [bucket()], [PROTECTED, PRUNED]],
  [
    'a static Bucket need not name its claim',
    [bucket(unbound), adopter()],
    [bucket(unbound)],
    [PROTECTED, PRUNED],
  ],
  ['a static Retain Bucket keeps the data', [bucket(o.retain), adopter()], [bucket(o.retain)], [RETAINED]],
  [
    'the label false on a static Bucket confirms a purge',
    [bucket(v1.confirmed), adopter()],
    [bucket(v1.confirmed)],
    [PRUNED],
  ],
  ['a pruned static Bucket is protected', [bucket()], [other], [PROTECTED, PRUNED]],
  [
    'a static Bucket with a variable policy is not safe',
    [bucket(spec({ deletionPolicy: '${P}' }))],
    [other],
    [PRUNED],
  ],
  [
    'a class says nothing of an existing Bucket',
    [classOf(v1.PURGING, 'Retain'), claim(spec({ existingBucketName: 'data' }))],
    [other],
    [PRUNED],
  ],
  ['Retain cannot go back to Delete', [bucket(o.retain)], [bucket()], ['error PolicyLocked data']],
  [
    'Delete cannot become delete',
    [bucket()],
    [bucket(spec({ deletionPolicy: 'delete' }))],
    ['error InvalidPolicy data', 'error PolicyLocked data'],
  ],
  ['dropping Delete is a switch to Retain', [bucket()], [bucket(o.noPolicy)], [RETAINED]],
  ['the driver is locked', [bucket()], [bucket(v1.drivenBy(v1.REFUSING))], [LOCKED]],
  ['the claim is locked', [bucket()], [bucket(spec({ bucketClaim: { name: 'second' } }))], [LOCKED]],
  ['the adopted ID is locked', [bucket()], [bucket(spec({ existingBucketID: 'other' }))], [LOCKED]],
  [
    'a Bucket that adopts nothing is locked too',
    [bucket(spec({ existingBucketID: null }))],
    [bucket(spec({ existingBucketID: null, driverName: 'x' }))],
    [LOCKED],
  ],
  [
    'an added ID may be a rescue',
    [bucket(o.retain, spec({ existingBucketID: null }))],
    [bucket(o.retain)],
    ['warning BucketIdAdded data'],
  ],
  [
    'a locked field that becomes a variable is not checked',
    [bucket()],
    [bucket(spec({ existingBucketID: '${ID}' }))],
    [UNCHECKED],
  ],
  ...Object.entries({
    'names its claim': [bucket()],
    'names no claim': [bucket(unbound)],
    'is not in the manifests': [],
  }).map(([how, buckets]) => [
    `a second claim may not take a bound Bucket that ${how}`,
    [...buckets, adopter()],
    [...buckets, adopter(), second(v1.adopting('data'))],
    ['error IdentityLocked second'],
  ]),

  ['a move to v1alpha2 is not checked', [purging, claim()], [o.claim('prod', 'data')], [UNCHECKED]],
  ['a move to v1alpha1 is not checked', [o.claim('prod', 'data')], [purging, claim()], [UNCHECKED]],
];

for (const [sentence, base, head, expected] of CASES) {
  t.test(sentence, async (t) => {
    const found = await findings(base, head, POLICY);
    t.same(brief(found), expected);
    for (const { message } of found) t.notMatch(message, /garage|UNNAMED|UNKNOWN/i);
  });
}

t.test(
  'a purge says that the data would be destroyed, in any mode and when the driver is not known',
  async (t) => {
    for (const [base, mode] of [
      [[purging, claim()], 'enforce'],
      [[purging, claim()], 'warn'],
      [[claim()], 'enforce'],
    ]) {
      const found = await findings(base, [other], { ...POLICY, mode });
      t.match(found.find(({ reason }) => reason === 'BucketPruned').message, /would be destroyed/);
    }
    const [denial] = await findings([purging, claim()], [other], POLICY);
    t.match(denial.message, /would be destroyed.*Retain before deleting/s);
  },
);

const fleet = (name, ...objects) => ({
  ...repo.cluster(name, repo.flux('store', `./${name}/store`), repo.flux('app', `./${name}/app`)),
  [`${name}/store/store.yaml`]: yamlOf(objects[0]),
  [`${name}/app/claim.yaml`]: yamlOf(objects[1]),
  [`${name}/app/service.yaml`]: repo.service('app'),
});

t.test('each cluster is judged by its own version, with classes from another Kustomization', async (t) => {
  const files = {
    ...fleet('east', purging, claim()),
    ...fleet(
      'west',
      v1alpha2Class('standard', { deletionPolicy: 'Retain' }),
      o.claim('prod', 'data', o.asWritten, spec({ bucketClassName: 'standard' })),
    ),
  };
  const result = await repo.checkChange(
    files,
    { 'east/app/claim.yaml': null, 'west/app/claim.yaml': null },
    [],
    POLICY,
  );
  t.same(repo.brief(result), ['BucketPruned prod/data in east', 'DeleteProtected prod/data in east']);
});

t.test("a claim's label in another Kustomization protects its static Bucket", async (t) => {
  const files = fleet('east', bucket(o.retain), adopter(o.protect));
  const change = { 'east/store/store.yaml': repo.service('store') };
  t.same(repo.brief(await repo.checkChange(files, change, [], POLICY)), ['DeleteProtected data in east']);
});

t.test('an unlisted driver gets a note that says how to list it', async (t) => {
  const result = await repo.checkChange(fleet('east', unlisted, claim()), { 'east/app/claim.yaml': null });
  t.same(repo.brief(result), ['BucketPruned prod/data in east']);
  t.match(result.notes.join('\n'), /not checked.*\{name: unlisted\.example\.com, sidecar: .*cosiDrivers/);
});
