// Finding a cluster and the credentials for it.
import type { KubeConfig } from '@kubernetes/client-node';
import { existsSync } from 'node:fs';
import { fileProblem, UserError } from '../model/errors.js';

const POD_TOKEN = '/var/run/secrets/kubernetes.io/serviceaccount/token';

export function inPod(env: NodeJS.ProcessEnv): boolean {
  return Boolean(env.KUBERNETES_SERVICE_HOST) && existsSync(POD_TOKEN);
}

/** With no files, the pod's own service account. Several files merge as for kubectl: the first entry wins. */
export async function loadKubeconfig(files: string[], context?: string): Promise<KubeConfig> {
  // The client takes half a second and tens of MiB to import, so only users of a cluster pay for it.
  // Its index would load a third more.
  const { KubeConfig } = await import('@kubernetes/client-node/dist/config.js');
  const merged = new KubeConfig();
  if (files.length === 0) merged.loadFromCluster();
  for (const file of files) {
    const config = new KubeConfig();
    try {
      config.loadFromFile(file);
    } catch (error) {
      // A parser's message goes on to quote the file, which holds credentials.
      throw new UserError(`cannot read kubeconfig ${file}: ${fileProblem(error).split('\n')[0] ?? ''}`);
    }
    merged.clusters.push(...config.clusters);
    merged.users.push(...config.users);
    merged.contexts.push(...config.contexts);
    merged.currentContext ||= config.currentContext;
  }
  const where = `kubeconfig ${files.join(', ')}`;
  if (context !== undefined) merged.setCurrentContext(context);
  if (!merged.currentContext) throw new UserError(`${where} has no current context`);
  if (!merged.getContextObject(merged.currentContext)) {
    throw new UserError(`${where} has no context "${merged.currentContext}"`);
  }
  if (!merged.getCurrentCluster())
    throw new UserError(`${where} has no cluster for "${merged.currentContext}"`);
  return merged;
}
