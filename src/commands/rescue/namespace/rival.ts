// A claim that a pipeline has created again, and that has been given a new bucket in place of its old one.
import type { KubeApi } from '../../../cluster/api.js';
import { bucketIdOf, type Claim } from '../../../model/objects.js';
import { show } from '../../../text/line.js';
import { printable } from '../../../text/printable.js';
import { conflictWith } from '../adopt.js';
import { letGo, retain, type RescueRun } from '../let-go.js';
import { factsOf, type Past, type RescuePlan } from '../plan.js';
import { current, remove, storedPart } from '../writes.js';
import { approveIfProtected } from './see-off.js';

export async function rivalOf(plan: RescuePlan, api: KubeApi): Promise<Claim | undefined> {
  const object = await storedPart(api, plan.home);
  const claim = object && conflictWith(object, plan.home, plan) ? factsOf(plan.home, object) : undefined;
  return claim?.role === 'claim' && (await current(api, claim.bucket)) ? claim : undefined;
}

/** Its bucket may have been written to by now, so that is kept as well. */
export async function removeRival(claim: Claim, { adopter }: RescuePlan, run: RescueRun): Promise<void> {
  const old = await current(run.api, claim.bucket);
  if (!old) return;
  const oldClaim = { ...claim, bucketName: claim.bucket.name };
  const past: Past = { origin: 'object', adopter, old, oldClaim, owners: {}, notes: [] };
  await retain(past, run);
  await approveIfProtected(past, run);
  await remove(run.api, claim);
  run.tell(`Deleted the new ${show(claim)}. Its bucket ${printable(bucketIdOf(old))} is retained.`);
  await letGo(past, run);
}
