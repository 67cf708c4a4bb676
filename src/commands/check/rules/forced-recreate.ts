// A pipeline that deletes an object in order to create it again. Turning pruning off does not stop it.
import { forceMark, hookMark, replaceMark } from '../../../gitops/marks.js';
import { dependentsOf } from '../../../impact/cascade.js';
import { objectKey } from '../../../model/objects.js';
import { isContainer } from '../../../model/resource-type.js';
import { ownFinding, type CheckFinding } from '../finding.js';
import type { Plan, Step, Version } from '../plan.js';
import { immutableChanges } from './immutable.js';

interface Cause {
  what: string;
  remedy: string;
  line?: number;
  /** It is only a setting, under which a claim of a Retain bucket is left be. */
  standing?: boolean;
}

function causeOf(step: Step, { object, manifest }: Version): Cause | undefined {
  const hook = hookMark(object);
  if (hook !== undefined) {
    const what = `is a hook (${hook}), so it is deleted and created again at every upgrade or sync.`;
    return { what, remedy: 'Remove the annotation.' };
  }
  const { forcedBy, recreatedBy } = manifest.delivery ?? {};
  const refused = immutableChanges(step).find(({ how }) => how !== 'unknown');
  if (refused && forcedBy !== undefined) {
    return {
      what: `${refused.how} ${refused.name}. When that is refused, ${forcedBy} deletes it and creates it again.`,
      remedy: 'Put the old value back, or turn force off first.',
      line: manifest.lines[refused.name],
    };
  }
  // Flux forces only a change that is refused, and of the containers only a storage cluster has such fields.
  const canBeRefused = 'words' in step.type;
  const mark = replaceMark(object) ?? (canBeRefused ? forceMark(object) : undefined);
  if (mark !== undefined) {
    const what = `is marked ${mark}, so the pipeline deletes it to apply a change.`;
    return { what, remedy: 'Remove the mark.', standing: true };
  }
  if (recreatedBy === undefined) return undefined;
  const what = `is applied by ${recreatedBy} with Force=true and Replace=true, which deletes it to apply a change.`;
  return { what, remedy: 'Remove those sync options.', standing: true };
}

function holdsBuckets({ facts }: Version, plan: Plan): boolean {
  return dependentsOf(facts, plan.world).some(({ object }) => {
    const inner = plan.steps.get(objectKey(object));
    const version = inner?.next ?? inner?.stored;
    return version !== undefined && plan.standsForData(version);
  });
}

function isAtStake(next: Version, cause: Cause, plan: Plan): boolean {
  if (isContainer(next.facts)) return holdsBuckets(next, plan);
  // Even with Retain, the new object comes back without its data.
  return next.facts.role === 'claim' && cause.standing ? plan.endsBucket(next) : plan.standsForData(next);
}

export function forcedRecreate(step: Step, plan: Plan): CheckFinding | undefined {
  const { next } = step;
  const cause = next && causeOf(step, next);
  if (!next || !cause || !isAtStake(next, cause, plan)) return undefined;
  const cascade = isContainer(step.type) ? ' Its buckets go with it.' : '';
  return ownFinding(next.manifest, cause.line ?? next.manifest.lines.object, {
    severity: 'error',
    reason: 'ForcedRecreate',
    message: `${cause.what}${cascade} Turning pruning off does not stop that.\n  ${cause.remedy}`,
  });
}
