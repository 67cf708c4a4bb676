import t from 'tap';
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
  ["nor another driver's", [classOf('Delete', 'ceph.example.com'), claim()], [other], []],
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
    'and a dropped bucket ID',
    [bucket({ spec: { bucketId: 'a' } })],
    [bucket()],
    ['error IdentityLocked data'],
  ],
  [
    'adding one is how a rescue is committed',
    [bucket()],
    [bucket(o.retain, { spec: { bucketId: 'a' } })],
    ['warning BucketRetained data'],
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
