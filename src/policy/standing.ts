// An object's state, with the look-ups that it depends on.
import { messageOf } from '../model/errors.js';
import {
  cosiBucketNamed,
  type BucketAccess,
  type CosiBucket,
  type GarageBucket,
  type Guarded,
  type Named,
} from '../model/objects.js';
import { holdsAccess, isCutOff } from '../model/relations.js';
import type { Usage } from '../model/report.js';
import { isBlocked, stateOf, type Stall, type State } from '../model/state.js';
import { getAll, getShadows, orAfter } from './lookups.js';
import type { Context } from './request.js';

interface Relatives {
  usage?: Usage;
  /** Set on a shadow, unless its Bucket is known to be gone. */
  ownerName?: string;
  /** The Bucket behind a shadow, or the first that holds an access, if it could be read. */
  owner?: CosiBucket;
  isHeld?: boolean;
  heldBy?: Named[];
  /** Why a look-up failed. The state is then the best guess from the object alone. */
  failure?: string;
}

export interface Standing extends Relatives {
  state: State;
  stall?: Stall;
  /** The operator would not notice if the bucket were emptied. */
  cutOff: boolean;
  heldBy: Named[];
}

// How long a verdict that is already certain waits for a look-up that only improves its wording.
const GLANCE_MS = 500;

/** `patient` is for a verdict that turns on the relatives themselves, and not on the state. */
export async function standingOf(object: Guarded, context: Context, patient = false): Promise<Standing> {
  const found = relativesOf(object, context, patient);
  const relatives = found instanceof Promise ? await found : found;
  const { state, stall } = stateOf(object, {
    isShadow: relatives.ownerName !== undefined,
    isHeld: relatives.isHeld === true,
    usage: relatives.usage,
    now: context.now,
    maxTeardownWait: context.policy.maxTeardownWait,
  });
  const { usage, ownerName, owner, isHeld, heldBy = [], failure } = relatives;
  return { state, stall, cutOff: isCutOff(object, owner), usage, ownerName, owner, isHeld, heldBy, failure };
}

function relativesOf(object: Guarded, context: Context, patient: boolean): Relatives | Promise<Relatives> {
  const alone = withoutCluster(object);
  const lookUp = lookUpFor(object, context)?.catch((error: unknown) => ({
    ...alone,
    failure: messageOf(error),
  }));
  if (!lookUp) return alone;
  return !patient && isBlocked(object, alone.usage) ? orAfter(lookUp, GLANCE_MS, alone) : lookUp;
}

function withoutCluster(object: Guarded): Relatives {
  if (object.kind === 'GarageBucket') return { usage: object.usage, ownerName: object.shadowOf };
  const { waitingFor } = object.report;
  if (object.kind === 'Bucket' || waitingFor === undefined) return {};
  // The name in the error is believed only if the access really uses that Bucket.
  const named = object.buckets.filter(({ name }) => name === waitingFor);
  const buckets = named.length > 0 ? named : object.buckets;
  return { isHeld: true, heldBy: buckets.map(({ name }) => cosiBucketNamed(name)) };
}

function lookUpFor(object: Guarded, context: Context): Promise<Relatives> | undefined {
  if (object.kind === 'BucketAccess') return holdersOf(object, context);
  if (object.kind === 'Bucket') {
    return object.terminating && object.policy === 'Delete' ? countOf(object, context) : undefined;
  }
  return object.shadowOf === undefined ? undefined : ownerOf(object, object.shadowOf, context);
}

async function ownerOf(shadow: GarageBucket, name: string, { cluster }: Context): Promise<Relatives> {
  const owner = await cluster.get('Bucket', cosiBucketNamed(name));
  return { usage: shadow.usage, owner, ownerName: owner?.name };
}

async function countOf(bucket: CosiBucket, context: Context): Promise<Relatives> {
  return { usage: (await getShadows([bucket], context)).get(bucket.name)?.usage };
}

async function holdersOf(access: BucketAccess, { cluster }: Context): Promise<Relatives> {
  const refs = access.buckets.map(({ name }) => cosiBucketNamed(name));
  // With no Bucket to read, this shows whether the cluster can be read at all, and so its error doubted.
  const { waitingFor } = access.report;
  if (refs.length === 0 && waitingFor !== undefined) await cluster.get('Bucket', cosiBucketNamed(waitingFor));
  const buckets = await getAll(cluster, 'Bucket', refs);
  const heldBy = refs.flatMap(({ name }) => buckets.get(name) ?? []).filter((b) => holdsAccess(b, access));
  return { isHeld: heldBy.length > 0, heldBy, owner: heldBy[0] };
}
