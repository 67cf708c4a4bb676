// What the state of the cluster shows to be in a rescue's way, with what to do instead.
import { hasStatus } from '../../cluster/api.js';
import type { ClusterView } from '../../inventory/view.js';
import { spell } from '../../messages/commands.js';
import { bucketKeyOf } from '../../model/bucket-key.js';
import { bucketIdOf, homeNamespace, objectKey, type Bucket, type Named } from '../../model/objects.js';
import { guardedFinalizers } from '../../model/relations.js';
import { retainCommand } from '../../model/remedy.js';
import { adopterOf } from '../../providers/index.js';
import { NAMESPACE } from '../../providers/kubernetes.js';
import { show } from '../../text/line.js';
import { showName } from '../../text/printable.js';
import { ELSEWHERE, rescueCommand, type Subject } from './plan.js';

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
  return absence({ type: NAMESPACE, namespace: '', name }, view);
}

/** Why a terminating bucket cannot be let go and created again as `destination`. */
export function obstacleTo(bucket: Bucket, view: ClusterView, destination = bucket): string | undefined {
  const owner = bucket.recordOf && absence(bucket.recordOf, view) !== 'gone' ? bucket.recordOf : undefined;
  if (owner) {
    return `it is the shadow of ${show(owner)}, and COSI cannot re-adopt a bucket. To keep the data, switch that Bucket to Retain and delete it:\n${spell(retainCommand(owner))}\nOnce it has gone, re-adopt the data with Retain:\n${rescueCommand(owner)}`;
  }
  const { words } = bucket.type;
  const list = adopterOf(bucket.type)?.listing ?? words.storage;
  if (bucket.terminating && bucket.policy !== 'Retain' && guardedFinalizers(bucket).length === 0)
    return `${words.operator} is done with it, so its ${words.bucket} is probably gone. If ${list} still shows it: ${words.readopt}`;
  if (bucketIdOf(bucket) === '')
    return `it has no bucket ID. If ${list} shows its bucket: ${words.readopt} To keep the data, first run:\n${spell(retainCommand(bucket))}`;
  return clusterObstacle(destination, bucket, view, bucket) ?? namespaceObstacle(destination, bucket, view);
}

export function clusterObstacle(
  destination: Bucket,
  subject: Subject,
  view: ClusterView,
  old?: Bucket,
): string | undefined {
  const storage = destination.cluster;
  if (storage?.name === '')
    return `its cluster is not recorded. By hand, with the ID ${showName(bucketIdOf(destination))}: ${destination.type.words.readopt}`;
  const state = storage && absence(storage, view);
  if (!state) return undefined;
  const copy = view.get(storage)?.ownsStorage
    ? ` It owns its storage, which may go with it, so copy the data out over S3${old ? ' before Retain lets it go' : ' now'}.`
    : '';
  const retain =
    old && old.policy !== 'Retain'
      ? ` To keep the data, switch it to Retain:\n${spell(retainCommand(old))}\n`
      : ' ';
  return `${show(storage)} is ${state}.${copy}${retain}Once that cluster is back on the same storage, re-adopt the data with Retain:\n${rescueCommand(subject)}`;
}

export function namespaceObstacle(
  destination: Bucket,
  subject: Subject,
  view: ClusterView,
): string | undefined {
  const namespace = homeNamespace(destination);
  const state = namespace !== '' && namespaceAbsence(namespace, view);
  if (!state) return undefined;
  const create = state === 'gone' ? 'Create it, or re-adopt' : 'It accepts no new object, so re-adopt';
  return `its namespace is ${state} (${showName(namespace)}). ${create} the data with Retain in another namespace:\n${rescueCommand(subject, ELSEWHERE)}`;
}

/** Another object with the same bucket. Deleting either of two could delete the data of both. */
export function otherHolder(
  destination: Bucket,
  view: ClusterView,
  oldUid?: string,
): { holder?: Bucket; certain: boolean } {
  const { type, namespace } = destination;
  const all = unlessForbidden(view, () => view.list(type));
  const seen = all === 'forbidden' ? unlessForbidden(view, () => view.list(type, namespace)) : all;
  const holder = (seen === 'forbidden' ? [] : seen).find(
    (other) =>
      bucketKeyOf(other) === bucketKeyOf(destination) &&
      other.uid !== oldUid &&
      objectKey(other) !== objectKey(destination),
  );
  return { holder, certain: all !== 'forbidden' };
}
