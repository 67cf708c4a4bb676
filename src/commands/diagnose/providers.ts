// What each provider adds to the commands, and the reader that it is handed.
import { ApiError, type KubeApi } from '../../cluster/api.js';
import { isServed } from '../../cluster/discovery.js';
import { apiPath } from '../../cluster/paths.js';
import type { ClusterReader, Diagnostics, Remark } from '../../model/diagnostics.js';
import type { Resource } from '../../model/objects.js';
import type { Provider } from '../../model/provider.js';
import type { ResourceType } from '../../model/resource-type.js';
import type { Context } from '../../policy/request.js';
import { providerOf, PROVIDERS } from '../../providers/index.js';

export const ALL_DIAGNOSTICS = new Map<Provider | undefined, Diagnostics>();
for (const provider of PROVIDERS)
  if (provider.diagnostics) ALL_DIAGNOSTICS.set(provider, await provider.diagnostics());

export const diagnosticsOf = (type: ResourceType | undefined): Diagnostics | undefined =>
  ALL_DIAGNOSTICS.get(providerOf(type));

export const remarkOn = (object: Resource, context: Context): Remark | undefined =>
  diagnosticsOf(object.type)?.remark?.(object, context);

export function readerOf(api: KubeApi): ClusterReader {
  return {
    isServed: (type) => isServed(api, type),
    find: (apiVersion, plural, ref) => api.find(apiPath(apiVersion, plural, ref)),
    async each(apiVersion, plural, take, { namespace, fieldSelector } = {}) {
      const path = apiPath(apiVersion, plural, { namespace });
      try {
        for await (const page of api.pages(path, { query: { fieldSelector } })) page.forEach(take);
      } catch (error) {
        if (!(error instanceof ApiError) || error.status === 0) throw error;
        if (!error.notServed) return error.status === 403 ? 'forbidden' : error.message;
      }
      return undefined;
    },
  };
}
