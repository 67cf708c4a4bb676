// A sentence whose object names are kept apart from its words, so that only the names get shortened.
import { refKey, type Named } from '../model/objects.js';
import { shorten, showName } from './printable.js';

export type Line = (string | Named)[];

export function line(words: TemplateStringsArray, ...values: (string | Named | Line)[]): Line {
  const parts: Line = [];
  for (let index = 0; index < words.length; index++) {
    parts.push(words[index] ?? '');
    const value = values[index];
    if (Array.isArray(value)) for (const part of value) parts.push(part);
    else if (value !== undefined) parts.push(value);
  }
  return parts;
}

export function listOf(items: (Line | Named)[], more: boolean): Line {
  const parts = items.flatMap((item, index) => [index === 0 ? [] : ', ', item].flat());
  return more ? [...parts, ' and more'] : parts;
}

export function show(object: Named, limit = Infinity): string {
  return `${object.type.kind} ${shorten(showName(refKey(object)), limit)}`;
}

export function inFull(parts: Line, nameLimit = Infinity): string {
  let text = '';
  for (const part of parts) text += typeof part === 'string' ? part : show(part, nameLimit);
  return text;
}

const NAME_LIMITS = [Infinity, 160, 128, 96, 80, 64, 56, 48, 40, 32, 24, 18];

/** Shortens the names as little as will do, and only then cuts the end off. */
export function within(parts: Line, limit: number): string {
  let text = '';
  for (const nameLimit of NAME_LIMITS) {
    text = inFull(parts, nameLimit);
    if (text.length <= limit) return text;
  }
  return `${text.slice(0, limit - 3).replace(/\p{Cs}$/u, '')}...`;
}
