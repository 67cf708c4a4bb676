// How a provider, an impact or a rule reads the cluster: at once, from memory.
import type { Bucket, Named, Resource, ResourceOf } from './objects.js';
import type { Policy } from './policy.js';
import type { ResourceType, Role } from './resource-type.js';
import type { User } from './users.js';

/** An answer came from what was last known of this type, which may be nothing. */
export interface StaleRead {
  type: ResourceType;
  cause: Error;
}

export interface Checked<T> {
  value: T;
  stale: StaleRead | undefined;
}

export interface View {
  /** It holds only some of a cluster's objects, such as the manifests in a repository. */
  readonly isPartial: boolean;
  /** There is no cluster at all, as opposed to one that cannot be read now. */
  readonly offline: boolean;
  readonly types: readonly ResourceType[];
  get<Target extends Named>(target: Target): ResourceOf<Target['type']> | undefined;
  namespace(name: string): Resource | undefined;
  list<Type extends ResourceType>(type: Type, namespace?: string): ResourceOf<Type>[];
  /** The objects whose `references` name the target. */
  referrers<Wanted extends Role = Role>(target: Named, role?: Wanted): Extract<Resource, { role: Wanted }>[];
  /** The objects, of any API, that have this one's bucket ID in the same kind of storage. */
  withSameId(bucket: Bucket): Bucket[];
  /** What `read` returns, and whether anything that it read may be out of date. */
  checking<T>(read: () => T): Checked<T>;
  /** Like `checking`, but what is stale here does not count as stale for the reads around it. */
  aside<T>(read: () => T): Checked<T>;
  /** For what only improves the wording: a request does not wait for it, and nothing in it counts as stale. */
  lastKnown<T>(read: () => T): T;
}

/** A cluster, and the policy that it is judged by. */
export interface World {
  view: View;
  policy: Policy;
  /** By default, the time of this machine. */
  now?: number;
  /** Who asks for the change. By default, someone who has approved nothing. */
  requester?: User;
}

/** Undefined if it is live, or if that cannot be told. */
export function absenceOf(read: () => Resource | undefined, view: View): 'terminating' | 'gone' | undefined {
  const { value, stale } = view.checking(read);
  if (value) return value.terminating ? 'terminating' : undefined;
  return stale ? undefined : 'gone';
}
