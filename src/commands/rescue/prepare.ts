// Works out which bucket is meant and what brings it back, before anything is changed.
import { isDeepStrictEqual } from 'node:util';
import { ApiError, type KubeApi } from '../../cluster/api.js';
import { typePath } from '../../cluster/paths.js';
import { spell } from '../../messages/commands.js';
import type { Adopter } from '../../model/adopter.js';
import { at, recordAt, type Json } from '../../model/json.js';
import { GUARD_NAME } from '../../model/names.js';
import { bucketIdOf, refKey, type Bucket, type Named, type Ref } from '../../model/objects.js';
import { readObject } from '../../model/read.js';
import { retainCommand } from '../../model/remedy.js';
import { isContainer } from '../../model/resource-type.js';
import type { Setting } from '../../policy/request.js';
import { adopterOf } from '../../providers/index.js';
import { show } from '../../text/line.js';
import {
  earlier,
  isReleased,
  leftoverNamed,
  leftoversOf,
  MAY_NOT_READ,
  planFromLeftover,
  planFromReleased,
} from './leftovers.js';
import {
  bound,
  destinationOf,
  quoted,
  rescueCommand,
  RescueRefused,
  withClaim,
  type Plan,
  type Subject,
} from './plan.js';
import { preflight } from './preflight.js';
import { planWithClaim, withOldClaim } from './prepare-claimed.js';
import { fileFor, findRecord } from './record.js';
import { fieldOwners } from './writes.js';

export interface Wishes {
  /** Where to look for a saved rescue, and to save one. Without it, none is looked for. */
  folder?: string;
  to?: Ref;
}

export async function prepareRescue(
  subject: Subject,
  api: KubeApi,
  setting: Setting,
  wishes: Wishes,
): Promise<Plan> {
  let adopter = 'leftover' in subject ? undefined : adopterOf(subject.type);
  try {
    const found =
      'leftover' in subject
        ? planFromLeftover(await leftoverNamed(subject.leftover, api))
        : await planFor(subject, api, setting, wishes);
    ({ adopter } = found);
    const whole = await withOldClaim(found, api);
    const plan = wishes.to ? moved(whole, wishes.to) : whole;
    plan.caution = adopter.claims?.caution(destinationOf(plan), setting.policy);
    return { ...plan, notes: [...plan.notes, ...(await preflight(plan, subject, api, setting))] };
  } catch (error) {
    throw adopter ? withRightsNeeded(error, adopter) : error;
  }
}

/** Rights in the claim's namespace are not enough, which a tenant would not guess. */
function withRightsNeeded(error: unknown, { type, claims }: Adopter): unknown {
  if (!claims || !(error instanceof ApiError) || error.status !== 403) return error;
  return new RescueRefused(
    `${quoted(error.message)}\nNothing was changed. A rescue reads, patches and creates both the cluster-scoped ${type.kind} and its claim. Ask a cluster admin to run this soon: the data is kept only once the ${type.kind} is Retain.`,
  );
}

function moved(plan: Plan, to: Ref): Plan {
  const destination = destinationOf(plan);
  if (plan.origin === 'collision' && refKey(to) !== refKey(destination))
    throw new RescueRefused('it exists, and is mended where it is. Leave out --to');
  const { manifest, notes } = plan.adopter.place(plan.manifest, to, {});
  const changed = Object.entries(recordAt(manifest, 'spec')).filter(
    ([key, value]) => !isDeepStrictEqual(value, at(plan.manifest, 'spec', key)),
  );
  const placed = { ...plan, manifest, pinned: Object.fromEntries(changed), notes: [...plan.notes, ...notes] };
  const past = plan.claim ?? { from: { namespace: '', name: '', bucketName: '' }, managedFields: [] };
  return withClaim(placed, past, plan.claim?.manifest);
}

async function planFor(target: Named, api: KubeApi, { policy }: Setting, wishes: Wishes): Promise<Plan> {
  const { type } = target;
  if (isContainer(type)) {
    throw new RescueRefused(
      `only buckets can be rescued, one at a time. To list those that are being deleted, and those that have gone:\n${GUARD_NAME} status -A\nkubectl get leftovers`,
    );
  }
  const adopter = adopterOf(type);
  if (!adopter?.claims || type.role === 'access') return planWithoutClaim(target, api, wishes);
  return planWithClaim(target, {
    api,
    adopter,
    claims: adopter.claims,
    coverage: policy,
    folder: wishes.folder,
  });
}

async function planWithoutClaim(target: Named, api: KubeApi, wishes: Wishes): Promise<Plan> {
  const { type } = target;
  const object =
    type.namespaced && target.namespace === '' ? undefined : await api.find(typePath(type, target));
  const adopter = adopterOf(type);
  if (adopter?.type !== type) {
    if (object) throw new RescueRefused(await whileItExists(target, object, api));
    return fromLeftovers(target, api);
  }
  const bucket = object && readObject(adopter.type, object);
  const own = bucket && fromObject(bucket, object, adopter, wishes);
  const plan =
    own ?? (wishes.folder === undefined ? undefined : findRecord(target, adopter, api.server, wishes.folder));
  if (plan) return plan;
  if (bucket?.bucketId && !wishes.to)
    throw new RescueRefused(`it is not being deleted${await earlier(target, api)}`);
  return fromLeftovers(target, api, bucket);
}

/** For an object that is being deleted, or that was created again and collides with its old bucket. */
function fromObject(
  bucket: Bucket,
  object: Json,
  adopter: Adopter,
  { folder = '.' }: Wishes,
): Plan | undefined {
  const manifest = adopter.type.adoption(bucket, object, undefined);
  if (bucket.terminating) {
    const managedFields = fieldOwners(object);
    const file = fileFor(bucket, folder);
    return {
      origin: 'terminating',
      adopter,
      bucketId: bucketIdOf(bucket),
      manifest,
      old: bucket,
      managedFields,
      file,
      notes: [],
    };
  }
  const bucketId =
    bucket.bucketId === '' && bucket.adoptedId === '' && adopter.collidesWith(bucket.report.lastError);
  if (!bucketId) return undefined;
  return {
    origin: 'collision',
    adopter,
    bucketId,
    manifest: bound(adopter, manifest, bucketId),
    managedFields: [],
    notes: [],
  };
}

/** Of a kind that cannot adopt, only what has gone can be rescued. */
async function whileItExists(target: Named, object: Json, api: KubeApi): Promise<string> {
  const found = readObject(target.type, object);
  if (found.role === 'access') return `it holds no data. Once it has gone, create a new ${target.type.kind}`;
  if (!found.terminating) return `it is not being deleted${await earlier(target, api)}`;
  const bucket = found.role === 'claim' ? found.bucket : (found as Bucket);
  if (bucket.name === '') return `it has no bucket${await earlier(target, api)}`;
  return `COSI cannot re-adopt a bucket. To keep the data, switch ${show(bucket)} to Retain:\n${spell(retainCommand(bucket))}\nOnce both it and its claim have gone, re-adopt the data with Retain:\n${rescueCommand(bucket)}`;
}

async function fromLeftovers(target: Named, api: KubeApi, live?: Bucket): Promise<Plan> {
  const all = await leftoversOf(target, api);
  if (live && !all?.some(isReleased)) throw new RescueRefused('it is not being deleted');
  const plan = planFromReleased(all ?? []);
  if (plan) return plan;
  const byManifest =
    adopterOf(target.type)?.type === target.type
      ? '. Or apply its old manifest again: that fails on its alias, and this command then mends it'
      : '';
  if (!all) throw new RescueRefused(`not found, and ${MAY_NOT_READ}${byManifest}`);
  throw new RescueRefused(
    `not found, and it has no Leftover. Check the name and -n${byManifest}. To list what was left behind:\nkubectl get leftovers`,
  );
}
