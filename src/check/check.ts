// Judges a change of manifests, offline.
import { MemoryReader } from '../cluster/memory-reader.js';
import type { ManifestSet } from '../manifests/manifest-set.js';
import { isVariable } from '../manifests/policy-field.js';
import { isContainerKind } from '../model/kinds.js';
import { isBucket, objectKey } from '../model/objects.js';
import { walkCascade } from '../policy/cascade.js';
import type { Policy } from '../policy/policy.js';
import type { Context } from '../policy/request.js';
import { admissionFindings } from './admission.js';
import type { CheckFinding } from './finding.js';
import {
  bucketPruned,
  forcedRecreate,
  identityLocked,
  invalidPolicy,
  noLongerListed,
  variablePolicy,
} from './pipeline-rules.js';
import { Plan, type Step, type Version } from './plan.js';

export interface CheckResult {
  findings: CheckFinding[];
  checked: number;
}

type Maybe = CheckFinding | undefined;

export async function checkManifests(
  head: ManifestSet,
  base: ManifestSet | undefined,
  policy: Policy,
): Promise<CheckResult> {
  const plan = new Plan(head, base, policy);
  const steps = [...plan.steps.values()];
  const cluster = new MemoryReader(steps.flatMap(({ stored, next }) => (next ?? stored)?.facts ?? []));
  const context = { policy, cluster, now: Date.now() };

  const found: Maybe[][] = [[...head.manifests.values()].map((manifest) => invalidPolicy(manifest, policy))];
  for (const step of steps) {
    if (step.next) found.push(await judgeApply(step, step.next, plan, context));
    else if (step.stored && !step.kept) found.push(await judgePrune(step, step.stored, plan, context));
  }

  // One for each object and reason, however many roads lead to it.
  const unique = new Map<string, CheckFinding>();
  for (const finding of found.flat()) {
    const key = finding && `${finding.reason} ${finding.kind} ${finding.namespace}/${finding.name}`;
    if (key !== undefined && finding && !unique.has(key)) unique.set(key, finding);
  }
  const inFileOrder = (a: CheckFinding, b: CheckFinding): number =>
    a.file === b.file ? a.line - b.line : a.file < b.file ? -1 : 1;
  return { findings: [...unique.values()].sort(inFileOrder), checked: plan.manifests.size };
}

async function judgeApply(step: Step, next: Version, plan: Plan, context: Context): Promise<Maybe[]> {
  const moved = identityLocked(step);
  const admitted = await admitApply(step, next, context);
  return [
    moved,
    forcedRecreate(step, plan, context.policy),
    variablePolicy(step),
    noLongerListed(step, plan, context.policy),
    // The server stops at a denial, and gives no warnings with it.
    ...admitted.filter(({ severity }) => severity === 'error' || moved?.severity !== 'error'),
  ];
}

const ABOUT_POLICY = ['PolicyLocked', 'BucketRetained', 'PolicyDefaulted'];

async function admitApply(step: Step, next: Version, context: Context): Promise<CheckFinding[]> {
  if (![step.stored, next].some(hasUnknownPolicy)) return admissionFindings(step, next, context);
  const findings = await admissionFindings(withPolicyOf(step, next), next, context);
  return findings.filter(({ reason }) => !ABOUT_POLICY.includes(reason));
}

/** The schema refuses a bad value before admission is asked, and a variable's value is not known here. */
function hasUnknownPolicy(version: Version | undefined): boolean {
  if (!version) return false;
  const { manifest, facts } = version;
  return manifest.policyFault?.rejected === true || (isBucket(facts) && isVariable(facts.policy));
}

/** The step with the policy unchanged, so that the other rules still get their say. */
function withPolicyOf(step: Step, next: Version): Step {
  const { stored } = step;
  if (!stored || !isBucket(next.facts)) return step;
  const spec = { ...(stored.object.spec as object), deletionPolicy: next.facts.policy };
  return { ...step, stored: { ...stored, object: { ...stored.object, spec } } };
}

async function judgePrune(step: Step, stored: Version, plan: Plan, context: Context): Promise<Maybe[]> {
  const found: Maybe[] = [
    ...(await admissionFindings(step, stored, context)),
    bucketPruned(stored, plan, context.policy),
  ];
  if (!isContainerKind(step.kind)) return found;
  await walkCascade(stored.facts, context, (taken) => {
    for (const { object, via, losesStorage } of taken) {
      const inner = plan.steps.get(objectKey(object));
      // One that is pruned itself is reported as that, and a claim stands for its Bucket.
      const version = inner?.next ?? (inner?.kept ? inner.stored : undefined);
      if (version && !via)
        found.push(bucketPruned(version, plan, context.policy, stored.facts, losesStorage));
    }
    return false;
  });
  return found;
}
