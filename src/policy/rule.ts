// A rule is a pure function of a change, beside the CEL that has the API server send it that change.
import type { Impact } from '../impact/impact.js';
import type { Cel } from '../model/cel.js';
import type { Json } from '../model/json.js';
import type { ResourceType } from '../model/resource-type.js';
import type { Finding } from './finding.js';
import { isRootDelete, type Change, type Context, type Delete } from './request.js';

/** Every request on which the rule may have something to say must match one of the first three. */
export interface Terms {
  /** Refused while the guard is down, in a namespace that enforces. */
  failClosed?: Cel;
  /** The same if any namespace enforces, for a request whose effects are not confined to its own. */
  failClosedEverywhere?: Cel;
  /** Let through while the guard is down. */
  failOpen?: Cel;
  /** A cheap test for the updates that it needs although they look ordinary: see conditions/entries.ts. */
  unusual?: Cel;
  /** Where the requests arrive. '' is the resource itself, and the default. */
  subresources?: readonly string[];
}

/** What the webhook entries are made of. */
export interface Routed {
  /** Labels its terms in the matchConditions. */
  id: string;
  /** It also concerns an object whose driver is not listed. */
  anyDriver?: boolean;
  /** Undefined for a type that it does not concern. */
  terms(type: ResourceType): Terms | undefined;
}

export type Said = Finding | Finding[] | undefined;

export interface Rule<C extends Change> extends Routed {
  /** `impact` is worked out at the first call, so a rule that does not need it costs no look at the cluster. */
  judge(change: C, context: Context, impact: () => Impact): Said;
  /** It also judges a write to status, which can change nothing else. */
  onStatus?: boolean;
}

/** A cascade is judged at its root, because refusing the controllers that carry it out would wedge it half-way. */
export function atTheRoot(
  judge: (impact: Impact, change: Delete, context: Context) => Said,
): Rule<Delete>['judge'] {
  return (change, context, impact) => (isRootDelete(change) ? judge(impact(), change, context) : undefined);
}

/** The object as it should be stored, and what to say of that. */
export interface Repaired {
  object?: Json;
  finding?: Finding;
}

/** Its terms are all `failOpen`. On an update they also need `unusual`, since no update counts as more than ordinary. */
export interface Repair<C extends Change> extends Routed {
  /** `before` is the stored object, or {} for a create. */
  mend(object: Json, change: C, context: Context, before: Json): Repaired | undefined;
}
