// An operator's own webhooks fail closed: while it is down, none of its buckets can be updated, even to Retain.
import { ApiError, type KubeApi } from '../../cluster/api.js';
import { WEBHOOK_TYPES } from '../../cluster/paths.js';
import { at, listAt, textAt } from '../../model/json.js';
import { kubectlCommand, remedy, type Command, type Remedy } from '../../model/remedy.js';
import { readerOf } from './providers.js';

/** The webhook that an API error blames for not answering, unless it is one of the guard's. */
export function deadWebhookIn(error: unknown): string | undefined {
  const name =
    error instanceof ApiError ? /failed calling webhook "([\w.-]+)"/.exec(error.message)?.[1] : undefined;
  return name?.endsWith('.bucket-guard.internal') ? undefined : name;
}

function serverOf(webhook: unknown): string {
  const [url, service] = [textAt(webhook, 'clientConfig', 'url'), at(webhook, 'clientConfig', 'service')];
  return url ? new URL(url).origin : `${textAt(service, 'namespace')}/${textAt(service, 'name')}`;
}

/** The API server names only the first webhook that fails, so this goes by the server behind it. */
export async function reviveRemedies(api: KubeApi, name: string): Promise<Remedy[]> {
  const all: { webhook: unknown; remove: Command }[] = [];
  for (const type of WEBHOOK_TYPES) {
    await readerOf(api).each('admissionregistration.k8s.io/v1', `${type}webhookconfigurations`, (found) => {
      const remove = kubectlCommand(
        'delete',
        `${type}webhookconfiguration`,
        textAt(found, 'metadata', 'name'),
      );
      all.push(...listAt(found, 'webhooks').map((webhook) => ({ webhook, remove })));
    });
  }
  const dead = all.find(({ webhook }) => textAt(webhook, 'name') === name)?.webhook;
  const removals = all
    .filter(({ webhook }) => serverOf(webhook) === serverOf(dead))
    .map(({ remove }) => remove);
  const list = kubectlCommand('get', 'validatingwebhookconfigurations,mutatingwebhookconfigurations');
  const namespace = textAt(dead, 'clientConfig', 'service', 'namespace');
  return [
    namespace
      ? remedy('Bring its server back. To see its pods:', kubectlCommand('-n', namespace, 'get', 'pods'))
      : remedy('Bring its server back.'),
    remedy(
      'If that is gone for good, remove its webhook configurations:',
      ...(dead ? new Set(removals) : [list]),
    ),
  ];
}
