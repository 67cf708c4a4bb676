// The server, explain, audit and check read one impact, so they must agree on every delete.
import assert from 'node:assert/strict';
import fc from 'fast-check';
import t from 'tap';
import { itemOf } from '../../dist/commands/audit/items.js';
import { ifDeleted } from '../../dist/commands/explain/if-deleted.js';
import { DEFAULT_POLICY } from '../../dist/config/default-policy.js';
import { PLAIN_SPELLING } from '../../dist/messages/commands.js';
import { withContext } from '../../dist/policy/evaluate.js';
import { allHolders, forecastDelete } from '../../dist/policy/on-delete.js';
import { runs } from '../support/arbitraries.js';
import { findings, yamlOf } from '../support/check.js';
import { clusterOf, factsOf, judge } from '../support/judge.js';
import * as o from '../support/objects.js';
import { clusters } from '../support/random-clusters.js';

const reasonsIn = (texts) => texts.flatMap((text) => /^\[(\w+)\]/.exec(text)?.[1] ?? []).sort();
const nameOf = ({ kind, metadata }) => `${kind} ${metadata.name}`;

async function byServer(root, { objects, policy }) {
  const { allowed, auditAnnotations } = await judge(o.deleting(root), { ...policy, cluster: objects });
  return { allowed, reasons: auditAnnotations?.reason.split(',').sort() ?? [] };
}

async function byExplain(root, setting) {
  const forecast = await withContext(setting, (context) =>
    context.view.checking(() => forecastDelete(context.view.get(factsOf(root)), context)),
  );
  const { headline, messages } = await ifDeleted(forecast, {
    setting,
    spelling: PLAIN_SPELLING,
    policyGiven: true,
  });
  assert.match(headline, /would be (allowed|refused)/);
  return { allowed: headline.includes('allowed'), reasons: reasonsIn(messages) };
}

const byAudit = (setting) =>
  withContext(setting, (context) => allHolders(context).map((holder) => itemOf(holder, context)));

/** With a dump of the cluster as its base, check knows what the server knows. */
async function byCheck(root, { objects, policy }) {
  const found = await findings(
    yamlOf(...objects),
    yamlOf(...objects.filter((other) => other !== root)),
    policy,
  );
  const isPruned = found.some(({ reason }) => reason === 'BucketPruned');
  const errors = found.filter(({ severity }) => severity === 'error').map(({ reason }) => reason);
  return { isPruned, errors };
}

/** A pipeline prunes only what it applied. */
const isMadeByController = ({ kind, metadata }) =>
  ['Bucket', 'ObjectBucket', 'PersistentVolumeClaim', 'StatefulSet'].includes(kind) ||
  metadata.name.startsWith('cosi-');

/** No manifest shows that a bucket is empty, so check takes any volumes for holding data. */
const knowsLess = (root, { objects }) =>
  (root.kind === 'GarageCluster' || root.metadata.name === o.OPERATOR_NAMESPACE) &&
  (objects.every(({ kind }) => kind !== 'GarageBucket') ||
    objects.some(({ kind, status }) => kind === 'GarageBucket' && !status.quotaUsage));

t.test('the server, explain, audit and check agree on every delete in random clusters', async (t) => {
  const seen = new Set();
  const agree = async (cluster) => {
    const setting = {
      source: clusterOf(cluster.objects),
      policy: { ...DEFAULT_POLICY, ...cluster.policy },
      now: Date.now(),
    };
    const items = await byAudit(setting);
    for (const root of cluster.objects.filter(({ kind }) => kind !== 'StorageClass')) {
      const server = await byServer(root, cluster);
      const same = (who, theirs, ours) =>
        assert.deepEqual(
          theirs,
          ours,
          `${who} differs on ${nameOf(root)}: ${JSON.stringify([theirs, ours])}`,
        );
      same('explain', await byExplain(root, setting), server);
      for (const reason of server.reasons) seen.add(reason);

      const item = items.find(({ object }) => object.uid === root.metadata.uid);
      if (item) same('audit', item.onDelete !== 'refused', server.allowed);
      if (isMadeByController(root)) continue;
      const check = await byCheck(root, cluster);
      if (knowsLess(root, cluster))
        same('check, which may only be stricter,', server.allowed || check.errors.length > 0, true);
      else same('check', check.errors, server.allowed ? [] : server.reasons);
      if (item) same('check, on its fate,', check.isPruned, item.fate !== 'kept');
    }
  };
  await fc.assert(fc.asyncProperty(clusters, agree), { ...runs(20), endOnFailure: true });
  const expected = ['BucketNotEmpty', 'BucketRetained', 'BucketShared', 'DataWouldBeLost', 'DeleteProtected'];
  t.same(
    expected.filter((reason) => !seen.has(reason)),
    [],
    'the clusters reach each kind of verdict',
  );
});
