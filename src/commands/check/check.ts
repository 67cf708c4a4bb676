// Judges a change of one cluster's manifests, offline.
import { isVariable } from './input/policy-field.js';
import { withValue } from '../../model/json.js';
import type { Policy } from '../../model/policy.js';
import type { Setting } from '../../policy/request.js';
import { traitsOf } from '../../providers/manifests.js';
import { admissionFindings } from './admission.js';
import { isUnknown } from './classes.js';
import type { CheckFinding } from './finding.js';
import { Plan, type Side, type Step, type Version } from './plan.js';
import { forcedRecreate } from './rules/forced-recreate.js';
import { identityChanges } from './rules/immutable.js';
import { invalidPolicy, variablePolicy } from './rules/policy-value.js';
import { bucketsPruned } from './rules/pruned.js';
import * as unknowable from './rules/unknowable.js';

type Maybe = CheckFinding | undefined;

/** `bystanders` are the cluster's unchanged objects. They are reported only for going with something else. */
export async function checkManifests(
  head: Side,
  base: Side | undefined,
  policy: Policy,
  bystanders: Side,
): Promise<{ findings: CheckFinding[]; unlisted: string[] }> {
  const plan = new Plan(head, base, policy, bystanders);
  const steps = [...plan.steps.values()];
  const setting = { policy, source: plan.source, now: Date.now() };

  const found: Maybe[][] = [[...head.values()].map((manifest) => invalidPolicy(manifest, plan))];
  for (const step of steps.filter(({ bystander }) => !bystander)) {
    const { stored, next, kept } = step;
    if (next) found.push(await judgeApply(step, next, plan, setting), [forcedRecreate(step, plan)]);
    if (!stored || kept) continue;
    if (!next)
      found.push(await admitPrune(step, stored, setting), [unknowable.policyNeverApplied(stored, plan)]);
    if (!next || stored.manifest.delivery?.race) found.push(bucketsPruned(step, plan));
  }
  const findings = distinct(found.flat().filter((finding) => finding !== undefined));
  return { findings, unlisted: steps.flatMap((step) => unlistedNote(step, plan) ?? []) };
}

/** Names a driver whose objects were passed over, since silence would look like safety. */
function unlistedNote({ stored, next, bystander }: Step, plan: Plan): string | undefined {
  const version = stored ?? next;
  if (!version || bystander || version.facts.role === 'access' || plan.standsForData(version))
    return undefined;
  const driver = plan.driverOf(version);
  return traitsOf(version.facts.type).unlistedNote?.(isUnknown(driver) ? '' : driver);
}

/** The gravest for each object and reason, however many roads lead to it. */
function distinct(findings: CheckFinding[]): CheckFinding[] {
  const gravity = ({ severity, race, intended }: CheckFinding): number =>
    4 * Number(severity === 'error') + 2 * Number(!intended) + Number(!race);
  const unique = new Map<string, CheckFinding>();
  for (const finding of findings) {
    const { reason, kind, namespace, name, message } = finding;
    // Each field that was not checked is named.
    const key = reason === 'NotChecked' ? message : `${reason} ${kind} ${namespace}/${name}`;
    const earlier = unique.get(key);
    if (!earlier || gravity(finding) > gravity(earlier)) unique.set(key, finding);
  }
  return [...unique.values()];
}

async function judgeApply(step: Step, next: Version, plan: Plan, setting: Setting): Promise<Maybe[]> {
  if (step.stored && step.stored.facts.type !== step.type)
    return [
      unknowable.movedBetweenApis(step, plan),
      ...(await judgeApply({ ...step, stored: undefined }, next, plan, setting)),
    ];
  const moved = identityChanges(step, plan);
  const { unknown, isCertain } = unknowable.lockedChanges(step, plan);
  const isRefused = moved.some(({ severity }) => severity === 'error');
  const admitted = (await admitApply(step, next, setting)).filter(
    ({ reason }) => reason !== 'IdentityLocked' || isCertain || unknown.length === 0,
  );
  // The server stops at a denial, and gives no warnings with it.
  return [
    ...moved,
    ...unknown,
    unknowable.idAdded(step, plan),
    unknowable.classChanged(step, plan),
    variablePolicy(step, plan),
    ...admitted.filter(({ severity }) => severity === 'error' || !isRefused),
  ];
}

const ABOUT_POLICY = ['PolicyLocked', 'BucketRetained', 'PolicyDefaulted'];

async function admitApply(step: Step, next: Version, setting: Setting): Promise<CheckFinding[]> {
  if (![step.stored, next].some(hasUnknownPolicy)) return admissionFindings(step, next, setting);
  const findings = await admissionFindings(withPolicyOf(step, next), next, setting);
  return findings.filter(({ reason }) => !ABOUT_POLICY.includes(reason));
}

async function admitPrune(step: Step, stored: Version, setting: Setting): Promise<CheckFinding[]> {
  const findings = await admissionFindings(step, stored, setting);
  return findings.filter(({ reason }) => !hasUnknownPolicy(stored) || reason !== 'BucketRetained');
}

/** The schema refuses a bad value before admission is asked, and a variable's value is not known here. */
function hasUnknownPolicy(version: Version | undefined): boolean {
  if (!version) return false;
  const { manifest, facts } = version;
  return manifest.policyFault?.rejected === true || (facts.role === 'bucket' && isVariable(facts.policy));
}

/** The step with the policy unchanged, so that the other rules still get their say. */
function withPolicyOf(step: Step, { facts }: Version): Step {
  const { stored, type } = step;
  const field = traitsOf(type).policy;
  if (!stored || !field || facts.role !== 'bucket') return step;
  return { ...step, stored: { ...stored, object: withValue(stored.object, field.path, facts.policy) } };
}
