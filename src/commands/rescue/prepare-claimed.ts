// Works out which bucket is meant where it comes back with a claim, whichever of the two was named.
import type { KubeApi } from '../../cluster/api.js';
import { typePath } from '../../cluster/paths.js';
import { spell } from '../../messages/commands.js';
import type { Adopter, ClaimAdopter } from '../../model/adopter.js';
import type { Json } from '../../model/json.js';
import { bucketIdOf, type Bucket, type Claim, type Named } from '../../model/objects.js';
import type { Policy } from '../../model/policy.js';
import { readObject } from '../../model/read.js';
import { retainCommand } from '../../model/remedy.js';
import { traitsOf } from '../../providers/manifests.js';
import { show } from '../../text/line.js';
import { earlier, leftoversOf, MAY_NOT_READ, planFromLeftover, planFromReleased } from './leftovers.js';
import { destinationOf, rescueCommand, RescueRefused, withClaim, type Plan } from './plan.js';
import { fileFor, findRecord } from './record.js';
import { fieldOwners } from './writes.js';

interface Search {
  api: KubeApi;
  adopter: Adopter;
  claims: ClaimAdopter;
  coverage: Policy;
  folder: string | undefined;
}

interface Stored<Facts> {
  facts: Facts;
  object: Json;
}

export async function planWithClaim(target: Named, search: Search): Promise<Plan> {
  const claim = target.type.role === 'claim' ? await claimAt(target, search) : undefined;
  const bucket = await bucketFor(target, claim?.facts, search);
  if (bucket?.facts.terminating) return fromTerminating(bucket, search);
  if (bucket && claim?.facts.terminating) throw notYetDeleted(bucket.facts);

  // A claim that is going has no use for what an earlier one of its name left.
  const wanted = claim?.facts.terminating && claim.facts.bucket.name !== '' ? claim.facts.bucket : target;
  const saved = savedRescue(wanted, search);
  if (saved) return checkedSaved(saved, search);
  return fromLeftovers(wanted, bucket?.facts, search);
}

/** The Leftover has no record of the claim's labels, but the claim itself may still be there. */
export async function withOldClaim(plan: Plan, api: KubeApi): Promise<Plan> {
  const { claims } = plan.adopter;
  if (!claims || !plan.claim || plan.origin !== 'leftover') return plan;
  const { from } = plan.claim;
  const object = await api.find(typePath(claims.type, from));
  if (object && readObject(claims.type, object).bucket.name === from.bucketName)
    return withClaim(plan, { from, managedFields: fieldOwners(object) }, object);
  return { ...plan, notes: [...plan.notes, "The claim's labels and annotations are not in it."] };
}

async function claimAt(ref: Named | undefined, { api, claims }: Search): Promise<Stored<Claim> | undefined> {
  const object = ref?.name && ref.namespace ? await api.find(typePath(claims.type, ref)) : undefined;
  return object && { facts: readObject(claims.type, object), object };
}

async function bucketFor(
  target: Named,
  claim: Claim | undefined,
  { api, adopter: { type } }: Search,
): Promise<Stored<Bucket> | undefined> {
  const stored = (object: Json): Stored<Bucket> => ({ facts: readObject(type, object), object });
  const name = target.type === type ? target.name : claim?.bucket.name;
  if (name !== undefined) {
    const object = name === '' ? undefined : await api.find(typePath(type, { name }));
    return object && stored(object);
  }
  // A bucket whose claim has gone never finishes by itself.
  const isOrphan = ({ facts }: Stored<Bucket>): boolean =>
    facts.terminating &&
    facts.claim?.name === target.name &&
    ['', facts.claim.namespace].includes(target.namespace);
  const orphans: Stored<Bucket>[] = [];
  for await (const page of api.pages(typePath(type))) orphans.push(...page.map(stored).filter(isOrphan));
  if (orphans.length <= 1) return orphans[0];
  const commands = orphans.map(({ facts }) => rescueCommand(facts)).join('\n');
  throw new RescueRefused(`several claims of that name left a ${type.kind}. Pick one.\n${commands}`);
}

function notYetDeleted(bucket: Bucket): RescueRefused {
  const retain =
    bucket.policy === 'Retain'
      ? ''
      : ` To keep the data, switch it to Retain now:\n${spell(retainCommand(bucket))}`;
  return new RescueRefused(
    `${bucket.type.words.controllers} has not deleted ${show(bucket)} yet, and will.${retain}\nOnce it has, run this again.`,
  );
}

async function fromTerminating({ facts: bucket, object }: Stored<Bucket>, search: Search): Promise<Plan> {
  const { adopter, folder = '.' } = search;
  const found = await claimAt(bucket.claim, search);
  const claim = found?.facts.bucket.name === bucket.name ? found.object : undefined;
  // Once the claim has gone, only an earlier run's file has its labels.
  const saved = claim ? undefined : savedRescue(bucket, search);
  if (saved?.old?.uid === bucket.uid) return saved;
  const from = { namespace: bucket.claim?.namespace ?? '', name: bucket.claim?.name ?? '' };
  const plan: Plan = {
    origin: 'terminating',
    adopter,
    bucketId: bucketIdOf(bucket),
    manifest: adopter.type.adoption(bucket, object, undefined),
    old: bucket,
    managedFields: fieldOwners(object),
    file: fileFor(bucket, folder, from),
    notes: [],
  };
  return withClaim(
    plan,
    { from: { ...from, bucketName: bucket.name }, managedFields: fieldOwners(claim) },
    claim,
  );
}

function savedRescue(target: Named, { api, adopter, folder }: Search): Plan | undefined {
  return folder === undefined ? undefined : findRecord(target, adopter, api.server, folder);
}

/** The file is saved before the switch to Retain, and an adoption succeeds even if the bucket is gone. */
async function checkedSaved(plan: Plan, { api, adopter: { type }, claims, coverage }: Search): Promise<Plan> {
  const destination = destinationOf(plan);
  if (!plan.old || !traitsOf(type).isListed?.(destination.driver ?? '', coverage)) return plan;
  if (await api.find(typePath(type, destination))) return plan;
  const leftovers = await leftoversOf({ ...plan.old, type }, api);
  if (!leftovers || leftovers.some(({ spec }) => spec.object.uid === plan.old?.uid)) return plan;
  throw new RescueRefused(
    `it has gone, and no Leftover shows that it went with Retain. ${claims.tooLate(coverage)}\nIf ${plan.adopter.listing} still has the bucket, create the two manifests in ${plan.file ?? ''}, the second once the first is ready.`,
  );
}

async function fromLeftovers(target: Named, live: Bucket | undefined, search: Search): Promise<Plan> {
  const { api, claims, coverage } = search;
  const all = await leftoversOf(target, api);
  const [newest] = all ?? [];
  if (newest?.spec.bucketId && (await lacksClaim(planFromLeftover(newest), search)))
    return planFromLeftover(newest);
  if (live) throw new RescueRefused(`it is not being deleted${await earlier(target, api)}`);
  if (!all) throw new RescueRefused(`not found, and ${MAY_NOT_READ}.\n${claims.tooLate(coverage)}`);
  const plan = planFromReleased(all);
  if (plan) return plan;
  const what = target.type.role === 'claim' ? 'no bucket of it was found' : `${show(target)} was not found`;
  throw new RescueRefused(
    `${what}, and it has no Leftover. ${claims.tooLate(coverage)}\nOtherwise check the name and -n. To list what was left behind:\nkubectl get leftovers`,
  );
}

/** A rescue from a Leftover that was cut short after it had created the bucket. */
async function lacksClaim(plan: Plan, search: Search): Promise<boolean> {
  const destination = destinationOf(plan);
  const bucket = (await bucketFor(destination, undefined, search))?.facts;
  return (
    bucket?.adoptedId === plan.bucketId && bucket.claim?.uid === '' && !(await claimAt(bucket.claim, search))
  );
}
