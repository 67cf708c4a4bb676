// What hostile clients are answered. The benchmark measures the memory and the time that it takes.
import { Agent } from 'node:https';
import t from 'tap';
import { ABUSES, ORDINARY } from '../support/abuse.js';
import { startGuard } from '../support/guard-process.js';
import { keepAsking } from '../support/load.js';
import { eventually } from '../support/processes.js';

// How many large bodies get their turn before the wait runs out depends on the machine.
const JUDGED = ['BucketBlocked', 'HTTP 429', 'HTTP 408'];
const EXPECTED = {
  'many 7 MiB bodies at once': JUDGED,
  'deep nesting': ['HTTP 400'],
  'nesting that the API server allows': ['BucketBlocked'],
  'millions of tiny values': ['HTTP 400'],
  'as many keys as are allowed': JUDGED,
  '100,000 finalizers': JUDGED,
  'dropped connections': ['closed'],
  'slow bodies and idle connections': ['HTTP 408', 'HTTP 429', 'closed'],
};

t.test('each abuse is answered, while ordinary requests go on succeeding', async (t) => {
  const guard = await startGuard();
  t.teardown(() => guard.stop());
  const ordinary = keepAsking(
    async () => (await guard.post('/validate', ORDINARY)).json.response.auditAnnotations.reason,
    1,
  );
  for (const [what, attack] of Object.entries(ABUSES)) {
    const answers = new Set(await attack(guard, guard.ca()));
    const [usual, ...possible] = EXPECTED[what];
    t.ok(answers.delete(usual), `${what}: ${usual}`);
    t.same(
      [...answers].filter((answer) => ![...possible, 'HTTP 429'].includes(answer)),
      [],
    );
  }
  t.same(Object.keys(await ordinary.stop()), ['BucketBlocked']);
  const large = await guard.post('/validate', JSON.stringify(ORDINARY).padEnd(2 ** 20));
  t.equal(large.status, 200, 'and no turn for a large body was lost');
});

// A long username fills the backlog in a few thousand lines.
const WORDY = structuredClone(ORDINARY);
WORDY.request.userInfo.username = 'u'.repeat(1000);

async function refusals(guard, times) {
  const agent = new Agent({ keepAlive: true, maxSockets: 8 });
  const answers = await Promise.all(
    Array.from({ length: times }, () => guard.post('/validate', WORDY, { agent })),
  );
  agent.destroy();
  return answers.filter(({ json }) => json.response.allowed === false).length;
}

t.test('a blocked standard output stalls no verdict, and every line is written or counted', async (t) => {
  const guard = await startGuard();
  t.teardown(() => guard.stop());
  guard.child.stdout.pause();
  t.equal(await refusals(guard, 4500), 4500);
  const lost = await guard.metric('audit_lines_lost_total');
  t.ok(lost > 0, 'the backlog is bounded');
  guard.child.stdout.resume();
  await t.resolves(
    eventually('the backlog', () => guard.log().filter(({ uid }) => uid).length + lost === 4500),
  );
});

t.test('nor does it keep the server from exiting', async (t) => {
  const guard = await startGuard();
  guard.child.stdout.pause();
  await refusals(guard, 500);
  guard.child.kill('SIGINT');
  await eventually('the exit', () => guard.child.exitCode !== null);
  t.equal(guard.child.exitCode, 0);
  guard.child.stdout.resume();
});

t.test('a closed one loses every line, counts them, and changes nothing else', async (t) => {
  const guard = await startGuard();
  t.teardown(() => guard.stop());
  await eventually('the first line', () => guard.log().length);
  guard.child.stdout.destroy();
  for (const total of [20, 40]) {
    t.equal(await refusals(guard, 20), 20);
    await t.resolves(
      eventually('the count', async () => (await guard.metric('audit_lines_lost_total')) === total),
    );
  }
});
