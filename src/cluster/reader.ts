// All that the rules may ask of a cluster. Every method throws when it cannot find out.
import type { Kind } from '../model/kinds.js';
import type { Named, Ref, ResourceOf } from '../model/objects.js';
import type { User } from '../model/users.js';

export interface ListFilter {
  namespace?: string;
  name?: string;
  /** Only saves work: a reader may return objects that do not match it. */
  labelSelector?: string;
}

export interface ClusterReader {
  /** Undefined when the object does not exist, or its CRD is not installed. */
  get<K extends Kind>(kind: K, ref: Ref): Promise<ResourceOf<K> | undefined>;
  /** A page at a time. A CRD that is not installed has no pages. */
  list<K extends Kind>(
    kind: K,
    filter?: ListFilter,
  ): AsyncIterable<ResourceOf<K>[]> | Iterable<ResourceOf<K>[]>;
  /** Whether the user holds the verb force-teardown on the object. */
  mayForce(user: User, object: Named): Promise<boolean>;
}

function unavailable(): never {
  throw new Error('the guard runs without a cluster');
}

export const NO_CLUSTER: ClusterReader = { get: unavailable, list: unavailable, mayForce: unavailable };
