/** Works each thing out once. The result is shared by everyone who asks, so it must not be changed. */
export function memo(): <T>(key: string, work: () => T) => T {
  const results = new Map<string, unknown>();
  return <T>(key: string, work: () => T): T => {
    if (!results.has(key)) results.set(key, work());
    return results.get(key) as T;
  };
}
