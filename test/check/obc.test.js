import t from 'tap';
import { failsStrict } from '../../dist/commands/check/finding.js';
import { brief, checkTexts, findings } from '../support/check.js';
import * as b from '../support/obc/objects.js';
import * as o from '../support/objects.js';

const claim = (...changes) =>
  b.newClaim('prod', 'data', { spec: { generateBucketName: 'data' } }, ...changes);
const standard = (...changes) => b.storageClass('standard', ...changes);
const [RETAIN, BROWNFIELD] = [{ reclaimPolicy: 'Retain' }, { parameters: { bucketName: 'shared' } }];
const keep = b.storageClass('keep', RETAIN);
const [prod, other] = [o.namespace('prod'), o.namespace('other')];
const PRUNED = 'warning BucketPruned data';
const PROTECTED = 'error DeleteProtected data';
const RETAINED = 'warning BucketRetained data';
const INVALID = 'error InvalidPolicy data';
const UNCHECKED = 'warning NotChecked data';

// [sentence, base, head, findings with no policy file, findings where the policy lists the provisioner]
const CASES = [
  ['a new claim has no finding', [standard()], [standard(), claim()], [], []],
  ['an unchanged claim has no finding', [standard(), claim()], [standard(), claim()], [], []],
  ['a pruned claim is reported', [standard(), claim()], [standard()], [PRUNED], [PROTECTED, PRUNED]],
  ['a pruned claim of an unknown class is reported', [claim()], [other], [PRUNED], [PROTECTED, PRUNED]],
  [
    'a claim that goes with its namespace is reported',
    [prod, claim()],
    [claim()],
    [PRUNED],
    ['error DeleteProtected prod', PRUNED],
  ],
  ['the label false confirms the loss', [standard(), claim(b.confirmed)], [standard()], [PRUNED], [PRUNED]],
  ['the label protects', [standard(RETAIN), claim(o.protect)], [other], [PROTECTED], [PROTECTED]],
  ['a Retain class keeps the data', [standard(RETAIN), claim()], [standard(RETAIN)], [], [RETAINED]],
  [
    'a brownfield class keeps the data',
    [standard(BROWNFIELD), claim()],
    [standard(BROWNFIELD)],
    [],
    [RETAINED],
  ],
  [
    'a class that turns Retain with the prune is too late',
    [standard(), claim()],
    [standard(RETAIN)],
    [PRUNED],
    [PROTECTED, PRUNED],
  ],
  [
    'a class that stops being brownfield with the prune keeps nothing',
    [standard(BROWNFIELD), claim()],
    [standard()],
    [PRUNED],
    [PROTECTED, PRUNED],
  ],
  [
    "a claim's reclaimPolicy has no effect",
    [standard(), claim()],
    [standard(), claim(b.retain)],
    [INVALID],
    [INVALID],
  ],
  [
    'a change of class has no effect',
    [standard(), keep, claim()],
    [standard(), keep, claim(b.onClass('keep'))],
    [UNCHECKED],
    ['warning EditIgnored data', UNCHECKED],
  ],
  [
    'stating the generated name has no finding',
    [standard(), claim()],
    [standard(), claim(b.naming('data-1'))],
    [],
    [],
  ],
  [
    'a renamed claim cannot take the bucket along',
    [standard(), claim(b.naming('x'), b.confirmed)],
    [standard(), b.newClaim('prod', 'new', b.naming('x'))],
    [PRUNED],
    ['error BucketShared new', PRUNED],
  ],
  [
    'brownfield claims share a bucket',
    [standard(BROWNFIELD), claim(b.naming('shared'))],
    [standard(BROWNFIELD), claim(b.naming('shared')), b.newClaim('dev', 'data', b.naming('shared'))],
    [],
    [],
  ],
];

for (const [sentence, base, head, unlisted, listed] of CASES) {
  t.test(sentence, async (t) => {
    const [plain, covered] = [
      await findings(base, head),
      await findings(base, head, { obcProvisioners: b.LISTED }),
    ];
    t.same(brief(plain), unlisted);
    t.same(brief(covered), listed);
    t.equal(plain.some(failsStrict), unlisted.length > 0);
    t.notMatch(JSON.stringify([plain, covered]), /UNNAMED|UNKNOWN|deletionPolicy|garage/);
  });
}

t.test('a pruned claim is said to lose all its data', async (t) => {
  const [{ message }] = await findings([standard(), claim()], [standard()]);
  t.match(message, /all its data would be destroyed/);
});

t.test('an approved prune passes --strict where the policy has an undo window', async (t) => {
  const approved = claim({ metadata: { annotations: { 'bucket-guard/approve': 'not needed' } } });
  const policy = { obcProvisioners: b.LISTED, purgeDelay: 3_600_000 };
  const found = await findings([standard(), approved], [standard()], policy);
  t.same([brief(found), found.some(failsStrict)], [[PRUNED], false]);
});

t.test('classes of volumes are not read, even where two of one name differ', async (t) => {
  const volumes = ['rook-ceph.rbd.csi.ceph.com', 'rancher.io/local-path'].map((provisioner) =>
    standard({ provisioner }),
  );
  t.has(await checkTexts(undefined, [other, ...volumes]), { findings: [], checked: 1 });
});
