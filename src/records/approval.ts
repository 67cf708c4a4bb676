// What a record says of the approval under which something was done.
import { hasLiveApproval } from '../impact/confirmation.js';
import { holderBehind } from '../model/holder.js';
import type { Resource } from '../model/objects.js';
import type { World } from '../model/view.js';

/** Undefined unless the object, another part of its holder or a volume's cluster, had an approval that was live at that time. */
export function approvalOn(
  object: Resource,
  now: number,
  world: World,
): { approvedBy: string; why: string } | undefined {
  const holder = holderBehind(object, world);
  const storage = (object.role === 'volume' || object.role === 'workload') && object.cluster;
  const { approval } =
    [object, holder?.claim, holder?.primary, storage ? world.view.get(storage) : undefined].find(
      (part) => part && hasLiveApproval(part, { ...world, now }),
    ) ?? {};
  return approval && { approvedBy: approval.by, why: approval.why };
}
