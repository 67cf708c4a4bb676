// From the paths that someone names to the two sides of a change: a repository's, or plain manifests.
import { existsSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { InputError } from '../../config/text-file.js';
import { isManifestName, type SourceFile } from '../../gitops/files/files.js';
import { textOf } from '../../gitops/files/relevance.js';
import { folderTree } from '../../gitops/trees/folder.js';
import { isWithin } from '../../gitops/trees/names.js';
import { openRepository, type Repository } from '../../gitops/trees/repository.js';
import { ListedTree, Listing, type Tree } from '../../gitops/trees/tree.js';
import { UserError } from '../../model/errors.js';
import type { Change } from './change.js';

export interface Paths {
  paths: string[];
  base?: string[];
  baseRef?: string;
  exclude: string[];
}

/** Manifests that are taken as they are. `paths` are those that still exist. */
export interface PlainSides {
  paths: string[];
  base?: { paths: string[] } | { files: SourceFile[] };
  /** Those that were named but do not exist. */
  removed: string[];
  /** Those that git ignores, so that the ref does not tell what they held. */
  ignored: string[];
}

export interface Sides {
  repository?: Change;
  plain?: PlainSides;
}

const isFolder = (path: string): boolean =>
  path !== '-' && statSync(path, { throwIfNoEntry: false })?.isDirectory() === true;
const isThere = (path: string): boolean => path === '-' || existsSync(path);

interface Named {
  /** As it was typed. */
  path: string;
  /** From the repository's top. */
  own: string;
}

export function sidesOf({ paths, base, baseRef, exclude }: Paths): Sides {
  if ([...paths, ...(base ?? [])].filter((path) => path === '-').length > 1) {
    throw new UserError('standard input can be read only once. Save one side to a file');
  }
  if (baseRef !== undefined) return sidesAtRef(paths, baseRef, exclude);
  const removed = base ? paths.filter((path) => !isThere(path)) : [];
  const [top = ''] = paths;
  const areTops = paths.length === 1 && (isFolder(top) || removed.length > 0) && (base ?? []).every(isFolder);
  if (areTops && (base ?? []).length <= 1) return { repository: changeOfFolders(top, base?.[0], exclude) };
  const present = paths.filter((path) => !removed.includes(path));
  return { plain: { paths: present, base: base && { paths: base }, removed, ignored: [] } };
}

function changeOfFolders(top: string, baseTop: string | undefined, exclude: string[]): Change {
  return {
    head: isThere(top) ? folderTree(top, exclude) : new ListedTree(new Listing(), () => false),
    base: baseTop === undefined ? undefined : folderTree(baseTop, exclude),
    isSelected: () => true,
    show: (file, side) => join(side === 'base' ? (baseTop ?? top) : top, file),
  };
}

/** The path with the links above it resolved, though it may not exist. */
function physical(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(physical(dirname(resolve(path))), basename(path));
}

function sidesAtRef(paths: string[], ref: string, exclude: string[]): Sides {
  if (paths.includes('-')) {
    throw new UserError(
      '--base-ref cannot compare standard input. Render the base too, and give it with --base',
    );
  }
  const repository = openRepository(paths[0] ?? '.', ref, exclude);
  const { top, head, base } = repository;
  const named = paths.map((path) => ({ path, own: relative(top, physical(path)) }));
  for (const { path, own } of named) {
    if (own.startsWith('../') || own === '..')
      throw new UserError(`${path} is not in the git repository ${top}`);
    if (!isThere(path) && base.realPath(own) === undefined) {
      throw new InputError(path, undefined, `no such file or folder, now or at ${ref}. Check the path`);
    }
  }
  const ignored = named.filter((place) => isIgnored(place, head));
  const tracked = named.filter((place) => !ignored.includes(place));
  if (!tracked.some(({ own }) => head.isFolder(own) || base.isFolder(own)))
    return { plain: plainAtRef(named, ignored, base) };
  return {
    plain: ignored.length > 0 ? plainAtRef(ignored, ignored, base) : undefined,
    repository: {
      head,
      base,
      earlier: (changed) => repository.earlier(changed),
      remoteUrls: () => repository.remoteUrls,
      ...selection(tracked, repository),
    },
  };
}

/** Git sees none of its manifests, as with rendered output. It is no part of the pipeline. */
function isIgnored({ path, own }: Named, head: Tree): boolean {
  if (!isFolder(path)) return isThere(path) && !head.isFile(own);
  return !head.filesUnder(own).some(isManifestName) && folderTree(path, []).files.some(isManifestName);
}

function plainAtRef(named: Named[], ignored: Named[], base: Tree): PlainSides {
  const filesOf = ({ path, own }: Named): SourceFile[] =>
    (base.isFile(own) ? [own] : base.filesUnder(own).filter(isManifestName)).map((file) => {
      const name = base.isFile(own) ? path : join(path, relative(own, file));
      return { name, text: textOf(base.read(file)) ?? '' };
    });
  const paths = named.map(({ path }) => path);
  return {
    paths: paths.filter(isThere),
    base: { files: named.flatMap(filesOf) },
    removed: paths.filter((path) => !isThere(path)),
    ignored: ignored.filter((place) => filesOf(place).length === 0).map(({ path }) => path),
  };
}

/** What lies behind a link in a named folder is selected too, and is shown by way of that link. */
function selection(named: Named[], { top, head, base }: Repository): Pick<Change, 'isSelected' | 'show'> {
  const places = [...named];
  for (const tree of [head, base]) {
    for (const link of tree.links.keys()) {
      const [holder, own] = [named.find((place) => isWithin(link, place.own)), tree.realPath(link)];
      if (holder && own !== undefined)
        places.push({ path: join(holder.path, relative(holder.own, link)), own });
    }
  }
  const placeOf = (file: string): Named | undefined => places.find(({ own }) => isWithin(file, own));
  return {
    isSelected: (file) => placeOf(file) !== undefined,
    show(file) {
      const place = placeOf(file);
      return place ? join(place.path, relative(place.own, file)) : relative('.', join(top, file));
    },
  };
}
