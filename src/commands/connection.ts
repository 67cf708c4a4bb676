// What a command that reads a cluster works with: the cluster, and the policy that it is judged by.
import { hasStatus, type KubeApi } from '../cluster/api.js';
import { apiPath, webhooksPath } from '../cluster/paths.js';
import { DEFAULT_POLICY } from '../config/default-policy.js';
import { parsePolicy } from '../config/policy-file.js';
import type { Spelling } from '../messages/commands.js';
import { messageOf } from '../model/errors.js';
import { listAt, textAt, type Json } from '../model/json.js';
import { GUARD_NAME, POLICY_KEY } from '../model/names.js';
import type { Policy } from '../model/policy.js';
import type { Setting } from '../policy/request.js';

export interface PolicyInForce {
  policy: Policy;
  /** Why the installed policy was passed over for the default. */
  policyFault?: string;
  /** Why the default policy stands in for the installed one, if it does. It follows "because". */
  policyAssumed?: string;
}

export interface Connection extends Omit<PolicyInForce, 'policy'> {
  api: KubeApi;
  setting: Setting;
  /** The policy is that of --config. */
  policyGiven: boolean;
  namespace: string;
  /** Spells a command as this one was spelt, and aims it at the same cluster. */
  spelling: Spelling;
}

const CONNECT_MS = 10_000;

export function guardNamespace(configuration: unknown): string {
  return textAt(listAt(configuration, 'webhooks')[0], 'clientConfig', 'service', 'namespace') || GUARD_NAME;
}

export async function installedPolicy(api: KubeApi): Promise<PolicyInForce> {
  const ifAllowed = (path: string): Promise<Json | undefined | 'forbidden'> =>
    api.find(path, { signal: AbortSignal.timeout(CONNECT_MS) }).catch((error: unknown) => {
      if (hasStatus(error, 403)) return 'forbidden' as const;
      throw error;
    });
  const namespace = guardNamespace(await ifAllowed(webhooksPath('validating', GUARD_NAME)));
  const configMap = await ifAllowed(apiPath('v1', 'configmaps', { namespace, name: GUARD_NAME }));
  const source = `ConfigMap ${namespace}/${GUARD_NAME}`;
  const assumed = (policyAssumed: string): PolicyInForce => ({ policy: DEFAULT_POLICY, policyAssumed });
  if (configMap === 'forbidden') return assumed(`you may not read the ${source}`);
  if (!configMap) return assumed(`there is no ${source}`);
  try {
    return { policy: parsePolicy(textAt(configMap, 'data', POLICY_KEY), source) };
  } catch (error) {
    return { ...assumed(`the ${source} is not valid`), policyFault: messageOf(error) };
  }
}
