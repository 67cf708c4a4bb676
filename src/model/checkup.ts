// What one of `doctor`'s checks found.
import { remedy, type Remedy } from './remedy.js';

export interface Checkup {
  status: 'ok' | 'note' | 'fail';
  text: string;
  fix?: Remedy[];
  /** Some buckets are not covered, or that could not be ruled out. */
  isGap?: boolean;
}

export const ok = (text: string): Checkup => ({ status: 'ok', text });
export const note = (text: string): Checkup => ({ status: 'note', text });
export const gap = (text: string): Checkup => ({ ...note(text), isGap: true });

/** A fix that is only a sentence has no command to run. */
export function fail(text: string, ...fix: (Remedy | string)[]): Checkup {
  return { status: 'fail', text, fix: fix.map((one) => (typeof one === 'string' ? remedy(one) : one)) };
}
