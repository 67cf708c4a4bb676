// Who is asking.

export interface User {
  username: string;
  uid?: unknown;
  groups?: unknown;
  extra?: unknown;
}

// Without --use-service-account-credentials, every built-in controller has this one name.
const CONTROLLER_MANAGER = 'system:kube-controller-manager';

export function isGarbageCollector({ username }: User): boolean {
  return (
    username === 'system:serviceaccount:kube-system:generic-garbage-collector' ||
    username === CONTROLLER_MANAGER
  );
}

export function isNamespaceController({ username }: User): boolean {
  return (
    username === 'system:serviceaccount:kube-system:namespace-controller' || username === CONTROLLER_MANAGER
  );
}

/** Kubernetes' own cleanup. The API server itself is what finalizes a CRD. */
export function isKubernetes(user: User): boolean {
  return isGarbageCollector(user) || isNamespaceController(user) || user.username === 'system:apiserver';
}

/** The namespace of a service account's username; undefined for anyone else. */
export function serviceAccountNamespace(username: string): string | undefined {
  return /^system:serviceaccount:([a-z0-9-]{1,63}):[a-z0-9.-]{1,253}$/.exec(username)?.[1];
}
