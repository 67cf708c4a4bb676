// The checks that `doctor` runs, in order. Nothing here changes the cluster: the only writes are dry runs.
import { hasStatus, type KubeApi } from '../../cluster/api.js';
import { isServed } from '../../cluster/discovery.js';
import { webhooksPath } from '../../cluster/paths.js';
import { consultOrFail, type ClusterView } from '../../inventory/view.js';
import { listAt, textAt } from '../../model/json.js';
import { GUARD_NAME } from '../../model/names.js';
import { homeNamespace } from '../../model/objects.js';
import type { Policy } from '../../model/policy.js';
import { isCovered } from '../../model/relations.js';
import type { Setting } from '../../policy/request.js';
import { GARAGE_BUCKET } from '../../providers/garage/resources.js';
import { CUSTOM_TYPES } from '../../providers/index.js';
import { NAMESPACE } from '../../providers/kubernetes.js';
import { checkControllers, COSI_CONTROLLER } from './controllers.js';
import { checkCoverage } from './cosi/coverage.js';
import type { Proposal } from './cosi/proposal.js';
import { deadWebhookIn } from './dead-webhooks.js';
import { checkEntries } from './entries.js';
import { checkGarage, GARAGE_OPERATOR } from './garage.js';
import { checkConfiguration, checkLeftoverCrd } from './installation.js';
import { checkModes } from './modes.js';
import { checkInventory, checkReach, probeNamespaces, type Reach } from './reach.js';
import { fail, note, type Result } from './result.js';
import { checkServedVersions } from './served-versions.js';

export interface Subject {
  api: KubeApi;
  setting: Setting;
  /** Where the probes go. With `allNamespaces`, only if no namespace has buckets. */
  namespace: string;
  allNamespaces: boolean;
  /** What is wrong with the installed policy, if anything. */
  policyFault: string | undefined;
  /** Why the default policy stands in for the installed one, if it does. */
  policyAssumed: string | undefined;
}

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

async function mutatorNames(api: KubeApi): Promise<Set<string>> {
  const list = await api.find(webhooksPath('mutating')).catch((error: unknown) => {
    if (!hasStatus(error, 403)) throw error;
  });
  const webhooks = listAt(list, 'items').flatMap((configuration) => listAt(configuration, 'webhooks'));
  return new Set(webhooks.map((webhook) => textAt(webhook, 'name')));
}

function* checkPolicy({ policyFault, policyAssumed }: Subject): Iterable<Result> {
  if (policyFault !== undefined) {
    const say =
      'Correct it, or no new pod will start. If the guard is newer than this command, upgrade the command.';
    yield fail(`The installed policy cannot be read: ${policyFault}`, say);
  } else if (policyAssumed !== undefined) {
    yield note(`The default policy was assumed, because ${policyAssumed}.`);
  }
}

export interface Examination {
  results: Result[];
  reaches: Reach[];
  proposals: Proposal[];
}

export async function examine(subject: Subject): Promise<Examination> {
  const { api, setting, policyAssumed } = subject;
  const { policy, source } = setting;
  const configurations = {
    validating: await api.find(webhooksPath('validating', GUARD_NAME)),
    mutating: await api.find(webhooksPath('mutating', GUARD_NAME)),
  };
  const inUse = (): Promise<string[]> => consultOrFail(source, (view) => namespacesInUse(view, policy));
  const wanted = subject.allNamespaces ? await inUse() : [];
  const mutators = await mutatorNames(api);
  const reaches = await probeNamespaces(api, wanted, mutators);
  if (reaches.every(({ obstacle }) => obstacle) && !wanted.includes(subject.namespace))
    reaches.push(...(await probeNamespaces(api, [subject.namespace], mutators)));

  const advised = reaches.find(({ entries }) => entries.advise);
  const trustsMode = policyAssumed === undefined || reaches.some(({ mode }) => mode === 'enforce');
  const dead = reaches.flatMap(({ errors }) => errors.map(deadWebhookIn)).find(Boolean);
  const hasGarage = await isServed(api, GARAGE_BUCKET);
  const coverage = await checkCoverage(api, setting, { hasGarage, isAssumed: policyAssumed !== undefined });
  const checks = [
    [
      checkConfiguration('validating', configurations.validating),
      checkConfiguration('mutating', configurations.mutating),
    ],
    checkEntries(api, configurations, { policy, trustsMode, inUse }),
    checkReach(reaches, configurations),
    advised ? [await checkInventory(api, advised.namespace, configurations)] : [],
    await checkServedVersions(api, CUSTOM_TYPES),
    [await checkLeftoverCrd(api)],
    hasGarage ? checkGarage(api, dead) : [],
    checkPolicy(subject),
    checkControllers(api, policy, hasGarage ? [GARAGE_OPERATOR, COSI_CONTROLLER] : [COSI_CONTROLLER]),
    coverage.results,
    configurations.validating ? checkModes(policyAssumed === undefined ? policy : undefined, reaches) : [],
  ];
  const results: Result[] = [];
  for (const check of checks) for await (const result of check) results.push(result);
  return { results, reaches, proposals: coverage.proposals };
}
