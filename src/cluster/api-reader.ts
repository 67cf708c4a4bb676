// The read interface on the Kubernetes API. Every read is live: a cache that silently goes stale would
// give wrong verdicts, where a failed read gives an honest NotChecked.
import { setMaxListeners } from 'node:events';
import { at } from '../model/json.js';
import { KINDS, type Kind } from '../model/kinds.js';
import { FORCE_VERB } from '../model/names.js';
import type { Named, Ref, ResourceOf } from '../model/objects.js';
import { readObject } from '../model/read.js';
import type { User } from '../model/users.js';
import { hasStatus, type KubeApi } from './api.js';
import { apiPath, kindPath } from './paths.js';
import type { ClusterReader, ListFilter } from './reader.js';

/** References come from other people's objects, and the API server answers an impossible name with an error. */
const canExist = (name: string): boolean => /^[a-z0-9][a-z0-9.-]*$/.test(name);

/** All of its reads share one deadline, which starts with the first. Call `close` when done. */
export class ApiReader implements ClusterReader {
  private deadline: { controller: AbortController; timer: NodeJS.Timeout } | undefined;

  constructor(
    private readonly api: KubeApi,
    private readonly timeoutMs: number,
  ) {}

  async get<K extends Kind>(kind: K, ref: Ref): Promise<ResourceOf<K> | undefined> {
    if (!canExist(ref.name) || (KINDS[kind].namespaced && !canExist(ref.namespace))) return undefined;
    for (const version of KINDS[kind].versions) {
      try {
        const { body } = await this.api.call('GET', kindPath(kind, ref, version), { signal: this.signal() });
        return readObject(kind, body);
      } catch (error) {
        if (!hasStatus(error, 404)) throw error;
        if (!error.notServed) break;
      }
    }
    return undefined;
  }

  async *list<K extends Kind>(kind: K, filter: ListFilter = {}): AsyncIterable<ResourceOf<K>[]> {
    const { namespace, name, labelSelector } = filter;
    const options = {
      query: { labelSelector, fieldSelector: name && `metadata.name=${name}` },
      signal: this.signal(),
    };
    for (const version of KINDS[kind].versions) {
      try {
        for await (const page of this.api.pages(kindPath(kind, { namespace }, version), options)) {
          yield page.map((object) => readObject(kind, object));
        }
        return;
      } catch (error) {
        if (!hasStatus(error, 404)) throw error;
      }
    }
  }

  async mayForce({ username, uid, groups, extra }: User, { kind, namespace, name }: Named): Promise<boolean> {
    const { group, plural } = KINDS[kind];
    const resourceAttributes = { verb: FORCE_VERB, group, resource: plural, namespace, name };
    const { body } = await this.api.call('POST', apiPath('authorization.k8s.io/v1', 'subjectaccessreviews'), {
      body: {
        apiVersion: 'authorization.k8s.io/v1',
        kind: 'SubjectAccessReview',
        spec: { user: username, uid, groups, extra, resourceAttributes },
      },
      signal: this.signal(),
    });
    return at(body, 'status', 'allowed') === true;
  }

  /** Ends the reads that a verdict no longer waits for. */
  close(): void {
    clearTimeout(this.deadline?.timer);
    this.deadline?.controller.abort();
  }

  private signal(): AbortSignal {
    if (!this.deadline) {
      const controller = new AbortController();
      setMaxListeners(0, controller.signal);
      this.deadline = { controller, timer: setTimeout(() => controller.abort(), this.timeoutMs).unref() };
    }
    return this.deadline.controller.signal;
  }
}

export async function withReader<T>(
  api: KubeApi,
  timeoutMs: number,
  use: (reader: ClusterReader) => Promise<T>,
): Promise<T> {
  const reader = new ApiReader(api, timeoutMs);
  try {
    return await use(reader);
  } finally {
    reader.close();
  }
}
