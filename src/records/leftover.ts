// The Leftover: the record of data or a key that may remain after its object has gone. It is a stored format,
// so fields are only ever added. docs/leftovers.md describes it, and the chart has its schema.
import { apiPath } from '../cluster/paths.js';
import { at, isRecord, recordAt, textAt, type Json } from '../model/json.js';
import type { Ref, Resource } from '../model/objects.js';
import { apiVersionOf } from '../model/resource-type.js';

export const LEFTOVER_API = 'bucket-guard.internal/v1alpha1';
export const LEFTOVERS = { group: 'bucket-guard.internal', plural: 'leftovers', versions: ['v1alpha1'] };

/** The first that fits is the one recorded. */
export const CAUSES = ['Forced', 'Retained', 'Stripped', 'Stranded', 'Rebound', 'Vanished'] as const;
export type Cause = (typeof CAUSES)[number];
export const PHASES = ['Released', 'Adopted'] as const;

/** How a record names an object. */
export interface Identity {
  apiVersion: string;
  kind: string;
  namespace?: string;
  name: string;
  uid: string;
}

export interface LeftoverSpec {
  /** One of CAUSES, unless a later release wrote it. */
  cause: string;
  object: Identity;
  bucketId?: string;
  keyId?: string;
  /** The bucket's name for S3 clients. */
  alias?: string;
  by?: string;
  why?: string;
  /** Why its teardown could be forced. */
  stall?: string;
  /** Who deleted the object, or the root of the cascade that took it. */
  deletedBy?: string;
  /** When the guard saw that the object had gone. */
  releasedAt: string;
  cluster?: Ref;
  driver?: string;
  claim?: Ref;
  /** As last reported. Absent if no object was. */
  objectCount?: number;
  sizeBytes?: number;
  /** What re-adopts the bucket. */
  manifest?: Json;
  /** The paths of what the manifest had no room for. */
  omitted?: string[];
}

export interface Leftover {
  name: string;
  spec: LeftoverSpec;
  phase: string;
}

export function leftoverPath(name?: string): string {
  return apiPath(LEFTOVER_API, 'leftovers', { name });
}

export function identityOf({ type, namespace, name, uid }: Resource): Identity {
  return { apiVersion: apiVersionOf(type), kind: type.kind, namespace: namespace || undefined, name, uid };
}

export const refOf = (ref: Ref | undefined): Ref | undefined =>
  ref?.name ? { namespace: ref.namespace, name: ref.name } : undefined;

export function readIdentity(stored: unknown): Identity {
  const text = (key: string): string => textAt(stored, key);
  const namespace = text('namespace') || undefined;
  return {
    apiVersion: text('apiVersion'),
    kind: text('kind'),
    namespace,
    name: text('name'),
    uid: text('uid'),
  };
}

export function readLeftover(stored: Json): Leftover {
  const spec = recordAt(stored, 'spec');
  const text = (...path: string[]): string | undefined => textAt(spec, ...path) || undefined;
  const amount = (key: string): number | undefined => (typeof spec[key] === 'number' ? spec[key] : undefined);
  const ref = (key: string): Ref | undefined =>
    isRecord(at(spec, key))
      ? { namespace: textAt(spec, key, 'namespace'), name: textAt(spec, key, 'name') }
      : undefined;
  return {
    name: textAt(stored, 'metadata', 'name'),
    phase: textAt(stored, 'status', 'phase') || 'Released',
    spec: {
      cause: textAt(spec, 'cause'),
      object: readIdentity(spec.object),
      bucketId: text('bucketId'),
      keyId: text('keyId'),
      alias: text('alias'),
      by: text('by'),
      why: text('why'),
      stall: text('stall'),
      deletedBy: text('deletedBy'),
      releasedAt: text('releasedAt') ?? textAt(stored, 'metadata', 'creationTimestamp'),
      cluster: ref('cluster'),
      driver: text('driver'),
      claim: ref('claim'),
      objectCount: amount('objectCount'),
      sizeBytes: amount('sizeBytes'),
      manifest: isRecord(spec.manifest) ? spec.manifest : undefined,
      omitted: Array.isArray(spec.omitted) ? spec.omitted.map(String) : undefined,
    },
  };
}

/** Where people look for it: in its object's namespace, or in that of its claim. */
export function namespaceOf({ spec }: Leftover): string {
  return spec.object.namespace ?? spec.claim?.namespace ?? '';
}
