// Reading a request body within fixed memory, however many arrive at once and however slowly.
import type { IncomingMessage } from 'node:http';
import pLimit from 'p-limit';
import { messageOf } from '../model/errors.js';
import { discarded } from './heap.js';
import { checkShape } from './json-shape.js';

export class HttpError extends Error {
  constructor(
    readonly statusCode: number,
    message: string,
  ) {
    super(message);
  }
}

// A review holds two objects of up to 3 MiB, and an envelope.
const BODY_LIMIT = 7 * 2 ** 20;
// Reviews of buckets stay far below this, and so never wait behind a large one.
const LARGE = 128 * 1024;
// A large body costs up to ten times its size once parsed, so only this many are in hand at once.
const LARGE_AT_ONCE = 2;
// Each that waits holds its first 128 KiB and its socket's buffers.
const LARGE_WAITING = 128;
// The API server sends a body in one go. These two together stay under the webhook's timeout of 10 s.
const WAIT_MS = 6000;
const LARGE_READ_MS = 3000;
// Between large bodies, so that a new connection gets through its handshake.
const BREATH_MS = 10;

const tooLarge = (): HttpError => new HttpError(413, 'the body is larger than 7 MiB');
const busy = (): HttpError => new HttpError(429, 'too many large bodies at once; try again');

/** A `__proto__` key is an ordinary key here: COSI parameters may hold one. */
function parse(chunks: Buffer[], size: number): unknown {
  const body = chunks.length === 1 && chunks[0] ? chunks[0] : Buffer.concat(chunks, size);
  chunks.length = 0;
  try {
    if (size > LARGE) checkShape(body);
    return JSON.parse(body.toString());
  } catch (error) {
    throw new HttpError(400, `the body is not usable JSON: ${messageOf(error)}`);
  }
}

export class BodyReader {
  private readonly large = pLimit(LARGE_AT_ONCE);
  private readonly complete: (() => void)[] = [];

  /** Resolves to what `use` makes of the parsed JSON. A large body keeps its turn until then. */
  read<T>(request: IncomingMessage, use: (json: unknown) => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      if (Number(request.headers['content-length']) > BODY_LIMIT) throw tooLarge();
      const chunks: Buffer[] = [];
      let size = 0;
      let isReading = true;
      let timer: NodeJS.Timeout | undefined;
      let leave: (() => void) | undefined;

      const letGo = (): void => {
        if (!leave) return;
        setTimeout(() => {
          discarded(size);
          leave?.();
        }, BREATH_MS);
      };
      const fail = (error: HttpError): void => {
        if (!isReading) return;
        isReading = false;
        chunks.length = 0;
        clearTimeout(timer);
        letGo();
        // The rest is discarded, so that a client that is still sending gets to read the answer.
        request.resume();
        reject(error);
      };
      const waitForTurn = (): void => {
        if (this.large.pendingCount >= LARGE_WAITING) {
          fail(busy());
          return;
        }
        request.pause();
        timer = setTimeout(() => fail(busy()), WAIT_MS);
        const left = new Promise<void>((resolve) => (leave = resolve));
        void this.large(() => {
          if (!isReading) return left;
          clearTimeout(timer);
          timer = setTimeout(() => fail(new HttpError(408, 'the body came too slowly')), LARGE_READ_MS);
          request.resume();
          return left;
        });
      };

      request.on('data', (chunk: Buffer) => {
        if (!isReading) return;
        chunks.push(chunk);
        size += chunk.length;
        if (size > BODY_LIMIT) fail(tooLarge());
        else if (size > LARGE && !leave) waitForTurn();
      });
      request.on('error', () =>
        fail(new HttpError(400, 'the connection closed before the body was complete')),
      );
      request.on('end', () => {
        if (!isReading) return;
        isReading = false;
        clearTimeout(timer);
        this.withTheOthers(() => {
          const result = new Promise<T>((used) => used(use(parse(chunks, size))));
          result.then(resolve, reject);
          if (leave) result.then(letGo, letGo);
        });
      });
    });
  }

  /**
   * Runs the work once all that has arrived is read. Reading, judging and answering a run of requests each
   * in one go keeps the processor's caches warm, and wakes the client less often.
   */
  private withTheOthers(work: () => void): void {
    if (this.complete.push(work) > 1) return;
    setImmediate(() => {
      for (const run of this.complete.splice(0)) run();
    });
  }
}
