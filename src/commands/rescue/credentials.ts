// Whether anything can still read the bucket that was rescued. Its keys often went with the same namespace.
import { hasStatus, type KubeApi } from '../../cluster/api.js';
import { apiPath } from '../../cluster/paths.js';
import { at, isUnset, type Json } from '../../model/json.js';
import { destinationOf, type Plan } from './plan.js';

/** Undefined if a live key opens it. */
export async function credentialsNote(plan: Plan, api: KubeApi): Promise<string | undefined> {
  const { keys, claims } = plan.adopter;
  if (!keys) return claims?.accessNote;
  const bucket = destinationOf(plan);
  const opens = (key: Json): boolean =>
    isUnset(at(key, 'metadata', 'deletionTimestamp')) && keys.opens(key, bucket, plan.manifest);
  const hasKey = async (namespace?: string): Promise<boolean | 'unknown'> => {
    try {
      for await (const page of api.pages(apiPath(keys.apiVersion, keys.plural, { namespace })))
        if (page.some(opens)) return true;
      return false;
    } catch (error) {
      return hasStatus(error, 404) ? false : 'unknown';
    }
  };
  const found = (await hasKey(bucket.namespace)) === true || (await hasKey());
  if (found === true) return undefined;
  const remedy = `the application needs new credentials: create a ${keys.kind} for this bucket, and give the application its Secret.`;
  return found === 'unknown'
    ? `Its keys could not be checked. If they have gone too, ${remedy}`
    : `No ${keys.kind} opens it. Unless its key was made by hand, ${remedy}`;
}
