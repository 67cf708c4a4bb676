// The first half of a rescue: the old objects are switched to Retain, and go. Every step can be repeated.
import { setTimeout as sleep } from 'node:timers/promises';
import { ApiError, hasStatus, type KubeApi } from '../../cluster/api.js';
import { apiPath } from '../../cluster/paths.js';
import { at, listAt, withValue } from '../../model/json.js';
import { refKey, type Bucket, type Claim, type Resource } from '../../model/objects.js';
import { guardedFinalizers } from '../../model/relations.js';
import { kubectlCommand, remedy, type Remedy } from '../../model/remedy.js';
import { formatDuration } from '../../model/time.js';
import { show } from '../../text/line.js';
import { showName } from '../../text/printable.js';
import type { Part, Past } from './plan.js';
import { quoted, RescueRefused, type Rescuer } from './refusal.js';
import { current, patch, setFinalizers } from './writes.js';

export const POLL_MS = 250;
const PROGRESS_MS = 5000;
const COLLECTOR_MS = 30_000;

/** A rescue that is being carried out. */
export interface RescueRun extends Rescuer {
  timeoutMs: number;
  /** Set where many waits share one time limit. */
  waitingSince?: number;
  tell: (progress: string, remedies?: Remedy[]) => void;
}

/** Undefined once it has gone. */
export async function oldBucket(api: KubeApi, { old }: Past): Promise<Bucket | undefined> {
  const bucket = await current(api, old);
  return bucket?.uid === old?.uid ? bucket : undefined;
}

/** The claim that the old bucket had, if it still names that. */
export async function oldClaim(api: KubeApi, past: Past): Promise<Claim | undefined> {
  const claim = await current(api, past.oldClaim);
  return claim?.bucket.name === past.oldClaim?.bucketName ? claim : undefined;
}

export function switchToRetain(api: KubeApi, bucket: Bucket, dryRun = false): Promise<void> {
  return patch(api, bucket, withValue({}, bucket.type.policy.path, 'Retain'), dryRun);
}

export async function retain(past: Past, { api, setting, tell }: RescueRun): Promise<void> {
  const old = await oldBucket(api, past);
  try {
    if (old && old.policy !== 'Retain') await switchToRetain(api, old);
    if (old) {
      tell(`${show(old)} is Retain now.`);
      return;
    }
  } catch (error) {
    if (!hasStatus(error, 404)) throw error;
  }
  if (past.origin !== 'object' || !past.old || past.old.policy === 'Retain') return;
  const { words } = past.old.type;
  throw new RescueRefused(
    `${show(past.old)} went before it could be switched to Retain, so its ${words.bucket} may be gone. Finish only if it is not. ${past.adopter.tooLate?.(setting.policy) ?? ''}`.trim(),
  );
}

/** The bucket goes first, since the guard holds its claim until then. */
export async function letGo(past: Past, run: RescueRun): Promise<void> {
  const { adopter } = past;
  const { releaseAfterMs } = adopter;
  const why = (old: Bucket | Claim): Remedy[] => adopter.whyWaiting?.(old) ?? [];
  const patience = releaseAfterMs && Math.min(releaseAfterMs, run.timeoutMs / 2);
  await untilGone(() => oldBucket(run.api, past), why, run, patience);
  const goingClaim = async (): Promise<Claim | undefined> => {
    const claim = await oldClaim(run.api, past);
    // While a bucket object of that name exists, the claim is taking it along, and must not be hurried.
    return claim?.terminating && !(await current(run.api, claim.bucket)) ? claim : undefined;
  };
  await untilGone(goingClaim, why, run, patience && 0);
}

export async function untilGone<Old extends Resource>(
  read: () => Promise<Old | undefined>,
  why: (old: Old) => Remedy[],
  run: RescueRun,
  releaseAfterMs = Infinity,
): Promise<void> {
  const started = run.waitingSince ?? Date.now();
  let [reports, nextReport, failures] = [0, 0, [] as Remedy[]];
  for (let old = await read(); old; old = await read()) {
    const waited = Date.now() - started;
    const holders = old.finalizers.length > 0 ? `, held by ${quoted(old.finalizers.join(', '))}` : '';
    if (waited > run.timeoutMs)
      throw new RescueRefused(
        `${show(old)} is still there after ${formatDuration(waited)}${holders}`,
        ...failures,
        ...why(old),
      );
    if (waited >= releaseAfterMs && old.terminating && guardedFinalizers(old).length > 0)
      failures = await release(old, run);
    else if (waited >= nextReport) {
      run.tell(
        `Waiting for it to go (${formatDuration(waited)}): ${show(old)}${holders}`,
        ++reports === 2 ? why(old) : [],
      );
      nextReport = waited + PROGRESS_MS;
    }
    await sleep(POLL_MS);
  }
}

/** Waits for the garbage collector to take what an earlier object of the part's name owned. Not everyone may look. */
export async function untilVacated(part: Part, { api, timeoutMs }: RescueRun): Promise<void> {
  const started = Date.now();
  for (const { apiVersion, kind, plural } of part.kind.owns ?? []) {
    const isLeft = async (): Promise<boolean> => {
      const left = await api.find(apiPath(apiVersion, plural, part)).catch((error: unknown) => {
        if (!hasStatus(error, 403)) throw error;
      });
      return listAt(left, 'metadata', 'ownerReferences').some(
        (owner) => at(owner, 'kind') === part.kind.kind,
      );
    };
    while (await isLeft()) {
      if (Date.now() - started > Math.min(timeoutMs, COLLECTOR_MS))
        throw new RescueRefused(
          `the old ${kind} ${showName(refKey(part))} is still there, and the new ${part.kind.kind} would get it`,
          remedy(
            'To see the finalizer that holds it:',
            kubectlCommand('-n', part.namespace, 'describe', plural, part.name),
          ),
        );
      await sleep(POLL_MS);
    }
  }
}

/** Removes the guarded finalizers. Resolves to what went wrong. */
export async function release(old: Resource, { api, tell }: RescueRun): Promise<Remedy[]> {
  const others = old.finalizers.filter((finalizer) => !old.type.finalizers.includes(finalizer));
  try {
    await setFinalizers(api, old, others);
    tell(`Released it, since its controller had not: ${show(old)}`);
    return [];
  } catch (error) {
    // A conflict passes, and so does a refusal by a guard that has not yet seen the bucket go.
    if (!(error instanceof ApiError)) throw error;
    return [remedy(`Releasing ${show(old)} failed: ${quoted(error.message)}`)];
  }
}
