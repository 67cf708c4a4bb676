// Why an object that has gone may have left its data or its key behind.
import type { Ending } from '../inventory/watched.js';
import { holderOf } from '../model/holder.js';
import { bucketIdOf, revisionOf, type Bucket } from '../model/objects.js';
import { guardedFinalizers } from '../model/relations.js';
import type { World } from '../model/view.js';
import type { ClusterLives } from './cluster-lives.js';
import type { Act, Trail } from './trail.js';

export interface Departure extends Trail {
  ending: Ending;
}

/** It was forced before this replica started, and then waited for someone else's finalizer. */
function wasForcedEarlier({ object, releasedAt }: Departure): boolean {
  const hadNoFinalizer = guardedFinalizers(object).length === 0 && releasedAt === undefined;
  return hadNoFinalizer && object.terminating && object.forceNote !== '';
}

/**
 * With no finalizer it went at once, and no controller cleaned up. A controller does that only to its own records, or
 * once it has released the bucket.
 */
function wentAtOnce({ object }: Departure): boolean {
  const isCleanedUp = object.role === 'bucket' && (object.recordOf !== undefined || object.released === true);
  return guardedFinalizers(object).length === 0 && !object.terminating && !isCleanedUp;
}

/** The first cause that fits. */
export function causeOf(departure: Departure, clusters: ClusterLives, world: World): Act | undefined {
  const { object, removal } = departure;
  if (removal?.cause === 'Forced') return removal;
  if (wasForcedEarlier(departure)) return { cause: 'Forced', why: object.forceNote };
  if ((object.role === 'access' ? object.keyId : bucketIdOf(object)) === '') return undefined;
  const stripped: Act | undefined = removal ?? (wentAtOnce(departure) ? { cause: 'Stripped' } : undefined);
  return object.role === 'bucket' ? bucketCause(object, departure, { stripped, clusters }, world) : stripped;
}

/** A deletion would have waited for its finalizers. */
const wentUndeleted = (bucket: Bucket, { ending }: Departure): boolean =>
  ending === 'rolledBack' || (ending === 'seen' && !bucket.terminating && bucket.finalizers.length > 0);

function bucketCause(
  bucket: Bucket,
  departure: Departure,
  { stripped, clusters }: { stripped: Act | undefined; clusters: ClusterLives },
  world: World,
): Act | undefined {
  const { ending, retention, record } = departure;
  const holder = holderOf(bucket, world);
  const mayHoldData = holder.contents !== 'empty' || record?.usage !== undefined;
  const wasNeverDeleted = wentUndeleted(bucket, departure);
  if (wasNeverDeleted && mayHoldData) return { cause: 'Vanished' };
  // If it went unseen, so may the switch to Retain that was let through.
  if (holder.keepsData || (ending === 'missed' && retention)) return retention ?? { cause: 'Retained' };
  if (wasNeverDeleted) return undefined;
  if (stripped) return stripped;
  if (holder.fate === 'stranded' || lostItsCluster(bucket, departure, clusters)) return { cause: 'Stranded' };
  return mayHoldData && !departure.deletion ? { cause: 'Vanished' } : undefined;
}

function lostItsCluster(bucket: Bucket, departure: Departure, clusters: ClusterLives): boolean {
  if (!bucket.cluster) return false;
  const released = departure.releasedAt ?? (departure.ending === 'seen' ? revisionOf(bucket) : undefined);
  const wasGone = clusters.wasGone(bucket.cluster, departure.deletion?.revision ?? Infinity, released);
  // The operator cannot have deleted one that held data, unless that was emptied meanwhile.
  return wasGone ?? (bucket.usage !== undefined || bucket.report.notEmpty);
}
