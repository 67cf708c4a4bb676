// A repository's work tree and its commits as trees. Git writes out what a commit has and the work tree does not.
import { spawnSync } from 'node:child_process';
import { existsSync, lstatSync, readlinkSync, statSync } from 'node:fs';
import { dirname, join, posix, relative } from 'node:path';
import { UserError } from '../../model/errors.js';
import { attempt, FILE_LIMIT, StoredFile } from '../files/file.js';
import { globMatcher, type PathTest } from './glob.js';
import { bytesOf, childOf, foldersAbove, isSkipped, pathOf } from './names.js';
import { scratchFolder } from './scratch.js';
import { linkTarget, sharedWith, Tree, type Listing } from './tree.js';

const MOST_ANCESTORS = 30;
const [LINK, SUBMODULE] = ['120000', '160000'];
// The tags of `git ls-files -v`. Under any other, the index does not tell what is on disk.
const [UNCHANGED, SPARSE, UNTRACKED] = ['H', 'S', '?'];
// A hook is given these, and they name the outer repository.
const NOT_OUTER = { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };

interface GitEntry {
  path: string;
  mode: string;
  id: string;
}

function nearestFolder(path: string): string {
  const isFolder = existsSync(path) && statSync(path).isDirectory();
  return isFolder || dirname(path) === path ? path : nearestFolder(dirname(path));
}

export class Repository {
  /** Absolute, with no link in it. */
  readonly top: string;
  /** The work tree: files that are tracked, or untracked and not ignored. */
  readonly head: Tree;
  readonly base: Tree;
  /** The submodules that have changed since the ref, and cannot be read as they were. */
  readonly lostSubmodules: string[] = [];
  private readonly commit: string;
  private readonly shownAs: string;
  private readonly isExcluded: PathTest;
  /** By path and object ID. */
  private readonly known = new Map<string, StoredFile>();
  private readonly submodules = new Map<string, string>();

  /** `pathInside` need not exist any more. */
  constructor(
    pathInside: string,
    private readonly ref: string,
    exclude: string[],
  ) {
    this.top = nearestFolder(pathInside);
    const options = ['--show-toplevel', '--verify', '--end-of-options'];
    const found = this.git(['rev-parse', ...options, `${ref}^{commit}`]);
    [, this.top = '', this.commit = ''] = /^(.*)\n(\w+)\n$/s.exec(found) ?? [];
    this.shownAs = relative('.', this.top);
    this.isExcluded = globMatcher(exclude);
    this.head = new Tree(this.listWorkTree('', new Map()), this.isExcluded);
    this.base = new Tree(this.listCommit('', this.commit, new Map()), this.isExcluded);
  }

  remoteUrls(): string[] {
    return this.git(['config', '--list']).match(/(?<=^remote\..*\.url=).+/gm) ?? [];
  }

  /** The ref's first-parent ancestors, nearest first: the one before each commit that touched the paths. */
  *earlier(paths: string[]): Iterable<Tree> {
    // Git reads a path from each line, and refuses one outside the repository. With none, every commit counts.
    const inside = paths.filter((path) => !/^\/|^\.\.(\/|$)/.test(posix.normalize(path)));
    const limits = inside.some((path) => path === '' || path.includes('\n')) ? [] : inside;
    const options = ['--first-parent', `--max-count=${MOST_ANCESTORS}`, '--format=parents %P', '--stdin'];
    const output = this.git(['rev-list', ...options], {
      input: [this.commit, '--', ...limits, ''].join('\n'),
    });
    for (const [, parent = ''] of output.matchAll(/^parents (\w+)/gm))
      yield this.base.once(parent, () => new Tree(this.listCommit('', parent, new Map()), this.isExcluded));
  }

  /** `inside` is a submodule. */
  private git(args: string[], { input = '', inside = '', env = {} } = {}): string {
    const { status, stdout, stderr, error } = spawnSync('git', ['--literal-pathspecs', ...args], {
      cwd: join(this.top, inside),
      env: { ...process.env, LC_ALL: 'C', ...(inside && NOT_OUTER), ...env },
      input: bytesOf(input),
      maxBuffer: 16 * FILE_LIMIT,
    });
    if (status === 0) return pathOf(stdout);
    const said = error ? `cannot run git: ${error.message}` : (stderr.toString().split('\n')[0] ?? '');
    const meaning = /Needed a single revision/.test(said)
      ? 'git has no such ref. In CI, fetch it first: a shallow clone has only one commit'
      : /not a git repo/.test(said) && `${this.top} is not in a git repository`;
    throw new UserError(`--base-ref ${this.ref}: ${meaning ? `${meaning} (${said})` : said}`);
  }

  private listWorkTree(inside: string, listing: Listing): Listing {
    const entries = new Map<string, GitEntry & { tag: string }>();
    // A modified or deleted file is listed again, under a tag that replaces its first.
    for (const record of this.git(['ls-files', '-zvscmo', '--exclude-standard'], { inside }).split('\0')) {
      const start = record.startsWith(UNTRACKED) ? 2 : record.indexOf('\t') + 1;
      const [tag = '', mode = '', id = ''] = record.slice(0, start).split(' ');
      const path = childOf(inside, record.slice(start));
      if (record !== '' && !isSkipped(path)) entries.set(path, { path, tag, mode, id });
    }
    // The index still lists a folder's files when an untracked file or link has taken the folder's place.
    const untracked = new Set(
      [...entries.values()].flatMap(({ tag, path }) => (tag === UNTRACKED ? path : [])),
    );
    const sparse: GitEntry[] = [];
    for (const entry of entries.values()) {
      if (untracked.size > 0 && foldersAbove(entry.path).some((folder) => untracked.has(folder))) continue;
      // A sparse checkout leaves files out that the change does not remove.
      if (!this.addFromDisk(entry, listing) && entry.tag === SPARSE) sparse.push(entry);
    }
    return this.addStored(inside, sparse, listing);
  }

  private addFromDisk({ path, tag, mode, id }: GitEntry & { tag: string }, listing: Listing): boolean {
    const locate = (): Buffer => bytesOf(`${this.top}/${path}`);
    const file = new StoredFile(childOf(this.shownAs, path), locate);
    if (mode === SUBMODULE) {
      if (existsSync(join(this.top, path, '.git'))) this.listWorkTree(path, listing);
      else this.submodules.set(path, id);
      return true;
    }
    if (tag === UNCHANGED && mode !== LINK) {
      this.known.set(`${path} ${id}`, file);
      listing.set(path, file);
      return true;
    }
    const stats = attempt(file.name, () => lstatSync(locate(), { throwIfNoEntry: false }));
    if (stats?.isFile()) listing.set(path, file);
    if (stats?.isSymbolicLink())
      listing.set(path, linkTarget(this.top, path, pathOf(readlinkSync(locate(), 'buffer'))));
    return stats !== undefined;
  }

  private listCommit(inside: string, commit: string, listing: Listing): Listing {
    const stored: GitEntry[] = [];
    for (const record of this.git(['ls-tree', '-rz', '--full-tree', commit], { inside }).split('\0')) {
      const tab = record.indexOf('\t');
      const [mode = '', , id = ''] = record.slice(0, tab).split(' ');
      const path = childOf(inside, record.slice(tab + 1));
      const known = this.known.get(`${path} ${id}`);
      if (known && mode !== LINK) listing.set(path, known);
      else if (mode === SUBMODULE) this.listSubmodule(path, id, listing);
      else if (record !== '' && !isSkipped(path)) stored.push({ path, mode, id });
    }
    return this.addStored(inside, stored, listing);
  }

  private listSubmodule(path: string, commit: string, listing: Listing): void {
    try {
      if (this.submodules.get(path) !== commit) this.listCommit(path, commit, listing);
    } catch {
      this.lostSubmodules.push(path);
    }
  }

  /** Each is written as a plain file that is named by its ID, so that no link is made and no filter runs. */
  private addStored(inside: string, entries: GitEntry[], listing: Listing): Listing {
    if (entries.length === 0) return listing;
    const folder = scratchFolder();
    const env = { GIT_INDEX_FILE: join(folder, 'index') };
    const apart = [`--work-tree=${folder}`, '-c', 'core.splitIndex=false', '-c', 'core.sparseCheckout=false'];
    const input = entries.map(({ id }) => `100644 ${id}\t${id}\n`).join('');
    this.git([...apart, 'update-index', '--index-info'], { inside, env, input });
    this.git([...apart, 'checkout-index', '--all'], { inside, env });
    for (const { path, mode, id } of entries) {
      const written = new StoredFile(`${childOf(this.shownAs, path)} (at ${this.ref})`, () =>
        join(folder, id),
      );
      const file = sharedWith(this.head, path, written);
      if (mode !== LINK) this.known.set(`${path} ${id}`, file);
      listing.set(path, mode === LINK ? linkTarget(this.top, path, pathOf(written.read())) : file);
    }
    return listing;
  }
}
