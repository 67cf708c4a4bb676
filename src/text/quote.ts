// Showing another program's error on one line.
import { printable } from './printable.js';

const HEAD = 140;
// A Go error begins with what was tried, and ends with the cause.
const TAIL = 260;

export function quoteError(error: string): string {
  const text = error.replace(/\s+/g, ' ').trim();
  const cut = text.length - HEAD - TAIL;
  const mark = ` [... ${cut} characters cut ...] `;
  return printable(cut > mark.length ? text.slice(0, HEAD) + mark + text.slice(-TAIL) : text);
}
