// Tells whoever deletes an object what will outlive it: a Retain bucket's data, or a Held access's key.
// Reads: the policy, and the buckets that an access uses.
import { and } from '../../model/cel.js';
import type { Bucket, StorageCluster, Resource } from '../../model/objects.js';
import { assess } from '../assessment.js';
import { LIVE, NOT_BY_CASCADE, retains } from '../conditions/terms.js';
import { warn, type Finding } from '../finding.js';
import { line, listOf, type Line } from '../../messages/line.js';
import { causeOf, letThroughUnchecked } from '../../messages/not-checked.js';
import { heldHeadline, retained, shownId } from '../../messages/notices.js';
import { isRootDelete, type Delete } from '../request.js';
import type { Rule } from '../rule.js';

export const retainDeleted: Rule<Delete> = {
  terms: (type) => ({ failOpen: and(retains(type), LIVE, NOT_BY_CASCADE) }),
  judge(change) {
    const { stored } = change;
    return isRootDelete(change) && stored.role === 'bucket' && stored.policy === 'Retain'
      ? retained(stored)
      : undefined;
  },
};

export const accessDeleted: Rule<Delete> = {
  terms: ({ role, hasSidecars = false }) => ({
    failOpen: and(role === 'access' && !hasSidecars, LIVE, NOT_BY_CASCADE),
  }),
  judge(change, context) {
    const { stored } = change;
    if (!isRootDelete(change) || stored.role !== 'access' || stored.type.hasSidecars) return undefined;
    const assessment = assess(stored, context);
    if (assessment.isHeld) return warn('AccessHeld', heldHeadline(stored, assessment));
    return assessment.stale && letThroughUnchecked(stored, causeOf(assessment.stale));
  },
};

export interface KeptBucket {
  bucket: Bucket;
  storageLostWith?: StorageCluster;
}

/** For a claim or a container that takes Retain buckets. */
export function retainedUnder(root: Resource, kept: { items: KeptBucket[]; more: boolean }): Finding {
  const about = { items: kept.items.map(({ bucket }) => bucket), more: kept.more };
  return { ...warn('BucketRetained', retainedHeadline(root, kept)), about };
}

function retainedHeadline(root: Resource, { items, more }: { items: KeptBucket[]; more: boolean }): Line {
  const names = listOf(
    items.map(({ bucket }) => [bucket]),
    more,
  );
  const [first] = items;
  const storage = items.find((item) => item.storageLostWith)?.storageLostWith;
  if (storage || !first) {
    return line`${root} takes Retain buckets, but not even those outlast the storage of ${storage ?? root}: ${names}.`;
  }
  const { words } = first.bucket.type;
  const id = items.length === 1 ? shownId(first.bucket) : '';
  return id === ''
    ? line`${root} takes Retain buckets, whose data stays in ${words.storage}: ${names}.`
    : line`${root} leaves ${words.bucket} ${id} in place, because ${first.bucket} is Retain.`;
}
