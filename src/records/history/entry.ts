// The HistoryEntry: one thing that was done to a bucket, a key or their storage. It is a stored format, so fields are
// only ever added. docs/history.md describes it, and the chart has its schema.
import { createHash } from 'node:crypto';
import { apiPath } from '../../cluster/paths.js';
import { isRecord, recordAt, textAt, type Json } from '../../model/json.js';
import { refKey, type Ref } from '../../model/objects.js';
import { CAUSES, LEFTOVER_API, LEFTOVERS, readIdentity, type Identity } from '../leftover.js';

export const HISTORY = { ...LEFTOVERS, plural: 'historyentries' };
export const HISTORY_CRD = `${HISTORY.plural}.${HISTORY.group}`;
/** Where people look for the entry, and whose share of the history it takes. */
export const NAMESPACE_LABEL = 'bucket-guard/namespace';

export type Action = 'Deleted' | 'Approved' | 'Unprotected' | 'Retained' | 'Forced' | 'Edited';
/** Of two replicas' outcomes, the first here counts. */
const OUTCOMES = [...CAUSES, 'Destroyed', 'Unknown', 'Pending'] as const;
export type DeleteOutcome = (typeof OUTCOMES)[number];

export interface Attribution {
  by?: string;
  /** When `by` asked. Absent for a controller, which only carries out what someone else began. */
  askedAt?: string;
  /** The root of the cascade. */
  via?: Omit<Identity, 'apiVersion'>;
  approvedBy?: string;
  why?: string;
}

export interface EntrySpec extends Attribution {
  time: string;
  /** An Action, unless a later release wrote it. The same goes for `outcome`. */
  action: string;
  object: Identity;
  claim?: Ref;
  bucketId?: string;
  keyId?: string;
  outcome?: string;
}

export interface HistoryEntry {
  name: string;
  namespace: string;
  spec: EntrySpec;
}

export const entryPath = (name?: string): string => apiPath(LEFTOVER_API, HISTORY.plural, { name });

/** The same for every replica. `version` tells apart the writes that an object can have several of. */
export function entryName(
  { name, uid }: { name: string; uid: string },
  action: Action,
  version = '',
): string {
  const digest = createHash('sha256').update(`${uid} ${version}`).digest('hex').slice(0, 16);
  const readable = name.slice(0, 100).replace(/[^a-z0-9]+/g, '-');
  return `${action.toLowerCase()}-${readable}-${digest}`;
}

export function storedForm({ name, namespace, spec }: HistoryEntry): Json & { metadata: { name: string } } {
  const metadata = { name, labels: { [NAMESPACE_LABEL]: namespace } };
  return { apiVersion: LEFTOVER_API, kind: 'HistoryEntry', metadata, spec };
}

export function readEntry(stored: Json): HistoryEntry {
  const spec = recordAt(stored, 'spec');
  const text = (key: string): string | undefined => textAt(spec, key) || undefined;
  const via = isRecord(spec.via) ? readIdentity(spec.via) : undefined;
  return {
    name: textAt(stored, 'metadata', 'name'),
    namespace: textAt(stored, 'metadata', 'labels', NAMESPACE_LABEL),
    spec: {
      time: text('time') ?? textAt(stored, 'metadata', 'creationTimestamp'),
      action: textAt(spec, 'action'),
      object: readIdentity(spec.object),
      claim: isRecord(spec.claim)
        ? { namespace: textAt(spec.claim, 'namespace'), name: textAt(spec.claim, 'name') }
        : undefined,
      bucketId: text('bucketId'),
      keyId: text('keyId'),
      by: text('by'),
      askedAt: text('askedAt'),
      via: via && { kind: via.kind, namespace: via.namespace, name: via.name, uid: via.uid },
      approvedBy: text('approvedBy'),
      why: text('why'),
      outcome: text('outcome'),
    },
  };
}

/** The delete of a namespace, a claim or a CRD. It is kept for the name on it, and what it took has the outcome. */
export const isCascadeRoot = ({ spec }: HistoryEntry): boolean => spec.action === 'Deleted' && !spec.outcome;

export const newestFirst = (a: HistoryEntry, b: HistoryEntry): number =>
  Date.parse(b.spec.time) - Date.parse(a.spec.time) || (a.name < b.name ? -1 : 1);

export const nameIn = ({
  kind,
  namespace = '',
  name,
}: Pick<Identity, 'kind' | 'namespace' | 'name'>): string => `${kind} ${refKey({ namespace, name })}`;

/** Of two who asked for the same write, the earlier was refused. Anyone counts for more than nobody. */
export function laterOf(first: Attribution, second: Attribution): Attribution {
  const isLater = (second.askedAt ?? '') > (first.askedAt ?? '');
  return isLater || (!first.by && (second.by ?? (!first.via && second.via))) ? second : first;
}

/** What one replica adds to the entry that another has written. Unknown fields stay. */
export function correctedEntry(stored: Json, ours: Json): Json {
  const [theirs, own] = [readEntry(stored).spec, readEntry(ours).spec];
  const { by, askedAt, via, approvedBy, why } = own;
  const asker = laterOf(theirs, own) === own ? { by, askedAt, via, approvedBy, why } : {};
  const rankOf = ({ outcome = '' }: EntrySpec): number => (OUTCOMES as readonly string[]).indexOf(outcome);
  const outcome = own.outcome && rankOf(own) < rankOf(theirs) ? { outcome: own.outcome } : {};
  const ids = { bucketId: theirs.bucketId ?? own.bucketId, keyId: theirs.keyId ?? own.keyId };
  return { ...stored, spec: { ...recordAt(stored, 'spec'), ...ids, ...asker, ...outcome } };
}
