// A deletionPolicy that is wrong, or not known yet. Admission never sees either as it was written.
import { identityOf, type Manifest } from '../input/manifest.js';
import { isVariable } from '../input/policy-field.js';
import { textAt } from '../../../model/json.js';
import { printable } from '../../../text/printable.js';
import { errorOn, variableNotChecked, type CheckFinding } from '../finding.js';
import { mayBeCovered } from '../classes.js';
import type { Plan, Step } from '../plan.js';
import { traitsOf } from '../../../providers/manifests.js';

function mayBeOurs(manifest: Manifest, plan: Plan): boolean {
  const { type, object } = manifest;
  if (type.driverPath) return mayBeCovered(textAt(object, ...type.driverPath), type, plan.policy);
  const version = plan.steps.get(identityOf(manifest))?.next;
  return !version || plan.standsForData(version);
}

export function invalidPolicy(manifest: Manifest, plan: Plan): CheckFinding | undefined {
  const { policyFault: fault } = manifest;
  if (!fault || !mayBeOurs(manifest, plan)) return undefined;
  return { ...errorOn(manifest, 'InvalidPolicy', printable(fault.problem)), line: fault.line };
}

export function variablePolicy({ type, stored, next }: Step, plan: Plan): CheckFinding | undefined {
  const field = traitsOf(type).policy;
  if (!field || next?.facts.role !== 'bucket' || !plan.standsForData(stored ?? next)) return undefined;
  const [before, after] = [stored?.facts.role === 'bucket' ? stored.facts.policy : '', next.facts.policy];
  // Whatever it was, Retain is allowed.
  const unknown = isVariable(after) || (isVariable(before) && after !== 'Retain');
  if (!unknown || before === after) return undefined;
  return variableNotChecked(next.manifest, field.path.join('.'), 'policy');
}
