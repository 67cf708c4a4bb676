// How to undo a deletion. `rescue` is offered only where what the guard knows shows nothing in its way.
import { otherHolders } from '../../impact/sharing.js';
import { storageEndingOf } from '../../impact/storage.js';
import { holderOf } from '../../model/holder.js';
import { bucketIdOf, homeNamespace, type Bucket, type Named } from '../../model/objects.js';
import { guardCommand, remedy, rescueCommand, type Remedy } from '../../model/remedy.js';
import { adopterOf } from '../../providers/index.js';
import type { Context } from '../request.js';

/** What to give `rescue`: the bucket or its terminating namespace. `afterwards`: only once the bucket has gone. */
function rescuable(bucket: Bucket, context: Context): Named | 'afterwards' | undefined {
  const adopter = adopterOf(bucket.type);
  if (!adopter || bucketIdOf(bucket) === '') return undefined;
  return context.view.lastKnown(() => {
    const holder = holderOf(bucket, context);
    if (holder.clusterUnreachable || storageEndingOf(holder, context.view)) return undefined;
    if (otherHolders(holder, context).length > 0) return undefined;
    const home = context.view.namespace(homeNamespace(bucket));
    if (home?.terminating) return home;
    return adopter.cannotAdopt?.(holder) === undefined ? bucket : 'afterwards';
  });
}

/** For a denial. */
export function undoRemedies(bucket: Bucket, context: Context): Remedy[] {
  const target = rescuable(bucket, context);
  if (!target) return [];
  const undo =
    target === 'afterwards'
      ? remedy('Once it has gone with Retain, "bucket-guard rescue" gives the data an object again.')
      : remedy('Or, to undo the deletion and go on using the data:', rescueCommand(target));
  return [{ ...undo, isRescue: true }];
}

const READ_UP = [remedy('To undo:', guardCommand('rescue', '--help')), remedy('See rescue --help.')];

export const undoEndings = (target: Named): Remedy[] => [
  remedy('To undo:', rescueCommand(target)),
  ...READ_UP,
];

/** For a warning about a bucket that is being deleted, or is about to be. */
export function undoEndingsFor(bucket: Bucket, context: Context): Remedy[] | undefined {
  const target = rescuable(bucket, context);
  return target === 'afterwards' ? READ_UP : target && undoEndings(target);
}
