// Whether requests really reach the guard, through each entry and in each namespace, and what it can read.
import type { ApiError, KubeApi } from '../../cluster/api.js';
import { mapLimited } from '../../cluster/limit.js';
import { fail, note, ok, type Checkup } from '../../model/checkup.js';
import { listAt, textAt } from '../../model/json.js';
import { ALL_CURRENT } from '../../model/probe.js';
import { someOf } from '../../text/printable.js';
import { guardNamespace } from '../connection.js';
import { deadWebhookIn } from '../diagnose/dead-webhooks.js';
import { PROBED_TYPES, sendProbe, type Probe } from '../diagnose/probes.js';
import { readerOf } from '../diagnose/providers.js';
import { ENTRIES, findEntry, webhookName, type Configurations, type EntryName } from './entries.js';
import { lookAtPods, RESTORE } from './installation.js';

export interface Reach {
  namespace: string;
  /** As the running guard reported it. */
  mode: string | undefined;
  entries: Record<EntryName, boolean>;
  /** What stopped a probe before the guard could be asked. */
  obstacle: ApiError | undefined;
  errors: ApiError[];
}

/** Validating webhooks are called side by side, so only a mutating one's failure explains the guard's silence. */
function obstacleIn({ answer, error }: Probe, mutators: Set<string>): ApiError | undefined {
  const [, webhook] = /webhook "([\w.-]+)"/.exec(error?.message ?? '') ?? [];
  const isInTheWay = webhook === undefined || (mutators.has(webhook) && webhook !== webhookName('repair'));
  return !answer && isInTheWay ? error : undefined;
}

async function probeNamespace(api: KubeApi, namespace: string, mutators: Set<string>): Promise<Reach> {
  const [enforce, advise, repair] = await Promise.all([
    sendProbe(api, namespace, 'enforce'),
    sendProbe(api, namespace, 'advise'),
    sendProbe(api, namespace, 'repair'),
  ]);
  const probes: Probe[] = [enforce, advise, repair];
  return {
    namespace,
    mode: probes.find(({ answer }) => answer)?.answer?.mode,
    // A guard from before there was a probe for each entry answers them all alike, and that proves nothing.
    entries: {
      enforce: enforce.answer?.entry === 'enforce',
      advise: advise.answer?.entry === 'advise',
      repair: repair.answer?.entry === 'repair',
    },
    obstacle: probes.map((probe) => obstacleIn(probe, mutators)).find(Boolean),
    errors: probes.flatMap(({ error }) => error ?? []),
  };
}

export async function probeNamespaces(api: KubeApi, namespaces: string[]): Promise<Reach[]> {
  const mutators = new Set<string>();
  await readerOf(api).each('admissionregistration.k8s.io/v1', 'mutatingwebhookconfigurations', (found) => {
    for (const webhook of listAt(found, 'webhooks')) mutators.add(textAt(webhook, 'name'));
  });
  return mapLimited(namespaces, (namespace) => probeNamespace(api, namespace, mutators));
}

const where = (reaches: Reach[]): string => someOf(reaches.map(({ namespace }) => namespace));
const isTerminating = ({ obstacle }: Reach): boolean =>
  obstacle?.message.includes('is being terminated') === true;

function checkObstacle(error: ApiError, stopped: Reach[]): Checkup {
  const kinds = [...new Set(PROBED_TYPES.map(({ kind }) => `${kind}s`))].join(' or ');
  if (error.notServed)
    return fail(
      `The cluster has no ${kinds}, so the guard cannot be probed.`,
      'Install the CRDs of your bucket API.',
    );
  return fail(
    `The probe did not get as far as the guard in ${where(stopped)}: ${error.message.slice(0, 300)}`,
    deadWebhookIn(error)
      ? 'Mend that webhook first.'
      : `Give -n a namespace in which you may create ${kinds}.`,
  );
}

function* checkAnswers(reaches: Reach[], configurations: Configurations): Iterable<Checkup> {
  const pods = (say: string) => lookAtPods(guardNamespace(configurations.validating), say);
  if (reaches.every(({ mode }) => mode === undefined)) {
    const say =
      'See whether it runs, and whether the API server can reach its webhook port (8443 by default):';
    yield fail(`The guard does not answer its probe in ${where(reaches)}.`, pods(say));
  } else if (reaches.every(({ entries }) => !Object.values(entries).includes(true))) {
    yield fail(
      'The guard answers, but is too old to show which webhook reached it.',
      'Upgrade it to the version of this command.',
    );
  } else {
    // One that is missing altogether has been reported.
    for (const entry of ENTRIES.filter((name) => findEntry(name, configurations))) {
      const missed = reaches.filter(({ entries }) => !entries[entry]);
      const what = `The webhook ${webhookName(entry)}`;
      yield missed.length === 0
        ? ok(`${what} gets requests in ${where(reaches)}.`)
        : fail(
            `${what} does not get requests in ${where(missed)}.`,
            'Check its selectors, rules, matchConditions and clientConfig.',
            RESTORE,
          );
    }
  }
}

export function* checkReach(reaches: Reach[], configurations: Configurations): Iterable<Checkup> {
  const open = reaches.filter(({ obstacle }) => !obstacle);
  // Nothing can be created in a terminating namespace. Its selectors are checked, and the others vouch for the rest.
  const excused = open.length > 0 ? reaches.filter(isTerminating) : [];
  const stopped = reaches.filter((reach) => reach.obstacle && !excused.includes(reach));
  if (open.length > 0) yield* checkAnswers(open, configurations);
  if (excused.length > 0) yield note(`A terminating namespace cannot be probed: ${where(excused)}.`);
  if (stopped[0]?.obstacle) yield checkObstacle(stopped[0].obstacle, stopped);
}

export async function checkInventory(
  api: KubeApi,
  namespace: string,
  { validating }: Configurations,
): Promise<Checkup> {
  const outOfDate = (await sendProbe(api, namespace, 'inventory')).answer?.outOfDate;
  if (outOfDate === ALL_CURRENT) return ok('The guard can read the cluster.');
  const text = outOfDate
    ? `The guard cannot read ${outOfDate}, so it lets deletes through unchecked.`
    : 'The guard did not say whether it can read the cluster.';
  const say =
    'Its log has the cause. If that is "forbidden", its ClusterRole or ClusterRoleBinding has changed:';
  return fail(text, lookAtPods(guardNamespace(validating), say), RESTORE);
}
