import t from 'tap';
import { failsStrict } from '../../dist/commands/check/finding.js';
import { brief, findings, yamlOf } from '../support/check.js';
import * as o from '../support/objects.js';
import { bucketClass } from '../support/operator/cosi-controller.js';

const bucket = (...changes) => o.garageBucket('prod', 'data', ...changes);
const claim = (...changes) => o.claim('prod', 'data', ...changes);
const annotated = (key, value) => ({ metadata: { annotations: { [key]: value } } });
const argo = (options) => annotated('argocd.argoproj.io/sync-options', options);
const flux = (key, value) => annotated(`kustomize.toolkit.fluxcd.io/${key}`, value);
const policy = (deletionPolicy) => ({ spec: { deletionPolicy } });
const classOf = (deletionPolicy, driverName = o.DRIVER) =>
  bucketClass('garage', { deletionPolicy, driverName });
const dump = (...objects) => yamlOf(...objects.map((object) => o.merge(object, { metadata: { uid: 'u' } })));
const other = o.namespace('other');
const helmHook = annotated('helm.sh/hook', 'pre-install,pre-upgrade');
const argoHook = (phase) => annotated('argocd.argoproj.io/hook', phase);
const FORCED = 'error ForcedRecreate data';
const PRUNED = 'warning BucketPruned data';

// [sentence, base, head, findings, policy]
const CASES = [
  [
    'moving between versions is no change',
    [bucket({ apiVersion: 'garage.rajsingh.info/v1alpha1' })],
    [bucket()],
    [],
  ],
  [
    'nor is writing the default out',
    [bucket(o.noPolicy)],
    [bucket({ spec: { clusterRef: { namespace: 'prod' } } })],
    [],
  ],
  [
    'nor the default namespace',
    [bucket({ metadata: { namespace: null } })],
    [bucket({ metadata: { namespace: 'default' } })],
    [],
  ],
  [
    'dropping Retain is Retain to Delete',
    [bucket(o.retain)],
    [bucket(o.noPolicy)],
    ['error PolicyLocked data'],
  ],
  [
    'which mode: warn only warns of',
    [bucket(o.retain)],
    [bucket()],
    ['warning PolicyLocked data'],
    { mode: 'warn' },
  ],
  [
    'but a COSI Bucket gets its stored value back',
    [o.cosiBucket('prod', 'data', o.retain)],
    [o.cosiBucket('prod', 'data', o.noPolicy)],
    [],
  ],
  [
    'a new one is defaulted',
    undefined,
    [o.cosiBucket('prod', 'data', o.noPolicy)],
    ['warning PolicyDefaulted data'],
  ],

  ['a removed Delete bucket is pruned', [bucket()], [other], [PRUNED]],
  ['so is a renamed one', [bucket()], [bucket({ metadata: { name: 'new' } })], [PRUNED]],
  ['and one moved to another namespace', [bucket()], [bucket({ metadata: { namespace: 'new' } })], [PRUNED]],
  ['a removed Retain bucket is retained', [bucket(o.retain)], [other], ['warning BucketRetained data']],
  [
    'a removed protected one is refused',
    [bucket(o.protect)],
    [other],
    ['error DeleteProtected data', PRUNED],
  ],
  [
    'and so is a protected access',
    [o.access('prod', 'data', o.protect)],
    [other],
    ['error DeleteProtected data'],
  ],
  ["Flux's prune: disabled keeps it", [bucket(flux('prune', 'disabled'))], [other], []],
  ["and so does Argo CD's Prune=false", [bucket(argo('Validate=false, Prune=false'))], [other], []],
  [
    'but not from a removed namespace',
    [o.namespace('prod'), bucket(flux('prune', 'disabled'))],
    [other],
    [PRUNED],
  ],
  [
    'a bucket that stays goes with its cluster',
    [o.garageCluster('prod', 'garage'), bucket()],
    [bucket()],
    [PRUNED],
  ],
  ['and with its CRD', [o.crd('garagebuckets.garage.rajsingh.info'), bucket()], [bucket()], [PRUNED]],
  [
    'protection is refused at the root',
    [o.namespace('prod'), bucket(o.protect, o.retain)],
    [bucket(o.protect, o.retain)],
    ['error DeleteProtected prod'],
  ],
  ['a claim of an unknown class is pruned', [claim()], [other], [PRUNED]],
  ['not one of a Retain class', [classOf('Retain'), claim()], [classOf('Retain')], []],
  [
    "another driver's claim is pruned too",
    [classOf('Delete', 'ceph.example.com'), claim()],
    [other],
    [PRUNED],
  ],
  [
    "other operators' kinds are not ours",
    [
      bucket({ apiVersion: 'example.com/v1' }),
      o.cosiBucket('a', 'b', { apiVersion: 'source.toolkit.fluxcd.io/v1' }),
    ],
    [other],
    [],
  ],

  [
    "Flux's force re-creates, pruned or not",
    undefined,
    [bucket(flux('force', 'Enabled'), flux('prune', 'disabled'))],
    ['error ForcedRecreate data'],
  ],
  [
    "and so does Argo CD's pair",
    undefined,
    [bucket(o.retain, argo('Force=true,Replace=true'))],
    ['error ForcedRecreate data'],
  ],
  ['but not half of it', undefined, [bucket(argo('Replace=true'))], []],
  [
    'a changed cluster is refused',
    [bucket()],
    [bucket({ spec: { clusterRef: { name: 'new' } } })],
    ['error IdentityLocked data'],
  ],
  [
    'a dropped bucket ID is a warning',
    [bucket({ spec: { bucketId: 'a' } })],
    [bucket()],
    ['warning IdentityLocked data'],
  ],
  [
    'a changed bucket ID is an error',
    [bucket({ spec: { bucketId: 'a' } })],
    [bucket({ spec: { bucketId: 'b' } })],
    ['error IdentityLocked data'],
  ],
  ['a new bucket may adopt an ID', [other], [bucket(o.retain, { spec: { bucketId: 'a' } })], []],
  [
    'adopting with Delete is a warning',
    [other],
    [bucket({ spec: { bucketId: 'a' } })],
    ['warning AdoptedWithDelete data'],
  ],
  [
    "changing a claim's class is refused",
    [claim()],
    [claim({ spec: { bucketClassName: 'new' } })],
    ['error IdentityLocked data'],
  ],
  [
    "another driver's claim may change its class",
    [classOf('Delete', 'ceph.example.com'), claim()],
    [claim({ spec: { bucketClassName: 'new' } })],
    [],
  ],
  [
    'a claim keeps the Delete that its class had in the base',
    [classOf('Delete'), claim()],
    [classOf('Retain')],
    [PRUNED],
  ],
  [
    'a claim keeps the Retain that its class had in the base',
    [classOf('Retain'), claim()],
    [classOf('Delete')],
    [],
  ],
  ['a class that only the head has says nothing of an old claim', [claim()], [classOf('Retain')], [PRUNED]],

  ...[
    ['prune', 'Disabled'],
    ['reconcile', 'disabled'],
    ['ssa', 'IGNORE'],
  ].flatMap(([key, value]) =>
    ['labels', 'annotations'].map((map) => [
      `Flux's ${key}: ${value} among the ${map} spares a bucket`,
      [bucket({ metadata: { [map]: { [`kustomize.toolkit.fluxcd.io/${key}`]: value } } })],
      [other],
      [],
    ]),
  ),
  ["Argo CD's Prune=confirm does not spare a bucket", [bucket(argo('Prune=confirm'))], [other], [PRUNED]],

  ['a bucket that is a Helm hook is re-created', undefined, [bucket(o.retain, helmHook)], [FORCED]],
  [
    'a claim that is an Argo CD hook is re-created',
    undefined,
    [classOf('Retain'), claim(argoHook('PreSync'))],
    [FORCED],
  ],
  ["Argo CD's Skip is no hook", undefined, [bucket(argoHook('Skip'))], []],
  [
    'a Namespace that is a hook takes its buckets with it',
    undefined,
    [o.namespace('prod', helmHook), bucket()],
    ['error ForcedRecreate prod'],
  ],
  [
    "Flux's force does nothing to a Namespace",
    undefined,
    [o.namespace('prod', flux('force', 'enabled')), bucket()],
    [],
  ],
  [
    'a forced cluster takes its buckets with it',
    undefined,
    [o.garageCluster('prod', 'garage', flux('force', 'enabled')), bucket(o.retain)],
    ['error ForcedRecreate garage'],
  ],
  [
    'a forced cluster with no bucket is let be',
    undefined,
    [o.garageCluster('prod', 'garage', flux('force', 'enabled'))],
    [],
  ],

  [
    'a variable in clusterRef does not hide a new bucket ID',
    [bucket({ spec: { bucketId: 'a' } })],
    [bucket({ spec: { clusterRef: { name: '${C}' }, bucketId: 'b' } })],
    ['error IdentityLocked data', 'warning NotChecked data'],
  ],
  [
    "a variable in a cluster's namespace does not hide its new name",
    [bucket({ spec: { clusterRef: { namespace: '${NS}' } } })],
    [bucket({ spec: { clusterRef: { namespace: '${NS}', name: 'new' } } })],
    ['error IdentityLocked data'],
  ],
  [
    'a variable for a driver does not hide a prune',
    [classOf('Delete', '${DRIVER}'), claim()],
    [other],
    [PRUNED],
  ],
  [
    'a variable for a driver does not hide a change of policy',
    [o.cosiBucket('prod', 'data', o.retain, { spec: { driverName: '${D}' } })],
    [o.cosiBucket('prod', 'data', { spec: { driverName: '${D}' } })],
    ['error PolicyLocked data'],
  ],
  [
    'adding one is how a rescue is committed',
    [bucket()],
    [bucket(o.retain, { spec: { bucketId: 'a' } })],
    ['warning BucketIdAdded data', 'warning BucketRetained data'],
  ],

  ...['retain', '', 'Orphan', ['Retain']].map((value) => [
    `the policy ${JSON.stringify(value)}`,
    [bucket()],
    [bucket(policy(value))],
    ['error InvalidPolicy data'],
  ]),
  ['mending an invalid policy is no change', [bucket(policy('retain'))], [bucket(o.retain)], []],
  ...[
    { spec: { deletionpolicy: 'Retain' } },
    { spec: { deletionPolcy: 'Retain' } },
    { spec: { reclaimPolicy: 'Retain' } },
    { deletionPolicy: 'Retain' },
    { metadata: { deletionPolicy: 'Retain' } },
    { spec: { clusterRef: { deletionPolicy: 'Retain' } } },
  ].map((change) => [
    `the key in ${JSON.stringify(change)}`,
    undefined,
    [bucket(o.noPolicy, change)],
    ['error InvalidPolicy data'],
  ]),
  ['a claim has no policy', undefined, [claim(o.retain)], ['error InvalidPolicy data']],

  [
    'variables are compared as text',
    [bucket(policy('${P}'), { metadata: { name: '${APP}' } })],
    [bucket(policy('${P}'), { metadata: { name: '${APP}' } })],
    [],
  ],
  [
    'a policy that becomes one is not checked',
    [bucket(o.retain)],
    [bucket(policy('${P:=Retain}'))],
    ['warning NotChecked data'],
  ],
  ['a dump keeps its finalizers and its shadows', dump(bucket(), o.shadow('x')), [bucket()], []],
  [
    'and brings its count',
    dump(bucket(o.full)),
    [other],
    ['error BucketNotEmpty data', PRUNED],
    { nonEmptyDelete: 'deny' },
  ],
  ['and its deletionTimestamp', dump(bucket(o.terminating)), [bucket()], ['warning AlreadyDeleting data']],
];

for (const [sentence, base, head, expected, settings] of CASES) {
  t.test(sentence, async (t) => t.same(brief(await findings(base, head, settings)), expected));
}

t.test('--strict lets an added bucket ID pass, and a dropped one only under Retain', async (t) => {
  const [plain, adopting] = [[bucket(o.retain)], [bucket(o.retain, { spec: { bucketId: 'a' } })]];
  t.same((await findings(plain, adopting)).map(failsStrict), [false]);
  t.same(await findings(adopting, plain), []);
  t.same((await findings([bucket({ spec: { bucketId: 'a' } })], [bucket()])).map(failsStrict), [true]);
});
