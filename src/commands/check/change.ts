import type { Tree } from '../../gitops/trees/tree.js';
import type { Policy } from '../../model/policy.js';
import type { CheckFinding } from './finding.js';

/** Files before and after. */
export interface TreeChange {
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

export interface CheckSettings {
  /** For objects that state none. */
  namespace: string;
  /** The guard's policy, and the one before it if the change alters that. */
  policies: Policy[];
}

export interface CheckOutcome {
  findings: CheckFinding[];
  checked: number;
  /** What the reader should know of how it was checked. */
  notes: string[];
}
