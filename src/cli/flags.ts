// Checks for flag values.
import { InvalidArgumentError } from 'commander';
import { parseDuration } from '../model/time.js';

export function port(value: string): number {
  if (/^\d{1,5}$/.test(value) && Number(value) <= 65_535) return Number(value);
  throw new InvalidArgumentError('A port is a number from 0 to 65535.');
}

export function duration(value: string): number {
  const ms = parseDuration(value);
  if (ms === undefined) throw new InvalidArgumentError('Give a Go duration such as 30m or 1h.');
  return ms;
}

export function namespace(value: string): string {
  if (/^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/.test(value)) return value;
  throw new InvalidArgumentError('A namespace has up to 63 lower-case letters, digits and hyphens.');
}

export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}
