// Works out which bucket is meant, whether it is named by its object, its claim or its Leftover.
import { consultOrFail } from '../../inventory/view.js';
import type { Adopter } from '../../model/adopter.js';
import type { Json } from '../../model/json.js';
import { bucketIdOf, type Bucket, type Claim, type Named, type Ref } from '../../model/objects.js';
import { isCovered } from '../../model/relations.js';
import { remedy, type Command } from '../../model/remedy.js';
import { adopterOf } from '../../providers/index.js';
import type { Leftover } from '../../records/leftover.js';
import { bucketKeyIn } from '../../records/subject.js';
import { failureOf, progressOf } from './adopt.js';
import { fileFor, findSaved } from './file.js';
import { checkAdoptable } from './hindrances.js';
import { choices, isReleased, leftoverNamed, leftoversOf, MAY_NOT_READ } from './leftovers.js';
import { howToMove, moved } from './move.js';
import type { RescuePlan } from './plan.js';
import {
  ELSEWHERE,
  LIST_LEFTOVERS,
  rescueCommand,
  RescueForbidden,
  RescueRefused,
  type Rescuer,
  type RescueSubject,
} from './refusal.js';
import { collisionOf, fromLeftover, fromObject, readBucket } from './sources.js';
import { current, stored } from './writes.js';

export interface Wishes {
  /** Where to look for a saved rescue, and to save one. Without it, none is looked for. */
  folder?: string;
  to?: Ref;
}

interface Search extends Rescuer, Wishes {
  target: Named;
  adopter: Adopter;
}

export async function findPlan(
  subject: RescueSubject,
  rescuer: Rescuer,
  wishes: Wishes,
): Promise<RescuePlan> {
  const { api } = rescuer;
  const plan =
    'leftover' in subject
      ? await fromLeftover(await leftoverNamed(subject.leftover, api), api)
      : await planFor(subject, rescuer, wishes);
  return wishes.to ? moved(plan, wishes.to, api) : plan;
}

async function planFor(target: Named, rescuer: Rescuer, wishes: Wishes): Promise<RescuePlan> {
  const adopter = adopterOf(target.type);
  if (!adopter || !['bucket', 'claim', 'access'].includes(target.type.role)) {
    const status: Command = { do: 'guard', args: ['status', '-A'] };
    throw new RescueRefused(
      'only buckets and namespaces can be rescued',
      remedy('To list what is being deleted:', status),
      LIST_LEFTOVERS,
    );
  }
  const search = { ...rescuer, ...wishes, target, adopter };
  const named = await current(rescuer.api, target);
  if (named?.role === 'access')
    throw new RescueRefused(`it holds no data. Once it has gone, create a new ${target.type.kind}`);
  const claim = named?.role === 'claim' ? named : undefined;
  const found = await bucketFor(claim, search);
  const own = found && (await fromExisting(...found, search));
  if (own) return own;
  // A claim that is going has no use for what an earlier one of its name left.
  if (claim?.terminating && claim.bucket.name !== '') search.target = claim.bucket;
  const saved = findSaved(search.target, rescuer.api.server, wishes.folder);
  return saved ? checkedSaved(saved, rescuer) : fromRecords(found, claim, search);
}

async function bucketFor(claim: Claim | undefined, search: Search): Promise<[Bucket, Json] | undefined> {
  const { target, api } = search;
  const { type } = target;
  if (type.role !== 'bucket' && type.role !== 'claim') return undefined;
  const named = type.role === 'bucket' ? { ...target, type } : (claim?.bucket ?? (await orphanOf(search)));
  const object = await stored(api, named);
  return named && object && [await readBucket(named.type, object, search), object];
}

/** A bucket whose claim has gone may never finish by itself. */
async function orphanOf({ target, adopter, setting }: Search): Promise<Bucket | undefined> {
  if (target.type !== adopter.claimType) return undefined;
  const orphans = (await consultOrFail(setting.source, (view) => view.list(adopter.type))).filter(
    ({ terminating, claim }) =>
      terminating && claim?.name === target.name && ['', claim.namespace].includes(target.namespace),
  );
  if (orphans.length <= 1) return orphans[0];
  throw new RescueRefused(
    `several claims of that name left a ${adopter.type.kind}`,
    remedy('Pick one:', ...orphans.map((orphan) => rescueCommand(orphan))),
  );
}

/** Undefined if the bucket is live and needs no mending. */
async function fromExisting(bucket: Bucket, object: Json, search: Search): Promise<RescuePlan | undefined> {
  const { adopter, api, setting, folder } = search;
  const collidingId = collisionOf(bucket, adopter);
  if (collidingId) return fromObject(bucket, object, adopter, search, collidingId);
  const claim = await current(api, bucket.claim);
  if (!bucket.terminating && !(claim?.terminating && claim.bucket.name === bucket.name)) return undefined;
  await checkAdoptable(bucket, adopter, setting);
  // Once the claim has gone, only an earlier run's file has its labels.
  const saved = bucket.claim && !claim ? findSaved(bucket, api.server, folder) : undefined;
  if (saved?.old?.uid === bucket.uid) return saved;
  const plan = await fromObject(bucket, object, adopter, search);
  return { ...plan, file: fileFor(bucket, folder ?? '.') };
}

/** The file is saved before the switch to Retain, and an adoption may succeed even if the bucket is gone. */
export async function checkedSaved(plan: RescuePlan, { api, setting }: Rescuer): Promise<RescuePlan> {
  const [{ old, bucket, adopter }, { source, policy }] = [plan, setting];
  if (!old || !adopter.tooLate || (await stored(api, bucket))) return plan;
  if (!(await consultOrFail(source, (view) => isCovered(bucket, { view, policy })))) return plan;
  const leftovers = await leftoversOf(old, api);
  if (!leftovers || leftovers.some(({ spec }) => spec.object.uid === old.uid)) return plan;
  throw new RescueRefused(
    `it has gone, and no Leftover shows that it went with Retain. ${adopter.tooLate(policy)}`,
    remedy(
      `If ${adopter.listing} still has the bucket, create the manifests in ${plan.file ?? ''}, each once the one before is ready.`,
    ),
  );
}

async function fromRecords(
  found: [Bucket, Json] | undefined,
  claim: Claim | undefined,
  search: Search,
): Promise<RescuePlan> {
  const [{ target, api, to }, live] = [search, found?.[0]];
  const all = await leftoversOf(target, api);
  const newest = all?.[0]?.spec.bucketId ? await fromLeftover(all[0], api) : undefined;
  if (newest && (await progressOf(newest, api)) === 'half') return newest;
  const released = (all ?? []).filter((one) => isReleased(one) && one.spec.bucketId !== live?.bucketId);
  const [first] = released;
  if (found && !first && to) throw await whyNotMoved(found, claim, to, search);
  if (live && !to && (!first || live.bucketId !== '')) throw whyNotLive(live, newest, released, search);
  return fromReleased(released, all, search);
}

async function whyNotMoved(
  [live, object]: [Bucket, Json],
  claim: Claim | undefined,
  to: Ref,
  search: Search,
): Promise<RescueRefused> {
  if (bucketIdOf(live) === '') return new RescueRefused('it has no bucket yet, so there is no data to move');
  const plan = await moved(await fromObject(live, object, search.adopter, search), to, search.api);
  return howToMove(live, claim, plan, search);
}

function whyNotLive(
  live: Bucket,
  newest: RescuePlan | undefined,
  released: Leftover[],
  search: Search,
): RescueRefused {
  const isRescued = newest?.bucket.adoptedId === live.adoptedId;
  if (live.report.fenced || (live.report.failing && isRescued)) return failureOf(live, search);
  const others = released.length > 0 ? [remedy('Other data was left behind under that name.')] : [];
  return new RescueRefused('it is not being deleted', ...others, ...choices(released, ELSEWHERE));
}

/** `all` is undefined if the user may not read Leftovers. */
async function fromReleased(
  released: Leftover[],
  all: Leftover[] | undefined,
  search: Search,
): Promise<RescuePlan> {
  const [first] = released;
  if (new Set(released.map(bucketKeyIn)).size > 1)
    throw new RescueRefused(
      'several objects of that name left different buckets. Pick one',
      ...choices(released),
    );
  if (first) return fromLeftover(first, search.api);
  if (!all?.length) throw notFound(all !== undefined, search);
  throw new RescueRefused(
    'its data has been adopted already. If that object has gone too, name the Leftover',
    ...choices(all),
  );
}

function notFound(mayRead: boolean, { target, adopter, setting }: Search): RescueRefused {
  const hints = [
    adopter.tooLate?.(setting.policy),
    adopter.collidesWith &&
      adopter.type === target.type &&
      'Or apply its old manifest again: that fails on its alias, and this command then mends it.',
  ].flatMap((hint) => (hint ? [remedy(hint)] : []));
  return mayRead
    ? new RescueRefused('not found, and it has no Leftover. Check the name and -n', ...hints, LIST_LEFTOVERS)
    : new RescueForbidden(`not found, and ${MAY_NOT_READ}`, ...hints);
}
