// An approval in the base has been applied, so the guard has stamped it. When it did is not known offline.
import { isDump } from '../../gitops/marks.js';
import { hasLiveApproval } from '../../impact/confirmation.js';
import { volumeLosses } from '../../impact/volumes.js';
import { protectionsOf } from '../../impact/protections.js';
import { readApproval } from '../../model/approval.js';
import { withValue, type Json } from '../../model/json.js';
import { APPROVAL_ANNOTATIONS, REASON_PLACEHOLDER } from '../../model/names.js';
import type { Resource } from '../../model/objects.js';
import type { World } from '../../model/view.js';
import { formatDuration } from '../../model/time.js';
import type { Reason } from '../../policy/finding.js';

const INTENDED = `The base has the annotation ${APPROVAL_ANNOTATIONS.why}, so this is intended.`;
const TWO_PERSON =
  '  Under unprotect: two-person, a person must approve it in the cluster, since a pipeline cannot approve its own prune.';

/** The object with the stamps of an approval that has just been given, if it had that approval in the base. */
export function withStamps(object: Json, inBase: Json | undefined): Json {
  const approval = readApproval(inBase?.metadata);
  const why = approval?.why ?? '';
  if (!inBase || ['', REASON_PLACEHOLDER].includes(why) || readApproval(object.metadata)?.why !== why)
    return object;
  // A dump has the real stamps.
  const { by, at } =
    isDump(inBase) && approval?.by ? approval : { by: 'approver', at: new Date().toISOString() };
  const annotation = (key: 'by' | 'at'): string[] => ['metadata', 'annotations', APPROVAL_ANNOTATIONS[key]];
  return withValue(withValue(object, annotation('by'), by), annotation('at'), at);
}

/** What to say of a prune that an approval on one of the objects makes intended. Undefined if none has one. */
export function intentOf(objects: Resource[], world: World): string | undefined {
  const approved = objects.filter((object) => hasLiveApproval(object, world));
  if (approved.length === 0) return undefined;
  if (approved.every((object) => protectionsOf({ ...object, approval: undefined }, world).length === 0))
    return INTENDED;
  return [
    INTENDED,
    `  It is protected, and the approval lapses ${formatDuration(world.policy.approvalLasts)} after it was applied. Then the guard refuses the prune.`,
    TWO_PERSON,
  ].join('\n');
}

const LOSSES: Reason[] = ['DataWouldBeLost', 'DestructiveEdit', 'LastKey'];

/** The same for the loss of what buckets stand on, which the guard refuses once the approval has lapsed. */
export function lossIntent(reason: Reason, subject: Resource, world: World): string | undefined {
  if (!LOSSES.includes(reason)) return undefined;
  const clusters = volumeLosses(subject, world).map(({ cluster }) => world.view.get(cluster));
  const isApproved = (object?: Resource): boolean => object !== undefined && hasLiveApproval(object, world);
  if (!isApproved(subject) && !(clusters.length > 0 && clusters.every(isApproved))) return undefined;
  return [
    `${INTENDED} The approval lapses ${formatDuration(world.policy.approvalLasts)} after it was applied.`,
    TWO_PERSON,
  ].join('\n');
}
