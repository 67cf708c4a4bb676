// The kinds that a check is about, as they appear in a build's output.
import { textAt, type Json } from '../../model/json.js';
import type { ManifestType } from '../../model/manifest-traits.js';
import { ALL_TYPES } from '../../providers/index.js';
import { API_TYPES, findManifestType } from '../../providers/manifests.js';
import { groupOf } from './applier.js';

const TYPES = new Map<string, ManifestType>(
  [...API_TYPES, ...ALL_TYPES].map((type) => [`${type.group} ${type.kind}`, type]),
);

/** Two versions of a group may be different APIs. A version that is not known counts as one that is. */
export function typeOf(object: Json): ManifestType | undefined {
  const [group, kind] = [groupOf(object), textAt(object, 'kind')];
  const known = TYPES.get(`${group} ${kind}`);
  const version = textAt(object, 'apiVersion').split('/').at(-1) ?? '';
  return known && (findManifestType(group, version, kind) ?? known);
}

/** A bucket, a claim or a storage cluster. */
export function holdsData(object: Json): boolean {
  return ['bucket', 'claim', 'cluster'].includes(typeOf(object)?.role ?? '');
}
