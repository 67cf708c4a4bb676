// The caBundle of a webhook configuration.
import type { KubeApi } from '../cluster/api.js';
import { webhooksPath, type WebhookType } from '../cluster/paths.js';
import { isRecord, listAt, recordAt, textAt, type Json } from '../model/json.js';
import { GUARD_NAME } from '../model/names.js';
import { splitBundle } from './source.js';

/** The certificates that each of its webhooks trusts. */
export function bundlesOf(configuration: Json | undefined): string[][] {
  return listAt(configuration, 'webhooks').map((webhook) =>
    splitBundle(Buffer.from(textAt(webhook, 'clientConfig', 'caBundle'), 'base64').toString()),
  );
}

export function trusts(configuration: Json | undefined, ca: string): boolean {
  return configuration !== undefined && bundlesOf(configuration).every((bundle) => bundle.includes(ca));
}

/** Returns whether it had to write. The write carries the resourceVersion, so it never undoes another. */
export async function repairBundle(
  api: KubeApi,
  { type, configuration }: { type: WebhookType; configuration: Json },
  certificates: string[],
  signal: AbortSignal,
): Promise<boolean> {
  const caBundle = Buffer.from(certificates.join('')).toString('base64');
  const current = listAt(configuration, 'webhooks').filter(isRecord);
  if (current.every((webhook) => textAt(webhook, 'clientConfig', 'caBundle') === caBundle)) return false;
  const webhooks = current.map((w) => ({ ...w, clientConfig: { ...recordAt(w, 'clientConfig'), caBundle } }));
  await api.call('PUT', webhooksPath(type, GUARD_NAME), {
    body: { ...configuration, webhooks },
    query: { fieldManager: GUARD_NAME },
    signal,
  });
  return true;
}
