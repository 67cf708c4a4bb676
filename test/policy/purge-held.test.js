import t from 'tap';
import * as c from '../support/cosi-v1alpha1/objects.js';
import { clusterOf, judge, staleCluster } from '../support/judge.js';
import * as b from '../support/obc/objects.js';
import * as o from '../support/objects.js';
import { deleting, updating } from '../support/objects.js';

const HOUR = 3_600_000;
const HELD = 'denied PurgeHeld';
const LISTED = { obcProvisioners: b.LISTED, cosiDrivers: c.LISTED };
const DELAY = { purgeDelay: HOUR };
const TWO = { unprotect: 'two-person' };

const objectBucket = (...base) => ({
  claim: (...changes) => b.claim('prod', 'data', ...changes),
  bucket: (...changes) => b.bucket('prod', 'data', ...base, ...changes),
  retain: b.retain,
  purging: (bucket) => b.releasing(bucket),
});
const COSI = {
  claim: (...changes) => c.claim('prod', 'data', ...changes),
  bucket: (...changes) => c.bucket('prod', 'data', c.drivenBy(c.PURGING), ...changes),
  retain: o.retain,
  purging: (bucket) => deleting(bucket, { user: o.COSI_CONTROLLER }),
};
const APIS = {
  'an ObjectBucket': objectBucket(),
  'an ObjectBucket with no claimRef': objectBucket(b.pruned),
  'a COSI Bucket': COSI,
};

for (const [name, { claim, bucket, retain, purging }] of Object.entries(APIS)) {
  const [now, longAgo] = [o.terminating, o.deletedAgo(48 * HOUR)];
  const inProd = (entry) => ({ namespaces: [{ match: ['prod'], ...entry }] });

  t.test(`the purge of ${name}`, async (t) => {
    for (const [sentence, expected, ofClaim, ofBucket = [], policy] of [
      ['is held while nobody has confirmed it', HELD, [longAgo]],
      ['goes ahead with false on the claim', 'allowed', [now, b.confirmed]],
      ['goes ahead with false on the bucket', 'allowed', [now], [b.confirmed]],
      ['is held by a label on the other part', HELD, [now, o.protect], [b.confirmed]],
      ['goes ahead with an approval', 'allowed', [now, o.approvedBy('bob', HOUR)]],
      ['goes ahead with an approval given afterwards', 'allowed', [longAgo, o.approvedBy('bob')]],
      [
        "goes ahead after the claim's approval has lapsed",
        'allowed',
        [longAgo, o.approvedBy('bob', 49 * HOUR)],
      ],
      [
        "goes ahead after the bucket's approval has lapsed",
        'allowed',
        [longAgo],
        [o.approvedBy('bob', 49 * HOUR)],
      ],
      ['is held if the approval lapsed before the deletion', HELD, [now, o.approvedBy('bob', 25 * HOUR)]],
      [
        'goes ahead under two-person with an earlier approval',
        'allowed',
        [now, o.approvedBy('bob', HOUR)],
        [],
        TWO,
      ],
      ['is held under two-person with only a later approval', HELD, [longAgo, o.approvedBy('bob')], [], TWO],
      ['is held for purgeDelay although it is confirmed', HELD, [now, b.confirmed], [], DELAY],
      ["is held for its namespace's purgeDelay", HELD, [now, b.confirmed], [], inProd(DELAY)],
      ['goes ahead once purgeDelay has passed', 'allowed', [longAgo, b.confirmed], [], DELAY],
      ['is still held after purgeDelay if it is unconfirmed', HELD, [longAgo], [], DELAY],
      ['gives way to Retain at once', 'allowed', [now], [retain], DELAY],
      ['is only warned of where the mode is warn', 'warned PurgeHeld', [now], [], inProd({ mode: 'warn' })],
    ]) {
      const cluster = [claim(...ofClaim), bucket(...ofBucket)];
      t.equal(
        (await judge(purging(cluster[1]), { ...LISTED, ...policy, cluster })).outcome,
        expected,
        sentence,
      );
    }
    const cluster = staleCluster([claim().kind], [claim(now, b.confirmed), bucket()]);
    t.equal(
      (await judge(purging(bucket()), { ...LISTED, cluster })).outcome,
      'denied NotChecked',
      'is refused while its claim cannot be read',
    );
  });

  t.test(`releasing the held purge of ${name} takes the same authority as lifting protection`, async (t) => {
    const approved = o.approvedBy('bob');
    for (const [sentence, expected, unprotect, user, ofClaim, change = b.confirmed] of [
      ['the label needs the verb', 'denied UnprotectNotAuthorized', 'authorized', 'alice', []],
      [
        'an approval needs the verb',
        'denied UnprotectNotAuthorized',
        'authorized',
        'alice',
        [],
        o.approvedBy('alice'),
      ],
      ['a holder of the verb may set the label', 'warned ProtectionRemoved', 'authorized', 'bob', []],
      ['two-person needs an approval first', 'denied ApprovalRequired', 'two-person', 'bob', []],
      ['the approver may not set the label', 'denied ApprovalRequired', 'two-person', 'bob', [approved]],
      ['another holder may set the label', 'warned ProtectionRemoved', 'two-person', 'carol', [approved]],
    ]) {
      const stored = claim(longAgo, ...ofClaim);
      const cluster = clusterOf([stored, bucket()], ['bob', 'carol']);
      const { outcome } = await judge(updating(stored, change, { user }), { ...LISTED, unprotect, cluster });
      t.equal(outcome, expected, sentence);
    }
  });

  t.test(`deleting the claim of ${name} gives the time left and the command that undoes it`, async (t) => {
    const cluster = [claim(b.confirmed), bucket()];
    const { outcome, text } = await judge(deleting(cluster[0]), { ...LISTED, ...DELAY, cluster });
    t.equal(outcome, 'warned PurgeHeld');
    t.match(text, /purged in 1h.*bucket-guard rescue \S+\/data -n prod$/);
  });
}

t.test("deleting the claims' CRD promises a window only where there is one", async (t) => {
  const cluster = ['slow', 'fast'].flatMap((home) => [b.claim(home, 'a', b.confirmed), b.bucket(home, 'a')]);
  const { text } = await judge(deleting(o.crd('objectbucketclaims.objectbucket.io')), {
    ...LISTED,
    namespaces: [{ match: ['slow'], ...DELAY }],
    cluster,
  });
  t.match(text, /Only a purge with a purgeDelay waits: 1h for ObjectBucketClaim slow\/a\./);
});

t.test('with a delay, a person may delete a purging COSI Bucket only if it has no claim', async (t) => {
  const bucket = COSI.bucket(c.confirmed);
  const outcomeIn = async (cluster, policy) =>
    (await judge(deleting(bucket), { ...LISTED, ...policy, cluster })).outcome;
  t.equal(await outcomeIn([bucket, COSI.claim()], DELAY), HELD);
  t.equal(await outcomeIn([bucket, COSI.claim(o.terminating)], DELAY), HELD);
  t.equal(await outcomeIn([bucket], DELAY), 'allowed');
  t.equal(await outcomeIn([bucket, COSI.claim()]), 'allowed');
});
