// Finding the objects that belong to other objects, for one or for thousands.
import type { ClusterReader } from '../cluster/reader.js';
import type { Kind } from '../model/kinds.js';
import { refKey, type CosiBucket, type GarageBucket, type Ref, type ResourceOf } from '../model/objects.js';
import { isShadowOf } from '../model/relations.js';
import { SHADOW_SELECTOR, shadowName } from '../model/shadow.js';
import { serviceAccountNamespace } from '../model/users.js';
import type { Context } from './request.js';

// Up to here, asking for each object is cheaper than one pass over all of its kind in a large cluster.
const FEW = 64;

/** Those of the objects that exist, by refKey. */
export async function getAll<K extends Kind>(
  cluster: ClusterReader,
  kind: K,
  refs: Ref[],
): Promise<Map<string, ResourceOf<K>>> {
  const wanted = new Map(refs.filter((ref) => ref.name !== '').map((ref) => [refKey(ref), ref]));
  const found = new Map<string, ResourceOf<K>>();
  const keep = (object: ResourceOf<K> | undefined): void => {
    if (object && wanted.has(refKey(object))) found.set(refKey(object), object);
  };
  if (wanted.size <= FEW) {
    await Promise.all([...wanted.values()].map(async (ref) => keep(await cluster.get(kind, ref))));
    return found;
  }
  for await (const page of cluster.list(kind)) {
    page.forEach(keep);
    if (found.size === wanted.size) break;
  }
  return found;
}

/** The shadows whose count can be believed, by the name of their Bucket. */
export async function getShadows(
  buckets: CosiBucket[],
  context: Context,
): Promise<Map<string, GarageBucket>> {
  const wanted = new Map(buckets.filter((bucket) => bucket.bucketId !== '').map((b) => [b.name, b]));
  const found = new Map<string, GarageBucket>();
  const keep = (shadow: GarageBucket | undefined): void => {
    const bucket = wanted.get(shadow?.shadowOf ?? '');
    if (shadow && bucket && isShadowOf(shadow, bucket)) found.set(bucket.name, shadow);
  };
  if (wanted.size <= FEW) {
    await Promise.all([...wanted.values()].map(async (bucket) => keep(await guessShadow(bucket, context))));
  }
  const [missing, ...others] = [...wanted.keys()].filter((name) => !found.has(name));
  if (missing === undefined) return found;
  const filter = others.length === 0 ? { name: shadowName(missing) } : { labelSelector: SHADOW_SELECTOR };
  for await (const page of context.cluster.list('GarageBucket', filter)) {
    page.forEach(keep);
    if (found.size === wanted.size) break;
  }
  return found;
}

/** Nothing records the operator's COSI namespace, and searching all of them costs a pass over every bucket. */
async function guessShadow(
  bucket: CosiBucket,
  { cluster, policy }: Context,
): Promise<GarageBucket | undefined> {
  const name = shadowName(bucket.name);
  for (const namespace of new Set([
    ...policy.controllers.map(serviceAccountNamespace),
    bucket.clusterNamespace,
  ])) {
    const shadow = namespace ? await cluster.get('GarageBucket', { namespace, name }) : undefined;
    if (shadow && isShadowOf(shadow, bucket)) return shadow;
  }
  return undefined;
}

/** The look-up's result, or `fallback` if it takes longer. The look-up goes on. */
export function orAfter<T, F>(lookUp: Promise<T>, ms: number, fallback: F): Promise<T | F> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, ms, fallback);
    void lookUp.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
