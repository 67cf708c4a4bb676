// One side of a change: the files under a top folder.
import { readdirSync, readlinkSync, realpathSync } from 'node:fs';
import { join, posix } from 'node:path';
import type { Json } from '../../model/json.js';
import { attempt, isManifestName, StoredFile } from '../files/file.js';
import type { Trait } from '../files/traits.js';
import { memo } from '../memo.js';
import { globMatcher, type PathTest } from './glob.js';
import { bytesOf, childOf, foldersAbove, isSkipped, isWithin, parentOf, pathOf } from './names.js';

/** Each file, and each link's target. */
export type Listing = Map<string, StoredFile | string>;

// As on Linux.
const MOST_LINKS = 40;

export const isKustomizationFile = (path: string): boolean =>
  /(^|\/)(kustomization\.ya?ml|Kustomization)$/.test(path);

/** Paths are relative to the top, which is ''. They may pass through links that stay inside it. */
export class Tree {
  /** Sorted. Each file is listed once, by its own name. */
  readonly files: string[] = [];
  readonly links = new Map<string, string>();
  /** The names in each folder. */
  readonly folders = new Map<string, string[]>([['', []]]);
  /** The folders that have a kustomization file, and those that are Helm charts. */
  readonly kustomizations = new Set<string>();
  readonly charts = new Set<string>();
  readonly once = memo();

  /** An excluded file is still readable, because a build may need it. */
  constructor(
    private readonly listing: Listing,
    readonly isExcluded: PathTest = () => false,
  ) {
    for (const path of [...listing.keys()].sort()) {
      const entry = listing.get(path);
      if (typeof entry === 'string') this.links.set(path, entry);
      else this.files.push(path);
      if (isKustomizationFile(path)) this.kustomizations.add(parentOf(path));
      if (path === 'Chart.yaml' || path.endsWith('/Chart.yaml')) this.charts.add(parentOf(path));
      this.addName(path);
    }
  }

  file(path: string): StoredFile | undefined {
    const real = this.realPath(path);
    return real === undefined ? undefined : (this.listing.get(real) as StoredFile | undefined);
  }

  isFolder(path: string): boolean {
    return this.folders.has(this.realPath(path) ?? '/..');
  }

  text = (path: string): string => this.file(path)?.text ?? '';
  objects = (path: string): Json[] => this.file(path)?.objects ?? [];
  has = (path: string, trait: Trait): boolean => this.file(path)?.has(trait) === true;

  /** The manifests with the trait, less those that are excluded or are part of a Helm chart. */
  filesWith(trait: Trait): string[] {
    const isWanted = (file: string): boolean =>
      isManifestName(file) &&
      !this.isExcluded(file) &&
      this.has(file, trait) &&
      this.chartOf(file) === undefined;
    return this.once(trait, () => this.files.filter(isWanted));
  }

  /** The chart whose templates or values it is. A chart at the top does not make every file its own. */
  chartOf(file: string): string | undefined {
    const isPart = (chart: string): boolean =>
      /^\/?((templates|charts|crds|ci)\/|(values[^/]*|Chart)\.ya?ml$)/.test(file.slice(chart.length));
    return this.charts.size === 0
      ? undefined
      : foldersAbove(file).findLast((f) => this.charts.has(f) && isPart(f));
  }

  isBesideKustomization(path: string): boolean {
    return foldersAbove(path).some((folder) => this.kustomizations.has(folder));
  }

  /** The own name of a file or folder. Undefined if it is absent or outside the top. */
  realPath(path: string): string | undefined {
    if (this.folders.has(path) || typeof this.listing.get(path) === 'object') return path;
    const ahead = path.split('/').reverse();
    let here = '';
    for (let followed = 0, name; (name = ahead.pop()) !== undefined;) {
      const target = this.links.get(childOf(here, name));
      if (!this.folders.has(here) || path.startsWith('/') || (name === '..' && here === '')) return undefined;
      if (target === undefined) here = posix.join(here, name).replace(/^\.$/, '');
      else if (posix.isAbsolute(target) || ++followed > MOST_LINKS) return undefined;
      else ahead.push(...target.split('/').reverse());
    }
    return this.folders.has(here) || this.listing.has(here) ? here : undefined;
  }

  /** The paths at any depth that are no folder, by way of links. `enter` may stop at a folder, which is then listed. */
  walk(folder: string, enter: PathTest = () => true, seen = new Set<string>()): string[] {
    const real = this.realPath(folder);
    if (real === undefined || seen.has(real)) return [];
    seen.add(real);
    return (this.folders.get(real) ?? [])
      .map((name) => childOf(folder, name))
      .flatMap((path) => (this.isFolder(path) && enter(path) ? this.walk(path, enter, seen) : [path]));
  }

  private addName(path: string): void {
    const folder = parentOf(path);
    if (!this.folders.has(folder)) {
      this.folders.set(folder, []);
      this.addName(folder);
    }
    this.folders.get(folder)?.push(path.slice(path.lastIndexOf('/') + 1));
  }
}

/** Added, removed or modified. A link that changed counts for the files behind it, on both sides. */
export function changedFiles(base: Tree, head: Tree): string[] {
  const links = [...base.links.keys(), ...head.links.keys()].filter(
    (link) => base.links.get(link) !== head.links.get(link),
  );
  const changed = [base, head].flatMap((tree) => [
    ...tree.files.filter((file) => base.file(file) !== head.file(file)),
    ...links.flatMap((link) =>
      [link, ...tree.walk(link)].flatMap((path) => (tree.file(path) && tree.realPath(path)) ?? []),
    ),
  ]);
  return [...new Set(changed)].sort();
}

/** An absolute target that lies inside the top is made relative, so that a tree follows it. */
export function linkTarget(top: string, link: string, target: string): string {
  return isWithin(target, top) ? posix.relative(posix.join(top, parentOf(link)), target) || '.' : target;
}

/** A file is the same object as its equal in `other`, so that it is read once and a change shows at a glance. */
export function sharedWith(other: Tree | undefined, path: string, file: StoredFile): StoredFile {
  const twin = other?.file(path);
  return twin?.equals(file) ? twin : file;
}

export function folderTree(shownAs: string, exclude: string[], other?: Tree): Tree {
  const top = attempt(shownAs, () => pathOf(realpathSync.native(shownAs, 'buffer')));
  const locate = (path: string): Buffer => bytesOf(`${top}/${path}`);
  const isExcluded = globMatcher(exclude);
  const listing: Listing = new Map();
  const entriesOf = (folder: string) => {
    try {
      return attempt(join(shownAs, folder), () =>
        readdirSync(locate(folder), { encoding: 'buffer', withFileTypes: true }),
      );
    } catch (error) {
      if (folder !== '' && isExcluded(`${folder}/`)) return [];
      throw error;
    }
  };
  const folders = [''];
  for (const folder of folders) {
    for (const entry of entriesOf(folder)) {
      const path = childOf(folder, pathOf(entry.name));
      if (isSkipped(path)) continue;
      if (entry.isDirectory()) folders.push(path);
      else if (entry.isSymbolicLink())
        listing.set(path, linkTarget(top, path, pathOf(readlinkSync(locate(path), 'buffer'))));
      else if (entry.isFile())
        listing.set(path, sharedWith(other, path, new StoredFile(join(shownAs, path), () => locate(path))));
    }
  }
  return new Tree(listing, isExcluded);
}
