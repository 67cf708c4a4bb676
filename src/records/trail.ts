// What is known of an object that may leave something behind, and the Leftover that this makes.
import { createHash } from 'node:crypto';
import type { Json } from '../model/json.js';
import {
  bucketIdOf,
  revisionOf,
  type Bucket,
  type Guarded,
  type Ref,
  type Resource,
} from '../model/objects.js';
import { droppedFinalizers, guardedFinalizers } from '../model/relations.js';
import type { Attempt } from './attempts.js';
import type { Deletion } from './deletions.js';
import { identityOf, refOf, type Cause, type LeftoverSpec } from './leftover.js';
import type { KeptManifest } from './manifest.js';

/** Who did what makes it a Leftover. */
export interface Act {
  cause: Cause;
  by?: string;
  askedAt?: string;
  why?: string;
  stall?: string;
}

export interface Trail {
  /** As last seen. */
  object: Guarded;
  manifest?: KeptManifest;
  /** Its controller's record of it, which has the count and goes before it does. */
  record?: Bucket;
  /** A removal of a guarded finalizer by hand, and a switch to Retain, that are known to have happened. */
  removal?: Act;
  retention?: Act;
  /** The resourceVersion at which it lost its last guarded finalizer, if that was seen. */
  releasedAt?: number;
  deletion?: Deletion;
}

const whole = (amount: number | undefined): number | undefined =>
  amount && Math.min(Math.round(amount), Number.MAX_SAFE_INTEGER);

/** Notes what a write to a terminating object did to its guarded finalizers. */
export function noteRelease(trail: Trail, before: Resource): void {
  const { object } = trail;
  if (droppedFinalizers(before, object).length === 0) return;
  if (guardedFinalizers(object).length === 0) trail.releasedAt = revisionOf(object);
  const isForced = object.forceNote !== '' && object.forceNote !== before.forceNote;
  if (isForced && trail.removal?.cause !== 'Forced')
    trail.removal = { cause: 'Forced', why: object.forceNote };
}

/** Notes who made a write that has happened. */
export function noteWriter(trail: Trail, attempt: Attempt): void {
  const { object, next, by, askedAt, teardown } = attempt;
  if (attempt.actions.includes('Retained')) trail.retention = { cause: 'Retained', by, askedAt };
  if (teardown) trail.removal = { cause: 'Forced', by, askedAt, why: teardown.why, stall: teardown.stall };
  else if (next && !attempt.isAutomatic && droppedFinalizers(object, next).length > 0)
    trail.removal = trail.removal?.cause === 'Forced' ? trail.removal : { cause: 'Stripped', by, askedAt };
}

/** From the UID, so that every replica writes the same record. An object that lives on may lose several IDs. */
export function leftoverName(object: Guarded, cause: Cause): string {
  const { namespace, name }: Ref = (object.role === 'bucket' ? refOf(object.claim) : undefined) ?? object;
  const readable = `${namespace}.${name}`.slice(0, 200).replace(/^\.|[.-]+$/g, '');
  const unique = cause === 'Rebound' ? `${object.uid} ${bucketIdOf(object)}` : object.uid;
  return `${readable}-${createHash('sha256').update(unique).digest('hex').slice(0, 10)}`;
}

export function specOf({ object, record, manifest }: Trail, { cause, by, why, stall }: Act): LeftoverSpec {
  const common = {
    cause,
    object: identityOf(object),
    by,
    why,
    stall,
    releasedAt: new Date().toISOString().replace(/\.\d+/, ''),
    driver: object.driver,
  };
  if (object.role === 'access') return { ...common, keyId: object.keyId || undefined };
  const { usage, alias, cluster } = record ?? object;
  return {
    ...common,
    bucketId: bucketIdOf(object) || undefined,
    alias,
    cluster: refOf(cluster),
    claim: refOf(object.claim),
    objectCount: whole(usage?.objects),
    sizeBytes: whole(usage?.bytes),
    manifest: manifest && (JSON.parse(manifest.json) as Json),
    omitted: manifest?.omitted,
  };
}
