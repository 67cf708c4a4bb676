// Timestamps and durations as Kubernetes writes them.

const RFC_3339 = /^(\d{4}-\d\d-(\d\d))T\d\d:\d\d:\d\d(\.\d{1,9})?(Z|[+-]\d\d:\d\d)$/;

/** Stricter than Date.parse, which reads "1" as the year 2001 and 31 February as a day in March. */
export function parseTimestamp(text: string): number | undefined {
  const [, date, day] = RFC_3339.exec(text) ?? [];
  if (date === undefined || new Date(date).getUTCDate() !== Number(day)) return undefined;
  const time = Date.parse(text);
  // Go's zero time stands for "not set", not for two thousand years of waiting.
  return time > 0 ? time : undefined;
}

/** To the second, as Kubernetes writes one. */
export const formatTimestamp = (ms: number): string => new Date(ms).toISOString().replace(/\.\d+/, '');

const UNIT_MS: Record<string, number> = {
  ns: 1e-6,
  us: 1e-3,
  µs: 1e-3,
  μs: 1e-3,
  ms: 1,
  s: 1000,
  m: 60_000,
  h: 3_600_000,
};
const TERM = /(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|μs|ms|s|m|h)/gy;
const GO_MAX_MS = 2 ** 63 / 1e6;

/** A Go duration that is not negative, in milliseconds. */
export function parseDuration(text: string): number | undefined {
  const terms = text.replace(/^\+/, '');
  if (terms === '0') return 0;
  let total = 0;
  let read = 0;
  for (const [term, amount, unit = ''] of terms.matchAll(TERM)) {
    total += Number(amount) * (UNIT_MS[unit] ?? NaN);
    read += term.length;
  }
  return read > 0 && read === terms.length && total <= GO_MAX_MS ? total : undefined;
}

/** The two largest units, as in kubectl's AGE column. */
export function formatDuration(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  const parts = [
    [Math.floor(seconds / 86_400), 'd'],
    [Math.floor(seconds / 3600) % 24, 'h'],
    [Math.floor(seconds / 60) % 60, 'm'],
    [seconds % 60, 's'],
  ] as const;
  const first = parts.findIndex(([amount]) => amount > 0);
  if (first < 0) return '0s';
  return parts
    .slice(first, first + 2)
    .map(([amount, unit]) => (amount > 0 ? `${amount}${unit}` : ''))
    .join('');
}
