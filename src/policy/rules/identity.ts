// Protects the link to the Garage bucket. Without it the operator drops its finalizer and strands the data.
// Reads: the bucket ID in status, and spec.clusterRef.
import { isBucket, refKey } from '../../model/objects.js';
import { refuse } from '../finding.js';
import { kubectl } from '../messages/commands.js';
import { line } from '../messages/line.js';
import { releaseShadowWay, retainWay } from '../messages/ways.js';
import type { Rule, Update } from '../request.js';

const STAKE = 'The operator would lose track of the Garage bucket, and a deletion would strand its data.';

export const identity: Rule<Update> = ({ stored, next, byController }, context) => {
  if (byController || !isBucket(stored) || !isBucket(next) || stored.bucketId === '') return undefined;
  const moved =
    stored.kind === 'GarageBucket' &&
    next.kind === 'GarageBucket' &&
    refKey(stored.cluster) !== refKey(next.cluster);
  if (!moved && next.bucketId === stored.bucketId) return undefined;

  const field = moved ? 'spec.clusterRef' : 'the bucket ID in its status';
  const headline = line`${stored} is bound to a Garage bucket, so ${field} has to stay as it is.`;
  const elsewhere = moved
    ? 'To move the data, create a new bucket on the other cluster and copy it over S3. '
    : '';
  const keep = {
    say: `${elsewhere}Keep the stored value here. To see it:`,
    run: [`${kubectl('get', stored)} -o yaml`],
  };
  // On a terminating bucket this edit is an attempt to get it unstuck, so show what does that.
  const canRetain = stored.terminating && stored.policy === 'Delete';
  const shadowOf = stored.kind === 'GarageBucket' ? stored.shadowOf : undefined;
  const release = shadowOf === undefined ? retainWay(stored) : releaseShadowWay(shadowOf, undefined, context);
  return refuse('IdentityLocked', headline, STAKE, canRetain ? [release, keep] : [keep]);
};
