// Tenants write the objects that the server keeps facts about, so no fact may be as large as they like.
import { isRecord } from '../model/json.js';
import type { Resource } from '../model/objects.js';
import { guardedFinalizers } from '../model/relations.js';

// Longer than any name, ID or reason that means something.
const LONGEST_TEXT = 1024;
const LONGEST_LIST = 64;

/** A copy, because a slice would keep the whole text in memory. */
export const clipped = (text: string, length = LONGEST_TEXT): string =>
  text.length > length ? Buffer.from(`${text.slice(0, length - 3)}...`).toString() : text;

function bound(value: unknown): unknown {
  if (typeof value === 'string') return clipped(value);
  if (Array.isArray(value)) return value.length > 0 ? value.slice(0, LONGEST_LIST).map(bound) : value;
  if (!isRecord(value)) return value;
  // A type is shared by all its objects, and a report is the operator's.
  for (const key in value) if (key !== 'type' && key !== 'report') value[key] = bound(value[key]);
  return value;
}

/** Cuts its long texts and lists, in place. */
export function bounded<Facts extends Resource>(object: Facts): Facts {
  if (object.finalizers.length > LONGEST_LIST)
    object.finalizers = [...new Set([...guardedFinalizers(object), ...object.finalizers])];
  return bound(object) as Facts;
}
