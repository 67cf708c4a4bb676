// Making other people's text safe to show.

// Controls, line separators, and the invisible marks that reorder a terminal's line.
const UNPRINTABLE = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu;

export function printable(text: string): string {
  if (/^[ -~]*$/.test(text)) return text;
  return text.replace(UNPRINTABLE, (char) => `\\u{${(char.codePointAt(0) ?? 0).toString(16)}}`);
}

/** Cuts from the middle, because generated names differ at the end. */
export function shorten(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const tail = Math.floor((limit - 3) / 3);
  const cut = `${text.slice(0, limit - 3 - tail)}...${text.slice(text.length - tail)}`;
  return cut.replace(/\p{Cs}/gu, '?');
}

/** A namespace, a slash and a name, each at the longest that Kubernetes allows. */
const LONGEST_NAME = 63 + 1 + 253;

export function showName(name: string): string {
  return shorten(printable(shorten(name, LONGEST_NAME)), LONGEST_NAME);
}

export function shellWord(word: string): string {
  return /^[\w./][\w.:/@-]*$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

export function capitalize(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

const NAMED = 8;

/** The first few names, and how many more there are. */
export function someOf(names: readonly string[]): string {
  const more = names.length - NAMED;
  return names.slice(0, NAMED).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`;
}
