// Room for what git writes and what renderers read. It goes when the process does.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { FILE_LIMIT, type StoredFile } from '../files/file.js';
import { bytesOf } from './names.js';

const COPY_LIMIT = 8 * FILE_LIMIT;

/** By their paths in a scratch folder. */
export type ScratchFiles = Map<string, StoredFile | string>;

let top: string | undefined;

export function scratchFolder(files: ScratchFiles = new Map()): string {
  if (top === undefined) {
    const made = (top = mkdtempSync(join(tmpdir(), 'bucket-guard-')));
    process.on('exit', () => rmSync(made, { recursive: true, force: true }));
  }
  const folder = mkdtempSync(join(top, 'x'));
  let size = 0;
  for (const [name, file] of files) {
    const content = typeof file === 'string' ? file : file.read();
    if ((size += content.length) > COPY_LIMIT)
      throw new Error(`its files are larger than the limit of ${COPY_LIMIT / 2 ** 20} MiB`);
    mkdirSync(bytesOf(dirname(join(folder, name))), { recursive: true });
    writeFileSync(bytesOf(join(folder, name)), content);
  }
  return folder;
}
