// Turns what the watches show of an ID that loses its object into a Leftover. Every replica does this.
import type { Ending } from '../inventory/watched.js';
import { bucketKeyOf } from '../model/bucket-key.js';
import { holderOf } from '../model/holder.js';
import type { Json } from '../model/json.js';
import { bucketIdOf, objectKey, type Bucket, type Guarded, type Resource } from '../model/objects.js';
import { guardedFinalizers } from '../model/relations.js';
import type { Attempt } from './attempts.js';
import { causeOf, type Departure } from './cause.js';
import type { ClusterLives } from './cluster-lives.js';
import { ASKED_AT } from './correction.js';
import type { Deletion, Deletions } from './deletions.js';
import type { Attribution } from './history/entry.js';
import type { Cause } from './leftover.js';
import { keptManifest, MANIFEST_ROOM } from './manifest.js';
import { RecentMap } from './recent-map.js';
import type { Recording } from './recording.js';
import type { LeftoverStore } from './store.js';
import { leftoverName, noteRelease, noteWriter, specOf, type Act, type Trail } from './trail.js';
import type { WorkQueue } from './work-queue.js';

// A controller's record follows its owner within minutes.
const REMEMBERED = 2000;
const LONG_QUEUE = 250;

interface RecorderParts extends Recording {
  store: LeftoverStore;
  queue: WorkQueue;
  clusters: ClusterLives;
  deletions: Deletions;
  /** Hears what became of each object that has gone: the cause of its Leftover, if it has one. */
  decided: (deletion: Deletion, cause: Cause | undefined) => void;
}

export class LeftoverRecorder {
  /** By UID: Retain and terminating objects, and any of which more is known than its facts. */
  private readonly trails = new Map<string, Trail>();
  /** By objectKey: the buckets that went lately and left their data. */
  private readonly leftLately = new RecentMap<true>(REMEMBERED);
  private undecided = 0;

  constructor(private readonly parts: RecorderParts) {}

  changed(object: Guarded, stored: Json, before: Resource | undefined, write: Attempt | undefined): void {
    if (object.role === 'bucket') this.parts.store.noticeHolder(object);
    if (before?.role === 'bucket' && before.bucketId !== '' && before.bucketId !== bucketIdOf(object))
      this.rebound(before, stored);
    if (!write && !this.needsTrail(object)) return;
    const trail = this.trailOf(object);
    this.noteManifest(trail, stored, MANIFEST_ROOM.held);
    // The operator has put back a finalizer that was stripped.
    if (before && guardedFinalizers(object).length > guardedFinalizers(before).length)
      trail.removal = undefined;
    if (before && object.terminating) noteRelease(trail, before);
    if (write) noteWriter(trail, write);
  }

  /** `stored` is undefined unless its end was seen. */
  removed(
    object: Guarded,
    stored: Json | undefined,
    ending: Ending,
    writes: Attempt[],
    deletion?: Deletion,
  ): void {
    const trail = this.trailOf(object);
    this.trails.delete(object.uid);
    for (const write of writes) {
      noteWriter(trail, write);
      trail.manifest = write.manifest ?? trail.manifest;
    }
    if (stored || !trail.manifest) this.noteManifest(trail, stored ?? {}, this.room);
    if (object.role === 'bucket' && object.recordOf) {
      const owner = this.parts.world.view.get(object.recordOf);
      if (owner?.bucketId === object.bucketId) this.trailOf(owner).record = object;
    }

    const departure = { ...trail, ending, deletion };
    // Logged at once, in case this replica does not live to write it. The watch of its cluster may yet change the cause.
    const likely = this.causeOf(departure);
    if (likely) {
      this.announce(object, likely.cause);
      this.leftLately.set(objectKey(object), true);
    }
    this.soon(object.uid, object, () => this.decide(departure, likely));
  }

  forget({ uid }: Resource): void {
    this.trails.delete(uid);
  }

  private needsTrail(object: Guarded): boolean {
    if (object.terminating || this.trails.has(object.uid)) return true;
    return (
      object.role === 'bucket' && (object.policy === 'Retain' || holderOf(object, this.parts.world).keepsData)
    );
  }

  private rebound(before: Bucket, stored: Json): void {
    const { record } = holderOf(before, this.parts.world);
    const trail = { object: before, record };
    this.noteManifest(trail, stored, this.room);
    this.announce(before, 'Rebound');
    this.soon(`${before.uid} ${before.bucketId}`, before, async () => {
      if (!this.isTrackedByOwner(before)) await this.write(trail, { cause: 'Rebound' }, {});
    });
  }

  private async decide(departure: Departure, logged: Act | undefined): Promise<void> {
    const { object, ending } = departure;
    const { deletions, decided, stillExists } = this.parts;
    // A list may come from a cache that is behind.
    if (ending !== 'seen' && (await stillExists(object))) return;
    if (ending === 'missed') departure.deletion ??= await deletions.missed(object);
    const act = await this.record(departure, logged);
    if (departure.deletion) decided(departure.deletion, act?.cause);
  }

  /** Writes the Leftover, if one is due. */
  private async record(departure: Departure, logged: Act | undefined): Promise<Act | undefined> {
    const { object, deletion } = departure;
    const { deletions, requireCurrent } = this.parts;
    const act = this.causeOf(departure);
    if (object.role === 'bucket' && (!act || act.cause === 'Stranded')) requireCurrent(object.cluster);
    if (act && act.cause !== logged?.cause) this.announce(object, act.cause);
    if (act && !this.isTrackedByOwner(object))
      await this.write(departure, act, deletion ? await deletions.attributionOf(deletion, true) : {});
    return act;
  }

  private async write(trail: Trail, act: Act, deleter: Attribution): Promise<void> {
    const { object } = trail;
    const { store, world } = this.parts;
    const spec = { ...specOf(trail, act), deletedBy: deleter.by };
    if (act.cause === 'Retained' && !deleter.via) spec.by ??= deleter.by;
    // A holder that is being deleted counts too: if it leaves the data, it gets a record of its own.
    const isHeld =
      object.role === 'bucket' &&
      world.view.withSameId(object).some((other) => store.holds(other, spec.cluster));
    const annotations = { [ASKED_AT.by]: act.askedAt, [ASKED_AT.deletedBy]: deleter.askedAt };
    await store.write(
      { name: leftoverName(object, act.cause), annotations },
      spec,
      isHeld ? 'Adopted' : 'Released',
    );
  }

  /** A controller's record and its owner are one bucket, with one Leftover. A guest has none. */
  private isTrackedByOwner(object: Guarded): boolean {
    if (object.role !== 'bucket') return false;
    const { world, store, requireCurrent } = this.parts;
    if (!object.recordOf) return holderOf(object, world).isGuest;
    requireCurrent(object.recordOf);
    return (
      world.view.get(object.recordOf) !== undefined ||
      this.leftLately.has(objectKey(object.recordOf)) ||
      store.tracks(bucketKeyOf(object))
    );
  }

  /** Once the other watches have caught up with this one. */
  private soon(key: string, object: Guarded, work: () => Promise<void>): void {
    this.undecided += 1;
    this.parts.whenCaughtUp(() => {
      this.undecided -= 1;
      this.parts.queue.add(key, aboutOf(object), work);
    });
  }

  private causeOf(departure: Departure): Act | undefined {
    return causeOf(departure, this.parts.clusters, this.parts.world);
  }

  private announce(object: Guarded, cause: Cause): void {
    this.parts.log.info({ ...aboutOf(object), leftoverCause: cause }, 'an ID has lost its object');
  }

  private get room(): number {
    return this.undecided + this.parts.queue.size < LONG_QUEUE ? MANIFEST_ROOM.written : MANIFEST_ROOM.queued;
  }

  private trailOf(object: Guarded): Trail {
    const trail = this.trails.get(object.uid) ?? { object };
    this.trails.set(object.uid, trail);
    trail.object = object;
    if (object.role === 'bucket' && !object.recordOf) {
      const record = holderOf(object, this.parts.world).record ?? trail.record;
      trail.record = record?.bucketId === object.bucketId ? record : undefined;
    }
    return trail;
  }

  private noteManifest(trail: Trail, stored: Json, room: number): void {
    if (trail.object.role === 'bucket')
      trail.manifest = keptManifest(trail.object, stored, trail.record, room);
  }
}

function aboutOf(object: Guarded): object {
  const id = object.role === 'access' ? object.keyId : bucketIdOf(object);
  return { object: objectKey(object), objectUid: object.uid, id };
}
