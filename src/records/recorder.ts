// Turns what the watches and admission see of an object's end into a Leftover. Every replica does this.
import type { KubeApi } from '../cluster/api.js';
import { findObject } from '../cluster/find.js';
import { ClusterView, consultOrFail } from '../inventory/view.js';
import type { InventoryListener, WatchedInventory } from '../inventory/watched.js';
import { bucketKeyOf } from '../model/bucket-key.js';
import { holderOf } from '../model/holder.js';
import { textAt, type Json } from '../model/json.js';
import { objectKey, type Bucket, type Guarded, type Resource } from '../model/objects.js';
import type { Policy } from '../model/policy.js';
import { guardedFinalizers, isCovered } from '../model/relations.js';
import { isGuarded, type ResourceType } from '../model/resource-type.js';
import type { World } from '../model/view.js';
import { isStranded, ownCause, type Departure } from './cause.js';
import { RecentMap } from './recent-map.js';
import type { LeftoverStore } from './store.js';
import { leftoverName, manifestOf, noteRelease, specOf, type Act, type Trail } from './trail.js';
import type { WorkQueue } from './work-queue.js';

const READ_MS = 7000;
// A forced write is confirmed within a minute, and a cluster's buckets follow it within minutes.
const REMEMBERED = 2000;

interface Parts {
  api: KubeApi;
  policy: Policy;
  watched: WatchedInventory;
  store: LeftoverStore;
  queue: WorkQueue;
}

export class LeftoverRecorder implements InventoryListener {
  /** By UID: Retain and terminating objects, and any that admission has said something of. */
  private readonly trails = new Map<string, Trail>();
  private readonly departures = new RecentMap<Departure>(REMEMBERED);
  /** By objectKey: the resourceVersion at which each cluster went, or undefined if it was only missed. */
  private readonly clustersGone = new RecentMap<number | undefined>(REMEMBERED);
  /** By the objectKey of their owner. */
  private readonly shadowsGone = new RecentMap<Bucket>(REMEMBERED);
  /** By objectKey: the claims of unlisted drivers' buckets that have gone. Their accesses may follow later. */
  private readonly unlistedClaims = new RecentMap<boolean>(REMEMBERED);
  private unknownAllowance = REMEMBERED;
  private readonly memory: ClusterView;
  private readonly world: World;

  constructor(private readonly parts: Parts) {
    this.memory = new ClusterView(parts.watched.asItStands());
    this.world = { view: this.memory, policy: parts.policy };
  }

  changed(object: Resource, stored: Json, before: Resource | undefined): void {
    if (!this.concerns(object)) return;
    if (object.role === 'bucket') this.parts.store.noticeHolder(object);
    const isRetain = object.role === 'bucket' && object.policy === 'Retain';
    if (!object.terminating && !isRetain) {
      // An act that did not happen, or whose finalizer the operator has put back.
      if (guardedFinalizers(object).length > 0 && before && guardedFinalizers(before).length === 0)
        this.trails.delete(object.uid);
      if (!this.trails.has(object.uid)) return;
    }
    const trail = this.trailOf(object, stored);
    if (before && object.terminating) noteRelease(trail, before);
  }

  removed(object: Resource, stored: Json | undefined): void {
    const revision = stored && Number(object.resourceVersion);
    if (object.role === 'cluster') this.clustersGone.set(objectKey(object), revision);
    if (object.role === 'bucket' && object.claim)
      this.unlistedClaims.set(objectKey(object.claim), !isCovered(object, this.world));
    if (!this.concerns(object)) return;
    if (object.role === 'bucket' && object.recordOf) this.shadowsGone.set(objectKey(object.recordOf), object);
    const trail = stored ? this.trailOf(object, stored) : (this.trails.get(object.uid) ?? { object });
    this.trails.delete(object.uid);
    this.depart({ ...trail, revision });
  }

  /** An object that came and went while the watch was broken is known only from admission. */
  listed(type: ResourceType): void {
    this.unknownAllowance = REMEMBERED;
    for (const { object } of this.trails.values()) {
      if (object.type === type && this.memory.get(object)?.uid !== object.uid)
        this.removed(object, undefined);
    }
  }

  /** A switch to Retain, or the delete of a Retain bucket, was let through. */
  retaining(bucket: Bucket, stored: Json, by: string): void {
    const departure = this.departures.get(bucket.uid);
    if (departure) this.depart({ ...departure, retainedBy: by });
    // Anyone who can reach the port can send a review, so those of unknown objects are held only so far.
    else if (this.memory.get(bucket)?.uid === bucket.uid || this.unknownAllowance-- > 0) {
      (this.trails.get(bucket.uid) ?? this.trailOf(bucket, stored)).retainedBy ??= by;
    }
  }

  /** A removal of guarded finalizers by hand has happened. `isGone`: the object went with it. */
  removedByHand(object: Guarded, stored: Json, removal: Act, isGone: boolean): void {
    if (!this.concerns(object)) return;
    const departure = this.departures.get(object.uid);
    const trail = departure ?? this.trails.get(object.uid) ?? this.trailOf(object, stored);
    if (removal.cause === 'Forced' || trail.removal?.cause !== 'Forced') trail.removal = removal;
    if (departure) this.depart(departure);
    else if (isGone && this.memory.get(object)?.uid !== object.uid) this.removed(object, undefined);
    // The watch has not brought its end yet, or never will.
    else if (isGone) this.enqueue({ ...trail, revision: undefined });
  }

  private concerns(object: Resource): object is Guarded {
    if (object.role === 'access' && object.claim && this.unlistedClaims.get(objectKey(object.claim)))
      return false;
    return isGuarded(object) && isCovered(object, this.world);
  }

  private trailOf(object: Guarded, stored: Json): Trail {
    const trail = this.trails.get(object.uid) ?? { object };
    this.trails.set(object.uid, trail);
    trail.object = object;
    if (object.role === 'bucket') {
      const shadow = holderOf(object, this.world).record;
      const gone = this.shadowsGone.get(objectKey(object));
      if (!object.recordOf)
        trail.shadow = shadow ?? (gone?.bucketId === object.bucketId ? gone : trail.shadow);
      trail.manifest = manifestOf(object, stored, trail.shadow);
    }
    return trail;
  }

  private depart(departure: Departure): void {
    this.departures.set(departure.object.uid, departure);
    this.enqueue(departure);
  }

  private enqueue(departure: Departure): void {
    const { object } = departure;
    const mayBeStranded = object.role === 'bucket' && object.cluster !== undefined && object.bucketId !== '';
    if (!ownCause(departure) && !mayBeStranded) return;
    const about = {
      object: objectKey(object),
      objectUid: object.uid,
      id: object.role === 'access' ? object.keyId : object.bucketId,
    };
    this.parts.queue.add(object.uid, about, () => this.record(departure));
  }

  private async record(departure: Departure): Promise<void> {
    const { object, revision } = departure;
    const act = ownCause(departure) ?? (await this.stranded(departure));
    if (!act || (object.role === 'bucket' && (await this.isTrackedByOwner(object)))) return;
    // A list may come from a cache that is behind.
    if (revision === undefined && (await this.stillExists(object))) return;
    await this.parts.store.write(leftoverName(object), specOf(departure, act));
  }

  private async stranded(departure: Departure): Promise<Act | undefined> {
    const { object } = departure;
    const named = object.role === 'bucket' ? object.cluster : undefined;
    if (object.role !== 'bucket' || !named) return undefined;
    if (await consultOrFail(this.parts.watched.forRequest(READ_MS), (view) => view.get(named)))
      return undefined;
    const went = this.clustersGone.has(objectKey(named)) ? this.clustersGone.get(objectKey(named)) : 0;
    return isStranded(object, departure, went) ? { cause: 'Stranded' } : undefined;
  }

  /** A shadow and its owner are one bucket, with one record. */
  private async isTrackedByOwner(record: Bucket): Promise<boolean> {
    const { recordOf } = record;
    if (!recordOf) return false;
    const owner = await consultOrFail(this.parts.watched.forRequest(READ_MS), (view) => view.get(recordOf));
    const isOwners = (departure: Departure): boolean =>
      objectKey(departure.object) === objectKey(recordOf) && ownCause(departure) !== undefined;
    return (
      owner !== undefined ||
      [...this.departures.values()].some(isOwners) ||
      this.parts.store.tracks(bucketKeyOf(record))
    );
  }

  private async stillExists(object: Guarded): Promise<boolean> {
    const stored = await findObject(this.parts.api, object, this.memory.types);
    return textAt(stored, 'metadata', 'uid') === object.uid;
  }
}
