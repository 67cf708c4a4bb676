// A pipeline that deletes an object in order to create it again. Turning pruning off does not stop it.
import { isDeepStrictEqual } from 'node:util';
import { forceMark, hookMark, invalidMetadata, isDump, replaceMark } from '../../../gitops/marks.js';
import { dependentsOf } from '../../../impact/cascade.js';
import { recordAt, textAt, withValue, type Json } from '../../../model/json.js';
import { objectKey } from '../../../model/objects.js';
import { isContainer } from '../../../model/resource-type.js';
import { traitsOf } from '../../../providers/manifests.js';
import { printable } from '../../../text/printable.js';
import { errorOn, type CheckFinding } from '../finding.js';
import type { Plan, Step, Version } from '../plan.js';
import { immutableChanges } from './immutable.js';

interface RecreateCause {
  what: string;
  remedy: string;
  field?: string;
  /** It is only a setting, under which a claim of a Retain bucket is left be. */
  standing?: boolean;
}

/** The first field whose edit could be refused. No schema is at hand, so that is any in the spec but a switch to Retain. */
function refusableEdit({ type, stored, next }: Step): string | undefined {
  if (!stored || !next) return undefined;
  const { policy, immutable = [] } = traitsOf(type);
  const isRetained = policy !== undefined && textAt(next.manifest.object, ...policy.path) === 'Retain';
  const judgedElsewhere = [...immutable.map(({ path }) => path), ...(isRetained ? [policy.path] : [])];
  const specOf = ({ manifest }: Version): Json =>
    recordAt(
      judgedElsewhere.reduce((object, path) => withValue(object, path, undefined), manifest.object),
      'spec',
    );
  const [was, is] = [specOf(stored), specOf(next)];
  // An apply leaves alone what a controller filled in.
  const key = Object.keys(isDump(stored.object) ? is : { ...was, ...is }).find(
    (name) => !isDeepStrictEqual(was[name], is[name]),
  );
  return key !== undefined && 'words' in type ? `spec.${key}` : invalidMetadata(next.object, stored.object);
}

function causeOf(step: Step, { object, manifest }: Version): RecreateCause | undefined {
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
      field: refused.name,
    };
  }
  const edited = forcedBy !== undefined && recreatedBy === undefined ? refusableEdit(step) : undefined;
  if (edited !== undefined) {
    return {
      what: `changes ${printable(edited)}. If the schema or a webhook refuses that, as for a typo, ${forcedBy ?? ''} deletes it and creates it again.`,
      remedy: 'Turn force off first, and let that be applied.',
    };
  }
  // Flux forces only a change that is refused, and of the containers only a storage cluster has a spec to refuse.
  const mark = replaceMark(object) ?? ('words' in step.type ? forceMark(object) : undefined);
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

function isAtStake(next: Version, cause: RecreateCause, plan: Plan): boolean {
  if (isContainer(next.facts)) return holdsBuckets(next, plan);
  // Even with Retain, the new object comes back without its data.
  return next.facts.role === 'claim' && cause.standing ? plan.endsBucket(next) : plan.standsForData(next);
}

export function forcedRecreate(step: Step, plan: Plan): CheckFinding | undefined {
  const { next } = step;
  const cause = next && causeOf(step, next);
  if (!next || !cause || !isAtStake(next, cause, plan)) return undefined;
  const cascade = isContainer(step.type) ? ' Its buckets go with it.' : '';
  const message = `${cause.what}${cascade} Turning pruning off does not stop that.\n  ${cause.remedy}`;
  return errorOn(next.manifest, 'ForcedRecreate', message, cause.field);
}
