// What the commands that read a cluster share: kubectl's flags, the policy, and TYPE/NAME.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { hasStatus, KubeApi } from '../cluster/api.js';
import { servedOf } from '../cluster/discovery.js';
import { loadKubeconfig, type Overrides } from '../cluster/kubeconfig.js';
import { apiPath, webhooksPath } from '../cluster/paths.js';
import { inPod } from '../cluster/pod.js';
import { SignInClock } from '../cluster/sign-in-clock.js';
import { guardNamespace } from '../commands/diagnose/installation.js';
import { DEFAULT_POLICY } from '../config/default-policy.js';
import { parsePolicy, readPolicyFile } from '../config/policy-file.js';
import { ListedSource } from '../inventory/listed.js';
import { consultOrFail } from '../inventory/view.js';
import type { Spelling } from '../messages/commands.js';
import { messageOf, UserError } from '../model/errors.js';
import { textAt, type Json } from '../model/json.js';
import { GUARD_NAME, POLICY_KEY } from '../model/names.js';
import type { Named } from '../model/objects.js';
import type { Policy } from '../model/policy.js';
import type { ResourceType } from '../model/resource-type.js';
import type { Setting } from '../policy/request.js';
import { ALL_TYPES } from '../providers/index.js';
import { printable, shellWord } from '../text/printable.js';

export interface ClusterOptions extends Overrides {
  kubeconfig?: string;
  namespace?: string;
  allNamespaces?: boolean;
  config?: string;
}

export interface Connection {
  api: KubeApi;
  setting: Setting;
  /** Why the installed policy was passed over for the default. */
  policyFault: string | undefined;
  /** Why the default policy stands in for the installed one, if it does. It follows "because". */
  policyAssumed: string | undefined;
  /** The policy is that of --config. */
  policyGiven: boolean;
  namespace: string;
  /** Spells a command as this one was spelt, and aims it at the same cluster. */
  spelling: Spelling;
}

export class NotInAnyNamespace extends UserError {
  constructor(readonly target: Named) {
    super(`${target.type.kind} ${target.name} not found in any namespace`);
  }
}

const CONNECT_MS = 10_000;

export async function connect(options: ClusterOptions, program: string): Promise<Connection> {
  const config = await loadKubeconfig(kubeconfigFiles(options.kubeconfig), options);
  // Before anything is drawn over a plugin's prompt.
  await config.credentials.current();
  const api = new KubeApi(config, new SignInClock());
  const { policy, policyFault, policyAssumed } =
    options.config === undefined ? await installedPolicy(api) : { policy: readPolicyFile(options.config) };
  return {
    api,
    policyFault,
    policyAssumed,
    policyGiven: options.config !== undefined,
    setting: { policy, source: new ListedSource(api), now: Date.now() },
    namespace: options.namespace ?? config.namespace,
    spelling: {
      program,
      flags: { kubectl: clusterFlags(options, 'kubectl'), helm: clusterFlags(options, 'helm') },
    },
  };
}

type Tool = keyof Spelling['flags'];

function clusterFlags({ kubeconfig, context, as, asGroup = [], asUid }: ClusterOptions, tool: Tool): string {
  const flags = [
    { kubectl: 'kubeconfig', helm: 'kubeconfig', value: kubeconfig },
    { kubectl: 'context', helm: 'kube-context', value: context },
    { kubectl: 'as', helm: 'kube-as-user', value: as },
    ...asGroup.map((value) => ({ kubectl: 'as-group', helm: 'kube-as-group', value })),
    { kubectl: 'as-uid', helm: '', value: asUid },
  ];
  return flags
    .map((flag) => (flag.value && flag[tool] ? ` --${flag[tool]} ${shellWord(flag.value)}` : ''))
    .join('');
}

function kubeconfigFiles(given: string | undefined): string[] {
  if (given) return [given];
  const wanted = (process.env.KUBECONFIG || join(homedir(), '.kube', 'config'))
    .split(delimiter)
    .filter(Boolean);
  const files = wanted.filter((file) => existsSync(file));
  if (files.length > 0 || inPod(process.env)) return files;
  throw new UserError(
    `no cluster: there is no kubeconfig at ${wanted.join(' or ')}. Give --kubeconfig or set KUBECONFIG`,
  );
}

async function installedPolicy(
  api: KubeApi,
): Promise<{ policy: Policy; policyFault?: string; policyAssumed?: string }> {
  const ifAllowed = (path: string): Promise<Json | undefined | 'forbidden'> =>
    api.find(path, { signal: AbortSignal.timeout(CONNECT_MS) }).catch((error: unknown) => {
      if (hasStatus(error, 403)) return 'forbidden' as const;
      throw error;
    });
  const webhooks = await ifAllowed(webhooksPath('validating', GUARD_NAME));
  const namespace = guardNamespace(webhooks === 'forbidden' ? undefined : webhooks);
  const configMap = await ifAllowed(apiPath('v1', 'configmaps', { namespace, name: GUARD_NAME }));
  const source = `ConfigMap ${namespace}/${GUARD_NAME}`;
  if (configMap === 'forbidden')
    return { policy: DEFAULT_POLICY, policyAssumed: `you may not read the ${source}` };
  if (!configMap) return { policy: DEFAULT_POLICY, policyAssumed: `there is no ${source}` };
  try {
    return { policy: parsePolicy(textAt(configMap, 'data', POLICY_KEY), source) };
  } catch (error) {
    const policyFault = messageOf(error);
    console.error(`warning: using the default policy, as there is no --config: ${printable(policyFault)}`);
    return { policy: DEFAULT_POLICY, policyFault, policyAssumed: `the ${source} is not valid` };
  }
}

/** Takes TYPE/NAME or TYPE NAME. With -A, the name must be in only one namespace. */
export async function findTarget(
  words: string[],
  options: ClusterOptions,
  connection: Connection,
): Promise<Named> {
  const [spelling = '', name = '', ...more] = words.join('/').split('/');
  if (name === '' || more.length > 0)
    throw new UserError('name one object as TYPE/NAME, such as garagebucket/backups');
  const namesakes = ALL_TYPES.filter((known) => spellings(known).includes(spelling.toLowerCase()));
  const type = await servedOf(connection.api, namesakes);
  if (!type) {
    const kinds = new Set(ALL_TYPES.map((known) => known.kind.toLowerCase()));
    throw new UserError(`unknown type "${spelling}". Use one of: ${[...kinds].join(', ')}`);
  }
  if (!type.namespaced) return { type, namespace: '', name };
  if (!options.allNamespaces) return { type, namespace: connection.namespace, name };

  const { kind } = type;
  const all = await consultOrFail(connection.setting.source, (view) => view.list(type));
  const namespaces = all.filter((object) => object.name === name).map((object) => object.namespace);
  const [namespace, other] = namespaces;
  if (namespace === undefined) throw new NotInAnyNamespace({ type, namespace: '', name });
  if (other !== undefined)
    throw new UserError(`${kind} ${name} is in ${namespaces.slice(0, 5).join(', ')}. Pick one with -n`);
  return { type, namespace, name };
}

function spellings({ kind, group, versions, plural, shortNames }: ResourceType): string[] {
  const suffixes = ['', `.${group}`, ...versions.map((version) => `.${version}.${group}`)];
  return [kind.toLowerCase(), plural, ...shortNames].flatMap((name) =>
    suffixes.map((suffix) => name + suffix),
  );
}
