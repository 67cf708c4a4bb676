import assert from 'node:assert/strict';
import fc from 'fast-check';
import jsonPatch from 'fast-json-patch';
import t from 'tap';
import { REASONS } from '../../dist/policy/finding.js';
import {
  runs,
  situation,
  stripsBlockedBucket,
  storageSituation,
  v1alpha1Situation,
} from '../support/arbitraries.js';
import { commandsIn, withReason } from '../support/kubectl.js';
import { clusterOf, judge, repair } from '../support/judge.js';
import * as o from '../support/objects.js';
import { run } from '../support/processes.js';

/** The generated policy, with one mode in every namespace. */
const settingsOf = ({ objects, policy }, mode = 'enforce') => ({
  ...policy,
  mode,
  namespaces: policy.namespaces.map((entry) => ({ ...entry, mode })),
  cluster: objects && clusterOf(objects, ['admin']),
});
const policyOf = (object) => object.spec.deletionPolicy ?? 'Delete';

/** `check` returns true for a case that tested something. A property that met too few of those fails. */
function property(sentence, count, check, situations = situation) {
  t.test(sentence, async (t) => {
    let tested = 0;
    await fc.assert(
      fc.asyncProperty(situations, async (generated) => {
        if (await check(generated)) tested += 1;
      }),
      runs(count),
    );
    t.ok(tested > 50, `${tested} cases tested it`);
  });
}

property('promise 1: nobody but a controller ends the deletion of a Blocked bucket', 2000, async (s) => {
  if (!stripsBlockedBucket(s.review, s.objects)) return false;
  assert.equal((await judge(s.review, settingsOf(s))).allowed, false);
  return true;
});

property('promise 2: the policy moves only from Delete to Retain', 1500, async (s) => {
  const { oldObject, object } = s.review.request;
  if (!oldObject || !object || !/^(Garage)?Bucket$/.test(object.kind)) return false;
  const move = `${policyOf(oldObject)} to ${policyOf(object)}`;
  if (policyOf(oldObject) === policyOf(object) || move === 'Delete to Retain') return false;
  assert.equal((await judge(s.review, settingsOf(s))).allowed, false, move);
  return true;
});

property('a mutation applies, touches only its own fields, and is idempotent', 1500, async (s) => {
  const { patch } = await repair(s.review, settingsOf(s));
  if (!patch) return false;
  const { object, oldObject } = s.review.request;
  const repaired = jsonPatch.applyPatch(structuredClone(object), patch, true).newDocument;
  const stamps = { 'bucket-guard/approved-by': null, 'bucket-guard/approved-at': null };
  const rest = (whole) => o.merge(whole, o.stripped, o.noPolicy, { metadata: { annotations: stamps } });
  assert.deepEqual(rest(repaired), rest(object));
  if (object.spec.deletionPolicy === undefined && /^(Garage)?Bucket$/.test(object.kind)) {
    assert.equal(repaired.spec.deletionPolicy, oldObject ? policyOf(oldObject) : 'Delete');
  }
  const again = { ...s.review, request: { ...s.review.request, object: repaired } };
  // The clock may have moved on by a second.
  const { patch: second = [] } = await repair(again, settingsOf(s));
  assert.deepEqual(
    second.filter(({ path }) => !path.endsWith('approved-at')),
    [],
  );
  return true;
});

property(
  "a bucket or an access is judged as if its namespace's settings were the only ones",
  1500,
  async (s) => {
    const { oldObject, object, namespace } = s.review.request;
    const { kind, metadata } = oldObject ?? object;
    if (
      !['GarageBucket', 'BucketAccess'].includes(kind) ||
      metadata.labels?.[o.SHADOW_LABEL] ||
      object?.spec.bucketId
    )
      return false;
    const cluster = s.objects && clusterOf(s.objects, ['admin']);
    const entry = s.policy.namespaces.find(({ match }) =>
      match.some((glob) => new RegExp(`^${glob.replaceAll('*', '.*')}$`).test(namespace)),
    );
    const [mixed, alone] = await Promise.all(
      [s.policy, { ...s.policy, ...entry, namespaces: [] }].map((policy) =>
        judge(s.review, { ...policy, cluster }),
      ),
    );
    assert.equal(mixed.outcome, alone.outcome);
    return entry !== undefined && mixed.outcome !== 'allowed';
  },
);

function checkDenial({ status }, { metadata }) {
  assert.deepEqual([status.code, status.reason], [403, 'Forbidden']);
  assert.doesNotMatch(status.message, /immutable|FREE|TEXT/i);
  assert.ok(status.message.replaceAll("''", '').split('\n')[0].includes(metadata.name));
  assert.equal(
    /forc/i.test(status.message),
    /^\[(TeardownStalled|ForceNotAuthorized)\]/.test(status.message),
  );
  assert.ok(status.message.split('\n').length >= 3, 'what is at stake, and then a way out');
  for (const command of commandsIn(status.message)) {
    assert.doesNotMatch(command, / (edit|replace) /);
    assert.equal(command.includes(' patch '), command.includes(' --field-manager=bucket-guard '));
  }
}

function checkWarning(warning, { kind, metadata, status }) {
  assert.ok(warning.length <= 256 && !/\p{Cc}/u.test(warning), warning);
  assert.ok(warning.includes(`${kind} ${(metadata.namespace ?? metadata.name).slice(0, 4)}`), warning);
  assert.equal(/forc/i.test(warning), /^\[(TeardownForced|ForceNotAuthorized)\]/.test(warning), warning);
  const id = status?.bucketId ?? status?.bucketID;
  if (id && /^\[(BucketRetained|TeardownForced)\]/.test(warning)) assert.ok(warning.includes(id), warning);
}

const seen = new Set();
const commands = new Set();
async function checkMessages(s) {
  const subject = s.review.request.oldObject ?? s.review.request.object;
  const enforced = await judge(s.review, settingsOf(s));
  const warned = await judge(s.review, settingsOf(s, 'warn'));
  for (const response of [enforced, warned, await repair(s.review, settingsOf(s))]) {
    const messages = response.allowed ? (response.warnings ?? []) : [response.status.message];
    const reasons = messages.map((message) => /^\[(\w+)\] /.exec(message)[1]);
    assert.equal(response.auditAnnotations?.reason ?? '', reasons.join());
    for (const reason of reasons) seen.add(reason);
    if (!response.allowed) checkDenial(response, subject);
    for (const warning of response.warnings ?? []) checkWarning(warning, subject);
  }
  assert.ok(
    warned.allowed && warned.auditAnnotations?.reason.startsWith(enforced.auditAnnotations.reason) !== false,
  );
  for (const command of commandsIn(enforced.text)) commands.add(command);
  if (s.policy.cosiDrivers) assert.doesNotMatch(enforced.text + warned.text, /garage/i);
  return !enforced.allowed;
}
property('no message breaks the message rules', 4000, checkMessages);
property('nor does one about volumes, edits or keys', 1500, checkMessages, storageSituation);
property('nor does one about COSI v1alpha1, which never says Garage', 1500, checkMessages, v1alpha1Situation);

t.test('those messages covered every reason that a readable review can get', async (t) => {
  const elsewhere = ['ProbeAnswered', 'Unreadable', 'EditIgnored', 'PurgeHeld'];
  t.same(
    REASONS.filter((reason) => !seen.has(reason) && !elsewhere.includes(reason)),
    [],
  );
});

/** What kubectl would be given, were the commands pasted into a shell. */
async function argumentsOf(lines) {
  const script = `kubectl() { for a; do printf '%s\\0' "$a"; done; printf '\\1'; }\n${lines.join('\n')}`;
  const { stdout } = await run('sh', [], { input: script });
  return stdout
    .split('\x01')
    .slice(0, -1)
    .map((call) => call.split('\0').slice(0, -1));
}

t.test('every command in them is one call of kubectl, with a patch that is JSON', async (t) => {
  const calls = await argumentsOf([...commands]);
  t.equal(calls.length, commands.size);
  t.ok(calls.every((args) => !args.includes('-p') || JSON.parse(args.at(-1))));
  t.ok(
    calls.some((args) => args.includes('immutable-logs')),
    'a name with the forbidden word arrives whole',
  );
});

t.test('a name stays a name, whatever it holds', async (t) => {
  const name = `a'; echo "$(id)" \`id\` #`;
  const { text } = await judge(o.updating(o.garageBucket('prod', name, o.terminating, o.full), o.stripped));
  const [args, ...more] = await argumentsOf(commandsIn(text));
  t.same([args[4], more], [name, []]);
  const broken = await judge(o.deleting(o.garageBucket('prod', 'a\n\x1b[2Jb', o.full)));
  t.match(broken.text, String.raw`prod/a\u{a}\u{1b}[2Jb is not empty`);
});

t.test("the command that forces leaves other people's finalizers in place", async (t) => {
  const finalizers = [o.DRIVER_FINALIZER, 'example.com/a', o.COSI_FINALIZER, 'example.com/b'];
  for (const annotations of [null, { kept: 'yes', 'bucket-guard/force-teardown': 'cleanup is stalled' }]) {
    const access = o.access('prod', 'data', o.overdue, { metadata: { finalizers, annotations } });
    const cluster = clusterOf([], ['alice']);
    const [args] = await argumentsOf(
      commandsIn((await judge(o.updating(access, o.stripped), { cluster })).text),
    );
    const patched = jsonPatch.applyPatch(
      structuredClone(access),
      JSON.parse(withReason(args.at(-1), 'it is gone')),
      true,
    ).newDocument;
    t.same(patched.metadata.finalizers, ['example.com/a', 'example.com/b']);
    t.equal(patched.metadata.annotations.kept, annotations?.kept);
    t.equal((await judge(o.review('UPDATE', access, patched), { cluster })).outcome, 'warned TeardownForced');
  }
});
