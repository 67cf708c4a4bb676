// The writes that a rescue makes, to a bucket or to its claim.
import type { KubeApi } from '../../cluster/api.js';
import { typePath } from '../../cluster/paths.js';
import { listAt, textAt, type Json } from '../../model/json.js';
import { GUARD_NAME } from '../../model/names.js';
import type { Bucket, Claim, Named } from '../../model/objects.js';
import { apiVersionOf } from '../../model/resource-type.js';

const writing = (dryRun: boolean): Record<string, string | undefined> => ({
  fieldManager: GUARD_NAME,
  dryRun: dryRun ? 'All' : undefined,
});

export async function create(
  api: KubeApi,
  { type, namespace }: Named,
  body: Json,
  dryRun: boolean,
): Promise<Json> {
  return (await api.call('POST', typePath(type, { namespace }), { body, query: writing(dryRun) })).body;
}

/** A UID cannot be changed, so the API server refuses the patch if the name has passed to another object. */
export async function patch(
  api: KubeApi,
  object: Bucket | Claim,
  change: { metadata?: Json; spec?: Json },
  dryRun = false,
): Promise<void> {
  await api.call('PATCH', typePath(object.type, object), {
    body: { ...change, metadata: { ...change.metadata, uid: object.uid } },
    query: writing(dryRun),
  });
}

/** The list is written whole, so only onto the version that was read. */
export function setFinalizers(api: KubeApi, object: Bucket | Claim, finalizers: string[]): Promise<void> {
  return patch(api, object, { metadata: { finalizers, resourceVersion: object.resourceVersion } });
}

/** Who owns which field, less ourselves. */
export function fieldOwners(object: Json | undefined): unknown[] {
  return listAt(object, 'metadata', 'managedFields').filter(
    (entry) => textAt(entry, 'subresource') === '' && textAt(entry, 'manager') !== GUARD_NAME,
  );
}

/**
 * Creating it made us the owner of every field, and any later server-side apply that changed one would
 * conflict. So the old owners get theirs back. We keep `ourField`, so that an apply without it leaves it there.
 */
export function handBack(
  api: KubeApi,
  object: Bucket | Claim,
  owners: unknown[],
  ourField: readonly string[] | undefined,
): Promise<void> {
  const ours = {
    manager: GUARD_NAME,
    operation: 'Update',
    apiVersion: apiVersionOf(object.type),
    fieldsType: 'FieldsV1',
    fieldsV1: ourField?.reduceRight<Json>((inner, key) => ({ [`f:${key}`]: inner }), {}),
  };
  return patch(api, object, { metadata: { managedFields: [...owners, ours] } });
}
