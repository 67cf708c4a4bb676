// What is said of a bucket whose driver deletes it with all that it holds.
import { objectKey, type Bucket, type Resource } from '../model/objects.js';
import { warn, type Finding, type Remedy } from '../policy/finding.js';
import { retainCommand } from './commands.js';
import { inFull, line, listOf, type Line } from './line.js';
import { shownId } from './notices.js';

/** The loss comes first, because a warning shows nothing else. */
export function purgeHeadline(root: Resource, buckets: Bucket[], more: boolean): Line {
  const isItself = buckets.every((bucket) => objectKey(bucket) === objectKey(root));
  const where = isItself
    ? 'it'
    : listOf(
        buckets.map((bucket) => [bucket]),
        more,
      );
  return line`${root} is protected: all data would be destroyed in ${where}.`;
}

/** `label` says which label protects it, if one does. */
export function purgeStake(label: Line | undefined): string {
  return `The driver purges a bucket that is not empty, and nothing can undo that.${label ? ` ${inFull(label)}` : ''}`;
}

export function retainFirstRemedy(buckets: Bucket[]): Remedy {
  return {
    say: 'To keep the data, set deletionPolicy: Retain before deleting:',
    run: buckets.map(retainCommand),
  };
}

export const PURGE_UNDER_WAY: Remedy = {
  say: 'Its driver purges buckets, so the data is destroyed as soon as its sidecar gets to it. Retain may come too late.',
  run: [],
};

export function retainedLate(bucket: Bucket): Finding {
  return warn(
    'BucketRetained',
    line`${bucket} is now Retain, but that may be too late: its driver purges. See whether bucket ${shownId(bucket)} is still there.`,
  );
}
