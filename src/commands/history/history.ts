// What was done to buckets, keys and their storage, and by whom.
import { hasStatus, type KubeApi } from '../../cluster/api.js';
import { UserError } from '../../model/errors.js';
import type { Named, Ref } from '../../model/objects.js';
import { HISTORY_CRD, isCascadeRoot, nameIn, type HistoryEntry } from '../../records/history/entry.js';
import { listHistory } from '../../records/list.js';

export interface HistoryQuery {
  /** Undefined for all. */
  namespace: string | undefined;
  target?: Named;
  since?: number;
}

export const HISTORY_FIELDS = [
  'time',
  'kind',
  'namespace',
  'name',
  'bucketId',
  'keyId',
  'action',
  'by',
  'via',
  'approvedBy',
  'why',
  'outcome',
] as const;

/** Null where the field does not apply, and for a `by` that is not known. */
export type HistoryItem = Record<(typeof HISTORY_FIELDS)[number], string | null>;

/** Whether the entry is of that object, or of what went with it. */
function concerns(
  { namespace: home, spec }: HistoryEntry,
  target: Named,
  namespace: string | undefined,
): boolean {
  const { kind, role, namespaced } = target.type;
  const is = (ref: Partial<Ref> | undefined): boolean =>
    ref?.name === target.name && (!namespaced || namespace === undefined || ref.namespace === namespace);
  return (
    [spec.object, spec.via].some((object) => object?.kind === kind && is(object)) ||
    (role === 'claim' && is(spec.claim)) ||
    (role === 'namespace' && home === target.name)
  );
}

/** Newest first. */
export async function historyOf(
  api: KubeApi,
  { namespace, target, since }: HistoryQuery,
): Promise<HistoryItem[]> {
  // A cascade reaches into other namespaces.
  const all = await listHistory(api, target ? undefined : namespace).catch((error: unknown) => {
    if (!hasStatus(error, 403)) throw error;
    throw new UserError(`${error.message}. The ClusterRole bucket-guard-history grants that`);
  });
  if (!all)
    throw new UserError(
      `the CRD ${HISTORY_CRD} is not installed, so no history is kept. Install or upgrade the guard`,
    );
  const found = all.filter(
    (entry) =>
      (since === undefined || Date.parse(entry.spec.time) >= since) &&
      (!target || concerns(entry, target, namespace)),
  );
  // What a root took names it already.
  const roots = new Set(found.map(({ spec }) => spec.via?.uid));
  return found.filter((entry) => !isCascadeRoot(entry) || !roots.has(entry.spec.object.uid)).map(itemOf);
}

function itemOf({ namespace, spec }: HistoryEntry): HistoryItem {
  const { time, object, bucketId, keyId, action, by, via, approvedBy, why, outcome } = spec;
  return {
    time,
    kind: object.kind,
    namespace,
    name: object.name,
    bucketId: bucketId ?? null,
    keyId: keyId ?? null,
    action,
    by: by ?? null,
    via: via ? nameIn(via) : null,
    approvedBy: approvedBy ?? null,
    why: why ?? null,
    outcome: outcome ?? null,
  };
}
