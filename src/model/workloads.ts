// The workloads that run a bucket API's controllers.
import { fail, type Checkup } from './checkup.js';
import { at, listAt, textAt, type Json } from './json.js';
import { kubectlCommand, remedy } from './remedy.js';

export const SOME_ACCOUNT = 'system:serviceaccount:NAMESPACE:NAME';

export interface ControllerWorkload {
  /** With its article. */
  what: string;
  /** Any of these labels marks its Deployment. */
  labels: Record<string, string>;
  checkImage?: (image: string) => Checkup | undefined;
}

/** A pod itself, or a workload's template for its pods. */
export const podOf = (workload: Json): unknown => at(workload, 'spec', 'template') ?? workload;

export const containersOf = (workload: Json): unknown[] =>
  ['containers', 'initContainers'].flatMap((key) => listAt(podOf(workload), 'spec', key));

/** The username that its pods have. */
export function accountOf(workload: Json): string {
  const name = textAt(podOf(workload), 'spec', 'serviceAccountName') || 'default';
  return `system:serviceaccount:${textAt(workload, 'metadata', 'namespace')}:${name}`;
}

const isScaledToZero = (deployment: Json): boolean => at(deployment, 'spec', 'replicas') === 0;
/** A Deployment with no status yet says nothing either way. */
const hasNoPod = (deployment: Json): boolean =>
  at(deployment, 'status', 'observedGeneration') !== undefined &&
  !at(deployment, 'status', 'availableReplicas');

/** One that runs is enough: another may be what a move left behind. `subject` starts a sentence. */
export function checkRunning(subject: string, deployments: Json[]): Checkup[] {
  if (!deployments.every((deployment) => isScaledToZero(deployment) || hasNoPod(deployment))) return [];
  return deployments.map((deployment) => {
    const [namespace, name] = [
      textAt(deployment, 'metadata', 'namespace'),
      textAt(deployment, 'metadata', 'name'),
    ];
    const kubectl = (verb: string, ...flags: string[]) =>
      kubectlCommand('-n', namespace, verb, `deployment/${name}`, ...flags);
    const [state, fix] = isScaledToZero(deployment)
      ? ['is scaled to zero', remedy('Start it:', kubectl('scale', '--replicas=1'))]
      : ['has no available pod', remedy('See why:', kubectl('describe'))];
    return fail(`${subject} ${state}, so deletes hang and what it reports goes out of date.`, fix);
  });
}
