// Whether anything can still read the bucket that was rescued. Its keys often went with the same namespace.
import type { KubeApi } from '../../cluster/api.js';
import { at, isUnset, type Json } from '../../model/json.js';
import type { RescuePlan } from './plan.js';
import { listAll } from './writes.js';

/** Undefined if a live key opens it. */
export async function credentialsNote(
  { adopter, bucket, home }: RescuePlan,
  api: KubeApi,
): Promise<string | undefined> {
  const { keys } = adopter;
  if (typeof keys === 'string') return keys;
  const opens = (key: Json): boolean =>
    isUnset(at(key, 'metadata', 'deletionTimestamp')) && keys.opens(key, bucket, home.manifest);
  const hasKey = (namespace?: string): Promise<boolean | 'unknown'> =>
    listAll(api, keys, namespace).then(
      (all) => all.some(opens),
      () => 'unknown',
    );
  const found = (await hasKey(bucket.namespace)) === true || (await hasKey());
  if (found === true) return undefined;
  const remedy = `the application needs new credentials: create a ${keys.kind} for this bucket, and give the application its Secret.`;
  return found === 'unknown'
    ? `Its keys could not be checked. If they have gone too, ${remedy}`
    : `No ${keys.kind} opens it. Unless its key was made by hand, ${remedy}`;
}
