// Why an object that has gone may have left its data or its key behind.
import { bucketIdOf, type Bucket } from '../model/objects.js';
import { guardedFinalizers } from '../model/relations.js';
import type { Act, Trail } from './trail.js';

export interface Departure extends Trail {
  /** The resourceVersion at which it went. Undefined if it was only missed from a list. */
  revision: number | undefined;
}

/** It was forced before this replica started, and then waited for someone else's finalizer. */
function wasForcedEarlier({ object, releasedAt }: Departure): boolean {
  const hadNoFinalizer = guardedFinalizers(object).length === 0 && releasedAt === undefined;
  return hadNoFinalizer && object.terminating && object.forceNote !== '';
}

/** If it went unseen, so may the switch to Retain that was let through. */
function wasRetained({ object, retainedBy, revision }: Departure): boolean {
  if (object.role !== 'bucket') return false;
  return object.policy === 'Retain' || (revision === undefined && retainedBy !== undefined);
}

/** With no finalizer it went at once, and no controller cleaned up. The operator does that only to shadows. */
function wentAtOnce({ object }: Departure): boolean {
  const isShadow = object.role === 'bucket' && object.recordOf !== undefined;
  return guardedFinalizers(object).length === 0 && !object.terminating && !isShadow;
}

/** Any cause but Stranded, which takes a look at its cluster. */
export function ownCause(departure: Departure): Act | undefined {
  const { object, removal, retainedBy } = departure;
  if (removal?.cause === 'Forced') return removal;
  if (wasForcedEarlier(departure)) return { cause: 'Forced', why: object.forceNote };
  if ((object.role === 'access' ? object.keyId : bucketIdOf(object)) === '') return undefined;
  if (wasRetained(departure)) return { cause: 'Retained', by: retainedBy ?? removal?.by };
  return removal ?? (wentAtOnce(departure) ? { cause: 'Stripped' } : undefined);
}

/** `clusterWent` is the resourceVersion at which its cluster went: 0 for long ago, undefined if that was not seen. */
export function isStranded(
  bucket: Bucket,
  { releasedAt, revision }: Departure,
  clusterWent: number | undefined,
): boolean {
  const released = releasedAt ?? revision;
  if (clusterWent === 0) return true;
  if (clusterWent !== undefined && released !== undefined) return clusterWent < released;
  // The order is unknown. The operator cannot have deleted one that held data, unless that was emptied meanwhile.
  return bucket.usage !== undefined || bucket.report.notEmpty;
}
