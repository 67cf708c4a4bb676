// What is known of an object that may leave something behind, and what that makes of it once it has gone.
import { createHash } from 'node:crypto';
import { isRecord, type Json } from '../model/json.js';
import { bucketIdOf, type Bucket, type Guarded, type Ref, type Resource } from '../model/objects.js';
import { droppedFinalizers, guardedFinalizers } from '../model/relations.js';
import { apiVersionOf } from '../model/resource-type.js';
import { CAUSES, type Cause, type LeftoverSpec } from './leftover.js';

/** Who did what makes it a Leftover. */
export interface Act {
  cause: Cause;
  by?: string;
  why?: string;
}

export interface Trail {
  /** As last seen. */
  object: Guarded;
  /** Its adoption manifest, as JSON: thousands may be held, and text is the smallest form. */
  manifest?: string;
  /** Its shadow, which goes before it does. */
  shadow?: Bucket;
  /** A guarded finalizer is known to have been removed by hand. */
  removal?: Act;
  /** Who last asked for Retain, or deleted it as such. Another webhook may have refused that. */
  retainedBy?: string;
  /** The resourceVersion at which it lost its last guarded finalizer, if that was seen. */
  releasedAt?: number;
}

const TEXT_LIMIT = 1024;
const rankOf = (cause: string): number => (CAUSES as readonly string[]).indexOf(cause);
const refOf = (ref: Ref | undefined): Ref | undefined =>
  ref?.name ? { namespace: ref.namespace, name: ref.name } : undefined;
const whole = (amount: number | undefined): number | undefined =>
  amount && Math.min(Math.round(amount), Number.MAX_SAFE_INTEGER);

/** Notes what a write to a terminating object did to its guarded finalizers. */
export function noteRelease(trail: Trail, before: Resource): void {
  const { object } = trail;
  if (droppedFinalizers(before, object).length === 0) return;
  if (guardedFinalizers(object).length === 0) trail.releasedAt = Number(object.resourceVersion);
  const isForced = object.forceNote !== '' && object.forceNote !== before.forceNote;
  if (isForced && trail.removal?.cause !== 'Forced')
    trail.removal = { cause: 'Forced', why: object.forceNote };
}

/** From the UID, so that every replica writes the same record. */
export function leftoverName(object: Guarded): string {
  const { namespace, name } = (object.role === 'bucket' ? refOf(object.claim) : undefined) ?? object;
  const readable = `${namespace}.${name}`.slice(0, 200).replace(/^\.|[.-]+$/g, '');
  return `${readable}-${createHash('sha256').update(object.uid).digest('hex').slice(0, 10)}`;
}

export function manifestOf(bucket: Bucket, stored: Json, shadow: Bucket | undefined): string | undefined {
  return bucketIdOf(bucket) === '' ? undefined : JSON.stringify(bucket.type.adoption(bucket, stored, shadow));
}

export function specOf({ object, shadow, manifest }: Trail, { cause, by, why }: Act): LeftoverSpec {
  const { type, namespace, name, uid, driver } = object;
  const common = {
    cause,
    object: { apiVersion: apiVersionOf(type), kind: type.kind, namespace: namespace || undefined, name, uid },
    by: by?.slice(0, TEXT_LIMIT),
    why: why?.slice(0, TEXT_LIMIT),
    releasedAt: new Date().toISOString().replace(/\.\d+/, ''),
    driver,
  };
  if (object.role === 'access') return { ...common, keyId: object.keyId || undefined };
  const { usage, alias, cluster } = shadow ?? object;
  const adoption: unknown = JSON.parse(manifest ?? manifestOf(object, {}, shadow) ?? 'null');
  return {
    ...common,
    bucketId: bucketIdOf(object) || undefined,
    alias,
    cluster: refOf(cluster),
    claim: refOf(object.claim),
    objectCount: whole(usage?.objects),
    sizeBytes: whole(usage?.bytes),
    manifest: isRecord(adoption) ? adoption : undefined,
  };
}

/** The stored spec with what `ours` adds to it, or undefined if that is nothing. Unknown fields stay. */
export function corrected(stored: Json, ours: LeftoverSpec): Json | undefined {
  const order = rankOf(ours.cause) - rankOf(String(stored.cause));
  // Who did it, and why, belong to a cause.
  const act = order < 0 ? { cause: ours.cause, by: ours.by, why: ours.why } : {};
  const known = Object.entries(ours).filter(
    ([key, value]) =>
      value !== undefined && !(key in stored) && (order === 0 || !['by', 'why'].includes(key)),
  );
  const size = (manifest: unknown): number => JSON.stringify(manifest ?? null).length;
  const fuller = size(ours.manifest) > size(stored.manifest) ? { manifest: ours.manifest } : {};
  const changes = { ...Object.fromEntries(known), ...fuller, ...act };
  return Object.keys(changes).length > 0 ? { ...stored, ...changes } : undefined;
}
