// Requests to the Kubernetes API. The generated methods of @kubernetes/client-node are passed over: they open a
// connection for every call, and round-trip objects through types that drop unknown fields.
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { codeOf, messageOf, UserError } from '../model/errors.js';
import { isRecord, listAt, textAt, type Json } from '../model/json.js';
import { CONNECTION_POOL, type ClusterAccess, type Credentials } from './access.js';
import type { SignInClock } from './sign-in-clock.js';

interface ErrorDetails {
  /** A 404 for the whole resource, not for one object: it may not be served. `confirmAbsent` finds out. */
  notServed?: boolean;
  warnings?: string[];
  /** How long the API server asked to be left alone. */
  retryAfterMs?: number;
}

export class ApiError extends UserError {
  readonly notServed: boolean;
  readonly warnings: string[];
  readonly retryAfterMs: number;

  constructor(
    /** 0 when the API server gave no answer that can be used. */
    readonly status: number,
    message: string,
    { notServed = false, warnings = [], retryAfterMs = 0 }: ErrorDetails = {},
  ) {
    super(message);
    this.notServed = notServed;
    this.warnings = warnings;
    this.retryAfterMs = retryAfterMs;
  }
}

export function hasStatus(error: unknown, status: number): error is ApiError {
  return error instanceof ApiError && error.status === status;
}

/** The API server also answers 429 for a version whose cache cannot start, as under a dead conversion webhook. */
export function isOverloaded(error: unknown): boolean {
  return hasStatus(error, 429) && !error.message.includes('initializing');
}

export interface CallOptions {
  query?: Record<string, string | undefined>;
  body?: unknown;
  signal?: AbortSignal;
  /** Asks for objects with nothing but their metadata. A path that is no list needs `'one'`. */
  metadataOnly?: boolean | 'one';
}

export interface Answer {
  body: Json;
  warnings: string[];
}

// Longer than a write can spend in admission webhooks.
const DEFAULT_TIMEOUT_MS = 35_000;
// About 1.5 MB of buckets.
const PAGE_SIZE = '500';
const LONGEST_RETRY_AFTER_MS = 60_000;
// The Date header counts whole seconds, and takes time to arrive.
const CLOCK_TOLERANCE_MS = 2000;
const METADATA_ONLY = ['PartialObjectMetadataList', 'PartialObjectMetadata'].map(
  (kind) => `application/json;as=${kind};g=meta.k8s.io;v=v1,application/json`,
);

export class KubeApi {
  readonly server: string;
  private readonly agent: http.Agent;
  /** The API server's time, less `performance.now()`, which no change to this node's clock moves. */
  private clockOrigin: number | undefined;

  /** With no `signInClock`, as in the server, a request's time limit covers signing in as well. */
  constructor(
    private readonly access: ClusterAccess,
    private readonly signInClock?: SignInClock,
  ) {
    this.server = access.server;
    this.agent =
      access.proxy?.agent ?? new (this.server.startsWith('https:') ? https : http).Agent(CONNECTION_POOL);
  }

  /** The time by the API server's last answer. This node's clock stands in before one, and while they agree. */
  now(): number {
    const local = Date.now();
    const remote = this.clockOrigin === undefined ? local : this.clockOrigin + performance.now();
    return Math.abs(remote - local) > CLOCK_TOLERANCE_MS ? remote : local;
  }

  /** Undefined for a 404. */
  async find(path: string, options?: CallOptions): Promise<Json | undefined> {
    try {
      return (await this.call('GET', path, options)).body;
    } catch (error) {
      if (hasStatus(error, 404)) return undefined;
      throw error;
    }
  }

  async *pages(path: string, options: CallOptions = {}): AsyncIterable<Json[]> {
    let token = '';
    do {
      const query = { ...options.query, limit: PAGE_SIZE, continue: token };
      const { body } = await this.call('GET', path, { ...options, query });
      token = textAt(body, 'metadata', 'continue');
      yield listAt(body, 'items').filter(isRecord);
    } while (token !== '');
  }

  async call(method: string, path: string, options: CallOptions = {}): Promise<Answer> {
    const signal = this.limit(options.signal ?? AbortSignal.timeout(DEFAULT_TIMEOUT_MS));
    const response = await this.open(method, path, { ...options, signal });
    const text = await this.textOf(response, signal);
    const body = parseObject(text);
    if (!body) throw errorOf(response, text);
    return { body, warnings: response.headersDistinct.warning ?? [] };
  }

  /** The body of a GET as it arrives. Resolves once the API server has accepted the request. */
  async stream(path: string, options: CallOptions & { signal: AbortSignal }): Promise<AsyncIterable<Buffer>> {
    const signal = this.limit(options.signal);
    return this.chunksOf(await this.open('GET', path, { ...options, signal }), signal);
  }

  /** For when one connection has gone silent: the idle ones took the same road, and would each cost a timeout. */
  dropIdleConnections(): void {
    for (const socket of Object.values(this.agent.freeSockets).flat()) socket?.destroy();
  }

  private limit(signal: AbortSignal): AbortSignal {
    return this.signInClock?.extend(signal) ?? signal;
  }

  private async credentials(signal: AbortSignal): Promise<Credentials> {
    try {
      const current = this.access.credentials.current();
      if (!(current instanceof Promise)) return current;
      this.signInClock?.time(current);
      return await unlessAborted(current, signal);
    } catch (error) {
      throw new ApiError(0, `cannot sign in to the cluster: ${messageOf(error)}`);
    }
  }

  private async open(
    method: string,
    path: string,
    options: CallOptions & { signal: AbortSignal },
    mayRenew = true,
  ): Promise<IncomingMessage> {
    const credentials = await this.credentials(options.signal);
    const send = (): Promise<IncomingMessage> => this.send(method, path, options, credentials);
    const response = await send()
      .catch((error: unknown) => {
        // The server may close an idle connection just as it is reused.
        if (method === 'GET' && codeOf(error) === 'ECONNRESET') return send();
        throw error;
      })
      .catch((error: unknown) => {
        throw this.unreachable(error, options.signal);
      });
    const date = Date.parse(response.headers.date ?? '');
    if (!Number.isNaN(date)) this.clockOrigin = date + 500 - performance.now();
    if ((response.statusCode ?? 0) < 300) return response;
    const error = errorOf(response, await this.textOf(response, options.signal));
    if (error.status !== 401 || !mayRenew || !this.access.credentials.refused?.(credentials)) throw error;
    return this.open(method, path, options, false);
  }

  private async *chunksOf(response: IncomingMessage, signal: AbortSignal): AsyncIterable<Buffer> {
    try {
      yield* response as AsyncIterable<Buffer>;
    } catch (error) {
      throw this.unreachable(error, signal);
    }
  }

  private async textOf(response: IncomingMessage, signal: AbortSignal): Promise<string> {
    const chunks: Buffer[] = [];
    for await (const chunk of this.chunksOf(response, signal)) chunks.push(chunk);
    return Buffer.concat(chunks).toString();
  }

  private unreachable(error: unknown, signal: AbortSignal): ApiError {
    const cause = signal.aborted ? 'no answer in time' : messageOf(error);
    const through = this.access.proxy ? ` through the proxy ${this.access.proxy.host}` : '';
    return new ApiError(0, `cannot reach the cluster at ${this.server}${through}: ${cause}`);
  }

  private async send(
    method: string,
    path: string,
    { query = {}, body, metadataOnly, signal }: CallOptions & { signal: AbortSignal },
    { authorization, cert, key }: Credentials,
  ): Promise<IncomingMessage> {
    const url = new URL(this.server + path);
    for (const [name, value] of Object.entries(query)) if (value) url.searchParams.set(name, value);
    // With a string, Node would encode the headers' bytes as UTF-8 a second time.
    const bytes = body === undefined ? undefined : Buffer.from(JSON.stringify(body));
    const headers = {
      ...this.access.headers,
      // Node leaves this out of a DELETE, whose body would then be read as the start of the next request.
      ...(bytes && { 'content-length': bytes.length }),
      ...(authorization && { authorization }),
      accept: metadataOnly
        ? METADATA_ONLY[query.watch || metadataOnly === 'one' ? 1 : 0]
        : 'application/json',
      'content-type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json',
      'user-agent': 'bucket-guard',
    };
    const options: https.RequestOptions = {
      ...this.access.tls(),
      cert,
      key,
      method,
      headers,
      agent: this.agent,
    };
    signal.throwIfAborted();
    return new Promise((resolve, reject) => {
      const request = (url.protocol === 'https:' ? https : http).request(url, options, resolve);
      // Rejected here as well, because a request that still waits for a socket reports nothing.
      const abort = (): void => {
        reject(new Error('aborted'));
        request.destroy();
      };
      signal.addEventListener('abort', abort, { once: true });
      request.on('close', () => signal.removeEventListener('abort', abort));
      request.on('error', reject);
      request.end(bytes);
    });
  }
}

function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(new Error('no credentials came in time'));
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort, { once: true });
    void work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

function errorOf(response: IncomingMessage, text: string): ApiError {
  const [status, body] = [response.statusCode ?? 0, parseObject(text)];
  // For a group or version that it does not serve, the API server sends Go's plain page in place of a Status.
  if (status === 404 && body?.kind !== 'Status' && text.trim() !== '404 page not found')
    return new ApiError(0, 'something other than the API server answered HTTP 404');
  const message =
    textAt(body, 'message') || `the API server answered HTTP ${status} without a Kubernetes object`;
  return new ApiError(status, status === 401 ? `the cluster refused the credentials: ${message}` : message, {
    notServed: status === 404 && textAt(body, 'details', 'name') === '',
    warnings: response.headersDistinct.warning,
    retryAfterMs: Math.min(Number(response.headers['retry-after']) * 1000 || 0, LONGEST_RETRY_AFTER_MS),
  });
}

export function parseObject(text: string): Json | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isRecord(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
