// What the two sides of a change say together: which URLs and Flux sources are this repository, and where paths start.
import { posix } from 'node:path';
import { asText, textAt, type Json } from '../../model/json.js';
import { walk } from '../files/embedded.js';
import { kindOf } from '../files/kinds.js';
import { memo } from '../memo.js';
import { foldersAbove, joinPath } from '../trees/names.js';
import type { Tree } from '../trees/tree.js';

export const FLUX_KUSTOMIZATION = 'kustomize.toolkit.fluxcd.io Kustomization';

/** `git@host:a/b.git` and `https://host/a/b` are one repository. */
export function sameForm(url: string): string {
  return url
    .toLowerCase()
    .replace(/^[a-z+]+:\/\//, '')
    .replace(/^[^@/]*@/, '')
    .replace(/:(\d+\/)?/, '/')
    .replace(/(\.git)?\/*$/, '');
}

/** The names that are used most. Several, if they tie. */
function mostUsed(names: string[]): string[] {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  const most = Math.max(...counts.values());
  return [...counts.keys()].filter((name) => counts.get(name) === most);
}

/** Every object in the files that may declare a source, whether or not anything applies it. */
export function writtenIn(tree: Tree): { object: Json; file: string }[] {
  return tree.once('written', () =>
    tree.filesWith('source').flatMap((file) => tree.objects(file).map((object) => ({ object, file }))),
  );
}

const originsIn = (tree: Tree): Json[] =>
  tree.once('origins', () => tree.filesWith('origin').flatMap(tree.objects));

/** Both sides count together, so that a change cannot tip the balance. */
export class Catalog {
  private readonly once = memo();

  constructor(
    readonly trees: [Tree, ...Tree[]],
    private readonly askRemotes: () => string[] = () => [],
  ) {}

  /** The first folder from which the path exists: the parent source's, the top, or one above the file that names it. */
  rootOf(path: string, file: string, inherited = ''): string | undefined {
    return [inherited, ...foldersAbove(file).reverse()].find((root) => this.exists(joinPath(root, path)));
  }

  allPaths(): string[] {
    return this.once('paths', () => [
      ...new Set(this.trees.flatMap((tree) => [...tree.folders.keys(), ...tree.files])),
    ]);
  }

  /** A GitRepository or the like, as it is written. */
  origin(tree: Tree, kind: string, name: string): Json | undefined {
    return originsIn(tree).find(
      (origin) => origin.kind === kind && textAt(origin, 'metadata', 'name') === name,
    );
  }

  /** For Argo CD. A URL that no written source has is this repository's if the path is here. */
  isOwnUrl(url: string, path: string): boolean {
    const { own, others } = this.once('urls', () => {
      const urls = this.trees
        .flatMap(writtenIn)
        .flatMap(({ object }) =>
          [...walk(object)].map(([, source]) => [textAt(source, 'repoURL'), textAt(source, 'path')]),
        )
        .flatMap(([written = '', folder = '']) =>
          written && folder && this.exists(joinPath('', folder)) ? sameForm(written) : [],
        );
      return { own: new Set([...this.remotes(), ...mostUsed(urls)]), others: new Set(urls) };
    });
    return own.has(sameForm(url)) || (!others.has(sameForm(url)) && path !== '' && this.exists(path));
  }

  /** For Flux. One that is declared elsewhere may be this repository: the bootstrap's is, and `ifUndeclared` says of others. */
  isOwnOrigin(name: string, ifUndeclared = name === 'flux-system'): boolean {
    const own = this.ownOrigins();
    const urls = this.urlsOf(name);
    if (own.names.has(name) || own.names.size === 0) return own.names.size > 0 || ifUndeclared;
    return urls.length > 0
      ? urls.some((url) => own.urls.has(url)) || (ifUndeclared && own.urls.size === 0)
      : ifUndeclared;
  }

  /** Nothing here says where it is, or its URL ends in this repository's name. */
  mayBeMirror(name: string): boolean {
    const own = [...this.ownOrigins().urls].map((url) => posix.basename(url));
    return this.urlsOf(name).every((url) => own.includes(posix.basename(url)));
  }

  private ownOrigins = () => this.once('own origins', () => this.findOwnOrigins());

  private findOwnOrigins(): { names: Set<string>; urls: Set<string> } {
    const here = this.trees
      .flatMap(writtenIn)
      .filter(({ object }) => kindOf(object) === FLUX_KUSTOMIZATION)
      .map(({ object: { spec }, file }) => ({ spec, file, path: textAt(spec, 'path') }))
      .filter(({ path, file }) => this.rootOf(path, file) !== undefined);
    const nameOf = ({ spec }: Json): string => textAt(spec, 'sourceRef', 'name');
    // One that applies its own file is this repository's, however rarely it is used.
    const selfApplied = here
      .filter(({ path, file }) => foldersAbove(file).includes(joinPath('', path) || '/'))
      .map(nameOf);
    const usedMost = mostUsed(here.map(nameOf));
    // A tie is settled by the URLs, where they are known.
    const isTie = usedMost.length > 1 && selfApplied.some((name) => this.urlsOf(name).length > 0);
    const likely = usedMost.filter((name) => !isTie || this.urlsOf(name).length === 0);
    const names = new Set([...selfApplied, ...likely]);
    return { names, urls: new Set([...this.remotes(), ...[...names].flatMap((name) => this.urlsOf(name))]) };
  }

  private urlsOf(name: string): string[] {
    const isNamed = (origin: Json): boolean =>
      /^(Git|OCI)Repository$/.test(asText(origin.kind)) && textAt(origin, 'metadata', 'name') === name;
    const urlOf = (origin: Json): string => sameForm(textAt(origin, 'spec', 'url'));
    return this.once(`urls of ${name}`, () => this.trees.flatMap(originsIn).filter(isNamed).map(urlOf));
  }

  private remotes(): string[] {
    return this.once('remotes', () => this.askRemotes().map(sameForm));
  }

  private exists(path: string): boolean {
    return this.trees.some((tree) => tree.realPath(path) !== undefined);
  }
}
