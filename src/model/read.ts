// From an object as the API serves it to the facts about it.
import { readApproval } from './approval.js';
import { at, isRecord, isUnset, textAt, type Json } from './json.js';
import { FORCE_ANNOTATION, PROBE_LABEL, PROTECT_LABEL, REASON_PLACEHOLDER } from './names.js';
import type { Common, ResourceOf } from './objects.js';
import {
  finalizersPath,
  isApprovable,
  isProtectable,
  type PolicyField,
  type ResourceType,
} from './resource-type.js';

/** The object is so malformed that reading it leniently could hide a finalizer. */
export class UnreadableError extends Error {}

/** `namespace` is used when the object does not state its own. */
export function readObject<Type extends ResourceType>(
  type: Type,
  object: unknown,
  namespace = '',
): ResourceOf<Type> {
  if (!isRecord(object) || !isRecord(object.metadata)) throw new UnreadableError('an object has no metadata');
  const common = readCommon(type, object, namespace);
  // Object.assign, because a spread is several times slower and this runs twice for every review.
  return Object.assign(common, type.read(object, common.namespace)) as ResourceOf<Type>;
}

function readCommon(
  type: ResourceType,
  object: Json,
  namespace: string,
): Common & { role: string; type: unknown } {
  const { metadata } = object;
  const terminating = !isUnset(at(metadata, 'deletionTimestamp'));
  const protect = at(metadata, 'labels', PROTECT_LABEL);
  const labelled = isProtectable(type) && protect !== undefined && protect !== 'false';
  return {
    role: type.role,
    type,
    namespace: type.namespaced ? textAt(metadata, 'namespace') || namespace : '',
    name: textAt(metadata, 'name') || textAt(metadata, 'generateName'),
    uid: textAt(metadata, 'uid'),
    resourceVersion: textAt(metadata, 'resourceVersion'),
    finalizers: readFinalizers(at(object, ...finalizersPath(type))),
    terminating,
    deletedAt: textAt(metadata, 'deletionTimestamp'),
    protected: labelled && !terminating,
    labelled,
    optedOut: protect === 'false',
    approval: isApprovable(type) ? readApproval(metadata) : undefined,
    probe: at(metadata, 'labels', PROBE_LABEL) !== undefined,
    hasAnnotations: isRecord(at(metadata, 'annotations')),
    forceNote: forceNoteIn(metadata),
    driver: type.driverPath && textAt(object, ...type.driverPath),
  };
}

function readFinalizers(list: unknown): readonly string[] {
  if (list === undefined || list === null) return [];
  if (Array.isArray(list) && list.every((item) => typeof item === 'string')) return list;
  throw new UnreadableError('finalizers is not a list of strings');
}

/** The policy as it is written, or undefined if it is not set. */
export function readPolicy(object: Json, { path }: PolicyField): string | undefined {
  const parent = at(object, ...path.slice(0, -1));
  if (parent !== undefined && parent !== null && !isRecord(parent))
    throw new UnreadableError(`${path.slice(0, -1).join('.')} is not a map`);
  const policy = at(object, ...path);
  if (isUnset(policy)) return undefined;
  if (typeof policy !== 'string') throw new UnreadableError(`${path.at(-1) ?? ''} is not a string`);
  return policy;
}

/** The placeholder of the suggested command is no reason: it forces nothing, and is never recorded. */
function forceNoteIn(metadata: unknown): string {
  const note = textAt(metadata, 'annotations', FORCE_ANNOTATION).trim();
  return note === REASON_PLACEHOLDER ? '' : note;
}
