// A guarded object's state, with the relatives that it depends on. docs/states.md has the table and the diagram.
import { holderOf, type Contents, type OwnWaysOut } from '../model/holder.js';
import type { Access, Bucket, Guarded, Named, Usage } from '../model/objects.js';
import type { BucketType } from '../model/resource-type.js';
import { waited, type Stall, type State } from '../model/state.js';
import type { StaleRead, View, World } from '../model/view.js';
import { currentHoldOf, type PurgeHold } from './purge-hold.js';
import { keeperOf } from './sharing.js';
import { storageEndingOf, type StorageEnding } from './storage.js';

/** For a bucket, these are its holder's answers. Most are given only while they bear on its deletion. */
interface Relatives {
  usage?: Usage;
  contents?: Contents;
  alias?: string;
  recordOf?: Named<BucketType>;
  /** The bucket that it is the record of, or the first that holds an access, if it is known. */
  owner?: Bucket;
  purges?: boolean;
  needsRelease?: boolean;
  claimGone?: boolean;
  clusterUnreachable?: boolean;
  storageGoing?: StorageEnding;
  cutOff: boolean;
  /** Another holder keeps or protects the bucket, so nobody may be told to empty it. */
  keeper?: Bucket;
  hold?: PurgeHold;
  ownWaysOut?: OwnWaysOut;
  isReleasable?: boolean;
  isBlocked?: boolean;
  /** The buckets for whose sake an access's key stays alive. It may be held by one that cannot be named. */
  heldBy: Named<BucketType>[];
  isHeld?: boolean;
  isOrphaned?: boolean;
}

export interface Assessment extends Relatives {
  state: State;
  stall?: Stall;
  /** The state rests on relatives that may have changed. */
  stale?: StaleRead;
}

export function assess(object: Guarded, world: World & { now: number }): Assessment {
  const { value: relatives, stale } = world.view.checking(() =>
    object.role === 'access' ? relativesOfAccess(object, world) : relativesOfBucket(object, world),
  );
  return Object.assign(relatives, stateOf(object, relatives, world), { stale });
}

function stateOf(
  object: Guarded,
  around: Relatives,
  world: World & { now: number },
): { state: State; stall?: Stall } {
  if (!object.terminating) return { state: 'Live' };
  if (around.isReleasable) return { state: 'Releasing' };
  if (around.clusterUnreachable) return { state: 'Stalled', stall: 'permanent' };
  if (around.isBlocked) return { state: 'Blocked' };
  if (around.isHeld) return { state: 'Held' };
  if (object.report.permanent) return { state: 'Stalled', stall: 'permanent' };
  if (object.report.unauthorized) return { state: 'Stalled', stall: 'unauthorized' };
  const isOverdue = waited(object, world.now) > world.policy.maxTeardownWait;
  return isOverdue ? { state: 'Stalled', stall: 'timed_out' } : { state: 'Pending' };
}

function relativesOfBucket(object: Bucket, world: World & { now: number }): Relatives {
  const holder = holderOf(object, world);
  const { recordOf, primary, cutOff, purges } = holder;
  const relatives: Relatives = {
    usage: object.usage,
    recordOf,
    owner: primary === object ? undefined : primary,
    purges,
    cutOff,
    heldBy: [],
    isReleasable: object.terminating && holder.isReleasable,
    hold: currentHoldOf(holder, world),
    ownWaysOut: holder.ownWaysOut,
    storageGoing: storageEndingOf(holder, world.view),
  };
  if (!object.terminating || holder.keepsData) return relatives;
  relatives.usage = holder.usage;
  relatives.contents = holder.contents;
  relatives.alias = holder.alias;
  relatives.isBlocked = holder.isBlocked;
  relatives.needsRelease = holder.needsRelease;
  relatives.claimGone = holder.claimGone;
  relatives.clusterUnreachable = holder.clusterUnreachable;
  relatives.keeper = world.view.lastKnown(() => keeperOf(holder, world));
  return relatives;
}

function relativesOfAccess(access: Access, world: World): Relatives {
  const { view } = world;
  const isOrphaned = access.type.isOrphaned?.(access, view);
  const relatives: Relatives = { ...holdOn(access, view), isOrphaned, isReleasable: isOrphaned };
  const { owner } = relatives;
  if (owner) relatives.keeper = view.lastKnown(() => keeperOf(holderOf(owner, world), world));
  return relatives;
}

export function holdOn(
  access: Access,
  view: View,
): Pick<Relatives, 'owner' | 'isHeld' | 'heldBy' | 'cutOff'> {
  const { value: buckets, stale } = view.checking(() =>
    access.buckets.flatMap((used) => view.get(used) ?? []),
  );
  const heldBy = buckets.filter((bucket) => access.type.isHeldBy?.(bucket, access));
  const [owner] = heldBy;
  const { waitingFor, cutOff } = access.report;
  if (owner || !stale || waitingFor === undefined)
    return { owner, isHeld: owner !== undefined, heldBy, cutOff: cutOff || owner?.report.cutOff === true };
  // Its own error outlives the bucket, so it counts only when the bucket cannot be read. The name in it is
  // believed only if the access really uses that bucket.
  const named = access.buckets.filter(({ name }) => name === waitingFor);
  return { isHeld: true, heldBy: named.length > 0 ? named : access.buckets, cutOff };
}
