// Where things are in the Kubernetes API.
import { KINDS, type Kind } from '../model/kinds.js';
import type { Ref } from '../model/objects.js';

/** Names come from other people's objects. A URL would resolve `..`, even escaped, so that is escaped twice. */
function segment(name: string): string {
  return /^\.\.?$/.test(name) ? name.replaceAll('.', '%252E') : encodeURIComponent(name);
}

export function apiPath(
  groupVersion: string,
  plural: string,
  { namespace, name }: Partial<Ref> = {},
): string {
  const root = groupVersion.includes('/') ? '/apis' : '/api';
  const scope = namespace ? `/namespaces/${segment(namespace)}` : '';
  return `${root}/${groupVersion}${scope}/${plural}${name ? `/${segment(name)}` : ''}`;
}

export function kindPath(kind: Kind, ref: Partial<Ref> = {}, version = KINDS[kind].versions[0]): string {
  const { group, plural, namespaced } = KINDS[kind];
  const scoped = { name: ref.name, namespace: namespaced ? ref.namespace : undefined };
  return apiPath(group === '' ? version : `${group}/${version}`, plural, scoped);
}

export const WEBHOOK_TYPES = ['validating', 'mutating'] as const;
export type WebhookType = (typeof WEBHOOK_TYPES)[number];

export function webhooksPath(type: WebhookType, name?: string): string {
  return apiPath('admissionregistration.k8s.io/v1', `${type}webhookconfigurations`, { name });
}
