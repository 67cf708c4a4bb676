// The only sign that a COSI v1alpha1 driver has refused to delete a bucket.
import type { ClusterReader } from '../../../model/diagnostics.js';
import { textAt, type Json } from '../../../model/json.js';
import type { Bucket } from '../../../model/objects.js';
import { remedy, type Remedy } from '../../../model/remedy.js';
import { quoteError } from '../../../text/quote.js';

const REASON = 'FailedDeleteBucket';
// Where the Events of an object with no namespace go.
const NAMESPACE = 'default';

const lastSeen = (event: Json): string =>
  textAt(event, 'series', 'lastObservedTime') ||
  textAt(event, 'lastTimestamp') ||
  textAt(event, 'eventTime') ||
  textAt(event, 'metadata', 'creationTimestamp');

export async function failedDelete(
  { name, uid }: Bucket,
  isBlocked: boolean,
  reader: ClusterReader,
): Promise<Remedy[]> {
  const events: Json[] = [];
  const failure = await reader.each('v1', 'events', (event) => events.push(event), {
    namespace: NAMESPACE,
    fieldSelector: `reason=${REASON},involvedObject.kind=Bucket,involvedObject.name=${name}`,
  });
  const [latest] = events
    .filter((event) => ['', uid].includes(textAt(event, 'involvedObject', 'uid')))
    .sort((a, b) => lastSeen(b).localeCompare(lastSeen(a)));
  if (latest)
    return [
      remedy(
        `The Event ${REASON}, last seen at ${lastSeen(latest)}, says: ${quoteError(textAt(latest, 'message'))}`,
      ),
    ];
  const none = `There is no ${REASON} Event for it in the namespace ${NAMESPACE}. Its sidecar may be stopped, or the Event may have expired.`;
  return isBlocked
    ? [remedy(failure ? `Its ${REASON} Event could not be read: ${quoteError(failure)}` : none)]
    : [];
}
