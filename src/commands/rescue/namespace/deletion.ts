// What is known of a namespace's deletion: from the namespace itself, an earlier run's file, and the history.
import { join } from 'node:path';
import { hasStatus, type KubeApi } from '../../../cluster/api.js';
import { typePath } from '../../../cluster/paths.js';
import { textAt } from '../../../model/json.js';
import { withKeptMetadata } from '../../../model/kept-metadata.js';
import type { Named } from '../../../model/objects.js';
import type { EntrySpec } from '../../../records/history/entry.js';
import type { Leftover } from '../../../records/leftover.js';
import { listHistory } from '../../../records/list.js';
import { savedNamespace, type SavedNamespace } from '../file.js';
import { stored } from '../writes.js';

export interface DeletedNamespace extends Named, SavedNamespace {
  /** `live`: it has been created again, or was never deleted. */
  state: 'terminating' | 'gone' | 'live';
  /** Whether the manifest has the labels and annotations that the namespace had. */
  isKnown: boolean;
  file: string;
  /** When it was created again. */
  until: number;
  /** The deletions that it took with it. */
  history: EntrySpec[];
  /** The UIDs of the objects that had been deleted before it. */
  deletedEarlier: string[];
}

export async function deletedNamespace(
  target: Named,
  api: KubeApi,
  folder: string,
): Promise<DeletedNamespace> {
  const { kind } = target.type;
  const [object, deletions] = await Promise.all([stored(api, target), deletionsIn(target.name, api)]);
  const time = (field: string): number => Date.parse(textAt(object, 'metadata', field)) || 0;
  const deletedAt = time('deletionTimestamp');
  const state = deletedAt ? 'terminating' : object ? 'live' : 'gone';

  const file = join(folder, `${target.name}.rescue-namespace.yaml`);
  const found = savedNamespace(file, api.server);
  const uid = deletedAt ? textAt(object, 'metadata', 'uid') : lastDeleted(kind, deletions, found);
  const saved = found?.uid === uid ? found : undefined;
  const history = deletions.filter((entry) => rootOf(entry).uid === uid);
  const since = beginningOf(history, deletedAt, saved);

  const metadata = object?.metadata ?? saved?.manifest.metadata;
  return {
    ...target,
    state,
    uid,
    manifest: withKeptMetadata({ apiVersion: 'v1', kind, metadata: metadata ?? { name: target.name } }),
    isKnown: metadata !== undefined,
    file,
    files: saved?.files ?? [],
    since,
    until: state === 'live' ? time('creationTimestamp') : Infinity,
    history: history.filter(({ via }) => via),
    deletedEarlier: deletions
      .filter((entry) => Date.parse(entry.time) < since)
      .map((entry) => entry.object.uid),
  };
}

const rootOf = ({ via, object }: EntrySpec): { kind: string; uid: string } => via ?? object;

/** A namespace may have been deleted more than once. This is the UID that it had the last time, or ''. */
function lastDeleted(kind: string, deletions: EntrySpec[], saved: SavedNamespace | undefined): string {
  const newest = deletions.find((entry) => rootOf(entry).kind === kind);
  return newest && Date.parse(newest.time) >= (saved?.since ?? 0) ? rootOf(newest).uid : (saved?.uid ?? '');
}

/** The history is the most exact, since a deletionTimestamp counts whole seconds. */
function beginningOf(history: EntrySpec[], deletedAt: number, saved: SavedNamespace | undefined): number {
  return Date.parse(history.find(({ via }) => !via)?.time ?? '') || deletedAt || (saved?.since ?? 0);
}

/** Newest first. The history only sharpens the picture, so a user who may not read it does without. */
async function deletionsIn(namespace: string, api: KubeApi): Promise<EntrySpec[]> {
  const entries = await listHistory(api, namespace).catch((error: unknown) => {
    if (!hasStatus(error, 403)) throw error;
  });
  return (entries ?? []).map(({ spec }) => spec).filter(({ action }) => action === 'Deleted');
}

/** Data that was left behind on purpose, before the accident, is not brought back with it. */
export function wentWith({ history, since, until }: DeletedNamespace, { spec }: Leftover): boolean {
  if (spec.cause === 'Rebound') return false;
  const releasedAt = Date.parse(spec.releasedAt);
  // A creationTimestamp counts whole seconds.
  const isInTime = releasedAt >= since && releasedAt < until + 1000;
  return isInTime || history.some(({ object }) => object.uid === spec.object.uid);
}

/** False if it is there already. */
export async function createNamespace(
  { type, manifest }: DeletedNamespace,
  api: KubeApi,
  dryRun = false,
): Promise<boolean> {
  const query = { dryRun: dryRun ? 'All' : undefined };
  return api.call('POST', typePath(type), { body: manifest, query }).then(
    () => true,
    (error: unknown) => {
      if (!hasStatus(error, 409)) throw error;
      return false;
    },
  );
}
