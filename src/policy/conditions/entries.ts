// The three webhook entries, put together from the rules' own terms.
import { and, choose, not, or, quote, type Cel } from '../../model/cel.js';
import type { ResourceType } from '../../model/resource-type.js';
import { repairTerm } from '../repairs.js';
import type { Terms } from '../rule.js';
import { RULES } from '../validate.js';
import { covered, homeNamespaceOf, withSidecar } from './terms.js';
import { ifSetting, unlessAlways } from './values.js';

const OPERATIONS = ['UPDATE', 'DELETE', 'CREATE'] as const;
type Operation = (typeof OPERATIONS)[number];

/** The requests of one operation on one type that an entry gets. */
interface Route {
  type: ResourceType;
  operation: Operation;
  subresources: string[];
  condition: Cel;
}

export interface Entry {
  rules: {
    apiGroups: string[];
    apiVersions: string[];
    operations: string[];
    resources: string[];
    scope: '*';
  }[];
  /** One expression, because the API server evaluates every condition but stops early inside one. */
  expression: string;
}

type Sides = Exclude<keyof Terms, 'subresources'>;
type Selection = Pick<Route, 'subresources' | 'condition'>;

function selected(sides: Sides[], type: ResourceType, operation: Operation): Selection {
  const terms = RULES[operation]
    .map((rule): Terms => rule.terms(type) ?? {})
    .filter((term) => sides.some((side) => term[side]));
  return {
    subresources: [...new Set(terms.flatMap(({ subresources = [''] }) => subresources))],
    condition: or(...terms.flatMap((term) => sides.map((side) => term[side] ?? false))),
  };
}

/** Whether the request's refusable terms send it to the enforce entry. */
function closes(type: ResourceType, operation: Operation): Cel {
  // A shadow belongs to its claim's namespace, which the request does not show.
  const isShadow = operation !== 'CREATE' && type.role === 'bucket' && type.cel.isShadow;
  return type.role === 'definition' || or(ifSetting('closes'), unlessAlways('closes', isShadow));
}

function enforced(type: ResourceType, operation: Operation): Selection {
  const term = (side: Sides): Cel => selected([side], type, operation).condition;
  return {
    subresources: selected(['failClosed', 'failClosedEverywhere'], type, operation).subresources,
    condition: or(and(term('failClosed'), closes(type, operation)), term('failClosedEverywhere')),
  };
}

/** `withRefusable`: some namespaces do not enforce, and their refusable requests come here to fail open. */
function advised(type: ResourceType, operation: Operation, withRefusable: boolean): Selection {
  const term = (side: Sides): Cel => selected([side], type, operation).condition;
  const wanted = withRefusable
    ? choose([[term('failClosed'), not(closes(type, operation))]], term('failOpen'))
    : and(term('failOpen'), not(term('failClosed')));
  return {
    subresources: selected(withRefusable ? ['failOpen', 'failClosed'] : ['failOpen'], type, operation)
      .subresources,
    condition: and(wanted, not(term('failClosedEverywhere'))),
  };
}

/** `advise.mixed` takes the place of `advise` when the modes of namespaces differ. */
export function webhookEntries(types: readonly ResourceType[]): Record<string, Entry> {
  return {
    enforce: entry(types, enforced),
    advise: entry(types, (type, operation) => advised(type, operation, false)),
    'advise.mixed': entry(types, (type, operation) => advised(type, operation, true)),
    repair: entry(types, (type, operation) => ({
      subresources: [''],
      condition: repairTerm(type, operation),
    })),
  };
}

export function requestNamespace(types: readonly ResourceType[]): string {
  return String(homeNamespaceOf(types, (type) => isOfType(type, types)));
}

function entry(
  types: readonly ResourceType[],
  select: (type: ResourceType, operation: Operation) => Selection,
): Entry {
  const routesOf = (type: ResourceType): Route[] =>
    OPERATIONS.map((operation) => {
      const { subresources, condition } = select(type, operation);
      const side = operation === 'CREATE' ? 'object' : 'oldObject';
      const term = withSidecar(and(condition, covered(type, side)), type, side);
      // Without such a driver these are never sent, and the API server need not hold their conditions.
      const needsSidecar = type.hasSidecars && type.role !== 'claim';
      return {
        type,
        operation,
        subresources,
        condition: needsSidecar ? ifSetting('anySidecars', term) : term,
      };
    }).filter(({ condition }) => condition !== false);
  const byType = types
    .map((type) => ({ type, routes: routesOf(type) }))
    .filter(({ routes }) => routes.length > 0);
  const cases = byType.map(({ type, routes }): [Cel, Cel] => [
    isOfType(type, types),
    oneOf(routes.map(({ operation, condition }) => [`request.operation == ${quote(operation)}`, condition])),
  ]);
  return {
    rules: byType.flatMap(({ routes }) => rulesFor(routes)),
    expression: String(choose(cases, false)),
  };
}

/** The entry's rules let nothing else through, so the last case needs no test. */
function oneOf(cases: [Cel, Cel][]): Cel {
  return choose(cases.slice(0, -1), cases.at(-1)?.[1] ?? false);
}

function isOfType(type: ResourceType, types: readonly ResourceType[]): Cel {
  const namesakes = types.filter((other) => other !== type && other.plural === type.plural);
  return and(
    `request.resource.resource == ${quote(type.plural)}`,
    namesakes.every(({ group }) => group === type.group) || `request.resource.group == ${quote(type.group)}`,
    namesakes.every(({ group }) => group !== type.group) ||
      `request.resource.version == ${quote(type.versions[0])}`,
  );
}

/** One for each set of operations that share their resources. */
function rulesFor(routes: Route[]): Entry['rules'] {
  const rules = new Map<string, Entry['rules'][number]>();
  for (const { type, operation, subresources } of routes) {
    const resources = subresources.map((subresource) => [type.plural, subresource].filter(Boolean).join('/'));
    const apiVersions = type.exactVersion ? [...type.versions] : ['*'];
    const rule = rules.get(resources.join()) ?? {
      apiGroups: [type.group],
      apiVersions,
      operations: [],
      resources,
      scope: '*',
    };
    rule.operations.push(operation);
    rules.set(resources.join(), rule);
  }
  return [...rules.values()];
}
