// Findings and headlines that more than one rule gives.
import { bucketIdOf, type Access, type Bucket, type Guarded, type Usage } from '../model/objects.js';
import { printable } from '../text/printable.js';
import { formatUsage } from '../text/usage.js';
import type { Assessment } from '../policy/assessment.js';
import { warn, type Finding } from '../policy/finding.js';
import { line, listOf, type Line } from './line.js';

export const shownId = (bucket: Bucket): string => printable(bucketIdOf(bucket).slice(0, 256));

export function retained(bucket: Bucket): Finding {
  const { words } = bucket.type;
  const id = shownId(bucket);
  const headline =
    id === ''
      ? line`${bucket} is Retain: its data stays in ${words.storage} when it goes.`
      : line`${bucket} leaves ${words.bucket} ${id} in place when it goes. ${words.readopt}`;
  return warn('BucketRetained', headline);
}

/** With no count, the storage's refusal is the evidence. */
export function notEmptyHeadline(bucket: Guarded, usage: Usage | undefined): Line {
  if (bucket.role === 'bucket' && bucket.type.reportsNothing)
    return line`${bucket} may hold data: nothing shows that it is empty.`;
  const evidence = usage
    ? `${formatUsage(usage)} when last reported`
    : `${bucket.type.words.storage} refused to delete it`;
  return line`${bucket} is not empty (${evidence}).`;
}

export function orphaned(access: Access): Finding {
  const key = access.keyId === '' ? 'its key' : `key ${printable(access.keyId.slice(0, 80))}`;
  const headline = line`${access} may leave ${key} working in ${access.type.words.storage}: with its claim or namespace going, nothing revokes it. See: kubectl get leftovers`;
  return warn('AccessOrphaned', headline);
}

export function heldHeadline(access: Guarded, { heldBy, cutOff }: Assessment): Line {
  const names = heldBy.slice(0, 2).map((bucket) => [bucket]);
  const buckets = names.length > 0 ? listOf(names, heldBy.length > names.length) : 'its Bucket';
  return line`${access} stays, and its key works, until ${buckets} is ${cutOff ? '' : 'emptied or '}switched to Retain.`;
}

/** What ends the wait of a bucket that holds data, for after "until". */
export function untilReleased({
  ownerName,
  cutOff,
  claimGone,
}: Pick<Assessment, 'ownerName' | 'cutOff' | 'claimGone'>): string {
  if (claimGone) return 'it is switched to Retain and its finalizers are removed, since its claim has gone';
  const retain = ownerName
    ? `its ${ownerName.type.words.title} is switched to Retain and deleted`
    : 'switched to deletionPolicy: Retain';
  if (!cutOff) return `it is emptied over S3 or ${retain}`;
  return ownerName ? retain : `it is ${retain}`;
}
