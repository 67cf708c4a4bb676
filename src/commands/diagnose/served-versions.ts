// Whether each bucket API that the cluster has is served in a version that the guard can read.
import { ApiError, type KubeApi } from '../../cluster/api.js';
import { confirmAbsent, isServed } from '../../cluster/discovery.js';
import { mapLimited } from '../../cluster/limit.js';
import type { ResourceType } from '../../model/resource-type.js';
import { fail, type Result } from './result.js';

export async function checkServedVersions(api: KubeApi, types: readonly ResourceType[]): Promise<Result[]> {
  const problems = await mapLimited(types, async (type) => {
    try {
      if (!(await isServed(api, type))) await confirmAbsent(api, type, types);
      return [];
    } catch (error) {
      if (error instanceof ApiError) return [`The guard cannot see any ${type.kind}: ${error.message}.`];
      throw error;
    }
  });
  return [...new Set(problems.flat())].map((problem) =>
    fail(problem, 'Upgrade the guard, or have the cluster serve a version that it reads.'),
  );
}
