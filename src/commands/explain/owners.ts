// Whether the garbage collector is waiting to delete an object, such as a namespace. Nobody judges the delete of its
// owner, so the collector's delete is the first that the guard sees, and a refusal leaves no trace on the object.
import { ApiError, type KubeApi } from '../../cluster/api.js';
import { apiPath, typePath } from '../../cluster/paths.js';
import { at, listAt, textAt } from '../../model/json.js';
import type { Resource } from '../../model/objects.js';
import { remedy } from '../../model/remedy.js';
import { showName, someOf } from '../../text/printable.js';
import type { Section } from './advice.js';

const MOST_OWNERS = 8;

/** Undefined if the owner cannot be read. */
async function hasGone(owner: unknown, namespace: string, api: KubeApi): Promise<boolean | undefined> {
  const [apiVersion, name] = [textAt(owner, 'apiVersion'), textAt(owner, 'name')];
  if (!/^([a-z0-9][a-z0-9.-]*\/)?v\w+$/.test(apiVersion)) return false;
  try {
    const discovery = await api.find(`/${apiVersion.includes('/') ? 'apis' : 'api'}/${apiVersion}`);
    const resource = listAt(discovery, 'resources').find(
      (one) => textAt(one, 'kind') === textAt(owner, 'kind') && !textAt(one, 'name').includes('/'),
    );
    const isNamespaced = at(resource, 'namespaced') === true;
    // The collector passes over an owner that it cannot look up.
    if (!resource || (isNamespaced && namespace === '')) return false;
    const path = apiPath(apiVersion, textAt(resource, 'name'), {
      namespace: isNamespaced ? namespace : '',
      name,
    });
    const metadata = at(await api.find(path, { metadataOnly: 'one' }), 'metadata');
    return (
      textAt(metadata, 'uid') !== textAt(owner, 'uid') ||
      (textAt(metadata, 'deletionTimestamp') !== '' &&
        listAt(metadata, 'finalizers').includes('foregroundDeletion'))
    );
  } catch (error) {
    if (error instanceof ApiError) return undefined;
    throw error;
  }
}

/** For a live object. */
export async function waitingCollector(root: Resource, api: KubeApi): Promise<Section[]> {
  const stored = await api.find(typePath(root.type, root), { metadataOnly: 'one' }).catch(() => undefined);
  const owners = listAt(stored, 'metadata', 'ownerReferences');
  if (owners.length === 0 || owners.length > MOST_OWNERS) return [];
  const gone = await Promise.all(owners.map((owner) => hasGone(owner, root.namespace, api)));
  if (gone.includes(false)) return [];
  const names = someOf(owners.map((owner) => showName(`${textAt(owner, 'kind')} ${textAt(owner, 'name')}`)));
  if (gone.includes(undefined)) {
    const say = 'If that has been deleted, the garbage collector is waiting to delete this object too.';
    return [{ title: `It has an owner that could not be read: ${names}.`, remedies: [remedy(say)] }];
  }
  const disown = { do: 'patch', object: root, patch: { metadata: { ownerReferences: null } } } as const;
  return [
    {
      title: `The garbage collector is waiting to delete it, because its owner has been deleted: ${names}.`,
      remedies: [
        remedy(
          'It keeps trying, and succeeds as soon as nothing refuses the delete. To keep the object, take its owner off:',
          disown,
        ),
      ],
    },
  ];
}
