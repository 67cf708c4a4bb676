// The checks that `doctor` runs, in order. Nothing here changes the cluster: the only writes are dry runs.
import { WEBHOOK_TYPES, webhooksPath } from '../../cluster/paths.js';
import { consultOrFail, type ClusterView } from '../../inventory/view.js';
import type { ProposedList } from '../../messages/proposal.js';
import { fail, note, type Checkup } from '../../model/checkup.js';
import { GUARD_NAME } from '../../model/names.js';
import { homeNamespace } from '../../model/objects.js';
import type { Policy } from '../../model/policy.js';
import { isCovered } from '../../model/relations.js';
import { guardCommand, remedy, type Remedy } from '../../model/remedy.js';
import { CUSTOM_TYPES } from '../../providers/index.js';
import { NAMESPACE } from '../../providers/kubernetes.js';
import { count } from '../../text/printable.js';
import type { Connection } from '../connection.js';
import { deadWebhookIn } from '../diagnose/dead-webhooks.js';
import { checkBucketApis } from './bucket-apis.js';
import { checkEntries } from './entries.js';
import { checkConfiguration, checkLeftoverCrd } from './installation.js';
import { checkModes, enforcesEverywhere } from './modes.js';
import { checkInventory, checkReach, probeNamespaces, type Reach } from './reach.js';

/** A retained bucket outlives its claim's namespace, so only those that exist count. */
function namespacesInUse(view: ClusterView, policy: Policy): string[] {
  const objects = CUSTOM_TYPES.flatMap((type) => view.list(type)).filter((object) =>
    isCovered(object, { view, policy }),
  );
  const used = new Set(objects.map(homeNamespace));
  return view
    .list(NAMESPACE)
    .map(({ name }) => name)
    .filter((name) => used.has(name))
    .sort();
}

function* checkPolicy({ policyFault, policyAssumed }: Connection): Iterable<Checkup> {
  if (policyFault !== undefined) {
    const say =
      'Correct it, or no new pod will start. If the guard is newer than this command, upgrade the command.';
    yield fail(`The installed policy cannot be read: ${policyFault}`, say);
  } else if (policyAssumed !== undefined) {
    yield note(`The default policy was assumed, because ${policyAssumed}.`);
  }
}

/** As the user asked for it. With `allNamespaces`, the probes go to every namespace that has buckets. */
export interface DoctorScope {
  namespace?: string;
  allNamespaces?: boolean;
}

export interface Examination {
  checkups: Checkup[];
  failures: number;
  reaches: Reach[];
  proposed: ProposedList[];
  conclusion: Remedy;
}

function conclude(checkups: Checkup[], failures: number, scope: DoctorScope, connection: Connection): Remedy {
  const flags = scope.allNamespaces ? ['-A'] : scope.namespace ? ['-n', scope.namespace] : [];
  if (failures > 0)
    return remedy(
      `${count(failures, 'check')} failed. After the fixes, run:`,
      guardCommand('doctor', ...flags),
    );
  const gaps = 'The guard works, but the notes show what it does not cover, or what could not be checked.';
  if (checkups.some(({ isGap }) => isGap)) return remedy(`${gaps} Next:`, guardCommand('audit', '-A'));
  const isWhole = connection.policyAssumed === undefined && enforcesEverywhere(connection.setting.policy);
  const verdict = isWhole
    ? 'This cluster is guarded.'
    : 'The guard works, and refuses only where the mode is enforce.';
  return remedy(`${verdict} Next:`, guardCommand('status', '-A'));
}

export async function examine(connection: Connection, scope: DoctorScope): Promise<Examination> {
  const { api, setting, namespace, policyAssumed } = connection;
  const { policy, source } = setting;
  const configurations = {
    validating: await api.find(webhooksPath('validating', GUARD_NAME)),
    mutating: await api.find(webhooksPath('mutating', GUARD_NAME)),
  };
  const inUse = (): Promise<string[]> => consultOrFail(source, (view) => namespacesInUse(view, policy));
  const wanted = scope.allNamespaces ? await inUse() : [];
  const reaches = await probeNamespaces(api, wanted);
  if (reaches.every(({ obstacle }) => obstacle) && !wanted.includes(namespace))
    reaches.push(...(await probeNamespaces(api, [namespace])));

  const advised = reaches.find(({ entries }) => entries.advise);
  const trustsMode = policyAssumed === undefined || reaches.some(({ mode }) => mode === 'enforce');
  const dead = reaches.flatMap(({ errors }) => errors.map(deadWebhookIn)).find(Boolean);
  const apis = await checkBucketApis(connection, dead);
  const checkups = [
    ...WEBHOOK_TYPES.map((type) => checkConfiguration(type, configurations[type])),
    ...(await checkEntries(api, configurations, { policy, trustsMode, inUse })),
    ...checkReach(reaches, configurations),
    ...(advised ? [await checkInventory(api, advised.namespace, configurations)] : []),
    await checkLeftoverCrd(api),
    ...checkPolicy(connection),
    ...apis.checkups,
    ...(configurations.validating
      ? checkModes(policyAssumed === undefined ? policy : undefined, reaches)
      : []),
  ];
  const failures = checkups.filter(({ status }) => status === 'fail').length;
  const conclusion = conclude(checkups, failures, scope, connection);
  return { checkups, failures, reaches, proposed: apis.proposed, conclusion };
}
