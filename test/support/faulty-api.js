// An HTTPS proxy on loopback before the real API server, which fails in the ways that an API server does.
import { once } from 'node:events';
import { Agent, createServer, request as forward } from 'node:https';

export const RETRY_AFTER_S = 1;
export const OUTAGES = ['429', '503', 'resets', 'silence'];
export const FAULTS = [...OUTAGES, 'compaction', 'nonsense', 'gateway page', 'plain 404'];

const answer = (response, code, body, headers) =>
  response.writeHead(code, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
const status = (code, message) => ({ kind: 'Status', apiVersion: 'v1', status: 'Failure', code, message });

const REFUSALS = {
  429: (response) =>
    answer(response, 429, status(429, 'Too many requests'), { 'retry-after': RETRY_AFTER_S }),
  503: (response) => answer(response, 503, status(503, 'the server is unable to handle the request')),
  resets: (response) => response.destroy(),
  'gateway page': (response) => response.writeHead(404).end('<html><h1>404 Not Found</h1></html>'),
  // A gateway written in Go sends the same text as the API server does for a group that it lacks.
  'plain 404': (response) => response.writeHead(404).end('404 page not found\n'),
  nonsense: (response) => answer(response, 200, { message: 'hello from a gateway' }),
};

export class FaultyApi {
  /** `{ at, url, fault }` for each request that arrived. */
  requests = [];
  #fault;
  #sockets = new Set();
  #blackHoles = new WeakSet();
  #plane;
  #agent;
  #listener;

  static async start(plane) {
    const proxy = new FaultyApi();
    proxy.#plane = plane;
    proxy.#agent = new Agent({ keepAlive: true, ca: plane.ca });
    proxy.#listener = createServer({ ...plane.tls, keepAliveTimeout: 0 }, (...args) => proxy.#serve(...args));
    proxy.#listener.on('secureConnection', (socket) => {
      proxy.#sockets.add(socket.on('close', () => proxy.#sockets.delete(socket)));
    });
    await once(proxy.#listener.listen(0, '127.0.0.1'), 'listening');
    proxy.server = `https://127.0.0.1:${proxy.#listener.address().port}`;
    return plane.adopt(proxy);
  }

  /** Open connections are cut, or under silence swallow everything from now on, even after `recover`. */
  fail(fault) {
    this.#fault = fault;
    for (const socket of this.#sockets) {
      if (fault === 'silence') this.#blackHoles.add(socket);
      else if (!this.#blackHoles.has(socket)) socket.destroy();
    }
  }

  recover() {
    this.#fault = undefined;
  }

  stop() {
    this.#listener.close().closeAllConnections();
    this.#agent.destroy();
  }

  #serve(request, response) {
    const url = new URL(request.url, this.#plane.server);
    const fault = this.#fault;
    this.requests.push({ at: performance.now(), url, fault });
    if (fault === 'silence') this.#blackHoles.add(request.socket);
    if (this.#blackHoles.has(request.socket)) return;
    // The API server itself then answers 410, as it does for any history that it no longer has.
    if (fault === 'compaction' && url.searchParams.has('watch')) url.searchParams.set('resourceVersion', '1');
    if (REFUSALS[fault]) REFUSALS[fault](response);
    else this.#relay(url, request, response);
  }

  #relay(url, request, response) {
    const { method, headers, socket } = request;
    const unlessSilent = (act) => (data) => this.#blackHoles.has(socket) || act(data);
    const cut = unlessSilent(() => response.destroy());
    const options = { method, headers, agent: this.#agent };
    const upstream = forward(url, options, (reply) => {
      unlessSilent(() => response.writeHead(reply.statusCode, reply.headers).flushHeaders())();
      const write = unlessSilent((chunk) => response.write(chunk));
      const end = unlessSilent(() => response.end());
      reply.on('data', write).on('end', end).on('error', cut);
    });
    request.pipe(upstream.on('error', cut));
    response.on('close', () => response.writableEnded || upstream.destroy());
  }
}
