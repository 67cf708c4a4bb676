// File names are bytes. Those that are not UTF-8 are held with each high byte as a lone surrogate, and so survive.
import { isUtf8 } from 'node:buffer';
import { posix } from 'node:path';

const ESCAPE = 0xdc00;
const ESCAPED = /([\udc80-\udcff])/u;

function segmentOf(latin1: string): string {
  const bytes = Buffer.from(latin1, 'latin1');
  if (isUtf8(bytes)) return bytes.toString();
  return latin1.replace(/[\x80-\xff]/g, (char) => String.fromCharCode(ESCAPE + char.charCodeAt(0)));
}

/** Decodes a path, or git's list of paths with NULs between them. */
export function pathOf(bytes: Buffer): string {
  return isUtf8(bytes) ? bytes.toString() : bytes.toString('latin1').replace(/[^/\0]+/g, segmentOf);
}

export function bytesOf(name: string): Buffer {
  if (!ESCAPED.test(name)) return Buffer.from(name);
  const parts = name.split(ESCAPED);
  return Buffer.concat(
    parts.map((part, i) => (i % 2 ? Buffer.of(part.charCodeAt(0) - ESCAPE) : Buffer.from(part))),
  );
}

export const childOf = (folder: string, name: string): string => (folder === '' ? name : `${folder}/${name}`);
export const parentOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf('/')));
export const isWithin = (path: string, folder: string): boolean =>
  folder === '' || path === folder || path.startsWith(`${folder}/`);

/** Git's own folder and installed packages are no part of any tree. */
export const isSkipped = (path: string): boolean => /(^|\/)(\.git|node_modules)(\/|$)/.test(path);

/** Nearest first, and the top last. */
export function foldersAbove(path: string): string[] {
  const folders: string[] = [];
  for (let folder = path; folder !== '';) folders.push((folder = parentOf(folder)));
  return folders;
}

export const below = (folder: string, path: string): string =>
  folder === '' ? path : path.slice(folder.length + 1);

/** As Flux joins them: no path leads out of the source. */
export function joinPath(root: string, path: string): string {
  return posix.join('/', root, posix.join('/', path)).replace(/^\/|\/$/g, '');
}

/** A path as it is named from a folder. It may be absolute or lead outside, and then no tree has it. */
export function resolved(folder: string, path: string): string {
  return posix.isAbsolute(path) ? path : posix.join(folder, path).replace(/^\.\/?$|\/$/, '');
}
