// One pass over a parsed document, for what the parser lets through or would take too long over.
import { isAlias, isCollection, isMap, isScalar, isSeq, type Node } from 'yaml';

// The library finds each alias's anchor by a search from the top of the document.
const ALIAS_LIMIT = 20_000;
export const EXPANSION_LIMIT = 1_000_000;

export interface Fault {
  offset: number;
  problem: string;
}

export interface Inspection {
  /** How many values its aliases stand for. */
  expansion: number;
  /** Why it must not be converted. */
  fault?: Fault;
  /** Keys that stand twice in one map. The library's own check is quadratic. */
  duplicates: { offset: number; key: string }[];
  /** Where a map is a key, which is how `{{ name }}` parses. */
  oddKey?: number;
}

const offsetOf = (node: Node): number => node.range?.[0] ?? 0;

/** `allowance` is what is left of the file's limit on expansion. */
export function inspect(root: unknown, allowance: number): Inspection {
  const found: Inspection = { expansion: 0, duplicates: [] };
  const anchors = new Map<string, number>();
  let aliases = 0;

  function sizeOf(node: unknown): number {
    if (isAlias(node)) return expand(node, anchors.get(node.source));
    if (!isScalar(node) && !isCollection(node)) return 0;
    // Endless until the node is complete, for an alias inside its own anchor.
    if (node.anchor) anchors.set(node.anchor, Infinity);
    let size = 1;
    if (isSeq(node)) for (const item of node.items) size += sizeOf(item);
    if (isMap(node)) {
      const keys = new Set<unknown>();
      for (const { key, value } of node.items) {
        if (isCollection(key)) found.oddKey ??= offsetOf(key);
        if (isScalar(key) && typeof key.value === 'string') {
          if (keys.has(key.value)) found.duplicates.push({ offset: offsetOf(key), key: key.value });
          keys.add(key.value);
        }
        size += sizeOf(key) + sizeOf(value);
      }
    }
    if (node.anchor) anchors.set(node.anchor, size);
    return size;
  }

  function expand(alias: Node, size: number | undefined): number {
    found.expansion += size ?? 0;
    const offset = offsetOf(alias);
    if (size === undefined) {
      found.fault ??= {
        offset,
        problem: 'this alias has no anchor before it in its own document. Define it there',
      };
    } else if (++aliases > ALIAS_LIMIT || found.expansion > allowance) {
      const limits = `${ALIAS_LIMIT} aliases in a document, ${EXPANSION_LIMIT} expanded values in a file`;
      found.fault ??= { offset, problem: `aliases expand past the limit (${limits}). Write the values out` };
    }
    return size ?? 0;
  }

  sizeOf(root);
  return found;
}
