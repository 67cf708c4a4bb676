// The operator's own webhooks fail closed: while it is down, no GarageBucket can be updated, even to Retain.
import { ApiError, type KubeApi } from '../../cluster/api.js';
import { typePath, WEBHOOK_TYPES, webhooksPath } from '../../cluster/paths.js';
import { listAt, textAt } from '../../model/json.js';
import type { Named } from '../../model/objects.js';
import type { Remedy } from '../../model/remedy.js';
import { shellWord } from '../../text/printable.js';

/** The webhook that an API error blames for not answering, unless it is one of the guard's. */
export function deadWebhookIn(error: unknown): string | undefined {
  const name =
    error instanceof ApiError ? /failed calling webhook "([\w.-]+)"/.exec(error.message)?.[1] : undefined;
  return name?.endsWith('.bucket-guard.internal') ? undefined : name;
}

/** Tries an empty update as a dry run. Someone who may not patch the bucket learns nothing. */
export function deadWebhookOn(api: KubeApi, bucket: Named): Promise<string | undefined> {
  return api
    .call('PATCH', typePath(bucket.type, bucket), { body: {}, query: { dryRun: 'All' } })
    .then(() => undefined, deadWebhookIn);
}

export async function reviveRemedies(api: KubeApi, webhook: string): Promise<Remedy[]> {
  // The API server names only the first that fails, and the operator has one of each type.
  const names = /^[mv]garagebucket\.kb\.io$/.test(webhook)
    ? ['mgaragebucket.kb.io', 'vgaragebucket.kb.io']
    : [webhook];
  const run: string[] = [];
  try {
    for (const type of WEBHOOK_TYPES) {
      for await (const page of api.pages(webhooksPath(type))) {
        const holding = page.filter((c) =>
          listAt(c, 'webhooks').some((entry) => names.includes(textAt(entry, 'name'))),
        );
        run.push(
          ...holding.map(
            (c) => `kubectl delete ${type}webhookconfiguration ${shellWord(textAt(c, 'metadata', 'name'))}`,
          ),
        );
      }
    }
  } catch {
    run.push('kubectl get validatingwebhookconfigurations,mutatingwebhookconfigurations');
  }
  return [
    {
      say: 'Bring its server back. For the operator, start here:',
      run: ['kubectl get pods -A -l app.kubernetes.io/name=garage-operator'],
    },
    { say: 'If that is gone for good, remove its webhook configurations:', run },
  ];
}
