// Changes of a bucket or a claim whose effect only the cluster could tell.
import { isVariable } from '../input/policy-field.js';
import { isDump, isOnlyCreated } from '../../../gitops/marks.js';
import { textAt } from '../../../model/json.js';
import { policyNameOf } from '../../../model/resource-type.js';
import { traitsOf } from '../../../providers/manifests.js';
import { variableNotChecked, warningOn, type CheckFinding } from '../finding.js';
import type { Plan, Step, Version } from '../plan.js';

/** The two APIs share a kind, and so to a pipeline it is one object, which it does not prune. */
export function movedBetweenApis({ stored, next }: Step, plan: Plan): CheckFinding | undefined {
  if (!stored || !next || !(stored.facts.protected || plan.standsForData(stored))) return undefined;
  const [from, to] = [stored, next].map(({ facts }) => facts.type.versions.join());
  const message = [
    `moves from ${from} to ${to}. A cluster serves only one of them, so what becomes of its data was not checked.`,
    '  Switch its Bucket to Retain and note its bucket ID before the CRDs are replaced.',
  ].join('\n');
  return warningOn(next.manifest, 'NotChecked', message);
}

/** The locked fields that change. A variable may have the value that it replaces. */
export function lockedChanges(
  { type, stored, next }: Step,
  plan: Plan,
): { unknown: CheckFinding[]; isCertain: boolean } {
  if (!stored || !next || !plan.standsForData(stored)) return { unknown: [], isCertain: false };
  const { manifest } = next;
  const changed = (traitsOf(type).locked ?? [])
    .map((path) => ({
      name: path.join('.'),
      values: [stored.manifest, manifest].map(({ object }) => textAt(object, ...path)),
    }))
    .filter(({ values: [from, to] }) => from !== to);
  const unknown = changed
    .filter(({ values }) => values.some(isVariable))
    .map(({ name }) => variableNotChecked(manifest, name));
  return { unknown, isCertain: unknown.length < changed.length };
}

/** Where nothing refuses it, the manifests stop telling what the claim's bucket is like. */
export function classChanged({ type, stored, next }: Step, plan: Plan): CheckFinding | undefined {
  const { classRef, binding, bucketFor } = traitsOf(type);
  if (!stored || !next || type.role !== 'claim' || !classRef) return undefined;
  if (!(binding ?? bucketFor) || !plan.endsBucket(stored)) return undefined;
  const [from, to] = [stored, next].map(({ object }) => textAt(object, ...classRef.path));
  if (from === to || (binding && textAt(next.object, ...binding.wantedPath) !== '')) return undefined;
  const bucket = type.bucketType();
  const message = [
    `changes ${classRef.path.join('.')}, but its ${bucket.kind} keeps its driver and its ${policyNameOf(bucket)}. A later prune would be judged by the wrong class.`,
    `  Put the old value back. To keep the data, set Retain on the ${bucket.kind} itself.`,
  ].join('\n');
  return warningOn(next.manifest, 'NotChecked', message);
}

/** Whether the guard lets it through depends on the ID in the bucket's status. */
export function idAdded({ type, stored, next }: Step, plan: Plan): CheckFinding | undefined {
  if (stored?.facts.role !== 'bucket' || next?.facts.role !== 'bucket' || !traitsOf(type).idPath)
    return undefined;
  const isAdded = stored.facts.adoptedId === '' && next.facts.adoptedId !== '';
  if (!isAdded || isDump(stored.object) || !plan.standsForData(stored)) return undefined;
  const name = next.facts.type.adoptedIdPath?.join('.') ?? '';
  const message = `adds ${name}.\nThat is right after a rescue. The guard refuses any ID but the one in its status.`;
  return warningOn(next.manifest, 'BucketIdAdded', message, name);
}

/** For a bucket that is pruned. Its manifest says Retain, but the cluster may have what it said when it was made. */
export function policyNeverApplied(stored: Version, plan: Plan): CheckFinding | undefined {
  const { facts, object, manifest } = stored;
  if (facts.role !== 'bucket' || !isOnlyCreated(object) || isDump(object)) return undefined;
  if (plan.policyOf(stored) !== 'Retain') return undefined;
  const message = [
    'is removed, and is marked ssa: IfNotPresent, so Flux never applied a later switch to Retain. Its policy in the cluster is not known.',
    '  First merge the removal of that mark, and let that be applied.',
  ].join('\n');
  return warningOn(manifest, 'NotChecked', message, 'policy');
}
