// A rule is a pure function of a change, beside the CEL that has the API server send it that change.
import type { Cel } from '../model/cel.js';
import type { ResourceType } from '../model/resource-type.js';
import type { Finding } from './finding.js';
import type { Change, Context } from './request.js';

/** Every request on which the rule may have something to say must match one of these. */
export interface Terms {
  /** Refused while the guard is down, in a namespace that enforces. */
  failClosed?: Cel;
  /** The same if any namespace enforces, for a request whose effects are not confined to its own. */
  failClosedEverywhere?: Cel;
  /** Let through while the guard is down. */
  failOpen?: Cel;
  /** Where the requests arrive. '' is the resource itself, and the default. */
  subresources?: readonly string[];
}

export interface Rule<C extends Change> {
  judge(change: C, context: Context): Finding | Finding[] | undefined;
  /** Undefined for a type that the rule does not concern. */
  terms(type: ResourceType): Terms | undefined;
  /** It also judges a write to status, which can change nothing else. */
  onStatus?: boolean;
  /** It also judges a claim whose driver is not listed. */
  anyDriver?: boolean;
}
