// Writes many rules' terms for many types as one short expression that a person can audit.
import { and, bind, not, optional, or, SUBJECT, termsOf, withNote, type Cel } from '../../model/cel.js';
import { PROBE_LABEL } from '../../model/names.js';
import type { ResourceType } from '../../model/resource-type.js';
import { isAmong, isOneOf } from './bindings.js';
import { isLabelled, mayBeListed } from './terms.js';
export interface TypedTerm {
  id: string;
  anyDriver?: boolean;
  type: ResourceType;
  term: Cel;
}

const keyOf = (term: Cel): string => JSON.stringify(term);

function groupBy<T>(items: T[], key: (item: T) => string): [T, ...T[]][] {
  const groups = new Map<string, [T, ...T[]]>();
  for (const item of items) {
    const group = groups.get(key(item));
    if (group) group.push(item);
    else groups.set(key(item), [item]);
  }
  return [...groups.values()];
}

/** Any of the terms, with what they all require said once. */
function anyOf(terms: Cel[]): Cel {
  const lists = terms.map((term) => termsOf('and', term));
  const common = (lists[0] ?? []).filter((part) =>
    lists.every((list) => list.map(keyOf).includes(keyOf(part))),
  );
  const rests = lists.map((list) => and(...list.filter((part) => !common.map(keyOf).includes(keyOf(part)))));
  return and(...common, or(...rests));
}

/** One clause for each rule, in which the types that share a term share its text. `noted` labels it with the rule. */
export function clausesOf(terms: TypedTerm[], all: readonly ResourceType[], noted: boolean): Cel {
  const clauses = groupBy(terms, ({ id }) => id).map((ofRule) => {
    const split = ofRule.flatMap(({ type, term }) => termsOf('or', term).map((part) => ({ type, part })));
    const clause = anyOf(
      groupBy(split, ({ part }) => keyOf(part)).map((same) =>
        and(
          isOneOf(
            same.map(({ type }) => type),
            all,
            (type) => and(type.cel?.enabled ?? true, ofRule[0].anyDriver === true || mayBeListed(type)),
          ),
          same[0].part,
        ),
      ),
    );
    return noted ? withNote(ofRule[0].id, clause) : clause;
  });
  return or(...clauses);
}

const HAS_LABEL = or(
  isLabelled(SUBJECT),
  `${optional(SUBJECT, ['metadata', 'labels', PROBE_LABEL])}.hasValue()`,
);

/** Each type's own test that the guard may cover the object. The types that share a part of it share its text. */
function eachCovered(types: readonly ResourceType[]): Cel {
  const tests = types.flatMap((type) => {
    const { enabled = true, mayBeCovered = true } = type.cel ?? {};
    const [first = true, ...rest] = termsOf('and', and(enabled, mayBeCovered));
    return [first, or(rest.length === 0 || not(first), and(...rest))].map((test) => ({ type, test }));
  });
  const groups = groupBy(tests, ({ test }) => keyOf(test));
  return and(...groups.map((same) => or(not(isAmong(same.map(({ type }) => type))), same[0].test)));
}

export function coverageClause(types: readonly ResourceType[]): Cel {
  const byLabel = types.filter((type) => type.cel?.isCoveredByLabel);
  return and(
    eachCovered(types.filter((type) => !byLabel.includes(type))),
    or(eachCovered(byLabel), HAS_LABEL),
  );
}

function mapParts(term: Cel, change: (part: Cel) => Cel): Cel {
  if (typeof term !== 'object' || 'name' in term || 'bind' in term) return term;
  if ('not' in term) return { not: change(term.not) };
  if ('or' in term) return { or: term.or.map(change) };
  return 'and' in term ? { ...term, and: term.and.map(change) } : { text: term.text.map(change) };
}

/** Binds each named term that is used twice, and writes out the others. */
export function withNames(term: Cel): Cel {
  const uses: { name: string; is: Cel }[] = [];
  const collect = (part: Cel): Cel => {
    if (typeof part === 'object' && 'name' in part) uses.push(part);
    return mapParts(part, collect);
  };
  collect(term);
  const shared = groupBy(uses, keyOf)
    .filter((same) => same.length > 1)
    .map(([first]) => first);
  // Two types may give one name to different terms. The first keeps it.
  const bound = groupBy(shared, ({ name }) => name).map(([first]) => first);
  const resolve = (part: Cel): Cel => {
    if (typeof part !== 'object' || !('name' in part)) return mapParts(part, resolve);
    return bound.map(keyOf).includes(keyOf(part)) ? part.name : part.is;
  };
  return bound.reduceRight((inner: Cel, { name, is }) => bind(name, is, inner), resolve(term));
}
