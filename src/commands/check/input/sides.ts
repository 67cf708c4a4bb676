// From the paths that someone names to the two sides of a change: a repository's, or plain manifests.
import { existsSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { InputError } from '../../../config/text-file.js';
import { isManifestName, StoredFile } from '../../../gitops/files/file.js';
import { filesAt, type NamedFile } from './named.js';
import { Repository } from '../../../gitops/trees/git.js';
import { globMatcher } from '../../../gitops/trees/glob.js';
import { isWithin } from '../../../gitops/trees/names.js';
import { folderTree, Tree } from '../../../gitops/trees/tree.js';
import { UserError } from '../../../model/errors.js';
import type { TreeChange } from '../change.js';

export interface CheckPaths {
  paths: string[];
  base?: string[];
  baseRef?: string;
  exclude: string[];
  /** The policy file. */
  config?: string;
}

/** Manifests that are taken as they are. */
export interface PlainSides {
  head: { files: NamedFile[]; paths: string[] };
  /** At a ref it has no paths. It need not be sound then, or it would block the change that mends it. */
  base?: { files: NamedFile[]; paths?: string[] };
  /** The paths that were named but do not exist. */
  removed: string[];
  /** Those that git ignores, so that the ref does not tell what they held. */
  ignored: string[];
}

interface CheckSides {
  repository?: TreeChange;
  plain?: PlainSides;
  /** The policy file as the other side has it, if that differs. */
  otherPolicy?: StoredFile;
}

interface NamedPath {
  /** As it was typed. */
  path: string;
  /** From the repository's top. */
  own: string;
}

const isThere = (path: string): boolean => path === '-' || existsSync(path);
const isFolder = (path: string): boolean => path !== '-' && isThere(path) && statSync(path).isDirectory();

/** The path with the links above it resolved, though it may not exist. */
function physical(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(physical(dirname(resolve(path))), basename(path));
}

/** Before a change adds the policy file, the guard has the defaults, as with an empty one. */
function twinOf(config: string | undefined, top: string, own: Tree, other: Tree): StoredFile | undefined {
  const path = config === undefined ? '' : relative(physical(top), physical(config));
  if (other.file(path) === own.file(path)) return undefined;
  return other.file(path) ?? new StoredFile(path, Buffer.from('{}'));
}

export function sidesOf(given: CheckPaths): CheckSides {
  const { paths, base: basePaths, baseRef, exclude } = given;
  if ([...paths, ...(basePaths ?? [])].filter((path) => path === '-').length > 1)
    throw new UserError('standard input can be read only once. Save one side to a file');
  if (baseRef !== undefined) return sidesAtRef(given, baseRef);
  const removed = basePaths ? paths.filter((path) => !isThere(path)) : [];
  const [[top = ''], [baseTop, ...others]] = [paths, basePaths ?? []];
  const isOneFolder = paths.length + others.length <= 1 && (isFolder(top) || removed.length > 0);
  if (!isOneFolder || !isFolder(baseTop ?? '.')) {
    const side = (named: string[]) => ({ paths: named, files: filesAt(named, globMatcher(exclude)) });
    const head = side(paths.filter((path) => !removed.includes(path)));
    return { plain: { head, base: basePaths && side(basePaths), removed, ignored: [] } };
  }
  return sidesOfFolders(top, baseTop, given);
}

function sidesOfFolders(top: string, baseTop: string | undefined, given: CheckPaths): CheckSides {
  const { exclude, config } = given;
  const head = isThere(top) ? folderTree(top, exclude) : new Tree(new Map());
  const base = baseTop === undefined ? undefined : folderTree(baseTop, exclude, head);
  const show: TreeChange['show'] = (file, side) => join(side === 'base' ? (baseTop ?? top) : top, file);
  return {
    repository: { head, base, isSelected: () => true, show },
    otherPolicy: base && (twinOf(config, top, head, base) ?? twinOf(config, baseTop ?? top, base, head)),
  };
}

function sidesAtRef({ paths, exclude, config }: CheckPaths, ref: string): CheckSides {
  if (paths.includes('-'))
    throw new UserError(
      '--base-ref cannot compare standard input. Render the base too, and give it with --base',
    );
  const repository = new Repository(paths[0] ?? '.', ref, exclude);
  const { top, head, base } = repository;
  const named = paths.map((path) => ({ path, own: relative(top, physical(path)) }));
  for (const { path, own } of named) {
    if (own.startsWith('../') || own === '..')
      throw new UserError(`${path} is not in the git repository ${top}`);
    if (!isThere(path) && base.realPath(own) === undefined)
      throw new InputError(path, undefined, `no such file or folder, now or at ${ref}. Check the path`);
  }
  requireSubmodules(repository, named);
  const otherPolicy = twinOf(config, top, head, base);
  const ignored = named.filter((place) => isIgnored(place, head));
  const tracked = named.filter((place) => !ignored.includes(place));
  if (!tracked.some(({ own }) => head.isFolder(own) || base.isFolder(own)))
    return { plain: plainAtRef(named, ignored, base, exclude), otherPolicy };
  return {
    plain: ignored.length > 0 ? plainAtRef(ignored, ignored, base, exclude) : undefined,
    repository: {
      head,
      base,
      earlier: (changed) => repository.earlier(changed),
      remoteUrls: () => repository.remoteUrls(),
      ...selection(tracked, repository),
    },
    otherPolicy,
  };
}

/** One that cannot be read matters if it lies in what was asked about, or if a manifest may name it. */
function requireSubmodules({ top, head, lostSubmodules }: Repository, named: NamedPath[]): void {
  const mayMatter = (path: string): boolean =>
    named.some(({ own }) => isWithin(path, own) || isWithin(own, path)) ||
    head.files.some((file) => /\.ya?ml$/.test(file) && head.text(file).includes(basename(path)));
  const lost = lostSubmodules.find((path) => !head.isExcluded(`${path}/`) && mayMatter(path));
  const problem =
    'is a submodule that has changed, which --base-ref cannot read. Fetch its history, leave it out with --exclude, or check the base out and use --base';
  if (lost !== undefined) throw new InputError(relative('.', join(top, lost)), undefined, problem);
}

/** Git sees none of its manifests, as with rendered output. It is no part of the pipeline. */
function isIgnored({ path, own }: NamedPath, head: Tree): boolean {
  if (!isFolder(path)) return isThere(path) && !head.file(own);
  return (
    own !== '' && !head.walk(own).some(isManifestName) && folderTree(path, []).files.some(isManifestName)
  );
}

function plainAtRef(named: NamedPath[], ignored: NamedPath[], base: Tree, exclude: string[]): PlainSides {
  const isExcluded = globMatcher(exclude);
  const filesOf = ({ path, own }: NamedPath): NamedFile[] =>
    (base.file(own) ? [own] : base.walk(own).filter(isManifestName)).flatMap((file) => {
      const [name, stored] = [join(path, relative(own, file)), base.file(file)];
      return stored && !isExcluded(name)
        ? { file: new StoredFile(name, stored.read()), how: 'in a folder' }
        : [];
    });
  const paths = named.map(({ path }) => path);
  return {
    head: { paths: paths.filter(isThere), files: filesAt(paths.filter(isThere), isExcluded) },
    base: { files: named.flatMap(filesOf) },
    removed: paths.filter((path) => !isThere(path)),
    ignored: ignored.filter((place) => filesOf(place).length === 0).map(({ path }) => path),
  };
}

/** What lies behind a link in a named folder is selected too, and is shown by way of that link. */
function selection(
  named: NamedPath[],
  { top, head, base }: Repository,
): Pick<TreeChange, 'isSelected' | 'show'> {
  const places = [...named];
  for (const tree of [head, base]) {
    for (const link of tree.links.keys()) {
      const [holder, own] = [named.find((place) => isWithin(link, place.own)), tree.realPath(link)];
      if (holder && own !== undefined)
        places.push({ path: join(holder.path, relative(holder.own, link)), own });
    }
  }
  const placeOf = (file: string): NamedPath | undefined => places.find(({ own }) => isWithin(file, own));
  return {
    isSelected: (file) => placeOf(file) !== undefined,
    show(file) {
      const place = placeOf(file);
      return place ? join(place.path, relative(place.own, file)) : relative('.', join(top, file));
    },
  };
}
