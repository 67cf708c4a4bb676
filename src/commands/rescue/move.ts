// `--to`: the same plan under another name, or how to move a bucket that is still live.
import { isDeepStrictEqual } from 'node:util';
import { ApiError, type KubeApi } from '../../cluster/api.js';
import { protectionsOf } from '../../impact/protections.js';
import { consult } from '../../inventory/view.js';
import { holderOf } from '../../model/holder.js';
import { at, recordAt } from '../../model/json.js';
import { withKeptMetadata } from '../../model/kept-metadata.js';
import { bucketIdOf, refKey, type Bucket, type Claim, type Ref } from '../../model/objects.js';
import { policyIn, type NamespacePolicy } from '../../model/policy.js';
import { deleteCommand, remedy, retainCommand, type Remedy } from '../../model/remedy.js';
import { approveRemedy } from '../../policy/advice/lift.js';
import { adopterOf } from '../../providers/index.js';
import { show } from '../../text/line.js';
import { namespaceAbsence } from './hindrances.js';
import { planFrom, type RescuePlan } from './plan.js';
import { rescueCommand, RescueRefused, type Rescuer } from './refusal.js';
import { create, current, listAll } from './writes.js';

/** The labels and annotations by which Argo CD, Flux, Helm and kubectl know what is theirs to prune. */
const TRACKING =
  /^(argocd\.argoproj\.io\/(instance|tracking-id|installation-id)|app\.kubernetes\.io\/instance|[a-z]+\.(toolkit\.fluxcd|fluxcd\.controlplane)\.io\/(name|namespace)|meta\.helm\.sh\/.*|applyset\.kubernetes\.io\/part-of|kubectl\.kubernetes\.io\/last-applied-configuration)$/;

const isTrackingMark = (key: string, value: unknown): boolean =>
  TRACKING.test(key) || (key === 'app.kubernetes.io/managed-by' && value === 'Helm');

export async function moved(plan: RescuePlan, home: Ref, api: KubeApi): Promise<RescuePlan> {
  if (refKey(home) === refKey(plan.home)) return plan;
  if (plan.origin === 'collision')
    throw new RescueRefused('it exists, and is mended where it is. Leave out --to');
  const { adoptedId: bucketId, driver } = plan.bucket;
  const manifests = plan.parts.map(({ manifest }) => withKeptMetadata(manifest, isTrackingMark));
  const notes = [...plan.notes];
  if (plan.parts.some(({ manifest }, index) => !isDeepStrictEqual(manifest, manifests[index])))
    notes.push(
      "The old pipeline's tracking labels and annotations are left out, or it would prune the new object.",
    );
  const namesake = await current(api, plan.bucket).catch(() => undefined);
  const successor = namesake && bucketIdOf(namesake) !== bucketId ? namesake : undefined;
  const found = await listAll(api, plan.adopter.reads);
  const next = planFrom(
    { ...plan, owners: {}, notes },
    { bucketId, home, manifests, found, successor, driver },
  );
  const changed = Object.entries(recordAt(next.home.manifest, 'spec'))
    .filter(
      ([field, value]) =>
        value !== undefined && !isDeepStrictEqual(value, at(plan.home.manifest, 'spec', field)),
    )
    .map(([field]) => field);
  return { ...next, pinned: [...next.pinned, ...changed] };
}

const protectsAlike = (one: NamespacePolicy, other: NamespacePolicy): boolean =>
  (['mode', 'protectByDefault', 'unprotect'] as const).every((key) => one[key] === other[key]);

const OTHER_SETTINGS = remedy(
  'The policy has other settings for the new namespace, so the bucket may be less protected there.',
);

/** What the new object would lack. It is found out now, while the old object still serves the application. */
async function preparations(plan: RescuePlan, { api, setting }: Rescuer): Promise<Remedy[]> {
  const { namespace } = plan.home;
  if ((await consult(setting.source, (view) => namespaceAbsence(namespace, view))) === 'gone') {
    const say = 'Create the new namespace. Running this again then shows what else it needs:';
    const manifest = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } };
    return [remedy(say, { do: 'apply', manifest })];
  }
  const answer = await create(api, plan.home, true).catch((error: unknown) => error);
  return (answer instanceof ApiError ? plan.adopter.remedies?.(answer.message, plan.bucket) : []) ?? [];
}

/** `rescue` does not delete a live bucket itself: its pipeline would create it again. */
export async function howToMove(
  named: Bucket,
  namedClaim: Claim | undefined,
  plan: RescuePlan,
  rescuer: Rescuer,
): Promise<RescueRefused> {
  const [{ source, policy }, to] = [rescuer.setting, plan.home];
  const { bucket, claim, protections } = await consult(source, (view) => {
    const holder = holderOf(named, { view, policy });
    const kept = { ...holder.primary, policy: 'Retain' };
    return {
      bucket: holder.primary,
      claim: namedClaim ?? holder.claim,
      protections: protectionsOf(kept, { view, policy }),
    };
  });
  const [first] = protections;
  // An approval leaves the label in place, so that the new object is protected from the start.
  const approve =
    first &&
    approveRemedy(
      protections.map(({ object }) => object),
      first.local,
      'It is protected. To let it be deleted',
    );
  // Where Retain keeps the bucket object when its claim goes, that has to be deleted too.
  const deleted = claim && adopterOf(claim.type)?.claimType ? [claim] : [claim ?? [], bucket].flat();
  return new RescueRefused(
    `it is not being deleted. To move ${show(claim ?? bucket)}, first suspend any pipeline that manages it, or that would create it again`,
    ...(first && !protectsAlike(first.local, policyIn(policy, to.namespace)) ? [OTHER_SETTINGS] : []),
    ...(await preparations(plan, rescuer)),
    ...(bucket.policy === 'Retain'
      ? []
      : [remedy('Switch it to Retain, so that its data stays:', retainCommand(bucket))]),
    ...(approve ? [approve] : []),
    remedy('Delete it. Its keys may stop working until the move is finished:', ...deleted.map(deleteCommand)),
    remedy(
      'Once it has gone, give the data its new object:',
      rescueCommand(claim ?? bucket, ['--to', refKey(to)]),
    ),
  );
}
