// What one delete by a person would come to now: its impact, and the rules' findings on that.
import { impactOfDelete, type Impact } from '../impact/impact.js';
import { holderOf, homeOf, type Fate, type Holder } from '../model/holder.js';
import type { Resource } from '../model/objects.js';
import { coverageOf, isCovered } from '../model/relations.js';
import type { World } from '../model/view.js';
import type { Finding } from './finding.js';
import type { Context, Delete } from './request.js';
import { applyRules } from './validate.js';

/** As `audit` and the gauge name them. */
export const ON_DELETE = ['refused', 'kept', 'blocked', 'destroyed'] as const;
export type OnDelete = (typeof ON_DELETE)[number];

/** Stands for whoever may delete the object, and holds none of the guard's verbs. */
export const SOMEONE = { username: 'someone' };

export interface Forecast {
  impact: Impact;
  findings: Finding[];
  isRefused: boolean;
}

export function forecastDelete(root: Resource, context: Context): Forecast {
  const impact = impactOfDelete(root, context);
  const unlisted = coverageOf(root, context) !== 'full';
  const change: Delete = { operation: 'DELETE', stored: root, user: SOMEONE, byController: false, unlisted };
  // Nothing refuses a delete that has begun.
  const findings = root.terminating ? [] : applyRules(change, context, impact);
  return { impact, findings, isRefused: findings.some(({ refuses, mode }) => refuses && mode === 'enforce') };
}

/** Every covered holder once, by its primary object. */
export function allHolders(world: World, namespace?: string): Holder[] {
  const { view } = world;
  return view.types
    .flatMap((type) =>
      type.role === 'bucket' ? view.list(type, type.namespaced ? namespace : undefined) : [],
    )
    .filter(
      (bucket) =>
        (namespace === undefined || homeOf(bucket, world) === namespace) && isCovered(bucket, world),
    )
    .map((bucket) => holderOf(bucket, world))
    .filter((holder) => !holder.recordOf);
}

/** `destroyed` goes by the last count, so a bucket that is in fact full would be blocked instead. */
export function onDelete(
  { object }: Holder,
  context: Context,
): { fate: Fate; outcome: OnDelete | undefined } {
  const { impact, findings, isRefused } = forecastDelete(object, context);
  // That refusal only sends a person to the claim, whose delete goes through.
  const isStopped = isRefused && findings[0]?.reason !== 'PurgeHeld';
  const fate = impact.buckets[0]?.fate ?? 'unknown';
  const unrefused = fate === 'stranded' ? 'kept' : fate;
  return { fate, outcome: isStopped ? 'refused' : unrefused === 'unknown' ? undefined : unrefused };
}
