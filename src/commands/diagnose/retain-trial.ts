// Whether "switch it to Retain" would work, found out by a dry run of that very patch.
import { ApiError, type KubeApi } from '../../cluster/api.js';
import { mapLimited } from '../../cluster/limit.js';
import { typePath } from '../../cluster/paths.js';
import type { Terminating } from '../../impact/terminating.js';
import { objectKey, type Bucket, type Guarded } from '../../model/objects.js';
import type { Remedy } from '../../model/remedy.js';
import type { Setting } from '../../policy/request.js';
import { missingGrantRemedies } from '../../providers/garage/refusals.js';
import { showName } from '../../text/printable.js';
import { deadWebhookIn, reviveRemedies } from './dead-webhooks.js';
import { isGoing } from './presence.js';
import { quoteError } from './quote.js';

export interface RetainObstacle {
  /** `lasting`: nothing mends it. */
  cause: 'grant' | 'lasting' | 'deadWebhook' | 'refusal';
  /** What has to happen first, in a few words. */
  step?: string;
  remedies: Remedy[];
  webhook?: string;
}

/** Whether the advice for this object is to switch it, and not another, to Retain. */
function isOfferedRetain(object: Guarded, { assessment }: Terminating): object is Bucket {
  return (
    object.role === 'bucket' &&
    object.policy === 'Delete' &&
    !assessment.recordOf &&
    !assessment.clusterUnreachable
  );
}

/** Someone who may not patch the bucket learns nothing. */
async function tryRetain(
  bucket: Bucket,
  api: KubeApi,
  setting: Setting,
): Promise<RetainObstacle | undefined> {
  const patch = { body: { spec: { deletionPolicy: 'Retain' } }, query: { dryRun: 'All' } };
  const error: unknown = await api
    .call('PATCH', typePath(bucket.type, bucket), patch)
    .catch((e: unknown) => e);
  if (!(error instanceof ApiError)) return undefined;

  const webhook = deadWebhookIn(error);
  if (webhook) {
    const remedies = await reviveRemedies(api, webhook);
    return { cause: 'deadWebhook', step: `bring the webhook ${webhook} back`, remedies, webhook };
  }
  if (!/denied (the )?request/.test(error.message)) return undefined;
  const refused = { say: `Retain is refused now: ${quoteError(error.message)}`, run: [] };
  const grant = missingGrantRemedies(error.message, bucket);
  if (!grant) return { cause: 'refusal', step: 'mend what refuses Retain', remedies: [refused] };
  const home = bucket.cluster?.namespace ?? '';
  if (!(await isGoing(home, setting)))
    return { cause: 'grant', step: 'create the missing GarageReferenceGrant', remedies: [refused, ...grant] };
  const say = `No grant can be made while the namespace ${showName(home)} is terminating or gone. Once the bucket is being deleted, its teardown can be forced, and a Leftover will track its data.`;
  return { cause: 'lasting', remedies: [refused, { say, run: [] }] };
}

/**
 * The obstacles, by object. A grant is for a namespace and a cluster, so one trial answers for all the buckets that
 * share those. A dead webhook may take its whole timeout to fail, so it is met only once for each kind.
 */
export async function retainObstacles(
  items: Terminating[],
  api: KubeApi,
  setting: Setting,
): Promise<Map<Guarded, RetainObstacle>> {
  const groups = new Map<string, [Bucket, ...Bucket[]]>();
  for (const item of items) {
    const { object } = item;
    if (!isOfferedRetain(object, item)) continue;
    const key = `${object.namespace} ${object.cluster ? objectKey(object.cluster) : object.type.kind}`;
    const group = groups.get(key);
    if (group) group.push(object);
    else groups.set(key, [object]);
  }

  const found = new Map<Guarded, RetainObstacle>();
  const dead = new Map<Bucket['type'], RetainObstacle>();
  const tryGroup = async ([first, ...rest]: [Bucket, ...Bucket[]]): Promise<void> => {
    const obstacle = dead.get(first.type) ?? (await tryRetain(first, api, setting));
    if (!obstacle) return;
    if (obstacle.cause === 'deadWebhook') dead.set(first.type, obstacle);
    found.set(first, obstacle);
    for (const bucket of rest) {
      // Another policy may refuse one object and not its neighbour.
      const own = obstacle.cause === 'refusal' ? await tryRetain(bucket, api, setting) : obstacle;
      if (own) found.set(bucket, own);
    }
  };
  await mapLimited(groups.values(), tryGroup);
  return found;
}
