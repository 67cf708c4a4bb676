// Requests to the Kubernetes API. @kubernetes/client-node supplies the credentials, TLS and proxy settings.
// Its generated methods are passed over: they open a connection for every call, and round-trip objects
// through types that drop unknown fields.
import type { KubeConfig } from '@kubernetes/client-node';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { codeOf, messageOf, UserError } from '../model/errors.js';
import { isRecord, listAt, textAt, type Json } from '../model/json.js';

export class ApiError extends UserError {
  constructor(
    /** 0 when no answer came. */
    readonly status: number,
    message: string,
    /** A 404 for the whole resource, not for one object: its CRD or version is not served. */
    readonly notServed = false,
    readonly warnings: string[] = [],
  ) {
    super(message);
  }
}

export function hasStatus(error: unknown, status: number): error is ApiError {
  return error instanceof ApiError && error.status === status;
}

export interface CallOptions {
  query?: Record<string, string | undefined>;
  body?: unknown;
  signal?: AbortSignal;
}

export interface Answer {
  body: Json;
  warnings: string[];
}

// Longer than a write can spend in admission webhooks.
const DEFAULT_TIMEOUT_MS = 35_000;
// About 1.5 MB of buckets.
const PAGE_SIZE = '500';

export class KubeApi {
  readonly server: string;
  private readonly agent: https.Agent | undefined;

  constructor(private readonly config: KubeConfig) {
    const cluster = config.getCurrentCluster();
    this.server = (cluster?.server ?? '').replace(/\/$/, '');
    const direct = this.server.startsWith('https:') && !cluster?.proxyUrl;
    this.agent = direct ? new https.Agent({ keepAlive: true, maxSockets: 32, timeout: 60_000 }) : undefined;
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
    const signal = options.signal ?? AbortSignal.timeout(DEFAULT_TIMEOUT_MS);
    const send = (): Promise<[IncomingMessage, string]> => this.send(method, path, options, signal);
    try {
      const [response, text] = await send().catch((error: unknown) => {
        // The server may close an idle connection just as it is reused.
        if (method === 'GET' && codeOf(error) === 'ECONNRESET') return send();
        throw error;
      });
      return answerOf(response, text);
    } catch (error) {
      if (error instanceof ApiError) throw error;
      const cause = signal.aborted ? 'no answer in time' : messageOf(error);
      throw new ApiError(0, `cannot reach the cluster at ${this.server}: ${cause}`);
    }
  }

  private async send(
    method: string,
    path: string,
    { query = {}, body }: CallOptions,
    signal: AbortSignal,
  ): Promise<[IncomingMessage, string]> {
    const url = new URL(this.server + path);
    for (const [key, value] of Object.entries(query)) if (value) url.searchParams.set(key, value);
    const contentType = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
    const headers = { accept: 'application/json', 'content-type': contentType, 'user-agent': 'bucket-guard' };
    const options: https.RequestOptions = { method, headers };
    await this.config.applyToHTTPSOptions(options);
    options.agent = this.agent ?? options.agent;
    signal.throwIfAborted();
    return new Promise((resolve, reject) => {
      const request = (url.protocol === 'https:' ? https : http).request(url, options, (response) => {
        const chunks: Buffer[] = [];
        response.on('data', (chunk: Buffer) => chunks.push(chunk));
        response.on('error', reject);
        response.on('end', () => resolve([response, Buffer.concat(chunks).toString()]));
      });
      // Rejected here as well, because a request that still waits for a socket reports nothing.
      const abort = (): void => {
        reject(new Error('aborted'));
        request.destroy();
      };
      signal.addEventListener('abort', abort, { once: true });
      request.on('close', () => signal.removeEventListener('abort', abort));
      request.on('error', reject);
      request.end(body === undefined ? undefined : JSON.stringify(body));
    });
  }
}

function answerOf(response: IncomingMessage, text: string): Answer {
  const status = response.statusCode ?? 0;
  const body = parseObject(text);
  const warnings = response.headersDistinct.warning ?? [];
  if (status < 300 && body) return { body, warnings };
  const message =
    textAt(body, 'message') || `the API server answered HTTP ${status} without a Kubernetes object`;
  throw new ApiError(
    status,
    status === 401 ? `the cluster refused the credentials: ${message}` : message,
    status === 404 && textAt(body, 'details', 'name') === '',
    warnings,
  );
}

function parseObject(text: string): Json | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isRecord(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
