// One bucket as `audit` lists it. The fields are its JSON output, so they are only ever added.
import { assess } from '../../impact/assessment.js';
import { policyFor } from '../../impact/home.js';
import { protectionsOf } from '../../impact/protections.js';
import type { Fate, Holder } from '../../model/holder.js';
import { bucketIdOf, objectKey, type Resource } from '../../model/objects.js';
import type { NamespacePolicy } from '../../model/policy.js';
import { apiVersionOf } from '../../model/resource-type.js';
import type { State } from '../../model/state.js';
import { onDelete, type OnDelete } from '../../policy/on-delete.js';
import type { Context } from '../../policy/request.js';
import { liveApprovals, type ApprovalItem } from './approvals.js';
import type { StorageItem } from './storage.js';

export interface AuditItem extends Pick<NamespacePolicy, 'mode' | 'nonEmptyDelete' | 'unprotect'> {
  kind: string;
  /** Whose it is. A bucket with no namespace belongs to its claim's. */
  namespace: string;
  name: string;
  /** Null, like `protection`, if it depends on something that could not be read. */
  onDelete: OnDelete | null;
  /** What becomes of the data if a delete goes through. */
  fate: Fate;
  deletionPolicy: string;
  protection: 'label' | 'default' | 'none' | null;
  /** The objects whose label has to change to lift it. */
  protectedBy: string[];
  /** The objects whose label `false` exempts it from protection by default. */
  exemptBy: string[];
  /** The live approvals on its objects. */
  approvals: ApprovalItem[];
  state: State;
  /** Null if no object is reported. */
  objectCount: number | null;
  sizeBytes: number | null;
  /** False where it has no current count, so that null does not suggest an empty bucket. */
  counted: boolean;
  /** Its policy is Delete, and its driver would destroy whatever it holds. */
  purged: boolean;
  bucketId: string;
  alias: string | undefined;
  claim: string | undefined;
  object: { apiVersion: string; kind: string; namespace?: string; name: string; uid: string };
  /** For a bucket on a storage cluster. */
  storage?: StorageItem;
  /** Those that -L asks for. */
  labels?: Record<string, string>;
}

function protectionOf({ primary }: Holder, context: Context): Pick<AuditItem, 'protection' | 'protectedBy'> {
  const { value: protections, stale } = context.view.checking(() => protectionsOf(primary, context));
  const protectedBy = protections.map(({ object }) => objectKey(object));
  if (protections.some(({ byDefault }) => !byDefault)) return { protection: 'label', protectedBy };
  if (stale) return { protection: null, protectedBy: [] };
  return { protection: protections.length > 0 ? 'default' : 'none', protectedBy };
}

/** Its claim, if that can be read, and then its own object. */
export function partsOf(holder: Holder, { view }: Context): Resource[] {
  return [view.aside(() => holder.claim).value ?? [], holder.primary].flat();
}

function confirmationsOf(holder: Holder, context: Context): Pick<AuditItem, 'exemptBy' | 'approvals'> {
  const parts = partsOf(holder, context);
  return {
    exemptBy: parts.filter(({ optedOut }) => optedOut).map(objectKey),
    approvals: liveApprovals(parts, context),
  };
}

export function itemOf(bucket: Holder, context: Context): AuditItem {
  const { primary, usage } = bucket;
  const { type, name, uid } = primary;
  const { mode, nonEmptyDelete, unprotect } = policyFor(primary, context);
  const outcome = context.view.checking(() => onDelete(bucket, context));
  return {
    kind: type.kind,
    namespace: bucket.home,
    name,
    onDelete: outcome.stale ? null : (outcome.value.outcome ?? null),
    fate: outcome.stale ? 'unknown' : outcome.value.fate,
    deletionPolicy: primary.policy,
    ...protectionOf(bucket, context),
    ...confirmationsOf(bucket, context),
    mode,
    nonEmptyDelete,
    unprotect,
    state: assess(primary, context).state,
    objectCount: usage?.objects ?? null,
    sizeBytes: usage?.bytes ?? null,
    counted: ['empty', 'data'].includes(bucket.contents),
    purged: bucket.purges,
    bucketId: bucketIdOf(primary),
    alias: bucket.alias,
    claim: (primary.claim ?? bucket.claim)?.name,
    object: {
      apiVersion: apiVersionOf(type),
      kind: type.kind,
      namespace: primary.namespace || undefined,
      name,
      uid,
    },
  };
}
