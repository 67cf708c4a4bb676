// What holds a terminating namespace besides the objects that the guard knows.
import { ApiError, type KubeApi } from '../../cluster/api.js';
import { apiPath, typePath } from '../../cluster/paths.js';
import { listAt, textAt, type Json } from '../../model/json.js';
import type { Named } from '../../model/objects.js';
import type { Remedy } from '../../model/remedy.js';
import { resourceName } from '../../model/resource-type.js';
import { GARAGE_KEYS, keyIdOf, revokeKeyRemedy, STRIPPED_KEY_WORKS } from '../../providers/garage/keys.js';
import { ALL_TYPES } from '../../providers/index.js';
import { shellWord, showName } from '../../text/printable.js';
import type { Section } from './advice.js';
import { quoteError } from './quote.js';

const SHOWN = 5;
// The namespace controller writes "pods. has 2 resource instances" for the core group.
const REMAINING = /([a-z0-9][a-z0-9.-]{0,320}?)\.? has \d+ resource instances/g;

export async function otherHolders(namespace: Named, api: KubeApi): Promise<Section[]> {
  const stored = await api.find(typePath(namespace.type, namespace));
  const conditions = listAt(stored, 'status', 'conditions').filter((c) => textAt(c, 'status') === 'True');
  const messages = (type: RegExp): string[] =>
    conditions.filter((c) => type.test(textAt(c, 'type'))).map((c) => textAt(c, 'message'));

  const known = new Set(ALL_TYPES.map(resourceName));
  const reported = [
    ...messages(/ContentRemaining$/)
      .join()
      .matchAll(REMAINING),
  ]
    .map(([, resource = '']) => resource)
    .filter((resource) => !known.has(resource));
  // The conditions lag, so keys are looked for whatever they say.
  const sections = await Promise.all(
    [...new Set([GARAGE_KEYS, ...reported])].map(async (resource) => {
      const list = await listSome(resource, namespace.name, api);
      if (list) return holdersIn(list, resource, namespace.name);
      if (!reported.includes(resource)) return [];
      const look = {
        say: 'You could not list them. Someone who can should run:',
        run: [`kubectl -n ${namespace.name} get ${resource}`],
      };
      return [{ title: `The namespace also waits for ${resource}:`, remedies: [look] }];
    }),
  );
  const failures = messages(/Failure$/).map((message) => ({ say: quoteError(message), run: [] }));
  const failed = failures.length > 0 ? [{ title: 'The namespace controller says:', remedies: failures }] : [];
  return [...sections.flat(), ...failed];
}

/** Undefined if they cannot be listed. */
async function listSome(resource: string, namespace: string, api: KubeApi): Promise<Json | undefined> {
  const [plural = '', ...labels] = resource.split('.');
  try {
    // The group's preferred version need not serve this resource.
    const versions =
      labels.length > 0
        ? listAt(await api.find(`/apis/${labels.join('.')}`), 'versions').map((v) =>
            textAt(v, 'groupVersion'),
          )
        : ['v1'];
    // Only a key's body is of use, and others may be Secrets.
    const options = { query: { limit: `${SHOWN}` }, metadataOnly: resource !== GARAGE_KEYS };
    for (const version of versions) {
      const list = await api.find(apiPath(version, plural, { namespace }), options);
      if (list) return list;
    }
    return undefined;
  } catch (error) {
    if (error instanceof ApiError) return undefined;
    throw error;
  }
}

function holdersIn(list: Json, resource: string, namespace: string): Section[] {
  const sections = listAt(list, 'items').flatMap((item) => {
    const finalizers = listAt(item, 'metadata', 'finalizers').map((name) => showName(String(name)));
    const name = showName(textAt(item, 'metadata', 'name'));
    const isKey = resource === GARAGE_KEYS;
    if (isKey && finalizers.length === 0) return [];
    const look: Remedy = {
      say: `${finalizers.length > 0 ? `It waits for ${finalizers.join(', ')}. ` : ''}To see why it stays:`,
      run: [`kubectl -n ${namespace} describe ${resource} ${shellWord(name)}`],
    };
    const revoke = isKey
      ? [{ say: STRIPPED_KEY_WORKS, run: [] }, revokeKeyRemedy(keyIdOf(item as Json))]
      : [];
    const title = `${isKey ? textAt(item, 'kind') : resource} ${namespace}/${name} holds the namespace, and the guard does not cover it:`;
    return [{ title, remedies: [look, ...revoke] }];
  });
  if (textAt(list, 'metadata', 'continue') === '') return sections;
  const rest = { say: 'To list them all:', run: [`kubectl -n ${namespace} get ${resource}`] };
  return [...sections, { title: `There are more ${resource}.`, remedies: [rest] }];
}
