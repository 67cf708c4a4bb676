// The writes that admission let through, until the watch shows whether they happened. Allowing one proves nothing:
// another webhook may refuse it. The API server admits a write again if its object has changed meanwhile, so a write
// that happens is the very next version of the object that it was admitted for.
import { createHash } from 'node:crypto';
import type { Ending } from '../inventory/watched.js';
import { at, listAt, textAt, type Json } from '../model/json.js';
import { revisionOf, type Resource } from '../model/objects.js';
import type { ForcedTeardown } from '../policy/finding.js';
import type { Action } from './history/entry.js';
import type { KeptManifest } from './manifest.js';
import { RecentMap } from './recent-map.js';

export interface Attempt {
  /** As it was stored when the write was admitted. */
  object: Resource;
  /** What an update makes of it, and the `markOf` that. A delete has neither. */
  next?: Resource;
  mark?: string;
  by: string;
  askedAt: string;
  /** It comes from a controller or from Kubernetes, which only carry out what someone else began. */
  isAutomatic: boolean;
  /** The owner whose deletion the garbage collector is carrying out. */
  owner?: { kind: string; name: string; uid: string };
  actions: Action[];
  teardown?: ForcedTeardown;
  /** For an object that the watch may never show. */
  manifest?: KeptManifest;
}

// The API server gives up on a write after 34 s, so by then it has happened or never will.
const WRITE_DEADLINE_MS = 35_000;
const MOST_OBJECTS = 5000;
const MOST_FOR_ONE = 4;

/** Tells one write's result from another's, in whichever version the object is read. */
export function markOf({ metadata }: Json): string {
  const writers = listAt(metadata, 'managedFields')
    .filter((entry) => textAt(entry, 'subresource') === '')
    .map((entry) => `${textAt(entry, 'manager')} ${textAt(entry, 'time')}`);
  const marks = [at(metadata, 'generation'), listAt(metadata, 'finalizers'), at(metadata, 'labels') ?? {}];
  return createHash('sha256')
    .update(JSON.stringify([marks, writers.sort()]))
    .digest('base64');
}

/** Such a write deletes the object without being stored, even if the object has changed meanwhile. */
const removesLastFinalizer = ({ object, next }: Attempt): boolean =>
  object.terminating && object.finalizers.length > 0 && next?.finalizers.length === 0;

/** Whoever switches a bucket to Retain instead has given the removal up. */
const isGivenUp = ({ object }: Attempt, current: Resource): boolean =>
  object.role === 'bucket' && current.role === 'bucket' && object.policy !== current.policy;

export class Attempts {
  /** By UID, latest last. */
  private readonly open = new RecentMap<Attempt[]>(MOST_OBJECTS);

  get objects(): Resource[] {
    return [...this.open.values()].flatMap((attempts) => attempts.at(-1)?.object ?? []);
  }

  /** `current` is the object as the watch has it. */
  expect(attempt: Attempt, current: Resource | undefined): void {
    const { object } = attempt;
    const isOvertaken = current?.uid === object.uid && revisionOf(current) > revisionOf(object);
    if (isOvertaken && !removesLastFinalizer(attempt)) return;
    this.open.set(object.uid, [...(this.open.get(object.uid) ?? []), attempt].slice(-MOST_FOR_ONE));
  }

  /** The attempt that made this version. Of two that fit, the later: it found the earlier not to have happened. */
  behindChange(object: Resource, stored: Json): Attempt | undefined {
    const attempts = this.open.get(object.uid);
    if (!attempts) return undefined;
    const decided = attempts.filter(
      (attempt) => revisionOf(attempt.object) < revisionOf(object) && !removesLastFinalizer(attempt),
    );
    this.keep(object.uid, (attempt) => !decided.includes(attempt) && !isGivenUp(attempt, object));
    return decided.findLast(({ next, mark }) => (next ? mark === markOf(stored) : object.terminating));
  }

  /** The attempts that led to the object's end, in order. If that was missed, any of them may have. */
  behindEnd(object: Resource, ending: Ending): Attempt[] {
    const attempts = this.open.get(object.uid) ?? [];
    this.open.delete(object.uid);
    if (ending === 'rolledBack') return [];
    const versionOf = (attempt: Attempt): string => attempt.object.resourceVersion;
    if (ending === 'missed') return [...new Map(attempts.map((one) => [versionOf(one), one])).values()];
    const ends = (attempt: Attempt): boolean =>
      attempt.next ? removesLastFinalizer(attempt) : attempt.object.finalizers.length === 0;
    return attempts.filter(ends).slice(-1);
  }

  /** Forgets those that were refused. `isCurrent`: the watch of that object has brought all that happened before `now`. */
  expire(now: number, isCurrent: (object: Resource) => boolean): void {
    const isOpen = ({ object, askedAt }: Attempt): boolean =>
      now - Date.parse(askedAt) < WRITE_DEADLINE_MS || !isCurrent(object);
    for (const uid of [...this.open.keys()]) this.keep(uid, isOpen);
  }

  private keep(uid: string, isOpen: (attempt: Attempt) => boolean): void {
    const left = this.open.get(uid)?.filter(isOpen) ?? [];
    if (left.length > 0) this.open.set(uid, left);
    else this.open.delete(uid);
  }
}
