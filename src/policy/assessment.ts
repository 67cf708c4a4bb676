// A guarded object's state, with the relatives that it depends on.
import { isOrphaned } from '../inventory/drivers.js';
import { LogicalBucket } from '../inventory/logical-bucket.js';
import type { ClusterView, StaleRead } from '../inventory/view.js';
import type { Access, Bucket, StorageCluster, Guarded, Named, Usage } from '../model/objects.js';
import type { BucketType } from '../model/resource-type.js';
import { stateOf, type Stall, type State } from '../model/state.js';
import type { Context } from './request.js';

interface Relatives {
  usage?: Usage;
  /** Set on a shadow, unless its bucket is known to be gone. */
  ownerName?: Named<BucketType>;
  /** The bucket behind a shadow, or the first that holds an access, if it is known. */
  owner?: Bucket;
  /** For a terminating Delete bucket: see LogicalBucket. */
  clusterUnreachable?: boolean;
  storageGoing?: StorageCluster;
  /** Without its claim, a sidecar never finishes it. */
  claimGone?: boolean;
  alias?: string;
  isHeld: boolean;
  isOrphaned?: boolean;
  heldBy: Named<BucketType>[];
  /** The operator would not notice if the bucket were emptied. */
  cutOff: boolean;
}

export interface Assessment extends Relatives {
  state: State;
  stall?: Stall;
  /** The state rests on relatives that may have changed. */
  stale?: StaleRead;
}

export function assess(object: Guarded, { view, now, policy }: Context): Assessment {
  const { value: relatives, stale } = view.checking(() =>
    object.role === 'access' ? relativesOfAccess(object, view) : relativesOfBucket(object, view),
  );
  const { usage, ownerName, isHeld, clusterUnreachable = false } = relatives;
  const { maxTeardownWait } = policy;
  const around = {
    isShadow: ownerName !== undefined,
    isHeld,
    isOrphaned: relatives.isOrphaned,
    clusterUnreachable,
    usage,
    now,
    maxTeardownWait,
  };
  return Object.assign(relatives, stateOf(object, around), { stale });
}

function relativesOfBucket(object: Bucket, view: ClusterView): Relatives {
  const bucket = new LogicalBucket(object, view);
  const { ownerName, owner, cutOff } = bucket;
  const relatives: Relatives = { usage: object.usage, ownerName, owner, isHeld: false, heldBy: [], cutOff };
  // Only then do its count and its cluster decide anything.
  if (!object.terminating || object.policy !== 'Delete') return relatives;
  const { usage, alias, clusterUnreachable, storageGoing } = bucket;
  const claim = object.type.hasSidecars
    ? view.checking(() => object.claim && view.get(object.claim))
    : undefined;
  const claimGone = claim && !claim.value && !claim.stale;
  return Object.assign(relatives, { usage, alias, clusterUnreachable, storageGoing, claimGone });
}

function relativesOfAccess(access: Access, view: ClusterView): Relatives {
  if (access.claim) return { isHeld: false, heldBy: [], cutOff: false, isOrphaned: isOrphaned(access, view) };
  const { value: buckets, stale } = view.checking(() =>
    access.buckets.flatMap((used) => view.get(used) ?? []),
  );
  const holders = buckets.filter((bucket) => access.type.isHeldBy(bucket, access));
  const [owner] = holders;
  const { waitingFor, cutOff } = access.report;
  if (owner || !stale || waitingFor === undefined) {
    return {
      owner,
      isHeld: owner !== undefined,
      heldBy: holders,
      cutOff: cutOff || owner?.report.cutOff === true,
    };
  }
  // Its own error outlives the bucket, so it counts only when the bucket cannot be read. The name in it is
  // believed only if the access really uses that bucket.
  const named = access.buckets.filter(({ name }) => name === waitingFor);
  return { isHeld: true, heldBy: named.length > 0 ? named : access.buckets, cutOff };
}
