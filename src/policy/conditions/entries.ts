// The webhook entries, put together from the rules' own terms.
import { and, differs, not, or, quote, withNote, type Cel } from '../../model/cel.js';
import type { ResourceType } from '../../model/resource-type.js';
import { STORAGE_PARTS } from '../../providers/index.js';
import { REPAIRS } from '../repairs.js';
import type { WebhookEntry, WebhookRule } from './entry.js';
import type { Routed, Terms } from '../rule.js';
import { RULES } from '../validate.js';
import { BY_LISTED_CONTROLLER, isOneOf, withControllers, withRequest } from './bindings.js';
import { clausesOf, coverageClause, withNames, type TypedTerm } from './clauses.js';
import { storagePartEntries } from './storage-parts.js';
import {
  FINALIZERS,
  hidesHome,
  ifSetting,
  IS_TERMINATING,
  LABEL_CHANGED,
  ON_SUBRESOURCE,
  SPEC_CHANGED,
} from './terms.js';

const OPERATIONS = ['UPDATE', 'DELETE', 'CREATE'] as const;
type Verb = (typeof OPERATIONS)[number];
type Failure = Exclude<keyof Terms, 'subresources' | 'unusual'>;
type RulesByVerb = Partial<Record<Verb, readonly Routed[]>>;

/** The requests that an entry's rules pass to its condition, which need not rule out any other type. */
interface Arrivals {
  verb: Verb;
  types: ResourceType[];
}

/**
 * An update is ordinary unless it changes what most rules look at, or someone who is no controller writes a status or
 * a terminating object. Nearly every request is ordinary, so this comes first, and has to be cheap.
 */
const MORE_THAN_ORDINARY = or(
  SPEC_CHANGED,
  differs(FINALIZERS),
  LABEL_CHANGED,
  and(or(ON_SUBRESOURCE, IS_TERMINATING), not(BY_LISTED_CONTROLLER)),
);

const isVerb = (verb: Verb): Cel => `request.operation == ${quote(verb)}`;

/** The terms of some rules, for some types. */
class TermTable {
  private readonly rows: (Omit<TypedTerm, 'term'> & { verb: Verb; terms: Terms })[];

  constructor(
    rules: RulesByVerb,
    private readonly types: readonly ResourceType[],
  ) {
    this.rows = OPERATIONS.flatMap((verb) =>
      (rules[verb] ?? []).flatMap((rule) =>
        types.map((type) => ({
          verb,
          id: rule.id,
          anyDriver: rule.anyDriver,
          type,
          terms: rule.terms(type) ?? {},
        })),
      ),
    );
  }

  /** The types whose requests with this verb reach the condition of an entry for these failures. */
  typesSent(verb: Verb, failures: Failure[]): ResourceType[] {
    return [...new Set(this.having(failures).flatMap((row) => (row.verb === verb ? row.type : [])))];
  }

  term({ verb, types }: Arrivals, failure: Failure, noted: boolean): Cel {
    const rows = this.having([failure]).filter((row) => row.verb === verb && types.includes(row.type));
    return clausesOf(
      rows.map((row) => ({ ...row, term: row.terms[failure] ?? false })),
      types,
      noted,
    );
  }

  /** That the guard may cover the object, for the types that come to it. */
  coverage(failures: Failure[]): Cel {
    const types = [...new Set(this.having(failures).map(({ type }) => type))];
    // What fails open costs nothing in an outage, so its entry may send more than it needs.
    return withNote('and it may be covered', coverageClause(types, !failures.includes('failOpen')));
  }

  first(failures: Failure[], moreThanOrdinary: Cel): Cel {
    const unusual = this.having(failures).flatMap(
      ({ verb, terms }) => (verb === 'UPDATE' && terms.unusual) || [],
    );
    return or("request.operation != 'UPDATE'", moreThanOrdinary, ...unusual);
  }

  /** For each type, one for each set of operations that share their resources. */
  rules(failures: Failure[]): WebhookRule[] {
    const rules = new Map<string, WebhookRule>();
    for (const type of this.types) {
      for (const verb of OPERATIONS) {
        const rows = this.having(failures).filter((row) => row.type === type && row.verb === verb);
        const subresources = new Set(rows.flatMap(({ terms }) => terms.subresources ?? ['']));
        const resources = [...subresources].map((name) =>
          name === '' ? type.plural : `${type.plural}/${name}`,
        );
        if (resources.length === 0) continue;
        const apiVersions = type.exactVersion ? [...type.versions] : ['*'];
        const key = [type.group, apiVersions, resources].join(' ');
        const rule = rules.get(key) ?? {
          apiGroups: [type.group],
          apiVersions,
          operations: [],
          resources,
          scope: '*',
        };
        rule.operations.push(verb);
        rules.set(key, rule);
      }
    }
    return [...rules.values()];
  }

  private having(failures: Failure[]): TermTable['rows'] {
    return this.rows.filter(({ terms }) => failures.some((failure) => terms[failure]));
  }
}

/** `advise.mixed` takes the place of `advise` when some namespaces enforce and some do not. */
export function webhookEntries(types: readonly ResourceType[]): Record<string, WebhookEntry> {
  const [judged, repaired] = [new TermTable(RULES, types), new TermTable(REPAIRS, types)];
  const entry = (table: TermTable, failures: Failure[], termFor: (sent: Arrivals) => Cel): WebhookEntry => {
    const byVerb = OPERATIONS.map((verb) =>
      and(isVerb(verb), termFor({ verb, types: table.typesSent(verb, failures) })),
    );
    const first = table.first(failures, table === judged && MORE_THAN_ORDINARY);
    const rest = withRequest(
      withNames(and(or(...byVerb), table.coverage(failures))),
      types,
      table === judged,
    );
    return { rules: table.rules(failures), condition: withControllers(and(first, rest)) };
  };
  const enforced = (sent: Arrivals, noted: boolean): Cel => {
    const hidden = sent.types.map((type) =>
      and(sent.verb !== 'CREATE', isOneOf([type], sent.types), hidesHome(type)),
    );
    const failsClosed = or(ifSetting('failsClosed'), ifSetting('mixedModes', or(...hidden)));
    return or(
      and(failsClosed, judged.term(sent, 'failClosed', noted)),
      judged.term(sent, 'failClosedEverywhere', noted),
    );
  };
  // The guard would answer a request that came through both entries twice, and log it twice.
  const advised = (failures: Failure[]): WebhookEntry =>
    entry(judged, failures, (sent) =>
      and(
        or(...failures.map((failure) => judged.term(sent, failure, true))),
        withNote('unless enforce gets it', not(enforced(sent, false))),
      ),
    );
  return {
    enforce: entry(judged, ['failClosed', 'failClosedEverywhere'], (sent) => enforced(sent, true)),
    advise: advised(['failOpen']),
    'advise.mixed': advised(['failOpen', 'failClosed']),
    repair: entry(repaired, ['failOpen'], (sent) => repaired.term(sent, 'failOpen', true)),
    ...storagePartEntries(STORAGE_PARTS),
  };
}
