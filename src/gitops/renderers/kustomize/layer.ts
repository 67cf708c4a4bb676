// One folder of a scratch copy: what its kustomization reads, and the names that kustomize is given for it.
import { listAt, type Json } from '../../../model/json.js';
import { showName } from '../../../text/printable.js';
import type { BlindSpot } from '../../files/embedded.js';
import { childOf, parentOf, resolved } from '../../trees/names.js';
import { isKustomizationFile, type Tree } from '../../trees/tree.js';
import type { Programs } from '../programs.js';
import type { Recipe } from '../recipe.js';

const URL_SHAPED = /^(https?:|[a-z][a-z0-9+.-]*:\/\/)/i;
const GIT_SHAPED = /^(git::|gh:|github\.com[/:]|[a-z][a-z0-9-]*@)/i;
// Older versions of kustomize clone these too.
const ONCE_GIT_SHAPED = /^[a-z0-9-]+(\.[a-z0-9-]+)+[/:].*(\.git\b|\/\/|_git\/|\?(ref|version)=)/i;

const paths: string[] = [];
const numbers = new Map<string, number>();

/** In a copy every file and folder has a number for a name, so no name from a repository can be taken for a URL. */
function scratchName(path: string): string {
  if (!numbers.has(path)) numbers.set(path, paths.push(path) - 1);
  return `in~${numbers.get(path) ?? 0}`;
}

/** Folders nest as they do in the tree, because kustomize refuses a base that lies above its user. */
export function scratchPath(folder: string): string {
  return childOf(folder === '' ? '' : scratchPath(parentOf(folder)), scratchName(folder));
}

/** Puts the tree's paths back into something that kustomize wrote. */
export function withTreePaths(text: string): string {
  return text.replace(
    /(?:[^\s'"]*\/)?in~(\d+)(\/kustomization\.yaml)?/g,
    (_, number: string, file?: string) => {
      const path = paths[Number(number)] ?? '';
      return (file ? childOf(path, 'kustomization.yaml') : path) || '.';
    },
  );
}

/** kustomize refuses a folder that has more than one. */
export function kustomizationsIn(tree: Tree, folder: string): string[] {
  return (tree.folders.get(folder) ?? []).filter(isKustomizationFile).map((name) => childOf(folder, name));
}

export class Layer {
  /** Its kustomization, or the folder itself if it has none. */
  readonly file: string;
  /** As it was written, with its keys in lower case. */
  written: Json = {};
  /** What kustomize is given. Every path in it is one that this class made. */
  kustomization: Json = {};
  /** The tree's files to copy, by their names in the scratch folder. */
  readonly copies = new Map<string, string>();
  /** Inline patches, rewritten configs and helm's output, likewise. */
  readonly texts = new Map<string, string | ((programs: Programs) => Promise<string>)>();
  /** The folders whose kustomizations this one takes in. */
  readonly bases: string[] = [];
  readonly files: string[] = [];
  readonly manifests: string[] = [];
  readonly charts: Recipe[] = [];
  readonly remotes: BlindSpot[] = [];
  /** Why there can be no build. */
  readonly problems: { path: string; message: string }[] = [];
  private readonly added: string[] = [];

  /** `folder` is an own name. */
  constructor(
    readonly tree: Tree,
    readonly folder: string,
  ) {
    this.file = kustomizationsIn(tree, folder)[0] ?? folder;
  }

  refuse(message: string, path = this.file): void {
    this.problems.push({ path, message });
  }

  /** The own name of what an entry names. Undefined, with the reason noted, if the build must do without it. */
  locate(entry: unknown, from = this.folder): string | undefined {
    if (typeof entry !== 'string') this.refuse(`${this.file} has an entry that is not a path`);
    else {
      const real = this.tree.realPath(resolved(from, entry));
      if (this.isRemote(entry, real))
        this.remotes.push({ what: `the remote entry ${showName(entry)}`, state: '' });
      else if (real !== undefined) return real;
      else this.refuse(`${this.file} names ${entry}, which is not in the repository`, resolved(from, entry));
    }
    return undefined;
  }

  /** A patch, a generator's payload or the like. */
  input(entry: unknown): string | undefined {
    const path = this.locate(entry);
    if (path === undefined || this.tree.file(path)) return path && this.copy(path);
    this.refuse(`${this.file} names the folder ${path} where a file is needed`);
    return undefined;
  }

  /** A file of manifests, or a folder with a kustomization, by its own name. */
  resource(path: string): string {
    if (this.tree.file(path)) {
      this.manifests.push(path);
      return this.copy(path);
    }
    this.bases.push(path);
    return '../'.repeat(scratchPath(this.folder).split('/').length) + scratchPath(path);
  }

  write(text: string | ((programs: Programs) => Promise<string>)): string {
    const name = `inline-${this.texts.size}.yaml`;
    this.texts.set(name, text);
    return name;
  }

  /** Lists a name of this class's making among the resources. */
  add(name: string): void {
    this.added.push(name);
  }

  finish(kustomization: Json): this {
    // kustomize refuses an empty kustomization, which one that did without something was not.
    const isEmpty = this.added.length === 0 && Object.keys(this.written).length === 0;
    const resources = [...listAt(kustomization, 'resources'), ...new Set(this.added)];
    this.kustomization = isEmpty ? kustomization : { ...kustomization, resources };
    return this;
  }

  private copy(file: string): string {
    this.files.push(file);
    this.copies.set(scratchName(file), file);
    return scratchName(file);
  }

  /** kustomize looks for a file before it tries a clone, and tries a clone before it looks for a folder. */
  private isRemote(entry: string, real: string | undefined): boolean {
    if (URL_SHAPED.test(entry)) return true;
    if (real === undefined) return GIT_SHAPED.test(entry) || ONCE_GIT_SHAPED.test(entry);
    return GIT_SHAPED.test(entry) && !this.tree.file(real);
  }
}
