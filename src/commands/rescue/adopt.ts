// The second half of a rescue: each new object is created, or bound if it is there. Every step can be repeated.
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { hasStatus, type KubeApi } from '../../cluster/api.js';
import { bucketKeyOf } from '../../model/bucket-key.js';
import { at, type Json } from '../../model/json.js';
import { bucketIdOf, NOTHING_REPORTED, type Bucket, type Claim } from '../../model/objects.js';
import { guardedFinalizers } from '../../model/relations.js';
import { describeCommand, remedy } from '../../model/remedy.js';
import { formatDuration } from '../../model/time.js';
import { show } from '../../text/line.js';
import { POLL_MS, untilVacated, type RescueRun } from './let-go.js';
import { factsOf, showPart, specOf, type Part, type RescuePlan } from './plan.js';
import { quoted, RescueRefused } from './refusal.js';
import { create, handBack, isStillOurs, patch, setFinalizers, storedPart } from './writes.js';

/** An error that the operator's first retries clear is no failure. */
const ERROR_MS = 5000;
const SILENCE_MS = 30_000;
/** A claim's controller adds its finalizer after the status, and must not find the claim changed by then. */
const FINALIZER_MS = 3000;

function otherBucket(existing: Bucket, wanted: Bucket): string | undefined {
  if (!isDeepStrictEqual(existing.cluster, wanted.cluster)) return 'is on another cluster';
  const bucketId = bucketIdOf(existing) || wanted.adoptedId;
  return bucketKeyOf({ ...existing, bucketId }) === bucketKeyOf(wanted)
    ? undefined
    : 'is bound to another bucket';
}

/** Why an object that has the part's name cannot be given the bucket. */
export function conflictWith(object: Json, part: Part, { bucket }: RescuePlan): string | undefined {
  const facts = factsOf(part, object);
  let why = part.kind.conflict?.(object, part.manifest);
  if (facts?.terminating) why = 'is being deleted';
  else if (facts?.role === 'bucket') why ??= otherBucket(facts, bucket);
  else if (facts && !['', bucket.name].includes(facts.bucket.name))
    why ??= `is bound to ${show(facts.bucket)}`;
  return why && `${showPart(part)} exists, and ${why}`;
}

/** Writes nothing if it is bound already: a controller that is at work on the object may not survive a write. */
export async function bind(api: KubeApi, part: Part, object: Json, dryRun = false): Promise<void> {
  const [facts, spec] = [factsOf(part, object), specOf(part, part.kind.binding)];
  const isBound = Object.entries(spec).every(([field, value]) => at(object, 'spec', field) === value);
  if (facts && !isBound) await patch(api, facts, { spec }, dryRun);
}

const lacksFinalizer = (facts: Bucket | Claim | undefined): boolean =>
  facts?.role === 'claim' && guardedFinalizers(facts).length === 0;

export async function adopt(part: Part, plan: RescuePlan, run: RescueRun): Promise<void> {
  const { api, tell } = run;
  if (!(await storedPart(api, part))) await untilVacated(part, run);
  const existing = await createIfAbsent(api, part);
  const conflict = existing && conflictWith(existing, part, plan);
  if (conflict) throw new RescueRefused(conflict);
  if (existing) await bind(api, part, existing);
  tell(existing ? `${showPart(part)} had already been created, and is used.` : `Created ${showPart(part)}.`);

  const { object, failure } = await answerTo(part, plan, run);
  const facts = factsOf(part, object);
  // A claim that outlived its bucket has lost its finalizer, and its controller does not put that back.
  if (facts && lacksFinalizer(facts))
    await setFinalizers(api, facts, [...facts.finalizers, ...facts.type.finalizers]);
  if (facts && isStillOurs(part, object)) await handBack(api, part, facts, plan.owners[facts.role]);
  if (failure) throw failure;
}

/** Resolves to the object that was there first, from a pipeline or an earlier run. */
async function createIfAbsent(api: KubeApi, part: Part): Promise<Json | undefined> {
  return (
    (await storedPart(api, part)) ??
    create(api, part).then(
      () => undefined,
      async (error: unknown) => {
        const theirs = hasStatus(error, 409) ? await storedPart(api, part) : undefined;
        if (!theirs) throw error;
        return theirs;
      },
    )
  );
}

/** Waits until its controller has made it ready, or has said why not. Throws if there is no answer. */
async function answerTo(
  part: Part,
  plan: RescuePlan,
  { api, timeoutMs }: RescueRun,
): Promise<{ object: Json; failure?: RescueRefused }> {
  const [started, patience] = [Date.now(), Math.min(timeoutMs, SILENCE_MS)];
  let [lastQuiet, lastUnready] = [started, started];
  for (;;) {
    const object = await storedAndFree(part, plan, api);
    const facts = factsOf(part, object);
    const { failing, lastError } = facts?.role === 'bucket' ? facts.report : NOTHING_REPORTED;
    if (!failing && part.kind.isReady(object)) {
      const isAtWork = lacksFinalizer(facts) && isStillOurs(part, object);
      if (!isAtWork || Date.now() - lastUnready > FINALIZER_MS) return { object };
    } else {
      lastUnready = Date.now();
      // A collision with this very bucket dates from before the patch.
      if (!failing || plan.adopter.collidesWith?.(lastError) === plan.bucket.adoptedId)
        lastQuiet = Date.now();
      if (Date.now() - started > patience || Date.now() - lastQuiet > ERROR_MS) {
        if (failing) return { object, failure: failureOf(facts as Bucket, plan) };
        throw unconfirmed(part, plan, patience);
      }
    }
    await sleep(POLL_MS);
  }
}

/** Throws if the object has gone, or has been given another bucket. */
async function storedAndFree(part: Part, plan: RescuePlan, api: KubeApi): Promise<Json> {
  const object = await storedPart(api, part);
  if (!object) throw new RescueRefused(`${showPart(part)} has been deleted again`);
  const conflict = conflictWith(object, part, plan);
  if (conflict) throw new RescueRefused(conflict);
  return object;
}

function unconfirmed(part: Part, { bucket }: RescuePlan, waitedMs: number): RescueRefused {
  const { operator, controllers } = bucket.type.words;
  return new RescueRefused(
    `${showPart(part)} has not adopted the bucket: ${part.type?.role === 'bucket' ? operator : controllers} has not confirmed it in ${formatDuration(waitedMs)}, and may be down`,
  );
}

export function failureOf(bucket: Bucket, { adopter }: Pick<RescuePlan, 'adopter'>): RescueRefused {
  const { report, type, bucketId } = bucket;
  const state =
    bucketId === '' || report.fenced ? 'has not adopted the bucket' : 'has the bucket, but is Failed';
  const cause = report.lastError === '' ? 'gives no reason' : `says: ${quoted(report.lastError)}`;
  return new RescueRefused(
    `${show(bucket)} ${state}: ${type.words.operator} ${cause}`,
    ...(adopter.remedies?.(report.lastError, bucket) ?? [
      remedy(
        `Check that ${adopter.listing} still shows the bucket, and follow the object:`,
        describeCommand(bucket),
      ),
    ]),
  );
}

/** How far earlier runs got. `half`: the bucket has been adopted, but something is still to be written. */
export async function progressOf(plan: RescuePlan, api: KubeApi): Promise<'none' | 'half' | 'done'> {
  let progress: 'none' | 'half' | 'done' = 'none';
  for (const part of plan.parts.filter(({ type }) => type)) {
    const object = await storedPart(api, part);
    const facts = object && !conflictWith(object, part, plan) && factsOf(part, object);
    if (!facts) return progress === 'none' ? 'none' : 'half';
    if (isStillOurs(part, object)) return 'half';
    const isWhole = facts.role === 'bucket' ? !facts.report.failing : !lacksFinalizer(facts);
    if (!isWhole || !part.kind.isReady(object)) return progress === 'none' ? 'none' : 'half';
    progress = 'done';
  }
  return progress;
}
