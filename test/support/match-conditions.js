// What the tests of the CEL share: the chart's webhook entries, pointed at a recorder, and compared with the rules.
import { once } from 'node:events';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { DEFAULT_POLICY } from '../../dist/config/default-policy.js';
import { issueLeaf } from '../../dist/tls/issue.js';
import { renderChart } from '../../tools/chart.js';
import { pathOf } from './api-client.js';
import { parseManifests } from './install.js';
import { clusterOf, judge, repair } from './judge.js';
import { eventually } from './processes.js';

const PROTECT = 'bucket-guard/protect';

/** An allow-all webhook that notes which entries sent what, by the caller's name. */
async function startRecorder(t) {
  const pair = await issueLeaf('default', 3_600_000);
  const calls = new Map();
  const server = createServer(pair, async (request, response) => {
    const review = await json(request);
    const { uid, userInfo } = review.request;
    calls.get(userInfo.username)?.set(new URL(request.url, 'https://x').pathname.slice(1), review);
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ ...review, request: undefined, response: { uid, allowed: true } }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => server.close().closeAllConnections());
  const caBundle = Buffer.from(pair.cert).toString('base64');
  return {
    calls,
    clientConfig: (path) => ({ caBundle, url: `https://127.0.0.1:${server.address().port}/${path}` }),
  };
}

/** The entries for volumes do the jobs of the other three. */
const jobOf = ({ name }) =>
  name
    .split('.')[0]
    .replace(/^volumes-/, '')
    .replace('volumes', 'advise');

function recordedConfigurations(policy, recorder, run) {
  return parseManifests(renderChart({ policy }))
    .filter((object) => object.webhooks)
    .map((configuration) => {
      const entries = configuration.webhooks.map((w) => ({
        ...w,
        clientConfig: recorder.clientConfig(jobOf(w)),
      }));
      const rules = [{ apiGroups: ['*'], apiVersions: ['*'], operations: ['*'], resources: ['*/*'] }];
      const name = `all-${configuration.kind[0]}${run}`;
      const all = {
        ...entries[0],
        name: 'all.example.com',
        rules,
        matchConditions: [],
        clientConfig: recorder.clientConfig(name),
      };
      return { ...configuration, webhooks: [...entries, all] };
    });
}

/** The entries that fail open do not tell a listed driver's objects from another's. */
function isOfAnotherDriver({ oldObject, object }, { cosiDrivers }) {
  const driver = (oldObject ?? object).spec?.driverName;
  return driver !== undefined && !cosiDrivers.some((listed) => (listed.name ?? listed) === driver);
}

const dropsFinalizer = ({ oldObject, object }) =>
  oldObject?.metadata.finalizers?.some((finalizer) => !object?.metadata.finalizers?.includes(finalizer));

async function mutatorFault(review, isCalled, settings, api) {
  const { patch } = await repair(review, settings);
  if (patch && !isCalled) return 'the mutator was not called';
  if (!isCalled || patch) return undefined;
  const { request } = review;
  const isExpected =
    dropsFinalizer(request) || isOfAnotherDriver(request, settings) || api.mayRepairInVain(request, settings);
  return isExpected ? undefined : 'the mutator was called for nothing';
}

function isRepeatedDelete({ operation, oldObject, userInfo }, isController) {
  const isCleanup = isController || userInfo.username.includes('kube-system');
  return operation === 'DELETE' && oldObject.metadata.deletionTimestamp && isCleanup;
}

/** Why it is wrong that this review was sent to the guard, or that it was not. */
async function sendingFault(review, isSent, settings, api) {
  const { request } = review;
  const { auditAnnotations } = await judge(review, settings);
  if (auditAnnotations) return isSent ? undefined : `no entry was called, for: ${auditAnnotations.reason}`;
  if (!isSent) return api.mustBeSent?.(request, settings) ? 'it was not sent' : undefined;
  // The entry that fails open also gets each change of the protect label, and a person's write to what is terminating.
  const [before, after] = [request.oldObject, request.object].map((one) => one?.metadata.labels?.[PROTECT]);
  const isOrdinary = api.isController(request, settings)
    ? request.operation !== 'UPDATE' || before === after
    : request.object?.metadata.labels?.team && !request.oldObject?.metadata.deletionTimestamp;
  const isExpected = isOfAnotherDriver(request, settings) || api.maySendInVain(request, settings);
  return isOrdinary && !isExpected ? 'an ordinary write was sent' : undefined;
}

async function outageFault(review, closed, policy, api) {
  const isRight = closed === (await api.mustFailClosed(review, policy));
  if (isRight || (closed && api.mayFailClosed(review.request))) return undefined;
  return `it fails ${closed ? 'closed' : 'open'}`;
}

/** Why these calls are wrong for this review, if they are. */
async function fault(calls, run, { cluster, ...given }, api) {
  const policy = { ...DEFAULT_POLICY, ...given };
  const settings = { ...policy, cluster };
  const [closed, open, mutated] = ['enforce', 'advise', 'repair'].map((entry) => calls.has(entry));
  const ofMutator = await mutatorFault(calls.get(`all-M${run}`), mutated, settings, api);
  const review = calls.get(`all-V${run}`);
  // With no review, the schema refused it first.
  if (ofMutator || !review) return ofMutator;
  if (closed && open) return 'both entries were called';
  const isSent = closed || open;
  if (isRepeatedDelete(review.request, api.isController(review.request, policy)))
    return isSent ? 'a repeated delete by a controller was sent' : undefined;
  return (await sendingFault(review, isSent, settings, api)) ?? outageFault(review, closed, policy, api);
}

/**
 * Sends `api.requests()` as each of `api.users(run)`, under each of `api.policies`. `api.stored` is what the cluster
 * holds. The rest of `api` says what `fault` is to expect of this bucket API.
 */
export async function compareConditions(t, plane, api) {
  const recorder = await startRecorder(t);
  const send = async (user, [method, path, body]) => {
    const calls = new Map();
    recorder.calls.set(user, calls);
    const headers = { 'impersonate-user': user, 'impersonate-group': 'system:masters' };
    const { json } = await plane.admin.request(method, `${path}?dryRun=All`, body, headers);
    return {
      calls,
      error:
        json?.message?.includes('webhook') || json?.message?.includes('expression')
          ? json.message.slice(-200)
          : undefined,
    };
  };

  for (const [run, [name, policy]] of Object.entries(api.policies).entries()) {
    await t.test(`with ${name}`, async (t) => {
      for (const configuration of recordedConfigurations(policy, recorder, run)) {
        await plane.admin.delete(configuration);
        await plane.admin.create(configuration);
      }
      await eventually('the configurations to load', async () => {
        const { calls } = await send('alice', ['DELETE', pathOf(api.stored[0])]);
        return calls.has(`all-M${run}`) && calls.has(`all-V${run}`);
      });
      const settings = { ...policy, cluster: clusterOf(api.stored) };
      const faults = [];
      const seen = new Set();
      const tryAll = async (user) => {
        for (const request of api.requests()) {
          const { calls, error } = await send(user, request);
          for (const entry of calls.keys()) seen.add(entry);
          const problem = error ?? (await fault(calls, run, settings, api));
          if (problem) faults.push(`${user} ${JSON.stringify(request)}: ${problem}`);
        }
      };
      await Promise.all(api.users(run).map(tryAll));
      t.same(faults, []);
      t.same(
        [...seen].sort(),
        ['advise', `all-M${run}`, `all-V${run}`, 'enforce', 'repair'],
        'every entry took part',
      );
    });
  }
}
