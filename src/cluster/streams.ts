// Reading a list or a watch as it arrives, one object at a time. Neither is ever held whole.
import { at, isRecord, recordAt, textAt, type Json } from '../model/json.js';
import { ApiError, parseObject } from './api.js';

function parse(parts: Buffer[]): Json {
  const object = parseObject(Buffer.concat(parts).toString());
  if (!object) throw new ApiError(0, 'the API server sent something that is not a JSON object');
  return object;
}

const [QUOTE, BACKSLASH, OPEN_LIST, CLOSE_LIST, OPEN_MAP, CLOSE_MAP, NEWLINE] = Buffer.from('"\\[]{}\n');

/** Cuts the maps out of the lists at the top of a JSON map, and leaves `{}` where each was. */
class ItemCutter {
  /** One character a byte. Buffers, however small, would each keep the memory that they were cut from. */
  envelope = '';
  private item: Buffer[] | undefined;
  private depth = 0;
  private inList = false;
  private inString = false;
  private escaped = false;

  constructor(private readonly each: (item: Json) => void) {}

  write(chunk: Buffer): void {
    let start = 0;
    for (let i = this.nextBracket(chunk, 0); i < chunk.length; i = this.nextBracket(chunk, i + 1)) {
      const opens = chunk[i] === OPEN_MAP || chunk[i] === OPEN_LIST;
      const depth = opens ? ++this.depth : this.depth--;
      if (depth === 2) this.inList = chunk[i] === OPEN_LIST;
      if (depth !== 3 || !this.inList) continue;
      if (opens) this.beginItem(chunk.subarray(start, i));
      else this.endItem(chunk.subarray(start, i + 1));
      start = opens ? i : i + 1;
    }
    if (this.item) this.item.push(chunk.subarray(start));
    else this.envelope += chunk.toString('latin1', start);
  }

  private beginItem(before: Buffer): void {
    this.envelope += `${before.toString('latin1')}{}`;
    this.item = [];
  }

  private endItem(last: Buffer): void {
    this.each(parse([...(this.item ?? []), last]));
    this.item = undefined;
  }

  private nextBracket(chunk: Buffer, from: number): number {
    for (let i = from; i < chunk.length; i++) {
      const byte = chunk[i];
      if (this.escaped) this.escaped = false;
      else if (byte === QUOTE) this.inString = !this.inString;
      else if (this.inString) this.escaped = byte === BACKSLASH;
      else if (byte === OPEN_MAP || byte === CLOSE_MAP || byte === OPEN_LIST || byte === CLOSE_LIST) return i;
    }
    return chunk.length;
  }
}

/** An answer without one, as from a gateway, must not pass for an empty list or for "nothing new". */
export function parseRevision(version: string): number {
  if (/^\d+$/.test(version)) return Number(version);
  throw new ApiError(0, 'the API server sent an answer without a resourceVersion');
}

export function wentBackwards(): ApiError {
  return new ApiError(0, "the cluster's resourceVersion went backwards, as it does when etcd is restored");
}

/** Resolves to the list's resourceVersion. Fails if the list was cut short. */
export async function readList(body: AsyncIterable<Buffer>, each: (item: Json) => void): Promise<string> {
  const cutter = new ItemCutter(each);
  for await (const chunk of body) cutter.write(chunk);
  return textAt(parse([Buffer.from(cutter.envelope, 'latin1')]), 'metadata', 'resourceVersion');
}

/** Resolves when the watch ends in order. An ERROR event, such as 410 Gone, fails it. */
export async function readEvents(
  body: AsyncIterable<Buffer>,
  each: (type: string, object: Json) => void,
): Promise<void> {
  let line: Buffer[] = [];
  for await (const chunk of body) {
    let start = 0;
    for (let end; (end = chunk.indexOf(NEWLINE ?? 0, start)) >= 0; start = end + 1) {
      const event = parse([...line, chunk.subarray(start, end)]);
      line = [];
      if (event.type === 'ERROR') throw failureIn(recordAt(event, 'object'));
      if (isRecord(event.object)) each(textAt(event, 'type'), event.object);
    }
    if (start < chunk.length) line.push(chunk.subarray(start));
  }
}

function failureIn(status: Json): ApiError {
  const retryAfterMs = Number(at(status, 'details', 'retryAfterSeconds')) * 1000 || 0;
  return new ApiError(Number(status.code) || 0, textAt(status, 'message'), { retryAfterMs });
}
