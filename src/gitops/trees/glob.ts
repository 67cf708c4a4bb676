// Patterns for paths. The libraries are loaded on first use, because most runs have no pattern.
import { createRequire } from 'node:module';
import type { Ignore, Options } from 'ignore';

export type PathTest = (path: string) => boolean;

const require = createRequire(import.meta.url);

/** Matches as the lines of a .gitignore do. A folder's path ends in a slash. */
export function globMatcher(globs: string[]): PathTest {
  if (globs.length === 0) return () => false;
  const ignore = require('ignore') as (options: Options) => Ignore;
  const rules = ignore({ ignorecase: false, allowRelativePaths: true }).add(
    globs.map((glob) => glob.replace(/^(!?)\.\//, '$1/')),
  );
  return (path) => path !== '' && rules.ignores(path);
}

/** Matches as Argo CD does: braces give a choice, and in all but a generator's directories a star crosses slashes. */
export function argoMatcher(glob: string, crossesSlashes = true): PathTest {
  const picomatch = require('picomatch') as (glob: string, options: object) => PathTest;
  // To Argo CD, braces around one pattern are a choice of one.
  const pattern = glob.replace(/\{([^{},]*)\}/g, '$1');
  if (pattern === '') return () => false;
  const options = { bash: crossesSlashes, dot: true, nonegate: true, noextglob: true, noglobstar: true };
  const matches = picomatch(pattern, options);
  // Given a second argument, as by `filter`, it would answer with an object.
  return (path) => matches(path);
}
