// What the state of the cluster shows to be in a rescue's way, with what to do instead.
import { hasStatus } from '../../cluster/api.js';
import { otherHolders } from '../../impact/sharing.js';
import { storageEnding } from '../../impact/storage.js';
import { consult, type ClusterView } from '../../inventory/view.js';
import type { Adopter } from '../../model/adopter.js';
import { bucketKeyOf } from '../../model/bucket-key.js';
import { holderOf } from '../../model/holder.js';
import { bucketIdOf, homeNamespace, objectKey, type Bucket, type Named } from '../../model/objects.js';
import type { Policy } from '../../model/policy.js';
import { guardedFinalizers } from '../../model/relations.js';
import { remedy, retainCommand } from '../../model/remedy.js';
import type { World } from '../../model/view.js';
import { saveDataRemedies } from '../../policy/advice/storage.js';
import type { Setting } from '../../policy/request.js';
import { NAMESPACE } from '../../providers/kubernetes.js';
import { show } from '../../text/line.js';
import { showName } from '../../text/printable.js';
import type { RescuePlan } from './plan.js';
import { ELSEWHERE, rescueCommand, RescueRefused, type RescueSubject } from './refusal.js';

/** Someone who is confined to a namespace may be unable to read the rest. The data is safe all the same. */
function unlessForbidden<T>(view: ClusterView, read: () => T): T | 'forbidden' {
  const { value, stale } = view.checking(read);
  if (stale && !hasStatus(stale.cause, 403)) throw stale.cause;
  return stale ? 'forbidden' : value;
}

function absence(target: Named, view: ClusterView): 'gone' | 'terminating' | undefined {
  const found = unlessForbidden(view, () => view.get(target));
  if (found === undefined) return 'gone';
  return found !== 'forbidden' && found.terminating ? 'terminating' : undefined;
}

export function namespaceAbsence(name: string, view: ClusterView): 'gone' | 'terminating' | undefined {
  return name === '' ? undefined : absence({ type: NAMESPACE, namespace: '', name }, view);
}

/** Throws for a bucket that is going, and that can only come back as another kind. */
export async function checkAdoptable(
  bucket: Bucket,
  adopter: Adopter,
  { source, policy }: Setting,
): Promise<void> {
  const { why, owner } = await consult(source, (view) => {
    const holder = holderOf(bucket, { view, policy });
    return { why: adopter.cannotAdopt?.(holder), owner: holder.recordOf ?? bucket };
  });
  if (why === undefined) return;
  throw new RescueRefused(
    why,
    remedy(`To keep the data, switch ${show(owner)} to Retain, and delete it:`, retainCommand(owner)),
    remedy('Once both it and its claim have gone, re-adopt the data with Retain:', rescueCommand(owner)),
  );
}

/** Why an object that is going has no bucket to give back. */
export function lossOf(old: Bucket, { listing }: Adopter): RescueRefused | undefined {
  const { words } = old.type;
  if (old.terminating && old.policy !== 'Retain' && guardedFinalizers(old).length === 0)
    return new RescueRefused(
      `${words.operator} is done with it, so its ${words.bucket} is probably gone. If ${listing} still shows it: ${words.readopt}`,
    );
  if (bucketIdOf(old) !== '') return undefined;
  return new RescueRefused(
    `it has no bucket ID. If ${listing} shows its bucket: ${words.readopt}`,
    remedy('To keep the data, first run:', retainCommand(old)),
  );
}

export function storageHindrance(
  { cluster, type, adoptedId }: Bucket,
  subject: RescueSubject,
  view: ClusterView,
  old?: Bucket,
): RescueRefused | undefined {
  if (cluster?.name === '')
    return new RescueRefused(
      `its cluster is not recorded. By hand, with the ID ${showName(adoptedId)}: ${type.words.readopt}`,
    );
  const state = cluster && absence(cluster, view);
  if (!state) return undefined;
  const copy = view.get(cluster)?.ownsStorage
    ? `. It owns its storage, which may go with it, so copy the data out over S3 ${old ? 'before Retain lets it go' : 'now'}`
    : '';
  const ending = view.lastKnown(() => storageEnding(cluster, view));
  return new RescueRefused(
    `${show(cluster)} is ${state}${copy}`,
    ...(ending?.fate === 'destroyed' ? saveDataRemedies(ending) : []),
    ...(ending?.fate === 'kept' && state === 'gone' ? [ending.type.words.reuse(ending)] : []),
    ...(old && old.policy !== 'Retain'
      ? [remedy('To keep the data, switch it to Retain:', retainCommand(old))]
      : []),
    remedy(
      'Once that cluster is back on the same storage, re-adopt the data with Retain:',
      rescueCommand(subject),
    ),
  );
}

/** Retain saves nothing if the storage goes, and it would let go of the buckets that hold the storage up. */
export function storageGoing(
  namespace: Named,
  plans: RescuePlan[],
  view: ClusterView,
): RescueRefused | undefined {
  const inside = view.types.flatMap((type) =>
    type.role === 'cluster' ? view.list(type, namespace.name) : [],
  );
  const [ending] = [...inside, ...plans.flatMap(({ bucket }) => bucket.cluster ?? [])].flatMap(
    (cluster) => storageEnding(cluster, view) ?? [],
  );
  if (!ending) return undefined;
  const loss =
    ending.fate === 'destroyed'
      ? ' with its volumes, and Retain does not save the data from that'
      : ', and nothing will serve its buckets';
  return new RescueRefused(
    `the storage itself is going: ${show(ending)} is being deleted${loss}. Nothing was changed`,
    ...saveDataRemedies(ending).filter(({ run }) => run.length > 0),
    remedy('Copy the data out over S3 now. To see what can still be saved:', {
      do: 'guard',
      args: ['explain'],
      object: ending.namespace === namespace.name ? namespace : ending,
    }),
  );
}

export function namespaceHindrance(
  bucket: Bucket,
  subject: RescueSubject,
  view: ClusterView,
): RescueRefused | undefined {
  const name = homeNamespace(bucket);
  const state = namespaceAbsence(name, view);
  if (!state) return undefined;
  return new RescueRefused(
    `its namespace is ${state} (${showName(name)})`,
    remedy('To re-adopt the data with Retain in another namespace:', rescueCommand(subject, ELSEWHERE)),
    remedy(
      'Or to bring back the namespace with all its buckets:',
      rescueCommand({ type: NAMESPACE, namespace: '', name }),
    ),
  );
}

/** For an object that is still there, such as a restored copy. It is better refused now than once it has gone. */
export function sharingHindrance(
  old: Bucket,
  { bucket }: RescuePlan,
  world: World,
): RescueRefused | undefined {
  const other = world.view
    .lastKnown(() => otherHolders(holderOf(old, world), world))
    .find(({ object }) => objectKey(object) !== objectKey(bucket))?.object;
  if (!other) return undefined;
  return new RescueRefused(
    `${show(other)} has the same ${old.type.words.bucket}, and two objects must not share one`,
    ...(old.policy === 'Delete' ? [remedy(`To leave the data to ${show(other)}:`, retainCommand(old))] : []),
    remedy(
      `To bring this object back in its place, switch ${show(other)} to Retain and delete it, and run this again.`,
    ),
  );
}

/** Another object with the same bucket. Deleting either of two could delete the data of both. */
export function otherHolder(
  { bucket, old }: RescuePlan,
  view: ClusterView,
  policy: Policy,
): { holder?: Bucket; certain: boolean } {
  const all = unlessForbidden(view, () => view.list(bucket.type));
  const seen =
    all === 'forbidden' ? unlessForbidden(view, () => view.list(bucket.type, bucket.namespace)) : all;
  const holder = (seen === 'forbidden' ? [] : seen).find(
    (other) =>
      bucketKeyOf(other) === bucketKeyOf(bucket) &&
      other.uid !== old?.uid &&
      objectKey(other) !== objectKey(bucket) &&
      !other.report.fenced &&
      !holderOf(other, { view, policy }).isGuest,
  );
  return { holder, certain: all !== 'forbidden' };
}
