// Reading the text files that people hand to the guard, however their editor saved them.
import { closeSync, openSync, readSync } from 'node:fs';
import { codeOf, fileProblem, UserError } from '../model/errors.js';

/** A fault in someone's file, in the `file:line:` form that editors and CI logs link. */
export class InputError extends UserError {
  constructor(
    readonly file: string,
    readonly line: number | undefined,
    readonly problem: string,
  ) {
    super(`${file}${line === undefined ? '' : `:${line}`}: ${problem}`);
  }
}

export function tooLarge(name: string, limit: number): InputError {
  return new InputError(
    name,
    undefined,
    `larger than the limit of ${limit / 2 ** 20} MiB. Split it, or leave it out`,
  );
}

/** Reads a path or a descriptor. It stops at the limit, because a pipe has no size to ask for first. */
export function readBytes(source: string | number, name: string, limit: number): Buffer {
  let fd: number | undefined;
  try {
    fd = typeof source === 'number' ? source : openSync(source, 'r');
    const chunks: Buffer[] = [];
    for (let size = 0; size <= limit;) {
      const chunk = readChunk(fd);
      if (chunk.length === 0) return Buffer.concat(chunks);
      chunks.push(chunk);
      size += chunk.length;
    }
  } catch (error) {
    throw new InputError(name, undefined, `cannot be read: ${fileProblem(error)}`);
  } finally {
    if (fd !== undefined && fd !== source) closeSync(fd);
  }
  throw tooLarge(name, limit);
}

const scratch = Buffer.allocUnsafe(64 * 1024);

function readChunk(fd: number): Buffer {
  for (;;) {
    try {
      return Buffer.from(scratch.subarray(0, readSync(fd, scratch)));
    } catch (error) {
      // The other end of a pipe may have made it non-blocking.
      if (codeOf(error) !== 'EAGAIN') throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
    }
  }
}

function encodingOf([first, second]: Buffer): string {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return 'utf-16le';
  if ((first === 0xfe && second === 0xff) || (first === 0 && second !== 0)) return 'utf-16be';
  return 'utf-8';
}

/** UTF-8 or UTF-16, with any line ends. A stray Latin-1 byte in a comment does no harm, so it is let through. */
export function decodeText(bytes: Buffer, name: string): string {
  const text = new TextDecoder(encodingOf(bytes)).decode(bytes);
  if (text.includes('\0'))
    throw new InputError(name, undefined, 'not UTF-8 or UTF-16 text. Save it as UTF-8');
  // Files joined with `cat` keep their byte order marks.
  return text.replace(/\r\n?/g, '\n').replace(/^\uFEFF/gm, '');
}
