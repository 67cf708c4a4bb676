// What is said of a bucket whose storage deletes it with all that it holds.
import { objectKey, type Bucket, type Resource } from '../../model/objects.js';
import { remedy, retainCommand, type Remedy } from '../../model/remedy.js';
import { inFull, line, listOf, type Line } from '../../text/line.js';
import { warn, type Finding } from '../finding.js';
import { retainSetting } from './keep.js';
import { shownId } from './notices.js';

/** The loss comes first, because a warning shows nothing else. */
export function purgeHeadline(root: Resource, buckets: Bucket[], more: boolean): Line {
  const isItself = buckets.every((bucket) => objectKey(bucket) === objectKey(root));
  const where = isItself ? 'it' : listOf(buckets, more);
  return line`${root} is protected: all data would be destroyed in ${where}.`;
}

/** `label` says which label protects it, if one does. */
export function purgeStake(label: Line | undefined): string {
  return `A bucket that is not empty is purged, and nothing can undo that.${label ? ` ${inFull(label)}` : ''}`;
}

export function retainFirstRemedy(buckets: Bucket[]): Remedy {
  const settings = new Set(buckets.map(({ type }) => retainSetting(type)));
  return remedy(
    `To keep the data, set ${[...settings].join(' or ')} before deleting:`,
    ...buckets.map(retainCommand),
  );
}

export function retainedLate(bucket: Bucket): Finding {
  return warn(
    'BucketRetained',
    line`${bucket} is now Retain, but that may be too late: the purge may have begun. See whether bucket ${shownId(bucket)} is still there.`,
  );
}
