// The files that someone names or pipes in, which are taken for manifests as a cluster would be given them.
import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { InputError, readBytes } from '../../../config/text-file.js';
import type { PathTest } from '../../../gitops/trees/glob.js';
import { bytesOf, isSkipped, pathOf } from '../../../gitops/trees/names.js';
import { UNRENDERED } from '../../../gitops/files/documents.js';
import { attempt, FILE_LIMIT, isManifestName, StoredFile } from '../../../gitops/files/file.js';
import { lineThatMayWriteAnything } from './templates.js';
import { looksLikeObject } from '../../../gitops/files/traits.js';

// Input with no bucket is parsed only to tell a failed render from a good one, which is not worth much memory.
const UNRELATED_LIMIT = 2 ** 20;

export interface NamedFile {
  file: StoredFile;
  /** Down a pipe, emptiness means that the command before it failed. One in a folder need be no manifest at all. */
  how: 'piped' | 'named' | 'in a folder';
}

/** A named file is read whatever it is called. One that is reached twice, by a link or not, is read once. */
export function filesAt(paths: string[], isExcluded: PathTest): NamedFile[] {
  const seen = new Set<string>();
  const visit = (path: string, how: NamedFile['how']): NamedFile[] => {
    const stats = path === '-' ? undefined : attempt(path, () => statSync(bytesOf(path)));
    if (!stats?.isFile() && !stats?.isDirectory()) {
      const name = stats ? path : '<stdin>';
      return how === 'named'
        ? [{ file: new StoredFile(name, readBytes(stats ? path : 0, name, FILE_LIMIT)), how: 'piped' }]
        : [];
    }
    const real = realpathSync.native(bytesOf(path), 'latin1');
    const isPassedOver = stats.isFile() && (isExcluded(path) || (how !== 'named' && !isManifestName(path)));
    if (seen.has(real) || isPassedOver) return [];
    seen.add(real);
    if (stats.isFile()) return [{ file: new StoredFile(path, () => bytesOf(path)), how }];
    const names = attempt(path, () => readdirSync(bytesOf(path), 'buffer')).map(pathOf);
    const children = names.sort().flatMap((name) => (isSkipped(name) ? [] : join(path, name)));
    // A link that leads nowhere holds nothing.
    return children.flatMap((child) => (existsSync(bytesOf(child)) ? visit(child, 'in a folder') : []));
  };
  return paths.flatMap((path) => visit(path, 'named'));
}

/** Why a file that was given as manifests cannot be taken for them: it may hold a bucket, or be a render that failed. */
function faultOf({ file, how }: NamedFile): InputError | undefined {
  const { name, text } = file;
  if (file.has('bucket')) return file.faultAs(name);
  if (how === 'in a folder') return undefined;
  const line = lineThatMayWriteAnything(text);
  const fault =
    text.length > UNRELATED_LIMIT ? line && new InputError(name, line, UNRENDERED) : file.faultAs(name);
  if (fault && (how === 'piped' || line !== undefined || file.has('context'))) return fault;
  const problem = 'empty input, with no Kubernetes object. Check the command that feeds it';
  return how === 'piped' && !looksLikeObject(text) ? new InputError(name, undefined, problem) : undefined;
}

export function assertManifests(files: NamedFile[], paths: string[]): void {
  for (const fault of files.map(faultOf)) if (fault) throw fault;
  const hasObjects = ({ file }: NamedFile): boolean =>
    looksLikeObject(file.text) &&
    (file.text.length > UNRELATED_LIMIT || file.objects.length > 0 || file.text.includes('{{'));
  if (paths.length === 0 || files.some(hasObjects)) return;
  // With nothing else to check, a fault that was passed over says more than "empty input" does.
  const [excused] = files.flatMap(({ file, how }) => (how === 'named' && file.faultAs(file.name)) || []);
  const problem =
    'empty input, with no Kubernetes object. Name files or folders that hold rendered manifests';
  throw excused ?? new InputError(paths.join(', '), undefined, problem);
}
