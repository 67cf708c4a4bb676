// Sends a step through the same evaluator as the server: mutation first, and then validation.
import jsonPatch from 'fast-json-patch';
import { ClusterView } from '../../inventory/view.js';
import { mutate, validate } from '../../policy/evaluate.js';
import type { Request, Setting } from '../../policy/request.js';
import { lossIntent, withStamps } from './approved.js';
import { findingAt, type CheckFinding } from './finding.js';
import type { Step, Version } from './plan.js';
import { offlineMessage } from './wording.js';

// As a warning, it only tells whoever has just deleted a claim how to undo that.
const FOR_THE_DELETER = ['PurgeHeld'];
const PIPELINE = { username: 'pipeline' };
const ABOUT_POLICY = ['PolicyLocked', 'BucketRetained'];

export async function admissionFindings(
  { type, stored, next }: Step,
  subject: Version,
  setting: Setting,
): Promise<CheckFinding[]> {
  const { manifest } = subject;
  const request: Request = {
    type,
    operation: stored ? (next ? 'UPDATE' : 'DELETE') : 'CREATE',
    subResource: '',
    namespace: manifest.namespace,
    name: manifest.name,
    user: PIPELINE,
    dryRun: false,
    object: next?.object,
    // An approval may long have lapsed, so it counts only for a prune or a cluster's edit, whose finding says so.
    oldObject:
      stored && (next && type.role !== 'cluster' ? stored.object : withStamps(stored.object, stored.object)),
  };
  const { patch, outcomes } = await mutate(request, setting);
  if (patch.length > 0)
    request.object = jsonPatch.applyPatch(request.object, patch, false, false).newDocument;
  const verdict = await validate(request, setting);
  const world = { view: new ClusterView(setting.source), policy: setting.policy };
  return [...outcomes, ...verdict.outcomes]
    .filter(({ decision }) => decision !== 'audit')
    .filter(({ finding }) => finding.refuses || !FOR_THE_DELETER.includes(finding.reason))
    .map((outcome) => {
      const [{ decision }, { reason }] = [outcome, outcome.finding];
      const line = next && ABOUT_POLICY.includes(reason) ? manifest.lines.policy : manifest.lines.object;
      const found = findingAt(manifest, line, {
        severity: decision === 'deny' ? 'error' : 'warning',
        reason,
        message: offlineMessage(outcome, subject.facts),
      });
      const intent = decision === 'warn' ? lossIntent(reason, subject.facts, world) : undefined;
      return intent ? { ...found, message: `${found.message}\n  ${intent}`, intended: true } : found;
    });
}
