// Writes many rules' terms for many types as one short expression that a person can audit.
import {
  and,
  bind,
  mapParts,
  not,
  optional,
  or,
  SUBJECT,
  termsOf,
  withNote,
  type Cel,
} from '../../model/cel.js';
import { PROBE_LABEL } from '../../model/names.js';
import type { ResourceType } from '../../model/resource-type.js';
import { isAmong, isOneOf } from './bindings.js';
import { LABELLED, mayBeListed } from './terms.js';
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

/** The types that share a term share its text. */
function clauseOf(ofRule: [TypedTerm, ...TypedTerm[]], all: readonly ResourceType[]): Cel {
  const split = ofRule.flatMap(({ type, term }) => termsOf('or', term).map((part) => ({ type, part })));
  const matters = (type: ResourceType): Cel =>
    and(type.cel?.enabled ?? true, ofRule[0].anyDriver === true || mayBeListed(type));
  return anyOf(
    groupBy(split, ({ part }) => keyOf(part)).map((same) => {
      const types = same.map(({ type }) => type);
      return and(isOneOf(types, all, matters), same[0].part);
    }),
  );
}

/** One clause for each rule, or for several rules that need the same requests. `noted` labels it with the rules. */
export function clausesOf(terms: TypedTerm[], all: readonly ResourceType[], noted: boolean): Cel {
  const byRule = groupBy(terms, ({ id }) => id).map((ofRule) => ({
    id: ofRule[0].id,
    clause: clauseOf(ofRule, all),
  }));
  const clauses = groupBy(byRule, ({ clause }) => keyOf(clause)).map((same) =>
    noted ? withNote(same.map(({ id }) => id).join(', '), same[0].clause) : same[0].clause,
  );
  return or(...clauses);
}

const HAS_LABEL = or(LABELLED, `${optional(SUBJECT, ['metadata', 'labels', PROBE_LABEL])}.hasValue()`);

/** Each type's own test that the guard may cover the object. The types that share a part of it share its text. */
function eachCovered(types: readonly ResourceType[], isExact: boolean): Cel {
  const tests = types.flatMap((type) => {
    const { enabled = true, mayBeCovered = true } = type.cel ?? {};
    const [first = true, ...rest] = termsOf('and', and(enabled, isExact ? mayBeCovered : mayBeListed(type)));
    return [first, or(rest.length === 0 || not(first), and(...rest))].map((test) => ({ type, test }));
  });
  const groups = groupBy(tests, ({ test }) => keyOf(test));
  return and(...groups.map((same) => or(not(isAmong(same.map(({ type }) => type))), same[0].test)));
}

/** Unless `isExact`, it rules out only the APIs of which the policy lists no driver at all. */
export function coverageClause(types: readonly ResourceType[], isExact: boolean): Cel {
  const byLabel = types.filter((type) => type.cel?.isCoveredByLabel);
  const others = types.filter((type) => !byLabel.includes(type));
  return and(eachCovered(others, isExact), or(eachCovered(byLabel, isExact), HAS_LABEL));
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
