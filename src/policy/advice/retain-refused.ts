// Corrects a denial's advice to switch to Retain, where the bucket's own operator may refuse that.
import { holderOf, type Holder } from '../../model/holder.js';
import type { Bucket } from '../../model/objects.js';
import { explainCommand, remedy, retainedBy, type Remedy } from '../../model/remedy.js';
import { show } from '../../text/line.js';
import type { Context } from '../request.js';

function impossible(bucket: Bucket): Remedy {
  return remedy(
    `${show(bucket)} cannot be switched to Retain, because its cluster's namespace is terminating or gone. To see what can still be done:`,
    explainCommand(bucket),
  );
}

function corrected(advice: Remedy, context: Context, said: Set<string>): Remedy[] {
  const holders = advice.run.flatMap((command) => {
    const named = retainedBy(command);
    const bucket = named && context.view.get(named);
    return bucket ? [holderOf(bucket, context)] : [];
  });
  if (holders.length === 0) return [advice];
  const isLost = (holder: Holder): boolean => !context.view.isPartial && holder.clusterUnreachable;
  const lost = holders.filter(isLost).map(({ object }) => impossible(object));
  if (lost.length === holders.length) return lost;

  const result = [advice, ...lost];
  for (const holder of holders) {
    const needed = isLost(holder) ? undefined : holder.retainNeeds;
    if (!needed || said.has(needed.remedy.say)) continue;
    said.add(needed.remedy.say);
    if (needed.isMissing) result.unshift(needed.remedy);
    else result.push(needed.remedy);
  }
  return result;
}

export function withRetainObstacles(remedies: Remedy[], context: Context): Remedy[] {
  const said = new Set<string>();
  return context.view.lastKnown(() => remedies.flatMap((advice) => corrected(advice, context, said)));
}
