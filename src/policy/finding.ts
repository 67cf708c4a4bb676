// What a rule has to say. It does not know whether the mode will turn a refusal into a warning.
import type { Guarded, Named } from '../model/objects.js';
import type { Mode } from '../model/policy.js';
import type { Remedy } from '../model/remedy.js';
import type { Stall } from '../model/state.js';
import type { Line } from '../text/line.js';

export const REASONS = [
  'AccessHeld',
  'AccessOrphaned',
  'AdoptedWithDelete',
  'AliasChanged',
  'AlreadyDeleting',
  'ApprovalRequired',
  'Approved',
  'BucketBlocked',
  'BucketNotEmpty',
  'BucketRetained',
  'BucketShared',
  'ClaimHeld',
  'CleanupPending',
  'DataWouldBeLost',
  'DeleteProtected',
  'DestructiveEdit',
  'EditIgnored',
  'ExpiryAdded',
  'FinalizerKept',
  'ForceNotAuthorized',
  'IdentityLocked',
  'LastKey',
  'NotChecked',
  'PolicyDefaulted',
  'PolicyLocked',
  'ProbeAnswered',
  'ProtectionRemoved',
  'PurgeHeld',
  'ShadowManaged',
  'StillHoldsBuckets',
  'TeardownForced',
  'TeardownStalled',
  'UnprotectNotAuthorized',
  'Unreadable',
] as const;
export type Reason = (typeof REASONS)[number];

export interface ForcedTeardown {
  object: Guarded;
  finalizers: string[];
  stall: Stall;
  waited: number;
  who: string;
  why: string;
}

export interface Finding {
  /** The rule's own reason, where `ApprovalRequired` has taken its place. */
  act?: Reason;
  reason: Reason;
  refuses: boolean;
  /** Names the object. It is all that a warning shows. */
  headline: Line;
  /** For a warning: what to do next, in ever fewer words. It ends with the first that there is room for. */
  endings?: Remedy[];
  /** What a refusal prevents. */
  stake?: string;
  remedies?: Remedy[];
  /** The mode of the namespace that it concerns. Left out, that is the namespace of the request's object. */
  mode?: Mode;
  /** The buckets that a cascade's finding names, and whether there are more. */
  about?: { items: Named[]; more: boolean };
  teardown?: ForcedTeardown;
  /** For the log only: it may hold anyone's text. */
  cause?: string;
}

export function warn(reason: Reason, headline: Line, endings?: Remedy[]): Finding {
  return { reason, refuses: false, headline, endings };
}

export function refuse(reason: Reason, headline: Line, stake: string, remedies: Remedy[]): Finding {
  return { reason, refuses: true, headline, stake, remedies };
}

/** As the last of a warning's endings: the others are not worth shortening a name for. */
export const NO_ENDING: Remedy = { say: '', run: [] };
