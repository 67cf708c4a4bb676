// A live approval as `audit` lists it. The fields are its JSON output, so they are only ever added.
import { approvalEnds, hasLiveApproval } from '../../impact/confirmation.js';
import { objectKey, type Resource } from '../../model/objects.js';
import { formatTimestamp } from '../../model/time.js';
import type { World } from '../../model/view.js';

export type ApprovalItem = Record<'object' | 'by' | 'why' | 'at' | 'until', string>;

export function liveApprovals(objects: Resource[], world: World): ApprovalItem[] {
  return objects.flatMap((object) => {
    const ends = approvalEnds(object, world);
    if (!object.approval || ends === undefined || !hasLiveApproval(object, world)) return [];
    const { by, why, at } = object.approval;
    return { object: objectKey(object), by, why, at, until: formatTimestamp(ends) };
  });
}
