// Checks for flag values.
import { InvalidArgumentError } from 'commander';
import { parseDuration, parseTimestamp } from '../model/time.js';

export function port(value: string): number {
  if (/^\d{1,5}$/.test(value) && Number(value) <= 65_535) return Number(value);
  throw new InvalidArgumentError('A port is a number from 0 to 65535.');
}

export function duration(value: string): number {
  const ms = parseDuration(value);
  if (ms === undefined) throw new InvalidArgumentError('Give a Go duration such as 30m or 1h.');
  return ms;
}

/** A time, in milliseconds. */
export function since(value: string): number {
  const ago = parseDuration(value.replace(/^(\d+)d/, (_, days: string) => `${Number(days) * 24}h`));
  const time =
    ago === undefined ? (parseTimestamp(value) ?? parseTimestamp(`${value}T00:00:00Z`)) : Date.now() - ago;
  if (time !== undefined) return time;
  throw new InvalidArgumentError(
    'Give a duration such as 90m or 7d, or a time such as 2026-03-01 or 2026-03-01T09:00:00Z.',
  );
}

export function namespace(value: string): string {
  if (/^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/.test(value)) return value;
  throw new InvalidArgumentError('A namespace has up to 63 lower-case letters, digits and hyphens.');
}

export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function objectName(value: string): { namespace: string; name: string } {
  const [scope = '', name = '', ...more] = value.split('/');
  const isName =
    name.length <= 253 && name.split('.').every((part) => /^[a-z0-9]([a-z0-9-]*[a-z0-9])?$/.test(part));
  if (isName && more.length === 0) return { namespace: namespace(scope), name };
  throw new InvalidArgumentError('Give NAMESPACE/NAME in lower case, such as restored/backups.');
}
