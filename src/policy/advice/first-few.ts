// Choosing the few objects that a message names.
import { objectKey, type Named } from '../../model/objects.js';
import { MODES, type Mode } from '../../model/policy.js';

const SHOWN = 3;

export interface Few<T> {
  items: T[];
  more: boolean;
}

/** The first in the order of their objects' names, each once, whatever order they come in. */
export function firstFew<T>(all: readonly T[], objectOf: (item: T) => Named): Few<T> {
  const kept: { key: string; item: T }[] = [];
  for (const item of all) {
    const key = objectKey(objectOf(item));
    const index = kept.findIndex((entry) => entry.key >= key);
    if (kept[index]?.key === key) continue;
    kept.splice(index < 0 ? kept.length : index, 0, { key, item });
    if (kept.length > SHOWN + 1) kept.pop();
  }
  return { items: kept.slice(0, SHOWN).map(({ item }) => item), more: kept.length > SHOWN };
}

/** Each item is judged by its own namespace's mode, and the strictest decides. An item with no mode is left out. */
export function strictestOf<T>(
  all: readonly T[],
  modeOf: (item: T) => Mode | undefined,
): { mode: Mode; items: T[] } | undefined {
  for (const mode of MODES) {
    const items = all.filter((item) => modeOf(item) === mode);
    if (items.length > 0) return { mode, items };
  }
  return undefined;
}
