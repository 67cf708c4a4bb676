// Waiting for an old object to go, and releasing it where nothing else may.
import { setTimeout as sleep } from 'node:timers/promises';
import { ApiError, type KubeApi } from '../../cluster/api.js';
import { UserError } from '../../model/errors.js';
import type { Bucket, Claim } from '../../model/objects.js';
import { guardedFinalizers } from '../../model/relations.js';
import { formatDuration } from '../../model/time.js';
import { show } from '../../text/line.js';
import { quoted } from './plan.js';
import { setFinalizers } from './writes.js';

export const POLL_MS = 250;

export interface Wait {
  timeoutMs: number;
  /** When to remove its guarded finalizers ourselves. */
  releaseAfterMs?: number;
  report: (object: Bucket | Claim, waited: number) => void;
}

/** Resolves to whether it had to be released. */
export async function letGo(
  api: KubeApi,
  read: () => Promise<Bucket | Claim | undefined>,
  { timeoutMs, releaseAfterMs = Infinity, report }: Wait,
): Promise<boolean> {
  const started = Date.now();
  let [released, refusal] = [false, ''];
  for (let old = await read(); old; old = await read()) {
    const waited = Date.now() - started;
    if (waited > timeoutMs) {
      const holders = quoted(old.finalizers.join(', '));
      throw new UserError(
        `${show(old)} is still there after ${formatDuration(waited)}, held by ${holders}${refusal}`,
      );
    }
    const guarded = guardedFinalizers(old);
    if (waited >= releaseAfterMs && guarded.length > 0) {
      const others = old.finalizers.filter((finalizer) => !guarded.includes(finalizer));
      try {
        await setFinalizers(api, old, others);
        [released, refusal] = [true, ''];
      } catch (error) {
        // A conflict passes, and so does a refusal by a guard that has not yet seen the bucket go.
        if (!(error instanceof ApiError)) throw error;
        refusal = `. Releasing it failed: ${quoted(error.message)}`;
      }
    } else report(old, waited);
    await sleep(POLL_MS);
  }
  return released;
}
