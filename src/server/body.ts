// Reading a request body within fixed memory, however many arrive at once and however slowly.
import type { IncomingMessage } from 'node:http';
import { messageOf } from '../model/errors.js';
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
export const BODY_LIMIT = 7 * 2 ** 20;
// Reviews of buckets stay far below this, and so never wait behind a large one.
const LARGE = 128 * 1024;
// A large body costs up to ten times its size while it is parsed, so only this many are read at once.
const LARGE_AT_ONCE = 2;
// Each that waits holds its first 128 KiB and its socket's buffers.
const LARGE_WAITING = 128;
// The API server sends a body in one go. These two together stay under the webhook's timeout of 10 s.
const WAIT_MS = 6000;
const LARGE_READ_MS = 3000;

const tooLarge = (): HttpError => new HttpError(413, 'the body is larger than 7 MiB');
const busy = (): HttpError => new HttpError(429, 'too many large bodies at once; try again');

export class BodyReader {
  private reading = 0;
  private readonly waiting = new Set<() => void>();

  /** Resolves to the parsed JSON. A `__proto__` key is an ordinary key: COSI parameters may hold one. */
  read(request: IncomingMessage): Promise<unknown> {
    return new Promise((resolve, reject) => {
      if (Number(request.headers['content-length']) > BODY_LIMIT) throw tooLarge();
      let chunks: Buffer[] | undefined = [];
      let size = 0;
      let leave: (() => void) | undefined;

      const fail = (error: HttpError): void => {
        chunks = undefined;
        leave?.();
        // The rest is discarded, so that a client that is still sending gets to read the answer.
        request.resume();
        reject(error);
      };
      request.on('data', (chunk: Buffer) => {
        if (!chunks) return;
        chunks.push(chunk);
        size += chunk.length;
        if (size > BODY_LIMIT) fail(tooLarge());
        else if (size > LARGE) leave ??= this.takeTurn(request, fail);
      });
      request.on('error', () =>
        fail(new HttpError(400, 'the connection closed before the body was complete')),
      );
      request.on('end', () => {
        if (!chunks) return;
        const body = chunks.length === 1 && chunks[0] ? chunks[0] : Buffer.concat(chunks, size);
        chunks = undefined;
        try {
          if (size > LARGE) checkShape(body);
          resolve(JSON.parse(body.toString()));
        } catch (error) {
          reject(new HttpError(400, `the body is not usable JSON: ${messageOf(error)}`));
        }
        leave?.();
      });
    });
  }

  /** Pauses the request until it may go on. Returns what gives its turn, or its place in line, back. */
  private takeTurn(request: IncomingMessage, fail: (error: HttpError) => void): () => void {
    let timer: NodeJS.Timeout | undefined;
    let hasTurn = false;
    const begin = (): void => {
      hasTurn = true;
      this.reading += 1;
      this.waiting.delete(begin);
      clearTimeout(timer);
      timer = setTimeout(() => fail(new HttpError(408, 'the body came too slowly')), LARGE_READ_MS);
      request.resume();
    };
    if (this.reading < LARGE_AT_ONCE) begin();
    else if (this.waiting.size >= LARGE_WAITING) fail(busy());
    else {
      request.pause();
      this.waiting.add(begin);
      timer = setTimeout(() => fail(busy()), WAIT_MS);
    }
    return () => {
      clearTimeout(timer);
      this.waiting.delete(begin);
      if (!hasTurn) return;
      hasTurn = false;
      this.reading -= 1;
      const [next] = this.waiting;
      next?.();
    };
  }
}
