// What one delete of a bucket, by a person, would do to its data now. `audit` and a gauge count these.
import { LogicalBucket } from '../inventory/logical-bucket.js';
import { isPurged } from '../model/drivers.js';
import { homeNamespace, type Bucket } from '../model/objects.js';
import { isCovered } from '../model/relations.js';
import { policyFor } from './home.js';
import { protectionsOf } from './protections.js';
import type { Context } from './request.js';

export const ON_DELETE = ['refused', 'kept', 'blocked', 'destroyed'] as const;
export type OnDelete = (typeof ON_DELETE)[number];

type Where = Pick<Context, 'policy' | 'view'>;

/** Every covered bucket once: a shadow is part of its owner, for as long as that exists. */
export function logicalBuckets({ view, policy }: Where, namespace?: string): LogicalBucket[] {
  return view.types
    .flatMap((type) =>
      type.role === 'bucket' ? view.list(type, type.namespaced ? namespace : undefined) : [],
    )
    .filter(
      (bucket) =>
        isCovered(bucket, policy) && (namespace === undefined || homeNamespace(bucket) === namespace),
    )
    .map((bucket) => new LogicalBucket(bucket, view))
    .filter((bucket) => !bucket.ownerName);
}

function isRefused(bucket: LogicalBucket, object: Bucket, context: Where): boolean {
  const { mode, nonEmptyDelete } = policyFor(object, context);
  if (object.terminating || mode !== 'enforce') return false;
  if (protectionsOf(object, context).length > 0) return true;
  return (
    nonEmptyDelete === 'deny' && object.policy === 'Delete' && bucket.holdsData && !bucket.clusterUnreachable
  );
}

/** `destroyed` goes by the last count, so a bucket that is in fact full would be blocked instead. */
export function onDelete(bucket: LogicalBucket, context: Where): OnDelete {
  const object = bucket.primary;
  if (isRefused(bucket, object, context)) return 'refused';
  if (object.policy !== 'Delete') return 'kept';
  if (object.type.reportsNothing) return isPurged(object, context.policy) ? 'destroyed' : 'blocked';
  return bucket.holdsData ? 'blocked' : 'destroyed';
}
