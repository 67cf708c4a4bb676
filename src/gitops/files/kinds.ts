// The kinds that a check is about, as the registry has them, and how any object is named.
import { asText, textAt, type Json } from '../../model/json.js';
import type { ManifestType } from '../../model/manifest-traits.js';
import { refKey } from '../../model/objects.js';
import { ALL_TYPES } from '../../providers/index.js';
import { API_TYPES, findManifestType } from '../../providers/manifests.js';
import { showName } from '../../text/printable.js';

export const READ_TYPES: readonly ManifestType[] = [...new Set([...API_TYPES, ...ALL_TYPES])];

/** The groups that have buckets. Kubernetes' own kinds, such as a class of volumes, matter only beside those. */
export const BUCKET_GROUPS = [
  ...new Set(API_TYPES.filter(({ role }) => role === 'bucket' || role === 'claim').map(({ group }) => group)),
];

const TYPES = new Map(READ_TYPES.map((type) => [`${type.group} ${type.kind}`, type]));

export const groupOf = (object: Json): string =>
  textAt(object, 'apiVersion').split('/').slice(0, -1).join('/');
export const kindOf = (object: Json): string => `${groupOf(object)} ${textAt(object, 'kind')}`;

export function nameOf({ metadata }: Json): string {
  return refKey({ namespace: textAt(metadata, 'namespace'), name: textAt(metadata, 'name') });
}

/** An object is its group, kind, namespace and name, in one cluster. */
export const identityIn = (destination: string, object: Json): string =>
  `${destination} ${kindOf(object)} ${nameOf(object)}`;

/** As it is written, before a build gives it a namespace. */
export const writtenName = (object: Json): string =>
  `${textAt(object, 'kind')} ${textAt(object, 'metadata', 'name')}`;

export const labelOf = (object: Json): string => showName(`${textAt(object, 'kind')} ${nameOf(object)}`);

/** Two versions of a group may be different APIs. A version that is not known counts as one that is. */
export function typeOf(object: Json): ManifestType | undefined {
  const known = TYPES.get(kindOf(object));
  const version = textAt(object, 'apiVersion').split('/').at(-1) ?? '';
  return known && (findManifestType(known.group, version, known.kind) ?? known);
}

/** A bucket, a claim or a storage cluster. */
export const holdsData = (object: Json): boolean =>
  ['bucket', 'claim', 'cluster'].includes(typeOf(object)?.role ?? '');

/** The guard's webhooks, or a release of its chart. */
export function isGuard(object: Json): boolean {
  const { kind, metadata, spec, webhooks } = object;
  if (!/^(ValidatingWebhookConfiguration|HelmRelease|Application)$/.test(asText(kind))) return false;
  const { chart, chartRef, source, sources } = (spec ?? {}) as Json;
  const names = [textAt(metadata, 'name'), webhooks, chart, chartRef, source, sources];
  return /["/.]bucket-guard(\.git|\.[a-z.]+)?"/.test(JSON.stringify(names));
}
