// Findings and headlines that more than one rule gives.
import { bucketIdOf, type AnyBucket, type Guarded, type Named } from '../../model/objects.js';
import { warn, type Finding } from '../finding.js';
import type { Standing } from '../standing.js';
import { line, listOf, type Line } from './line.js';
import { evidence, printable } from './text.js';

export function retained(bucket: AnyBucket): Finding {
  const id = printable(bucketIdOf(bucket).slice(0, 256));
  if (id === '')
    return warn('BucketRetained', line`${bucket} is Retain: its data stays in Garage when it goes.`);
  const later =
    bucket.kind === 'Bucket' ? 'Note the ID: COSI cannot re-adopt it.' : 'Re-adopt it with spec.bucketId.';
  return warn('BucketRetained', line`${bucket} leaves Garage bucket ${id} in place when it goes. ${later}`);
}

export function notChecked(object: Named | string, cause: string): Finding {
  const headline = line`${object} was let through unchecked: the guard could not find out which buckets this affects. Its log has the cause.`;
  return { ...warn('NotChecked', headline), cause };
}

export function blockedHeadline(bucket: Guarded, { usage }: Standing): Line {
  return line`${bucket} is not empty ${evidence(usage)}.`;
}

export function heldHeadline(access: Guarded, { heldBy, cutOff }: Standing): Line {
  const names = heldBy.slice(0, 2).map((bucket) => [bucket]);
  const buckets = names.length > 0 ? listOf(names, heldBy.length > names.length) : 'its Bucket';
  return line`${access} stays, and its key works, until ${buckets} is ${cutOff ? '' : 'emptied or '}switched to Retain.`;
}

/** What ends the wait of a bucket that holds data, for after "until". */
export function untilReleased({ ownerName, cutOff }: { ownerName?: string; cutOff: boolean }): string {
  const retain =
    ownerName === undefined
      ? 'switched to deletionPolicy: Retain'
      : 'its COSI Bucket is switched to Retain and deleted';
  if (!cutOff) return `it is emptied over S3 or ${retain}`;
  return ownerName === undefined ? `it is ${retain}` : retain;
}
