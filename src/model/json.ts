// Reading untrusted JSON. A value of the wrong shape reads as absent, and only own keys are seen.

export type Json = Record<string, unknown>;

export function isRecord(value: unknown): value is Json {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function at(value: unknown, ...path: string[]): unknown {
  let found = value;
  for (const key of path) {
    if (!isRecord(found) || !Object.hasOwn(found, key)) return undefined;
    found = found[key];
  }
  return found;
}

/** The string at the path, or '' where there is none: Kubernetes does not tell the two apart either. */
export function textAt(value: unknown, ...path: string[]): string {
  const found = at(value, ...path);
  return typeof found === 'string' ? found : '';
}

/** Any value as text. `String` would call a map's own key `toString`. */
export const asText = (value: unknown): string =>
  typeof value === 'object' && value !== null ? JSON.stringify(value) : String(value);

export function listAt(value: unknown, ...path: string[]): unknown[] {
  const found = at(value, ...path);
  return Array.isArray(found) ? found : [];
}

export function recordAt(value: unknown, ...path: string[]): Json {
  const found = at(value, ...path);
  return isRecord(found) ? found : {};
}

export function isUnset(value: unknown): boolean {
  return value === undefined || value === null || value === '';
}

/** A copy with the value at the path, or with nothing there if it is undefined. The rest is shared, not copied. */
export function withValue(object: Json, [key, ...rest]: readonly string[], value: unknown): Json {
  if (key === undefined) return object;
  const inner = rest.length === 0 ? value : withValue(recordAt(object, key), rest, value);
  if (inner !== undefined) return { ...object, [key]: inner };
  return Object.fromEntries(Object.entries(object).filter(([other]) => other !== key));
}
