import { recordAt, type Json } from '../../model/json.js';

/** A copy with the value at the path, or with nothing there if it is undefined. */
export function withValue(object: Json, [key, ...rest]: readonly string[], value: unknown): Json {
  if (key === undefined) return object;
  const inner = rest.length === 0 ? value : withValue(recordAt(object, key), rest, value);
  if (inner !== undefined) return { ...object, [key]: inner };
  return Object.fromEntries(Object.entries(object).filter(([other]) => other !== key));
}
