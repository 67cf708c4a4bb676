// Changes that are refused as immutable. The guard hears of few of them, since the refusal comes first.
import type { Manifest } from '../input/manifest.js';
import { isVariable } from '../input/policy-field.js';
import { isDump } from '../../../gitops/marks.js';
import { at, isRecord, isUnset } from '../../../model/json.js';
import type { ImmutableField } from '../../../model/manifest-traits.js';
import { traitsOf } from '../../../providers/manifests.js';
import { errorOn, variableNotChecked, warningOn, type CheckFinding } from '../finding.js';
import type { Plan, Step } from '../plan.js';

interface FieldChange {
  field: ImmutableField;
  name: string;
  /** `unknown` if a variable may have the value that it replaces. */
  how: 'adds' | 'drops' | 'changes' | 'unknown';
}

function partsOf(field: ImmutableField, { object, namespace }: Manifest): string[] {
  if (field.partsOf) return field.partsOf(object, namespace);
  const value = at(object, ...field.path);
  if (isUnset(value)) return [''];
  if (typeof value === 'string') return [value];
  return [JSON.stringify(isRecord(value) ? Object.entries(value).sort() : value)];
}

function changeOf(field: ImmutableField, was: Manifest, is: Manifest): FieldChange['how'] | undefined {
  const after = partsOf(field, is);
  const differing = partsOf(field, was)
    .map((before, index) => [before, after[index] ?? ''])
    .filter(([from, to]) => from !== to);
  const [from, to] = differing.find((pair) => pair.includes('') || !pair.some(isVariable)) ?? [];
  if (from === undefined) return differing.length > 0 ? 'unknown' : undefined;
  if (to !== '') return from === '' ? 'adds' : 'changes';
  // An apply leaves alone what a controller filled in.
  return isDump(was.object) && !field.binds ? undefined : 'drops';
}

export function immutableChanges({ type, stored, next }: Step): FieldChange[] {
  if (stored?.facts.type !== type || !next) return [];
  return (traitsOf(type).immutable ?? []).flatMap((field) => {
    const how = changeOf(field, stored.manifest, next.manifest);
    return how ? [{ field, name: field.path.join('.'), how }] : [];
  });
}

function describe({ field, name, how }: FieldChange, manifest: Manifest, bucket: string): CheckFinding {
  const change = `${how} ${name}, which binds it to its ${bucket}.`;
  if (field.adopts && how === 'adds') {
    const message = `${change}\nThat is right after a rescue. Otherwise the operator refuses it, and a pipeline that forces then deletes the bucket.`;
    return warningOn(manifest, 'BucketIdAdded', message, name);
  }
  if (field.adopts && how === 'drops') {
    const message = `${change}\nNewer operators allow that. Older ones refuse it, and a pipeline that forces then deletes the bucket.\n  Keep the field unless you know that your operator allows it.`;
    return warningOn(manifest, 'IdentityLocked', message, name);
  }
  const message = [
    change,
    'That is refused in words that make a pipeline that forces delete the object and create it again.',
    '  Put the old value back. To move the data, add a new bucket and copy it over S3.',
  ].join('\n');
  return errorOn(manifest, 'IdentityLocked', message, name);
}

/** One finding for each field that ties a bucket or a claim to its data, and changes. */
export function identityChanges(step: Step, plan: Plan): CheckFinding[] {
  const { type, stored, next } = step;
  if (!stored || !next || !('words' in type) || !plan.standsForData(stored)) return [];
  const { manifest } = next;
  const isForced = manifest.delivery?.forcedBy !== undefined;
  const isRetained = [stored, next].every((version) => plan.policyOf(version) === 'Retain');
  return immutableChanges(step)
    .filter(({ field }) => field.binds === true || isForced)
    .flatMap((change) => {
      if (change.how === 'unknown') return [variableNotChecked(manifest, change.name)];
      // Whether or not the operator refuses it, no data can be lost.
      const isSafe = change.field.adopts === true && change.how === 'drops' && !isForced && isRetained;
      return change.field.binds && !isSafe ? describe(change, manifest, type.words.bucket) : [];
    });
}
