// The requests that a rescue makes. Each write is bound to a UID, or fails if the name is taken.
import { hasStatus, type KubeApi } from '../../cluster/api.js';
import { apiPath, typePath } from '../../cluster/paths.js';
import type { PlainResource } from '../../model/adopter.js';
import { listAt, recordAt, textAt, type Json } from '../../model/json.js';
import { GUARD_NAME } from '../../model/names.js';
import type { Named, Resource, ResourceOf } from '../../model/objects.js';
import { readObject } from '../../model/read.js';
import type { Part } from './plan.js';

const writing = (dryRun: boolean): Record<string, string | undefined> => ({
  fieldManager: GUARD_NAME,
  dryRun: dryRun ? 'All' : undefined,
});

export async function stored(api: KubeApi, target: Named | undefined): Promise<Json | undefined> {
  const isWhole = target?.name && (target.namespace !== '' || !target.type.namespaced);
  return isWhole ? api.find(typePath(target.type, target)) : undefined;
}

export async function current<Target extends Named>(
  api: KubeApi,
  target: Target | undefined,
): Promise<ResourceOf<Target['type']> | undefined> {
  const object = await stored(api, target);
  return object && target && readObject<Target['type']>(target.type, object);
}

export function storedPart(api: KubeApi, part: Part): Promise<Json | undefined> {
  return api.find(apiPath(part.kind.apiVersion, part.kind.plural, part));
}

/** None if the cluster does not serve the resource. */
export async function listAll(api: KubeApi, resource?: PlainResource, namespace?: string): Promise<Json[]> {
  const all: Json[] = [];
  if (!resource) return all;
  try {
    for await (const page of api.pages(apiPath(resource.apiVersion, resource.plural, { namespace })))
      all.push(...page);
  } catch (error) {
    if (!hasStatus(error, 404)) throw error;
  }
  return all;
}

export async function create(
  api: KubeApi,
  { kind, namespace, manifest }: Part,
  dryRun = false,
): Promise<Json> {
  const path = apiPath(kind.apiVersion, kind.plural, { namespace });
  return (await api.call('POST', path, { body: manifest, query: writing(dryRun) })).body;
}

/** A UID cannot be changed, so the API server refuses the patch if the name has passed to another object. */
export async function patch(api: KubeApi, object: Resource, change: Json, dryRun = false): Promise<void> {
  await api.call('PATCH', typePath(object.type, object), {
    body: { ...change, metadata: { ...recordAt(change, 'metadata'), uid: object.uid } },
    query: writing(dryRun),
  });
}

export async function remove(api: KubeApi, object: Resource): Promise<void> {
  try {
    await api.call('DELETE', typePath(object.type, object), { body: { preconditions: { uid: object.uid } } });
  } catch (error) {
    if (!hasStatus(error, 404)) throw error;
  }
}

/** The list is written whole, so only onto the version that was read. */
export function setFinalizers(api: KubeApi, object: Resource, finalizers: string[]): Promise<void> {
  return patch(api, object, { metadata: { finalizers, resourceVersion: object.resourceVersion } });
}

/** Who owns which field, less ourselves. */
export function fieldOwners(object: Json | undefined): unknown[] {
  return listAt(object, 'metadata', 'managedFields').filter(
    (entry) => textAt(entry, 'subresource') === '' && textAt(entry, 'manager') !== GUARD_NAME,
  );
}

/** Whether a rescue created the object, and has not handed its fields back yet. */
export function isStillOurs({ kind }: Part, object: Json | undefined): boolean {
  return listAt(object, 'metadata', 'managedFields').some(
    (entry) =>
      textAt(entry, 'manager') === GUARD_NAME &&
      Object.keys(recordAt(entry, 'fieldsV1', 'f:spec')).some((key) => !kind.binding.includes(key.slice(2))),
  );
}

/**
 * Creating it made us the owner of every field, and any later server-side apply that changed one would conflict.
 * So the old owners get theirs back. We keep the first field of the binding, so that an apply without it leaves it.
 */
export function handBack(
  api: KubeApi,
  { kind }: Part,
  object: Resource,
  owners: unknown[] = [],
): Promise<void> {
  const ours = {
    manager: GUARD_NAME,
    operation: 'Update',
    apiVersion: kind.apiVersion,
    fieldsType: 'FieldsV1',
    fieldsV1: { 'f:spec': { [`f:${kind.binding[0] ?? ''}`]: {} } },
  };
  return patch(api, object, { metadata: { managedFields: [...owners, ours] } });
}
