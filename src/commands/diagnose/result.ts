import type { Remedy } from '../../model/remedy.js';

/** What one of `doctor`'s checks found. */
export interface Result {
  status: 'ok' | 'note' | 'fail';
  text: string;
  fix?: Remedy[];
  /** Some buckets are not covered, or that could not be ruled out. */
  isGap?: boolean;
}

export const ok = (text: string): Result => ({ status: 'ok', text });
export const note = (text: string): Result => ({ status: 'note', text });
export const gap = (text: string): Result => ({ ...note(text), isGap: true });

/** A fix that is only a sentence has no command to run. */
export function fail(text: string, ...fix: (Remedy | string)[]): Result {
  return {
    status: 'fail',
    text,
    fix: fix.map((remedy) => (typeof remedy === 'string' ? { say: remedy, run: [] } : remedy)),
  };
}

const NAMED = 8;

export function someOf(names: readonly string[]): string {
  const more = names.length - NAMED;
  return names.slice(0, NAMED).join(', ') + (more > 0 ? ` and ${more} more` : '');
}
