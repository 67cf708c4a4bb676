// Which APIs a cluster serves. Every user may ask, unlike for the CRDs.
import { listAt, textAt } from '../model/json.js';
import { apiVersionOf, resourceName, type ResourceType } from '../model/resource-type.js';
import { ApiError, hasStatus, type KubeApi } from './api.js';
import { apiPath } from './paths.js';

export interface ApiResource {
  group: string;
  plural: string;
  versions: readonly string[];
}

const DISCOVERY_MS = 3000;

export async function isServed(api: KubeApi, type: ResourceType): Promise<boolean> {
  for (const version of type.versions) {
    const resources = listAt(await api.find(`/apis/${apiVersionOf(type, version)}`), 'resources');
    if (resources.some((resource) => textAt(resource, 'name') === type.plural)) return true;
  }
  return false;
}

/** Of types that share a name, the one that the cluster has, or else the first. */
export async function servedOf(api: KubeApi, namesakes: ResourceType[]): Promise<ResourceType | undefined> {
  if (namesakes.length > 1) for (const type of namesakes) if (await isServed(api, type)) return type;
  return namesakes[0];
}

/**
 * For a resource whose every version has answered 404. That means that it has no objects only if the cluster lacks
 * it, so this fails otherwise. One of the `known` may share its CRD, as another API with other versions.
 */
export async function confirmAbsent(
  api: KubeApi,
  resource: ApiResource,
  known: readonly ApiResource[] = [],
  signal = AbortSignal.timeout(DISCOVERY_MS),
): Promise<void> {
  const name = resourceName(resource);
  const served = await servedVersions(api, resource, signal).catch((error: unknown) => {
    throw hasStatus(error, 404) ? new ApiError(0, `${name} and its discovery both answer 404`) : error;
  });
  const isAmongServed = ({ versions }: ApiResource): boolean => versions.some((one) => served.includes(one));
  if (isAmongServed(resource)) throw new ApiError(0, `${name} answers 404, though discovery lists it`);
  if (known.some((other) => resourceName(other) === name && isAmongServed(other))) return;
  if (served.length > 0)
    throw new ApiError(0, `the CRD ${name} serves only ${served.join(', ')}, which this release cannot read`);
  if (await hasDefinition(api, name, signal)) throw new ApiError(0, `the CRD ${name} serves no version`);
}

async function servedVersions(
  api: KubeApi,
  { group, plural }: ApiResource,
  signal: AbortSignal,
): Promise<string[]> {
  const discover = async (path: string, key: string): Promise<unknown[]> => {
    const { body } = await api.call('GET', path, { signal });
    if (!(key in body)) throw new ApiError(0, `the answer from ${path} is not the API server's discovery`);
    return listAt(body, key);
  };
  if (group === '') return ['v1'];
  const entry = (await discover('/apis', 'groups')).find((one) => textAt(one, 'name') === group);
  const served = [];
  for (const version of listAt(entry, 'versions').map((one) => textAt(one, 'version'))) {
    const resources = await discover(`/apis/${group}/${version}`, 'resources');
    if (resources.some((resource) => textAt(resource, 'name') === plural)) served.push(version);
  }
  return served;
}

/** Discovery does not show a CRD that serves nothing. Someone who may not list CRDs has to go by discovery. */
async function hasDefinition(api: KubeApi, name: string, signal: AbortSignal): Promise<boolean> {
  const path = apiPath('apiextensions.k8s.io/v1', 'customresourcedefinitions');
  const options = { query: { fieldSelector: `metadata.name=${name}` }, metadataOnly: true, signal };
  try {
    return listAt((await api.call('GET', path, options)).body, 'items').length > 0;
  } catch (error) {
    if (hasStatus(error, 403)) return false;
    throw error;
  }
}
