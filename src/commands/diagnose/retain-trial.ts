// Whether "switch it to Retain" would work, found out by a dry run of that very patch.
import { ApiError, type KubeApi } from '../../cluster/api.js';
import { mapLimited } from '../../cluster/limit.js';
import { typePath } from '../../cluster/paths.js';
import { holderOf } from '../../model/holder.js';
import { withValue } from '../../model/json.js';
import { objectKey, type Bucket, type Named, type Resource } from '../../model/objects.js';
import { remedy, type Remedy } from '../../model/remedy.js';
import type { BucketType } from '../../model/resource-type.js';
import { withContext } from '../../policy/evaluate.js';
import { quoteError } from '../../text/quote.js';
import type { Connection } from '../connection.js';
import { deadWebhookIn, reviveRemedies } from './dead-webhooks.js';
import { diagnosticsOf } from './providers.js';

export interface RetainObstacle {
  /** `mendable`: its remedies clear it. `lasting`: nothing does. */
  cause: 'mendable' | 'lasting' | 'deadWebhook' | 'refusal';
  /** What has to happen first, in a few words. */
  step?: string;
  remedies: Remedy[];
}

/** Resolves to the error, if any. Someone who may not patch the bucket learns nothing. */
function tryRetain(api: KubeApi, bucket: Named<BucketType>): Promise<unknown> {
  const body = withValue({}, bucket.type.policy.path, 'Retain');
  return api.call('PATCH', typePath(bucket.type, bucket), { body, query: { dryRun: 'All' } }).then(
    () => undefined,
    (error: unknown) => error,
  );
}

async function obstacleOf(bucket: Bucket, { api, setting }: Connection): Promise<RetainObstacle | undefined> {
  const error = await tryRetain(api, bucket);
  const webhook = deadWebhookIn(error);
  if (webhook) {
    const down = remedy(`The webhook ${webhook} is down, and blocks every way out.`);
    const remedies = [down, ...(await reviveRemedies(api, webhook))];
    return { cause: 'deadWebhook', step: `bring the webhook ${webhook} back`, remedies };
  }
  if (!(error instanceof ApiError) || !/denied (the )?request/.test(error.message)) return undefined;
  const refused = remedy(`Retain is refused now: ${quoteError(error.message)}`);
  if (await withContext(setting, (context) => holderOf(bucket, context).clusterUnreachable))
    return { cause: 'lasting', remedies: [refused, RETAIN_IMPOSSIBLE] };
  const mend = diagnosticsOf(bucket.type)?.mendRefusal?.(error.message, bucket);
  return mend
    ? { cause: 'mendable', step: mend.step, remedies: [refused, ...mend.remedies] }
    : { cause: 'refusal', step: 'mend what refuses Retain', remedies: [refused] };
}

const RETAIN_IMPOSSIBLE = remedy(
  "Nothing mends that while its cluster's namespace is terminating or gone. Once the bucket is being deleted, its teardown can be forced, and a Leftover will track its data.",
);

/**
 * The obstacles, by object. One trial answers for all the buckets that share a namespace, a storage cluster and a
 * policy. A dead webhook may take its whole timeout to fail, so it is met only once for each kind.
 */
export async function retainObstacles(
  objects: Resource[],
  connection: Connection,
): Promise<Map<Resource, RetainObstacle>> {
  const groups = new Map<string, Bucket[]>();
  for (const bucket of objects) {
    if (bucket.role !== 'bucket' || bucket.recordOf) continue;
    const key = `${bucket.policy} ${bucket.namespace} ${bucket.cluster ? objectKey(bucket.cluster) : bucket.type.kind}`;
    if (!groups.get(key)?.push(bucket)) groups.set(key, [bucket]);
  }
  const found = new Map<Resource, RetainObstacle>();
  const dead = new Map<BucketType, RetainObstacle>();
  await mapLimited(groups.values(), async (group) => {
    let shared: RetainObstacle | undefined;
    for (const bucket of group) {
      const obstacle = shared ?? dead.get(bucket.type) ?? (await obstacleOf(bucket, connection));
      if (obstacle) found.set(bucket, obstacle);
      else if (bucket === group[0]) return;
      if (obstacle?.cause === 'deadWebhook') dead.set(bucket.type, obstacle);
      // Another admission policy may refuse one object and not its neighbour.
      if (obstacle?.cause !== 'refusal') shared = obstacle;
    }
  });
  return found;
}
