// The only sign that a COSI v1alpha1 driver has refused to delete a bucket.
import { ApiError, type KubeApi } from '../../../cluster/api.js';
import { apiPath } from '../../../cluster/paths.js';
import type { Terminating } from '../../../impact/terminating.js';
import { textAt, type Json } from '../../../model/json.js';
import type { Bucket } from '../../../model/objects.js';
import type { Remedy } from '../../../model/remedy.js';
import { quoteError } from '../quote.js';
import { isV1alpha1 } from './api.js';

const REASON = 'FailedDeleteBucket';
// Where the Events of an object with no namespace go.
const NAMESPACE = 'default';

const lastSeen = (event: Json): string =>
  textAt(event, 'series', 'lastObservedTime') ||
  textAt(event, 'lastTimestamp') ||
  textAt(event, 'eventTime') ||
  textAt(event, 'metadata', 'creationTimestamp');

async function latestFailure({ type, name, uid }: Bucket, api: KubeApi): Promise<Json | undefined> {
  const query = {
    fieldSelector: `reason=${REASON},involvedObject.kind=${type.kind},involvedObject.name=${name}`,
  };
  const events: Json[] = [];
  for await (const page of api.pages(apiPath('v1', 'events', { namespace: NAMESPACE }), { query }))
    events.push(...page);
  return events
    .filter((event) => ['', uid].includes(textAt(event, 'involvedObject', 'uid')))
    .sort((a, b) => lastSeen(a).localeCompare(lastSeen(b)))
    .at(-1);
}

export async function failedDelete({ object, assessment }: Terminating, api: KubeApi): Promise<Remedy[]> {
  if (object.role !== 'bucket' || !isV1alpha1(object.type) || !object.terminating) return [];
  const saying = (say: string): Remedy[] => [{ say, run: [] }];
  const isExpected = assessment.state === 'Blocked';
  try {
    const event = await latestFailure(object, api);
    if (event)
      return saying(
        `The Event ${REASON}, last seen at ${lastSeen(event)}, says: ${quoteError(textAt(event, 'message'))}`,
      );
    const none = `There is no ${REASON} Event for it in the namespace ${NAMESPACE}. Its sidecar may be stopped, or the Event may have expired.`;
    return isExpected ? saying(none) : [];
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return isExpected ? saying(`Its ${REASON} Event could not be read: ${quoteError(error.message)}`) : [];
  }
}
