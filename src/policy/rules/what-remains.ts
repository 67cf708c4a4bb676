// Tells whoever deletes an object what will outlive it: a Retain bucket's data, or a Held access's key.
import { holdOn } from '../../impact/assessment.js';
import type { BucketImpact } from '../../impact/impact.js';
import type { Resource } from '../../model/objects.js';
import { line, listOf, type Line } from '../../text/line.js';
import { firstFew, type Few } from '../advice/first-few.js';
import { causeOf, letThroughUnchecked } from '../advice/not-checked.js';
import { reallyDeleteRemedies } from '../advice/keep.js';
import { expiryNote, heldHeadline, retained, shownId } from '../advice/notices.js';
import { NO_ENDING, warn } from '../finding.js';
import { isRootDelete, type Delete } from '../request.js';
import { atTheRoot, type Rule } from '../rule.js';
import { isFull } from './not-empty.js';

export const dataKept: Rule<Delete> = {
  id: 'BucketRetained',
  terms: () => undefined,
  judge: atTheRoot(({ root, buckets }, _change, context) => {
    const kept = buckets.filter((bucket) => bucket.holder.keepsData && !isFull(bucket));
    if (kept.length === 0) return undefined;
    if (root.role === 'bucket')
      return { ...retained(root), endings: [...reallyDeleteRemedies(root, context), NO_ENDING] };
    const few = firstFew(kept, ({ holder }) => holder.object);
    const about = { items: few.items.map(({ holder }) => holder.object), more: few.more };
    return { ...warn('BucketRetained', retainedHeadline(root, few)), about };
  }),
};

export const accessDeleted: Rule<Delete> = {
  id: 'AccessHeld',
  terms: () => undefined,
  judge(change, { view }) {
    const { stored } = change;
    if (!isRootDelete(change) || stored.role !== 'access') return undefined;
    const { value: hold, stale } = view.checking(() => holdOn(stored, view));
    if (hold.isHeld) return warn('AccessHeld', heldHeadline(stored, hold));
    return stale && letThroughUnchecked(stored, causeOf(stale));
  },
};

function retainedHeadline(root: Resource, { items, more }: Few<BucketImpact>): Line {
  const buckets = items.map(({ holder }) => holder.object);
  const [first] = buckets;
  const { storageLostWith: storage, storageFate } = items.find((item) => item.storageLostWith) ?? {};
  if (storage && storageFate === 'kept')
    return line`${root} takes Retain buckets. The PVCs of ${storage} are kept, but nothing will serve their data: ${listOf(buckets, more)}.`;
  if (storage || !first)
    return line`${root} takes Retain buckets, but not even those outlast the storage of ${storage ?? root}: ${listOf(buckets, more)}.`;
  if (items.some((item) => item.storageFate === 'drained'))
    return line`${root} takes Retain buckets, whose data stays at the other sites: ${listOf(buckets, more)}.`;
  const { words } = first.type;
  const id = items.length === 1 ? shownId(first) : '';
  return id === ''
    ? line`${root} takes Retain buckets, whose data stays in ${words.storage}: ${listOf(buckets, more)}.${expiryNote(buckets)}`
    : line`${root} leaves ${words.bucket} ${id} in place, because ${first} ${first.policy === 'Retain' ? 'is Retain' : 'only gives access to it'}.${expiryNote(buckets)}`;
}
