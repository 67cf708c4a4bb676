// CEL as a tree. `true` and `false` fold away here, and once more in the chart, which knows the policy.

/** A leaf is CEL, in which `<name>` stands for a value that the chart's _policy.tpl works out. */
export type Cel =
  | boolean
  | string
  | { and: Cel[]; note?: string }
  | { or: Cel[] }
  | { not: Cel }
  /** Pieces of one expression, written one after another. */
  | { text: Cel[] }
  /** A term that is written once, under this name, wherever it would come twice. It holds no other such term. */
  | { name: string; is: Cel }
  | { bind: string; to: Cel; term: Cel };

/** The stored object where there is one: what a request claims never decides whose object it is. */
export const SUBJECT = 'old';
/** An object of a request, as CEL names it. */
export type CelObject = 'object' | 'oldObject' | typeof SUBJECT;

/** The conditions bind `caller` to one of these. */
export type CallerClass =
  'controller' | 'namespace-controller' | 'garbage-collector' | 'apiserver' | 'person';

export const calledBy = (caller: CallerClass): Cel => `caller == ${quote(caller)}`;

/** A value or a test that comes from the policy. */
export const fromPolicy = (name: string): string => `<${name}>`;

export function quote(text: string): string {
  return `'${text.replace(/['\\]/g, '\\$&')}'`;
}

export function celList(texts: readonly string[]): string {
  return `[${texts.map(quote).join(', ')}]`;
}

/** A field that may be absent. An error in a condition counts as a failed call, so no other read is safe. */
export function optional(side: CelObject, path: readonly string[]): string {
  // CEL reserves the word "namespace".
  const step = (key: string): string =>
    /^\w+$/.test(key) && key !== 'namespace' ? `.?${key}` : `[?${quote(key)}]`;
  const [root, steps] = path[0] === 'metadata' ? [`${side}.metadata`, path.slice(1)] : [side, path];
  return `${root}${steps.map(step).join('')}`;
}

export function field(side: CelObject, path: readonly string[], otherwise = "''"): string {
  return `${optional(side, path)}.orValue(${otherwise})`;
}

/** An absent field counts as an empty text. */
export function changed(path: readonly string[]): Cel {
  return `${field('oldObject', path)} != ${field('object', path)}`;
}

/** For a field of any type, which also changes by coming or going. */
export function differs(path: readonly string[]): string {
  return `${optional('oldObject', path)} != ${optional('object', path)}`;
}

/** The term with `change` made to each of its parts, but not inside a name or a binding. */
export function mapParts(term: Cel, change: (part: Cel) => Cel): Cel {
  if (typeof term !== 'object' || 'name' in term || 'bind' in term) return term;
  if ('not' in term) return { not: change(term.not) };
  if ('or' in term) return { or: term.or.map(change) };
  return 'and' in term ? { ...term, and: term.and.map(change) } : { text: term.text.map(change) };
}

/** The terms of an `and` or an `or`. Anything else is its own only term. */
export function termsOf(operator: 'and' | 'or', term: Cel): Cel[] {
  if (typeof term !== 'object') return [term];
  if (operator === 'or') return 'or' in term ? term.or : [term];
  return 'and' in term && term.note === undefined ? term.and : [term];
}

function join(operator: 'and' | 'or', terms: Cel[]): Cel {
  const decisive = operator === 'or';
  const flat = terms.flatMap((term) => termsOf(operator, term)).filter((term) => term !== !decisive);
  if (flat.includes(decisive)) return decisive;
  const parts = [...new Map(flat.map((term) => [JSON.stringify(term), term])).values()];
  if (parts.length <= 1) return parts[0] ?? !decisive;
  return decisive ? { or: parts } : { and: parts };
}

/** The API server stops at the first term that decides, so the cheapest and rarest goes first. */
export const and = (...terms: Cel[]): Cel => join('and', terms);
export const or = (...terms: Cel[]): Cel => join('or', terms);

export const named = (name: string, is: Cel): Cel => (typeof is === 'boolean' ? is : { name, is });

/** CEL has no `let`, but `[value].exists(name, term)` does its work. */
export const bind = (name: string, to: Cel, term: Cel): Cel => ({ bind: name, to, term });

/** The term, under a comment. */
export const withNote = (text: string, term: Cel): Cel =>
  typeof term === 'boolean' ? term : { and: termsOf('and', term), note: text };

export function not(term: Cel): Cel {
  if (typeof term === 'boolean') return !term;
  const comparison = typeof term === 'string' && /^([^ ]+) (==|!=) ([^ ]+)$/.exec(term);
  if (comparison)
    return `${comparison[1] ?? ''} ${comparison[2] === '==' ? '!=' : '=='} ${comparison[3] ?? ''}`;
  return typeof term === 'object' && 'not' in term ? term.not : { not: term };
}
