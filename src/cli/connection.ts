// What the commands that read a cluster share: kubectl's flags, and the connection that they describe.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { KubeApi } from '../cluster/api.js';
import { loadKubeconfig, type Overrides } from '../cluster/kubeconfig.js';
import { inPod } from '../cluster/pod.js';
import { SignInClock } from '../cluster/sign-in-clock.js';
import { installedPolicy, type Connection, type PolicyInForce } from '../commands/connection.js';
import { readPolicyFile } from '../config/policy-file.js';
import { ListedSource } from '../inventory/listed.js';
import type { Spelling } from '../messages/commands.js';
import { UserError } from '../model/errors.js';
import { printable, shellWord } from '../text/printable.js';

export interface ClusterOptions extends Overrides {
  kubeconfig?: string;
  namespace?: string;
  allNamespaces?: boolean;
  config?: string;
}

export async function connect(options: ClusterOptions, program: string): Promise<Connection> {
  const config = await loadKubeconfig(kubeconfigFiles(options.kubeconfig), options);
  // Before anything is drawn over a plugin's prompt.
  await config.credentials.current();
  const api = new KubeApi(config, new SignInClock());
  const { policy, policyFault, policyAssumed }: PolicyInForce =
    options.config === undefined ? await installedPolicy(api) : { policy: readPolicyFile(options.config) };
  if (policyFault)
    console.error(`warning: using the default policy, as there is no --config: ${printable(policyFault)}`);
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

/** On stderr, so that they change neither the output nor the exit code. */
export function printNotes({ source }: Connection['setting']): void {
  for (const note of source.notes?.() ?? []) console.error(`note: ${note}`);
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
