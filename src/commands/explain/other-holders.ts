// What holds a terminating namespace besides the objects that the guard knows.
import { ApiError, type KubeApi } from '../../cluster/api.js';
import { mapLimited } from '../../cluster/limit.js';
import { apiPath, typePath } from '../../cluster/paths.js';
import { listAt, textAt, type Json } from '../../model/json.js';
import type { Named } from '../../model/objects.js';
import { kubectlCommand, remedy } from '../../model/remedy.js';
import { resourceName } from '../../model/resource-type.js';
import { ALL_TYPES } from '../../providers/index.js';
import { showName } from '../../text/printable.js';
import { quoteError } from '../../text/quote.js';
import type { Section } from './advice.js';

const SHOWN = 5;
// The namespace controller writes "pods. has 2 resource instances" for the core group.
const REMAINING = /([a-z0-9][a-z0-9.-]{0,320}?)\.? has \d+ resource instances/g;

export async function otherHolders(namespace: Named, api: KubeApi): Promise<Section[]> {
  const stored = await api.find(typePath(namespace.type, namespace));
  const messages = (suffix: string): string[] =>
    listAt(stored, 'status', 'conditions')
      .filter(
        (condition) => textAt(condition, 'status') === 'True' && textAt(condition, 'type').endsWith(suffix),
      )
      .map((condition) => textAt(condition, 'message'));
  const known = new Set(ALL_TYPES.map(resourceName));
  const reported = [...messages('ContentRemaining').join().matchAll(REMAINING)]
    .map(([, resource = '']) => resource)
    .filter((resource) => !known.has(resource));
  const sections = await mapLimited(new Set(reported), async (resource) => {
    const list = await listSome(resource, namespace.name, api);
    const found = listAt(list, 'items').flatMap((item) => holderSection(item as Json, resource));
    const isWhole = list && textAt(list, 'metadata', 'continue') === '';
    const say = list ? 'To list them all:' : 'You could not list them. Someone who can should run:';
    const rest = remedy(say, kubectlCommand('-n', namespace.name, 'get', resource));
    return isWhole
      ? found
      : [...found, { title: `The namespace waits for ${list ? 'more ' : ''}${resource}.`, remedies: [rest] }];
  });
  const failures = messages('Failure').map((message) => remedy(quoteError(message)));
  return [
    ...sections.flat(),
    ...(failures.length > 0 ? [{ title: 'The namespace controller says:', remedies: failures }] : []),
  ];
}

/** Undefined if they cannot be listed. */
async function listSome(resource: string, namespace: string, api: KubeApi): Promise<Json | undefined> {
  const [plural = '', ...labels] = resource.split('.');
  try {
    // The group's preferred version need not serve this resource.
    const versions =
      labels.length > 0
        ? listAt(await api.find(`/apis/${labels.join('.')}`), 'versions')
        : [{ groupVersion: 'v1' }];
    // They may be Secrets, so no body is read.
    const options = { query: { limit: `${SHOWN}` }, metadataOnly: true };
    for (const version of versions) {
      const list = await api.find(apiPath(textAt(version, 'groupVersion'), plural, { namespace }), options);
      if (list) return list;
    }
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
  }
  return undefined;
}

function holderSection(item: Json, resource: string): Section[] {
  const [namespace, name] = [textAt(item, 'metadata', 'namespace'), textAt(item, 'metadata', 'name')];
  const finalizers = listAt(item, 'metadata', 'finalizers').map((finalizer) => showName(String(finalizer)));
  const say = `${finalizers.length > 0 ? `It waits for ${finalizers.join(', ')}. ` : ''}To see why it stays:`;
  const title = `${resource} ${namespace}/${showName(name)} holds the namespace:`;
  return [
    {
      title,
      remedies: [remedy(say, kubectlCommand('-n', namespace, 'describe', resource, name))],
    },
  ];
}
