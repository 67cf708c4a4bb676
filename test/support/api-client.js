// A plain client for the test control plane, independent of the product's.
import { Agent, get } from 'node:https';
import { send } from './http.js';
import { resourceOf } from './objects.js';

export function pathOf(object) {
  const { group, version, resource } = resourceOf(object);
  const { namespace, name } = object.metadata ?? {};
  const root = group ? `/apis/${group}/${version}` : `/api/${version}`;
  return `${root}${namespace ? `/namespaces/${namespace}` : ''}/${resource}${name ? `/${name}` : ''}`;
}

const collectionOf = (object) => pathOf({ ...object, metadata: { namespace: object.metadata?.namespace } });

export class ApiClient {
  #agent;

  constructor({ server, ca }, token) {
    this.server = server;
    this.token = token;
    this.ca = ca;
    // An idle connection is closed here, long before the API server could close it under a request.
    this.#agent = new Agent({ keepAlive: true, ca, maxSockets: 16, timeout: 30_000 });
  }

  /** Resolves whatever the status. */
  request(method, path, body, headers) {
    const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
    return send(this.server + path, {
      method,
      body,
      agent: this.#agent,
      headers: { authorization: `Bearer ${this.token}`, 'content-type': type, ...headers },
    });
  }

  async call(...args) {
    const { status, json, text } = await this.request(...args);
    if (status >= 300) throw Object.assign(new Error(json?.message ?? text), { status });
    return json;
  }

  /** Undefined for a 404. */
  #unlessGone(...args) {
    return this.call(...args).catch((error) => {
      if (error.status !== 404) throw error;
    });
  }

  get = (object) => this.#unlessGone('GET', pathOf(object));
  delete = (object) => this.#unlessGone('DELETE', pathOf(object));
  create = (object) => this.call('POST', collectionOf(object), object);
  patch = (object, patch, subresource = '') => this.call('PATCH', pathOf(object) + subresource, patch);

  async list(example) {
    const list = await this.#unlessGone('GET', collectionOf(example));
    return (list?.items ?? []).map((item) => ({
      apiVersion: example.apiVersion,
      kind: example.kind,
      ...item,
    }));
  }

  /** Calls `changed` whenever an object of that kind may have, until the signal aborts. */
  watch(example, changed, signal) {
    const options = { ca: this.ca, headers: { authorization: `Bearer ${this.token}` }, agent: false, signal };
    const again = () =>
      setTimeout(() => signal.aborted || this.watch(example, changed, signal), 1000).unref();
    get(`${this.server}${collectionOf(example)}?watch=true`, options, (response) =>
      response.on('data', changed).on('error', () => {}),
    )
      .on('error', () => {})
      .on('close', again);
  }

  /** Stores the object as given, status and deletionTimestamp included. The timestamp becomes "now". */
  async arrange(object) {
    const { deletionTimestamp, ...metadata } = object.metadata;
    let stored = await this.create({ ...object, metadata });
    if (object.status) stored = await this.patch(object, { status: object.status }, '/status');
    return deletionTimestamp ? this.delete(object) : stored;
  }
}
