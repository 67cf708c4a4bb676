// Protects the volumes that buckets stand on. When those go, neither a Blocked deletion nor Retain saves anything.
import type { VolumeLoss } from '../../impact/volumes.js';
import type { Resource } from '../../model/objects.js';
import { deleteCommand, remedy, type Remedy } from '../../model/remedy.js';
import { isStoragePart } from '../../model/resource-type.js';
import { isGarbageCollector } from '../../model/users.js';
import { line, listOf, type Line } from '../../text/line.js';
import { strictestOf } from '../advice/first-few.js';
import { liftRemedies } from '../advice/lift.js';
import { firstAtStake, retainVolumesRemedy } from '../advice/storage.js';
import { refuse, warn } from '../finding.js';
import type { Delete } from '../request.js';
import { atTheRoot, type Rule } from '../rule.js';

const isRefused = ({ isConfirmed, isDrained, data, local }: VolumeLoss): boolean =>
  !isConfirmed && !isDrained && data.length > 0 && local.storageLoss === 'deny';

export const dataLoss: Rule<Delete> = {
  id: 'DataWouldBeLost',
  // No request shows what stands on a volume, so this comes with every other delete.
  terms: () => undefined,
  judge: atTheRoot(({ root, volumeLosses }, { user, orphans }) => {
    // A finished drain ends with the garbage collector deleting both.
    if (isStoragePart(root) && isGarbageCollector(user)) return undefined;
    if (root.role === 'workload' && orphans) return undefined;
    const refused = strictestOf(volumeLosses.filter(isRefused), ({ local }) => local.mode);
    const undrained = volumeLosses.filter(({ isDrained }) => !isDrained);
    const losses = refused?.items ?? (undrained.length > 0 ? undrained : volumeLosses);
    const [first] = losses;
    if (!first) return undefined;
    const about = firstAtStake(losses.flatMap(({ data }) => data));
    const headline = headlineOf(
      root,
      first,
      about.items.length > 0 ? listOf(about.items, about.more) : line`buckets that are in no manifest here`,
    );
    if (!refused) return { ...warn('DataWouldBeLost', headline), about };
    const finding = refuse(
      'DataWouldBeLost',
      headline,
      stakeOf(root, first),
      remediesOf(root, first, losses),
    );
    return { ...finding, mode: refused.mode, about };
  }),
};

/** The list comes last, since that is what gets cut if a warning runs long. */
function headlineOf(root: Resource, { cluster, isDrained }: VolumeLoss, data: Line): Line {
  const whose = root.role === 'cluster' ? line`its volumes` : line`volumes of ${cluster}`;
  const what =
    root.role === 'volume' ? line`${root} is a volume of ${cluster}` : line`${root} takes ${whose} with it`;
  return isDrained
    ? line`${what}. With ${cluster.type.words.drains}, only the other sites keep the data of ${data}.`
    : line`${what}, where these may hold data: ${data}.`;
}

function stakeOf(root: Resource, { cluster }: VolumeLoss): string {
  const why = isStoragePart(root)
    ? ' The guard cannot see whether other disks have a copy.'
    : root.role === 'namespace'
      ? ''
      : ` The cluster has ${cluster.type.words.deletesVolumes}, or a StatefulSet of the cluster still has that policy.`;
  return `Neither a bucket's finalizer nor Retain saves data whose volumes go, and Kubernetes cannot undo that.${why}`;
}

function remediesOf(root: Resource, { local, approveOn }: VolumeLoss, losses: VolumeLoss[]): Remedy[] {
  const leftovers = firstAtStake(
    losses.flatMap(({ data }) => data).filter(({ role }) => role === 'leftover'),
  );
  const forget = remedy(
    "If a Leftover's bucket no longer exists, delete that record:",
    ...leftovers.items.map(deleteCommand),
  );
  return [
    retainVolumesRemedy(
      losses.flatMap(({ volumes }) => volumes),
      'To keep the disks whatever follows',
    ),
    remedy('To keep the buckets in use, copy their data elsewhere over S3 first.'),
    // On the root it confirms this one delete, where on the cluster it would confirm every later loss too.
    ...liftRemedies([{ object: root, approveOn, byDefault: true, local }], 'To confirm the loss'),
    ...(forget.run.length > 0 ? [forget] : []),
  ];
}
