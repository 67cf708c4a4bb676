// Whether the controllers that clean up after a delete run, and as someone that the guard trusts.
import { fail, gap, note, ok, type Checkup } from '../../model/checkup.js';
import type { ClusterReader } from '../../model/diagnostics.js';
import { textAt, type Json } from '../../model/json.js';
import type { Policy } from '../../model/policy.js';
import {
  accountOf,
  checkRunning,
  containersOf,
  podOf,
  type ControllerWorkload,
} from '../../model/workloads.js';
import { capitalize } from '../../text/printable.js';

/** The label may be only on the pods, which no selector on Deployments finds. */
function runs(deployment: Json, { labels }: ControllerWorkload): boolean {
  return Object.entries(labels).some(([key, value]) =>
    [deployment, podOf(deployment)].some((object) => textAt(object, 'metadata', 'labels', key) === value),
  );
}

function checkAccount(subject: string, username: string, policy: Policy): Checkup {
  if (policy.controllers.includes(username))
    return ok(`${subject} runs as ${username}, which is in controllers.`);
  const say = `Add ${username} to the Helm value policy.controllers, and upgrade. The ConfigMap alone is not enough: the webhooks hold the list too.`;
  return fail(
    `${subject} runs as ${username}, which is not in controllers, so the guard refuses its cleanup.`,
    say,
  );
}

export async function checkControllers(
  reader: ClusterReader,
  policy: Policy,
  controllers: ControllerWorkload[],
): Promise<Checkup[]> {
  if (controllers.length === 0) return [];
  const found: Json[] = [];
  const failure = await reader.each('apps/v1', 'deployments', (deployment) => {
    if (controllers.some((controller) => runs(deployment, controller))) found.push(deployment);
  });
  const all = controllers.map(({ what }) => what).join(' and ');
  if (failure) return [gap(`Could not list deployments (${failure}), so ${all} could not be checked.`)];
  return controllers.flatMap((controller) => {
    const { what, labels, checkImage } = controller;
    const deployments = found.filter((deployment) => runs(deployment, controller));
    const [label = []] = Object.entries(labels);
    if (deployments.length === 0)
      return note(`No Deployment has the label ${label.join('=')}, so ${what} was not checked.`);
    return [
      ...deployments.map((deployment) => checkAccount(capitalize(what), accountOf(deployment), policy)),
      ...deployments
        .flatMap(containersOf)
        .flatMap((container) => checkImage?.(textAt(container, 'image')) ?? []),
      ...checkRunning(capitalize(what), deployments),
    ];
  });
}
