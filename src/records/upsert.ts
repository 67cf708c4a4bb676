// Writing a record that other replicas write too.
import { hasStatus, type KubeApi } from '../cluster/api.js';
import type { Json } from '../model/json.js';
import { GUARD_NAME } from '../model/names.js';

const WRITE_MS = 10_000;

/** Creates the record, or stores what `correct` makes of the one that is there. Resolves to the record as it is then. */
export async function upsert(
  api: KubeApi,
  pathOf: (name?: string) => string,
  ours: Json & { metadata: { name: string } },
  correct: (stored: Json, ours: Json) => Json,
): Promise<{ record: Json; did: 'create' | 'update' | 'nothing' }> {
  const signal = AbortSignal.timeout(WRITE_MS);
  const path = pathOf(ours.metadata.name);
  const send = async (method: string, to: string, body: Json): Promise<Json> =>
    (await api.call(method, to, { body, signal, query: { fieldManager: GUARD_NAME } })).body;
  for (;;) {
    try {
      const stored = await api.find(path, { signal });
      if (!stored) return { record: await send('POST', pathOf(), ours), did: 'create' };
      const better = correct(stored, ours);
      if (JSON.stringify(better) === JSON.stringify(stored)) return { record: stored, did: 'nothing' };
      const record = await send('PUT', path, better);
      return { record, did: 'update' };
    } catch (error) {
      if (!hasStatus(error, 409)) throw error;
    }
  }
}
