// Helping along what would hold a deleted namespace for ever, once its data is safe.
import { mapLimited } from '../../../cluster/limit.js';
import { protectionsOf } from '../../../impact/protections.js';
import { ListedSource } from '../../../inventory/listed.js';
import { consultOrFail } from '../../../inventory/view.js';
import { holderOf } from '../../../model/holder.js';
import { APPROVAL_ANNOTATIONS } from '../../../model/names.js';
import type { Bucket, Resource } from '../../../model/objects.js';
import { guardedFinalizers } from '../../../model/relations.js';
import { remedy, type Remedy } from '../../../model/remedy.js';
import { show } from '../../../text/line.js';
import { letGo, oldBucket, release, untilGone, type RescueRun } from '../let-go.js';
import type { Past } from '../plan.js';
import type { Rescuer } from '../refusal.js';
import { current, patch, remove } from '../writes.js';

/** A source keeps what it has listed. */
export function afresh<Run extends Rescuer>(run: Run): Run {
  return { ...run, setting: { ...run.setting, source: new ListedSource(run.api) } };
}

/** The parts of the old holder whose protection refuses their deletion, even with Retain and by a controller. */
export async function protectedParts(past: Past, { api, setting }: Rescuer): Promise<Resource[]> {
  const old = await oldBucket(api, past);
  if (!old || old.terminating) return [];
  const protections = await consultOrFail(setting.source, (view) =>
    protectionsOf({ ...old, policy: 'Retain' }, { view, policy: setting.policy }),
  );
  return protections.map(({ object }) => object);
}

/** The guard judges the approval like any other. It lapses, and the new object has the label without it. */
export async function approveIfProtected(past: Past, run: RescueRun): Promise<void> {
  for (const object of await protectedParts(past, afresh(run))) {
    // Only a reason that differs renews an approval.
    const why = `bucket-guard rescue at ${new Date().toISOString()}: it is Retain, and will be created again`;
    await patch(run.api, object, { metadata: { annotations: { [APPROVAL_ANNOTATIONS.why]: why } } });
    run.tell(`Approved the deletion of the protected ${show(object)}.`);
  }
}

/** Some APIs keep a Retain bucket's object when its claim goes, and then cannot bind it again. */
export async function seeOff(past: Past, run: RescueRun): Promise<void> {
  const { api } = run;
  const seen = await oldBucket(api, past);
  if (!seen) return letGo(past, run);
  const { policy, source } = run.setting;
  const record = await consultOrFail(source, (view) => holderOf(seen, { view, policy }).record);
  const undeleted = async (): Promise<Bucket | undefined> => {
    const old = await oldBucket(api, past);
    if (!old || old.terminating) return undefined;
    const claim = await current(api, old.claim);
    if (old.claim && old.policy === 'Retain' && !claim?.terminating && claim?.bucket.name !== old.name)
      await remove(api, old);
    return old;
  };
  await untilGone(undeleted, (old) => past.adopter.whyWaiting?.(old) ?? [], run);
  await letGo(past, run);
  // A controller's record of the bucket would count as another holder.
  await untilGone(
    () => current(api, record),
    (left) => [explainRemedy(left)],
    run,
  );
}

export const explainRemedy = (object: Resource): Remedy =>
  remedy('To see what holds it:', { do: 'guard', args: ['explain'], object });

/** Nothing else finishes these, and each holds the namespace. The guard records a key that may still work. */
export async function releaseOrphanedKeys(namespace: string, run: RescueRun): Promise<void> {
  const orphans = await consultOrFail(afresh(run).setting.source, (view) =>
    view.types
      .flatMap((type) => (type.role === 'access' && type.isOrphaned ? view.list(type, namespace) : []))
      .filter(
        (key) => key.terminating && guardedFinalizers(key).length > 0 && key.type.isOrphaned?.(key, view),
      ),
  );
  await mapLimited(orphans, (key) => release(key, run));
}
