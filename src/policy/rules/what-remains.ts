// Tells whoever deletes an object what will outlive it: a Retain bucket's data, or a Held access's key.
// Reads: the policy, and the Buckets that an access uses.
import { isBucket } from '../../model/objects.js';
import { warn } from '../finding.js';
import { heldHeadline, notChecked, retained } from '../messages/notices.js';
import type { Delete, Rule } from '../request.js';
import { standingOf } from '../standing.js';

export const retainDeleted: Rule<Delete> = ({ stored }) =>
  isBucket(stored) && stored.policy === 'Retain' ? retained(stored) : undefined;

export const accessDeleted: Rule<Delete> = async ({ stored }, context) => {
  if (stored.kind !== 'BucketAccess') return undefined;
  const standing = await standingOf(stored, context);
  if (standing.isHeld) return warn('AccessHeld', heldHeadline(stored, standing));
  return standing.failure === undefined ? undefined : notChecked(stored, standing.failure);
};
