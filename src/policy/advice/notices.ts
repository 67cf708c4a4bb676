// Findings and headlines that more than one rule gives.
import type { Assessment } from '../../impact/assessment.js';
import { bucketIdOf, type Access, type Bucket, type Guarded, type Resource } from '../../model/objects.js';
import { line, listOf, type Line } from '../../text/line.js';
import { printable } from '../../text/printable.js';
import { formatUsage } from '../../text/usage.js';
import { warn, type Finding } from '../finding.js';
import { retainSetting } from './keep.js';

export const shownId = (bucket: Bucket): string => printable(bucketIdOf(bucket).slice(0, 256));

/** Retain does not stop a bucket's lifecycle rules. */
export const expiryNote = (buckets: Bucket[]): string =>
  buckets.some(({ expiries }) => expiries) ? ' An expiry goes on running.' : '';

export function retained(bucket: Bucket): Finding {
  const { words } = bucket.type;
  const id = shownId(bucket);
  const headline =
    id === ''
      ? line`${bucket} is Retain: its data stays in ${words.storage} when it goes.`
      : line`${bucket} leaves ${words.bucket} ${id} in place when it goes. ${words.readopt}`;
  return warn('BucketRetained', [...headline, expiryNote([bucket])]);
}

/** With no count, the storage's refusal is the evidence. */
export function notEmptyHeadline(
  bucket: Guarded,
  { usage, contents }: Pick<Assessment, 'usage' | 'contents'>,
): Line {
  if (contents === 'uncounted') return line`${bucket} may hold data: nothing shows that it is empty.`;
  if (contents === 'unknown')
    return line`${bucket} may hold data: its reconcile is failing, so it has no current count.`;
  const { storage } = bucket.type.words;
  const evidence = usage ? `${formatUsage(usage)} when last reported` : `${storage} refused to delete it`;
  return line`${bucket} is not empty (${evidence}).`;
}

export const takesCredentials = ({ role }: Resource): boolean => role === 'namespace' || role === 'cluster';

export function orphaned(access: Access, because?: string): Finding {
  const key = access.keyId === '' ? 'its key' : `key ${printable(access.keyId.slice(0, 80))}`;
  const { storage, stripped } = access.type.words;
  const when = stripped ? 'without its finalizer' : 'with its claim or namespace going';
  const why = because ?? `${when}, nothing revokes it`;
  const headline = line`${access} may leave ${key} working in ${storage}: ${why}. See: kubectl get leftovers`;
  return warn('AccessOrphaned', headline);
}

export function heldHeadline(
  access: Guarded,
  { heldBy, cutOff, keeper }: Pick<Assessment, 'heldBy' | 'cutOff' | 'keeper'>,
): Line {
  const buckets = heldBy.length > 0 ? listOf(heldBy.slice(0, 2), heldBy.length > 2) : 'its Bucket';
  return line`${access} stays, and its key works, until ${buckets} is ${cutOff || keeper ? '' : 'emptied or '}switched to Retain.`;
}

/** What ends the wait of a bucket that holds data, for after "until". */
export function untilReleased(
  bucket: Bucket,
  { recordOf, cutOff, claimGone, keeper }: Pick<Assessment, 'recordOf' | 'cutOff' | 'claimGone' | 'keeper'>,
): string {
  if (claimGone) return 'it is switched to Retain and its finalizers are removed, since its claim has gone';
  const retain = recordOf
    ? `its ${recordOf.type.words.title} is switched to Retain and deleted`
    : `switched to ${retainSetting(bucket.type)}`;
  if (!cutOff && !keeper) return `it is emptied over S3 or ${retain}`;
  return recordOf ? retain : `it is ${retain}`;
}
