// What a rule is given.
import type { FactSource } from '../inventory/source.js';
import type { ClusterView } from '../inventory/view.js';
import { isRecord } from '../model/json.js';
import type { Resource } from '../model/objects.js';
import type { Policy } from '../model/policy.js';
import { readObject, UnreadableError } from '../model/read.js';
import type { ResourceType } from '../model/resource-type.js';
import { isNamespaceController, type User } from '../model/users.js';

/** Where and when a request is judged. */
export interface Setting {
  policy: Policy;
  source: FactSource;
  now: number;
  /** Where the guard runs, for advice on mending it. */
  guardNamespace?: string;
}

export interface Context extends Omit<Setting, 'source'> {
  view: ClusterView;
  requester?: User;
}

/** A request as it was sent, not yet known to make sense. */
export interface Request {
  /** Undefined for a resource that is none of the guard's business. */
  type: ResourceType | undefined;
  operation: string;
  subResource: string;
  namespace: string;
  name: string;
  user: User;
  dryRun: boolean;
  /** Of a delete. */
  propagationPolicy?: string;
  object: unknown;
  oldObject: unknown;
  /** Why the request cannot be judged, if its envelope already shows that. */
  defect?: string;
}

interface Caller {
  user: User;
  byController: boolean;
  /** Its driver is not listed, so only the rules for any driver judge it. */
  unlisted?: boolean;
}

export interface Create extends Caller {
  operation: 'CREATE';
  next: Resource;
  dryRun: boolean;
}

export interface Update extends Caller {
  operation: 'UPDATE';
  stored: Resource;
  next: Resource;
  subResource: string;
}

export interface Delete extends Caller {
  operation: 'DELETE';
  stored: Resource;
  /** What it owns stays, as with `--cascade=orphan`. */
  orphans?: boolean;
}

export type Change = Create | Update | Delete;

/** Controllers and the namespace controller only carry out a cascade that was judged where it began. */
export function isRootDelete({ stored, user, byController }: Delete): boolean {
  return !stored.terminating && !byController && !isNamespaceController(user);
}

/** Undefined for a request that changes nothing that the guard knows. */
export function readChange(request: Request, policy: Policy): Change | undefined {
  if (request.defect !== undefined) throw new UnreadableError(request.defect);
  const { type, operation, user, dryRun, subResource } = request;
  if (type === undefined || operation === 'CONNECT' || subResource === 'scale') return undefined;
  if (user.username === '') throw new UnreadableError('it names no user');
  const byController = policy.controllers.includes(user.username);
  const read = (field: 'object' | 'oldObject'): Resource => {
    if (!isRecord(request[field])) throw new UnreadableError(`it has no ${field}`);
    return readObject(type, request[field], request.namespace);
  };
  switch (operation) {
    case 'CREATE':
      return { operation, user, byController, dryRun, next: read('object') };
    case 'UPDATE':
      return { operation, user, byController, subResource, stored: read('oldObject'), next: read('object') };
    case 'DELETE':
      return {
        operation,
        user,
        byController,
        stored: read('oldObject'),
        orphans: request.propagationPolicy === 'Orphan',
      };
    default:
      throw new UnreadableError('its operation is unknown');
  }
}

/** The stored object where there is one: what a request claims never decides whose object it is. */
export function subjectOf(change: Change): Resource {
  return change.operation === 'CREATE' ? change.next : change.stored;
}
