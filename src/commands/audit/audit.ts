// What one command could destroy today: every bucket, the Leftovers, and whatever could not be read.
import { ApiError, hasStatus, type KubeApi } from '../../cluster/api.js';
import { consultOrFail } from '../../inventory/view.js';
import { homeOf } from '../../model/holder.js';
import { objectKey, refKey, type Ref, type Resource } from '../../model/objects.js';
import { isCovered } from '../../model/relations.js';
import { apiVersionOf } from '../../model/resource-type.js';
import { withContext } from '../../policy/evaluate.js';
import { allHolders, ON_DELETE, type OnDelete } from '../../policy/on-delete.js';
import type { Context, Setting } from '../../policy/request.js';
import { namespaceOf, type Leftover, type LeftoverSpec } from '../../records/leftover.js';
import { listLeftovers } from '../../records/list.js';
import { itemOf, partsOf, type AuditItem } from './items.js';
import { matchingLeftovers, withLabels, type LabelOptions } from './labels.js';
import { storageReader } from './storage.js';

export interface LeftoverItem extends Ref, Omit<LeftoverSpec, 'manifest'> {
  phase: string;
}

/** Something that could not be read, so that buckets or facts may be missing. */
export interface Gap {
  kind: string;
  cause: string;
}

export interface UnlistedDriver {
  name: string;
  apiVersion: string;
  buckets: number;
}

export interface Audit {
  items: AuditItem[];
  leftovers: LeftoverItem[];
  /** How many buckets belong to drivers that the policy leaves alone. They are not listed. */
  notCovered: number;
  unlistedDrivers: UnlistedDriver[];
  gaps: Gap[];
}

/** Which policy the answers go by. */
export interface PolicyUsed {
  source: 'installed' | 'file' | 'assumed';
  description: string;
}

export type AuditTotals = Record<OnDelete | 'buckets' | 'unknown' | 'notCovered' | 'leftovers', number>;

/** With no namespace, the whole cluster. Fails if a fault, and not a lack of rights, leaves nothing to show. */
export async function collect(
  api: KubeApi,
  setting: Setting,
  namespace?: string,
  labels: LabelOptions = { columns: [] },
): Promise<Audit> {
  const { items, parts, unlisted, staleReads } = await withContext(setting, (context) =>
    survey(context, namespace),
  );
  const gaps = new Map(staleReads.map(({ kind, cause }) => [kind, cause.message]));
  const records = await listLeftovers(api).catch((error: unknown) => {
    if (!(error instanceof ApiError)) throw error;
    gaps.set('Leftover', error.message);
    return [];
  });
  const selected = labels.selector === undefined ? undefined : await matchingLeftovers(api, labels.selector);
  const leftovers = (records ?? []).filter(({ name }) => selected?.has(name) ?? true).map(leftoverItem);
  if (items.length === 0) {
    const unreadable = staleReads.find(({ cause }) => !hasStatus(cause, 403));
    if (unreadable) throw unreadable.cause;
  }
  return {
    items: inOrder(await withLabels(items, (item) => parts.get(item) ?? [], api, { ...labels, namespace })),
    leftovers: inOrder(leftovers.filter((found) => namespace === undefined || found.namespace === namespace)),
    notCovered: unlisted.length,
    unlistedDrivers: driversOf(unlisted),
    gaps: [...gaps].map(([kind, cause]) => ({ kind, cause })),
  };
}

function driversOf(buckets: Resource[]): UnlistedDriver[] {
  const drivers = new Map<string, UnlistedDriver>();
  for (const { driver: name = '', type } of buckets)
    drivers.set(name, {
      name,
      apiVersion: apiVersionOf(type),
      buckets: (drivers.get(name)?.buckets ?? 0) + 1,
    });
  return [...drivers.values()].sort((a, b) => a.name.localeCompare(b.name));
}

interface Census {
  items: AuditItem[];
  /** The objectKeys of each item's claim and object. */
  parts: Map<AuditItem, string[]>;
  unlisted: Resource[];
  staleReads: { kind: string; cause: Error }[];
}

function survey(context: Context, namespace: string | undefined): Census {
  const { view } = context;
  const staleReads: Census['staleReads'] = [];
  const noting = <T>(read: () => T): T => {
    const { value, stale } = view.checking(read);
    if (stale) staleReads.push({ kind: stale.type.kind, cause: stale.cause });
    return value;
  };
  // A view keeps only its first stale read, so each kind is asked about by itself.
  const unlisted = view.types
    .filter(({ role }) => role === 'bucket')
    .flatMap((type) => noting(() => view.list(type, type.namespaced ? namespace : undefined)))
    .filter((bucket) => !isCovered(bucket, context))
    .filter((bucket) => namespace === undefined || homeOf(bucket, context) === namespace);
  const buckets = noting(() => allHolders(context, namespace));
  const storageOf = storageReader(context);
  const parts = new Map<AuditItem, string[]>(
    buckets.map((bucket) => [
      { ...noting(() => itemOf(bucket, context)), storage: storageOf(bucket) },
      partsOf(bucket, context).map(objectKey),
    ]),
  );
  return { items: [...parts.keys()], parts, unlisted, staleReads };
}

function leftoverItem(leftover: Leftover): LeftoverItem {
  const { name, phase, spec } = leftover;
  const facts = { ...spec, manifest: undefined };
  return { name, namespace: namespaceOf(leftover), phase, ...facts };
}

function inOrder<T extends Ref>(list: T[]): T[] {
  const compare = (a: string, b: string): number => Number(a > b) - Number(a < b);
  return list.sort((a, b) => compare(a.namespace, b.namespace) || compare(a.name, b.name));
}

export function summarize({ items, leftovers, notCovered }: Audit): AuditTotals {
  const having = (outcome: AuditItem['onDelete']): number =>
    items.filter((item) => item.onDelete === outcome).length;
  const outcomes = Object.fromEntries(ON_DELETE.map((outcome) => [outcome, having(outcome)]));
  return {
    buckets: items.length,
    ...(outcomes as Record<OnDelete, number>),
    unknown: having(null),
    notCovered,
    leftovers: leftovers.length,
  };
}

export function wasOf({ object: { kind, namespace = '', name } }: LeftoverItem): string {
  return `${kind} ${refKey({ namespace, name })}`;
}

/** Those of the names in which an object can be created. */
export function liveNamespaces({ source }: Setting, names: string[]): Promise<Set<string>> {
  return consultOrFail(source, (view) => {
    const type = view.types.find(({ role }) => role === 'namespace');
    const isLive = (name: string): boolean =>
      type !== undefined && view.get({ type, namespace: '', name })?.terminating === false;
    return new Set([...new Set(names)].filter(isLive));
  });
}
