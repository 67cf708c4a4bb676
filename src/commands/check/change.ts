import type { Tree } from '../../gitops/trees/tree.js';
import type { CheckResult } from './check.js';

/** A repository before and after. */
export interface Change {
  head: Tree;
  base?: Tree;
  /** The commits before the base, for a base that does not build. */
  earlier?: (paths: string[]) => Iterable<Tree>;
  remoteUrls?: () => string[];
  /** Whether a path is one that was asked about. */
  isSelected: (path: string) => boolean;
  /** A file's name for the reader. */
  show: (file: string, side: 'base' | 'head') => string;
}

export interface Outcome extends CheckResult {
  /** What the reader should know of how it was checked. */
  notes: string[];
}

export const NOT_REACHED = 'The change reaches no bucket, so nothing was built.';
