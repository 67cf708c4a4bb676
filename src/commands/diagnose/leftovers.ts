// Finding Leftovers, and the next step for each.
import { hasStatus, type KubeApi } from '../../cluster/api.js';
import { mapLimited } from '../../cluster/limit.js';
import { storageEnding } from '../../impact/storage.js';
import { consult, type ClusterView } from '../../inventory/view.js';
import type { Adopter } from '../../model/adopter.js';
import { bucketKeyOf } from '../../model/bucket-key.js';
import { UserError } from '../../model/errors.js';
import { bucketIdOf, refKey, type Bucket, type Named, type Ref } from '../../model/objects.js';
import { guardCommand, kubectlCommand, remedy, type Remedy } from '../../model/remedy.js';
import { absenceOf } from '../../model/view.js';
import { REALLY_DELETE } from '../../policy/advice/keep.js';
import { saveDataRemedies } from '../../policy/advice/storage.js';
import { adopterOf, providerOf } from '../../providers/index.js';
import { namespaceOf, type Leftover } from '../../records/leftover.js';
import { listLeftovers } from '../../records/list.js';
import { bucketKeyIn, typeOf } from '../../records/subject.js';
import { show } from '../../text/line.js';
import { rescuedBucket, rescueObstacle } from '../rescue/obstacles.js';
import type { Connection } from '../connection.js';

const RESOURCE = 'leftovers.bucket-guard.internal';
// Each trial is a dry run through every webhook.
const TRIED = 100;

export interface Advised extends Leftover {
  nextStep: string;
  remedies: Remedy[];
  /** Its data has an object again, so only the record is left to delete. */
  isSettled?: boolean;
  /** Set if its storage is going or has gone. */
  storage?: 'going' | 'volumesKept' | 'gone';
}

/** Newest first. An error says how to get at them. */
export async function requireLeftovers(api: KubeApi): Promise<Leftover[]> {
  const found = await listLeftovers(api).catch((error: unknown) => {
    if (!hasStatus(error, 403)) throw error;
    throw new UserError(
      `${error.message}. Leftovers are cluster-scoped, so listing them takes a ClusterRole`,
    );
  });
  if (found) return found;
  throw new UserError(
    `the CRD ${RESOURCE} is not installed, so nothing is recorded. Install or upgrade the guard`,
  );
}

/** Whether the record is of this object, or of one that was under it. */
export function concerns(leftover: Leftover, target: Named, anyNamespace: boolean): boolean {
  const { object, claim, cluster } = leftover.spec;
  const is = (ref: Partial<Ref> | undefined): boolean =>
    ref?.name === target.name && (anyNamespace || (ref.namespace ?? '') === target.namespace);
  switch (target.type.role) {
    case 'namespace':
      return namespaceOf(leftover) === target.name;
    case 'claim':
      return is(claim);
    case 'cluster':
      return is(cluster);
    default:
      return object.kind === target.type.kind && is(object);
  }
}

interface LeftoverStep extends Pick<Advised, 'nextStep' | 'remedies' | 'isSettled' | 'storage'> {
  /** Set if the step is a rescue whose destination is known, so that it can be tried. */
  rescue?: { to?: Ref };
}

export async function advise(leftovers: Leftover[], connection: Connection): Promise<Advised[]> {
  const advised = await consult(connection.setting.source, (view) =>
    leftovers.map((leftover) => ({ ...leftover, ...stepFor(leftover, view, connection) })),
  );
  const untried = advised.filter(({ rescue }) => rescue).slice(0, TRIED);
  await mapLimited(untried, async (item) => {
    const obstacle = await rescueObstacle({ leftover: item.name }, connection, item.rescue?.to);
    if (!obstacle) return;
    item.nextStep = obstacle.needsRights
      ? 'have someone with more rights rescue it'
      : 'mend what stops its rescue';
    item.remedies = obstacle.remedies;
  });
  for (const { phase, spec, remedies, storage } of advised)
    if (phase !== 'Adopted' && !storage && spec.bucketId && spec.keyId === undefined)
      remedies.push(REALLY_DELETE);
  return advised;
}

/** The object that a rescue would create, if the record holds enough for one. */
function destinationIn(leftover: Leftover): Bucket | undefined {
  const { bucketId, manifest } = leftover.spec;
  const isWhole = typeOf(leftover)?.role === 'bucket' && bucketId && manifest;
  return isWhole ? rescuedBucket(leftover) : undefined;
}

const forget = ({ name }: Leftover, say: string): Remedy =>
  remedy(say, kubectlCommand('delete', RESOURCE, name));

function stepFor(leftover: Leftover, view: ClusterView, connection: Connection): LeftoverStep {
  const { keyId, bucketId } = leftover.spec;
  const adopter = adopterOf(typeOf(leftover));
  const destination = adopter && destinationIn(leftover);
  const caution = destination && adopter.caution?.(destination, connection.setting.policy);
  const cautions = caution ? [{ say: caution, run: [] }] : [];
  if (leftover.phase === 'Adopted') {
    const unfinished = destination && unfinishedStep(leftover, destination, view);
    const remedies = [...cautions, forget(leftover, 'Another object took it over. To delete the record:')];
    return unfinished ?? { nextStep: 'delete the record', remedies, isSettled: true };
  }
  if (!adopter) {
    const say = 'This version does not know its API. Use the release that recorded it.';
    return { nextStep: 'use a later release', remedies: [{ say, run: [] }] };
  }
  if (keyId !== undefined) {
    const remedies = [adopter.revokeRemedy(keyId), forget(leftover, 'Then delete the record:')];
    return { nextStep: 'revoke the key, and delete the record', remedies };
  }
  const lost = lostStorageStep(leftover, adopter, view);
  if (lost) return { ...lost, remedies: [...lost.remedies, ...cautions] };
  if (!destination)
    return { nextStep: 'look for it in the storage', remedies: [adopter.findRemedy(bucketId ?? '')] };
  const step = rescueStep(leftover, destination, view);
  return { ...step, remedies: [...step.remedies, ...cautions] };
}

/** Undefined while its storage cluster is there to stay. */
function lostStorageStep(leftover: Leftover, adopter: Adopter, view: ClusterView): LeftoverStep | undefined {
  const { cluster, bucketId = '' } = leftover.spec;
  const type = providerOf(typeOf(leftover))?.types.find((one) => one.role === 'cluster');
  if (!type || !cluster?.name) return undefined;
  const named = { ...cluster, type };
  const { value: ending, stale } = view.aside(() => storageEnding(named, view));
  const absence = absenceOf(() => view.get(named), view);
  if (ending?.fate === 'destroyed')
    return {
      storage: 'going',
      nextStep: 'its storage is going: save its volumes',
      remedies: saveDataRemedies(ending),
    };
  if (ending && absence === 'gone') {
    const gone = remedy(`${show(ending)} has gone, but its PVCs remain.`);
    return {
      storage: 'volumesKept',
      nextStep: 'its cluster has gone: reuse its PVCs',
      remedies: [gone, type.words.reuse(ending)],
    };
  }
  if (!absence) return undefined;
  const absent = `${show(named)} is ${absence}, and nothing can adopt the bucket until it is back.`;
  const find = adopter.findRemedy(bucketId);
  if (absence !== 'gone' || stale)
    return { nextStep: `bring ${show(named)} back first`, remedies: [remedy(absent), find] };
  const noVolumes =
    'Its storage has gone too: it has no PVC left. The data survives only where that cluster was a handle or one site of several, on a PersistentVolume with Retain, or on a volume of your own.';
  return {
    storage: 'gone',
    nextStep: 'see whether its data survives elsewhere, or delete the record',
    remedies: [
      remedy(`${absent} ${noVolumes}`),
      find,
      forget(leftover, 'If the data is lost, delete the record:'),
    ],
  };
}

/** A rescue that was cut short between the bucket and its claim. */
function unfinishedStep(
  leftover: Leftover,
  destination: Bucket,
  view: ClusterView,
): LeftoverStep | undefined {
  const bucket = destination.claim && view.get(destination);
  const claim = bucket && bucketKeyOf(bucket) === bucketKeyIn(leftover) ? bucket.claim : undefined;
  if (!claim?.name || claim.uid !== '' || absenceOf(() => view.get(claim), view) !== 'gone') return undefined;
  const run = [guardCommand('rescue', `leftover/${leftover.name}`, '--to', refKey(claim))];
  return {
    nextStep: 'finish its rescue',
    remedies: [{ say: `${show(destination)} has it again, but has no claim yet. To create that:`, run }],
  };
}

/** Whether the name that `--to` would change now stands for other data. */
function isNameTaken(destination: Bucket, oldName: string, view: ClusterView): boolean {
  if (destination.claim) {
    const claim = view.get(destination.claim);
    return claim !== undefined && !['', oldName, destination.name].includes(claim.bucket.name);
  }
  const successor = view.get(destination);
  return successor !== undefined && !['', destination.adoptedId].includes(bucketIdOf(successor));
}

function rescueStep(leftover: Leftover, destination: Bucket, view: ClusterView): LeftoverStep {
  const { namespace, name } = destination.claim ?? destination;
  const rescue = (nextStep: string, say: string, to?: string): LeftoverStep => {
    const flag = to === undefined ? [] : ['--to', to];
    return {
      nextStep,
      remedies: [{ say, run: [guardCommand('rescue', `leftover/${leftover.name}`, ...flag)] }],
    };
  };
  const absence = namespace !== '' && absenceOf(() => view.namespace(namespace), view);
  if (absence) {
    const say = `Its namespace is ${absence}. To use the bucket again, put another in place of NAMESPACE:`;
    const step = rescue(
      'rescue it with --to another namespace, or bring its namespace back',
      say,
      `NAMESPACE/${name}`,
    );
    const undo = guardCommand('rescue', `namespace/${namespace}`);
    return { ...step, remedies: [...step.remedies, remedy('Or, to bring back its namespace first:', undo)] };
  }
  if (isNameTaken(destination, leftover.spec.object.name, view)) {
    const say = 'Another bucket has its name now. To use it again under a new one:';
    const to = { namespace, name: `${name.slice(0, 240)}-rescued` };
    return { ...rescue('rescue it with --to another name', say, refKey(to)), rescue: { to } };
  }
  return { ...rescue('rescue it', 'To use the bucket again:'), rescue: {} };
}
