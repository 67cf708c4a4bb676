// Sending probes: dry-run creates that the guard answers with a warning.
import { ApiError, type KubeApi } from '../../cluster/api.js';
import { typePath } from '../../cluster/paths.js';
import { whenNotBusy } from '../../cluster/retry.js';
import { PROBE_LABEL } from '../../model/names.js';
import { apiVersionOf, type ResourceType } from '../../model/resource-type.js';
import { probeName, type Question } from '../../policy/rules/probe.js';
import { CUSTOM_TYPES } from '../../providers/index.js';

export const PROBED_TYPES = CUSTOM_TYPES.filter((type) => type.probeSpec);

export interface Probe {
  /** The guard's warning. */
  answer: string | undefined;
  /** Other webhooks may refuse the probe. The guard's warning comes through all the same. */
  error: ApiError | undefined;
}

async function post(
  api: KubeApi,
  type: ResourceType,
  version: string,
  namespace: string,
  question: Question,
): Promise<Probe> {
  const body = {
    apiVersion: apiVersionOf(type, version),
    kind: type.kind,
    metadata: { name: probeName(question), labels: { [PROBE_LABEL]: 'true' } },
    spec: type.probeSpec,
  };
  const response = await whenNotBusy(() =>
    api.call('POST', typePath(type, { namespace }, version), { body, query: { dryRun: 'All' } }),
  ).catch((error: unknown) => {
    if (error instanceof ApiError && error.status !== 0) return error;
    throw error;
  });
  return {
    answer: response.warnings.find((text) => text.includes('[ProbeAnswered]')),
    error: response instanceof ApiError ? response : undefined,
  };
}

/** As the first type that the cluster serves and the caller may create. */
export async function sendProbe(api: KubeApi, namespace: string, question: Question): Promise<Probe> {
  let refused: Probe | undefined;
  for (const type of PROBED_TYPES) {
    for (const version of type.versions) {
      const probe = await post(api, type, version, namespace, question);
      if (probe.answer !== undefined || !(probe.error?.notServed || probe.error?.status === 403))
        return probe;
      if (!refused || refused.error?.notServed) refused = probe;
    }
  }
  return refused ?? { answer: undefined, error: undefined };
}

export const modeIn = ({ answer = '' }: Probe): string | undefined => /\(mode: (\w+)\)/.exec(answer)?.[1];

/** A guard from before there was a probe for each entry answers them all alike, and that proves nothing. */
export const cameThrough = ({ answer = '' }: Probe, entry: Question): boolean =>
  answer.includes(` Entry: ${entry}.`);

/** The resources that the guard cannot read. Undefined if it did not say. */
export function outOfDateIn({ answer = '' }: Probe): string[] | undefined {
  const list = / Out of date: ([^.]*)/.exec(answer)?.[1];
  return list === 'nothing' ? [] : list?.split(', ');
}
