// Sending probes: dry-run creates that the guard answers with a warning.
import { ApiError, type KubeApi } from '../../cluster/api.js';
import { typePath } from '../../cluster/paths.js';
import { whenNotBusy } from '../../cluster/retry.js';
import { reasonIn } from '../../messages/render.js';
import { PROBE_LABEL } from '../../model/names.js';
import { decodeProbeFields, probeName, type ProbeFields, type ProbeQuestion } from '../../model/probe.js';
import { apiVersionOf, type ResourceType } from '../../model/resource-type.js';
import { CUSTOM_TYPES } from '../../providers/index.js';

export const PROBED_TYPES = CUSTOM_TYPES.filter((type) => type.probeSpec);

export interface Probe {
  /** Undefined if the guard did not answer. */
  answer: ProbeFields | undefined;
  /** Other webhooks may refuse the probe. The guard's warning comes through all the same. */
  error: ApiError | undefined;
}

async function post(
  api: KubeApi,
  type: ResourceType,
  version: string,
  namespace: string,
  question: ProbeQuestion,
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
  const warning = response.warnings.find((text) => reasonIn(text) === 'ProbeAnswered');
  return {
    answer: warning === undefined ? undefined : decodeProbeFields(warning),
    error: response instanceof ApiError ? response : undefined,
  };
}

/** As the first type that the cluster serves and the caller may create. */
export async function sendProbe(api: KubeApi, namespace: string, question: ProbeQuestion): Promise<Probe> {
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
