// Whether the guard can read each bucket API that the cluster has, and whether the policy covers its drivers.
import { ApiError, hasStatus, type KubeApi } from '../../cluster/api.js';
import { confirmAbsent, isServed } from '../../cluster/discovery.js';
import { mapLimited } from '../../cluster/limit.js';
import { typePath } from '../../cluster/paths.js';
import { parsePolicy } from '../../config/policy-file.js';
import { InputError } from '../../config/text-file.js';
import { consult } from '../../inventory/view.js';
import type { ProposedList } from '../../messages/proposal.js';
import { fail, gap, ok, type Checkup } from '../../model/checkup.js';
import type { ApiCheckups, Proposal } from '../../model/diagnostics.js';
import type { Named } from '../../model/objects.js';
import type { ResourceType } from '../../model/resource-type.js';
import { SOME_ACCOUNT } from '../../model/workloads.js';
import { CUSTOM_TYPES } from '../../providers/index.js';
import { quoteError } from '../../text/quote.js';
import type { Connection } from '../connection.js';
import { deadWebhookIn, reviveRemedies } from '../diagnose/dead-webhooks.js';
import { ALL_DIAGNOSTICS, diagnosticsOf, readerOf } from '../diagnose/providers.js';
import { checkControllers } from './controllers.js';

async function checkUnserved(api: KubeApi, type: ResourceType): Promise<Checkup[]> {
  try {
    await confirmAbsent(api, type, CUSTOM_TYPES);
    return [];
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    const say = 'Upgrade the guard, or have the cluster serve a version that it reads.';
    return [fail(`The guard cannot see any ${type.kind}: ${error.message}.`, say)];
  }
}

/** Discovery may show a resource whose lists fail, as behind a gateway that answers 404. */
async function checkReadable({ setting }: Connection, types: ResourceType[]): Promise<Checkup[]> {
  const failures = await consult(setting.source, (view) =>
    types.flatMap((type) => view.checking(() => view.list(type)).stale ?? []),
  );
  return failures
    .filter(({ cause }) => !hasStatus(cause, 403))
    .map(({ type, cause }) =>
      fail(
        `This command cannot read every ${type.kind}: ${quoteError(cause.message)}`,
        'Check the API server, and any gateway or proxy in front of it.',
      ),
    );
}

/** An update that changes nothing still goes through every webhook, and the guard has nothing to say of it. */
const tryUpdate = (api: KubeApi, bucket: Named): Promise<unknown> =>
  api
    .call('PATCH', typePath(bucket.type, bucket), { body: {}, query: { dryRun: 'All' } })
    .catch((error: unknown) => error);

/** Tries one bucket of each type. `onCreate` is a webhook that the probes found dead. */
async function checkRecovery(
  { api, setting }: Connection,
  types: ResourceType[],
  onCreate: string | undefined,
): Promise<Checkup> {
  const buckets = await consult(setting.source, (view) =>
    types.flatMap((type) => {
      const all = type.role === 'bucket' ? view.list(type) : [];
      return all.find(({ terminating }) => !terminating) ?? all.slice(0, 1);
    }),
  );
  const dead =
    onCreate ??
    (await mapLimited(buckets, (bucket) => tryUpdate(api, bucket))).map(deadWebhookIn).find(Boolean);
  if (dead === undefined) return ok('No dead webhook blocks recovery.');
  const text = `The webhook ${dead} is down, so the buckets that it sees cannot be updated, not even to Retain.`;
  return fail(text, ...(await reviveRemedies(api, dead)));
}

function isValid(key: string, { entry }: Proposal): boolean {
  const filled = Object.entries(entry).map(([field, value]) => [field, value ?? SOME_ACCOUNT] as const);
  try {
    parsePolicy(JSON.stringify({ [key]: [Object.fromEntries(filled)] }), 'the entry');
    return true;
  } catch (error) {
    if (error instanceof InputError) return false;
    throw error;
  }
}

/** Leaving a driver out is a choice. Leaving out all that the cluster has is a fault. */
function checkAnyCovered(found: (ApiCheckups & { key: string })[], isAssumed: boolean): Checkup[] {
  if (found.some(({ coversAny }) => coversAny)) return [];
  const keys = [...new Set(found.map(({ key }) => key))].join(' or ') || 'The policy';
  const text = `${keys} lists no driver of this cluster, so ${isAssumed ? 'by the default policy ' : ''}no bucket is covered.`;
  const isMendable = !isAssumed && found.some(({ proposals }) => proposals.length > 0);
  return [isMendable ? fail(text, 'Add the entries that are printed below.') : gap(text)];
}

export async function checkBucketApis(
  connection: Connection,
  deadOnCreate: string | undefined,
): Promise<{ checkups: Checkup[]; proposed: ProposedList[] }> {
  const { api, setting, policyAssumed } = connection;
  const reader = readerOf(api);
  const served = (
    await mapLimited(CUSTOM_TYPES, async (type) => ((await isServed(api, type)) ? [type] : []))
  ).flat();
  const unserved = await mapLimited(
    CUSTOM_TYPES.filter((type) => !served.includes(type)),
    (type) => checkUnserved(api, type),
  );
  const found = await mapLimited(
    new Set(served.flatMap((type) => diagnosticsOf(type) ?? [])),
    async (provider) => ({
      key: provider.policyKey,
      ...(await provider.examine(reader, setting.policy)),
    }),
  );
  const checkups = [
    // Two APIs may share a CRD.
    ...new Map(unserved.flat().map((checkup) => [checkup.text, checkup])).values(),
    ...(await checkReadable(connection, served)),
    await checkRecovery(connection, served, deadOnCreate),
    ...(await checkControllers(reader, setting.policy, [
      ...new Set(found.flatMap(({ controllers }) => controllers)),
    ])),
    ...found.flatMap((one) => one.checkups),
    ...checkAnyCovered(found, policyAssumed !== undefined),
  ];
  const proposed = [...new Set([...ALL_DIAGNOSTICS.values()].map(({ policyKey }) => policyKey))].map(
    (key) => ({
      key,
      proposals: found
        .flatMap((one) => (one.key === key ? one.proposals : []))
        .map((proposal) => ({ ...proposal, isValid: isValid(key, proposal) })),
    }),
  );
  return { checkups, proposed };
}
