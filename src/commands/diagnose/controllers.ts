// Whether the controllers that clean up after a delete run, and as someone that the guard trusts.
import { hasStatus, type KubeApi } from '../../cluster/api.js';
import { apiPath } from '../../cluster/paths.js';
import { at, textAt, type Json } from '../../model/json.js';
import type { Policy } from '../../model/policy.js';
import { capitalize, shellWord } from '../../text/printable.js';
import { fail, gap, note, ok, type Result } from './result.js';

type Label = readonly [string, string];

export interface Controller {
  /** With its article. */
  what: string;
  /** Any of them marks its Deployment. */
  labels: readonly [Label, ...Label[]];
  check?: (deployment: Json) => Iterable<Result>;
}

const COSI = 'container-object-storage-interface-controller';

export const COSI_CONTROLLER: Controller = {
  what: 'the COSI controller',
  labels: [
    ['app.kubernetes.io/name', COSI],
    ['app', COSI],
  ],
};

/** The label may be only on the pods, which no selector on Deployments finds. */
function hasLabel(deployment: Json, [key, value]: Label): boolean {
  return [deployment, at(deployment, 'spec', 'template')].some(
    (o) => textAt(o, 'metadata', 'labels', key) === value,
  );
}

export async function* checkControllers(
  api: KubeApi,
  policy: Policy,
  controllers: Controller[],
): AsyncIterable<Result> {
  const found = new Map(controllers.map((controller): [Controller, Json[]] => [controller, []]));
  try {
    for await (const page of api.pages(apiPath('apps/v1', 'deployments'))) {
      for (const [{ labels }, deployments] of found)
        deployments.push(...page.filter((deployment) => labels.some((label) => hasLabel(deployment, label))));
    }
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    yield gap(
      `You may not list deployments, so ${controllers.map(({ what }) => what).join(' and ')} could not be checked.`,
    );
    return;
  }
  for (const [{ what, labels, check }, deployments] of found) {
    if (deployments.length === 0)
      yield note(`No Deployment has the label ${labels[0].join('=')}, so ${what} was not checked.`);
    for (const deployment of deployments) {
      yield checkAccount(what, deployment, policy);
      yield* check?.(deployment) ?? [];
    }
    yield* checkRunning(what, deployments);
  }
}

function checkAccount(what: string, deployment: Json, policy: Policy): Result {
  const account = textAt(deployment, 'spec', 'template', 'spec', 'serviceAccountName') || 'default';
  const username = `system:serviceaccount:${textAt(deployment, 'metadata', 'namespace')}:${account}`;
  const runsAs = `${capitalize(what)} runs as ${username}`;
  if (policy.controllers.includes(username)) return ok(`${runsAs}, which is in controllers.`);
  const say = `Add ${username} to the Helm value policy.controllers, and upgrade. The ConfigMap alone is not enough: the webhooks hold the list too.`;
  return fail(`${runsAs}, which is not in controllers, so the guard refuses its cleanup.`, say);
}

const isScaledToZero = (deployment: Json): boolean => at(deployment, 'spec', 'replicas') === 0;
/** A Deployment with no status yet says nothing either way. */
const hasNoPod = (deployment: Json): boolean =>
  at(deployment, 'status', 'observedGeneration') !== undefined &&
  !at(deployment, 'status', 'availableReplicas');

/** One that runs is enough: another may be what a move left behind. */
export function* checkRunning(what: string, deployments: Json[]): Iterable<Result> {
  if (!deployments.every((deployment) => isScaledToZero(deployment) || hasNoPod(deployment))) return;
  for (const deployment of deployments) {
    const word = (key: string): string => shellWord(textAt(deployment, 'metadata', key));
    const kubectl = (verb: string): string =>
      `kubectl -n ${word('namespace')} ${verb} deployment/${word('name')}`;
    const [state, remedy] = isScaledToZero(deployment)
      ? ['is scaled to zero', { say: 'Start it:', run: [`${kubectl('scale')} --replicas=1`] }]
      : ['has no available pod', { say: 'See why:', run: [kubectl('describe')] }];
    yield fail(`${capitalize(what)} ${state}, so deletes hang and what it reports goes out of date.`, remedy);
  }
}
