// One file's content, which the two sides of a change share if it is the same.
import { closeSync, openSync, readFileSync, readSync, statSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { decodeText, InputError, tooLarge } from '../../config/text-file.js';
import { fileProblem } from '../../model/errors.js';
import type { Json } from '../../model/json.js';
import { parseText, type ParsedText } from './documents.js';
import { SIGNS, type Trait } from './traits.js';

export const FILE_LIMIT = 32 * 2 ** 20;
const [WINDOW, OVERLAP] = [2 ** 20, 2 ** 16];

export const isManifestName = (name: string): boolean => /\.(ya?ml|json)$/i.test(name);

/** The ASCII in bytes of any encoding, which is all that a trait shows in. */
const asciiOf = (bytes: Buffer): string => bytes.toString('latin1').replace(/\0+/g, '');

export function attempt<T>(name: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw new InputError(name, undefined, `cannot be read: ${fileProblem(error)}`);
  }
}

let count = 0;

export class StoredFile {
  /** Stands for its content in a key. */
  readonly id = ++count;
  private readonly traits: Partial<Record<Trait, boolean>> = {};
  private decoded: { text: string; fault?: InputError } | undefined;
  private result: ParsedText | undefined;
  private sizeOnDisk: number | undefined;

  /** `name` is for errors. `content` is the bytes, or gives their place on disk. */
  constructor(
    readonly name: string,
    private readonly content: Buffer | (() => Buffer | string),
  ) {}

  get size(): number {
    const { content } = this;
    return Buffer.isBuffer(content)
      ? content.length
      : (this.sizeOnDisk ??= attempt(this.name, () => statSync(content()).size));
  }

  read(): Buffer {
    const { content } = this;
    if (this.size > FILE_LIMIT) throw tooLarge(this.name, FILE_LIMIT);
    return Buffer.isBuffer(content) ? content : attempt(this.name, () => readFileSync(content()));
  }

  equals(other: StoredFile): boolean {
    const { size } = this;
    return size === other.size && (size > FILE_LIMIT || this.read().equals(other.read()));
  }

  /** Of a file that is no text or is too large, only what shows its traits. */
  get text(): string {
    return (this.decoded ??= this.decode()).text;
  }

  has(trait: Trait): boolean {
    return (this.traits[trait] ??= SIGNS[trait](this.text));
  }

  get parsed(): ParsedText {
    const { text, fault } = (this.decoded ??= this.decode());
    return (this.result ??= fault
      ? { documents: [], fault: { line: 0, problem: fault.problem } }
      : parseText(text));
  }

  get objects(): Json[] {
    return this.parsed.documents.map(({ object }) => object);
  }

  /** Why it cannot be read whole, if so. */
  faultAs(name: string): InputError | undefined {
    const { fault } = this.parsed;
    return fault && new InputError(name, fault.line || undefined, fault.problem);
  }

  private decode(): { text: string; fault?: InputError } {
    if (this.size > FILE_LIMIT)
      return { text: this.windowWithBucket(), fault: tooLarge(this.name, FILE_LIMIT) };
    const bytes = this.read();
    try {
      return { text: decodeText(bytes, this.name) };
    } catch (fault) {
      return {
        text: asciiOf(this.name.includes('.tgz') ? unpacked(bytes) : bytes),
        fault: fault as InputError,
      };
    }
  }

  private windowWithBucket(): string {
    const fd = attempt(this.name, () => openSync((this.content as () => Buffer)(), 'r'));
    try {
      const window = Buffer.allocUnsafe(WINDOW);
      for (let position = 0, length = WINDOW; length === WINDOW; position += WINDOW - OVERLAP) {
        length = readSync(fd, window, 0, WINDOW, position);
        const text = asciiOf(window.subarray(0, length));
        if (SIGNS.bucket(text) || SIGNS.context(text)) return text;
      }
      return '';
    } finally {
      closeSync(fd);
    }
  }
}

/** A packed chart. One that does not unpack is left for helm to refuse. */
function unpacked(bytes: Buffer): Buffer {
  try {
    return gunzipSync(bytes, { maxOutputLength: FILE_LIMIT });
  } catch {
    return bytes;
  }
}
