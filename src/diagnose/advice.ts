// A guarded object's state in a few words, and the ways out of it.
import { isBucket, type Guarded } from '../model/objects.js';
import type { Way } from '../policy/finding.js';
import { show } from '../policy/messages/line.js';
import { formatUsage } from '../policy/messages/text.js';
import { forceWay, waysOut } from '../policy/messages/ways.js';
import type { Context } from '../policy/request.js';
import type { Standing } from '../policy/standing.js';

export function adviceFor(object: Guarded, standing: Standing, context: Context): Way[] {
  return [...waysOut(object, standing, context), ...(standing.state === 'Stalled' ? [forceWay(object)] : [])];
}

export function describeState(object: Guarded, standing: Standing): { why: string; next: string } {
  const { state, stall = '', usage, ownerName, heldBy } = standing;
  const facts = [
    isBucket(object)
      ? ownerName === undefined
        ? object.policy === 'Retain'
          ? 'Retain'
          : 'Delete'
        : 'shadow'
      : '',
    usage ? formatUsage(usage) : state === 'Blocked' ? 'not empty' : '',
    stall,
    standing.failure === undefined ? '' : 'not confirmed',
  ];
  const why = facts.filter(Boolean).join(', ');
  const retain =
    ownerName === undefined ? 'switch it to Retain' : 'switch its COSI Bucket to Retain and delete that';
  const canRetain = isBucket(object) && object.policy === 'Delete';
  switch (state) {
    case 'Blocked':
      return { why, next: standing.cutOff ? retain : `empty it, or ${retain}` };
    case 'Held':
      return { why, next: `finish ${heldBy[0] ? show(heldBy[0]) : 'its Bucket'} first` };
    case 'Stalled':
      return { why, next: `${canRetain ? `${retain}, or ` : ''}force the teardown (${stall})` };
    default:
      return { why, next: state === 'Live' ? '' : 'wait for the operator' };
  }
}
