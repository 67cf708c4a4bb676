// Why a guarded object is still there. docs/concepts.md has the diagram.
import { parseTimestamp } from './time.js';

export const TERMINATING_STATES = ['Releasing', 'Blocked', 'Held', 'Stalled', 'Pending'] as const;
export type State = 'Live' | (typeof TERMINATING_STATES)[number];
export type Stall = 'permanent' | 'unauthorized' | 'timed_out';

/** How long it has been terminating. An unreadable or future timestamp counts as no time at all. */
export function waited(object: { deletedAt: string }, now: number): number {
  return Math.max(0, now - (parseTimestamp(object.deletedAt) ?? now));
}
