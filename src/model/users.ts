// Who is asking.

export interface User {
  username: string;
  uid?: unknown;
  groups?: unknown;
  extra?: unknown;
}

// Without --use-service-account-credentials, every built-in controller has this one name.
const CONTROLLER_MANAGER = 'system:kube-controller-manager';
export const GARBAGE_COLLECTOR = 'system:serviceaccount:kube-system:generic-garbage-collector';

/** It gives a PVC its owner when the StatefulSet's retention policy asks for that. */
export const STATEFUL_SET_CONTROLLER = 'system:serviceaccount:kube-system:statefulset-controller';

export const API_SERVER = 'system:apiserver';
export const NAMESPACE_CONTROLLERS = [
  'system:serviceaccount:kube-system:namespace-controller',
  CONTROLLER_MANAGER,
];
const GARBAGE_COLLECTORS = [GARBAGE_COLLECTOR, CONTROLLER_MANAGER];
/** Kubernetes' own cleanup. The API server itself is what finalizes a CRD. */
const KUBERNETES_USERS = [...NAMESPACE_CONTROLLERS, GARBAGE_COLLECTOR, API_SERVER];

export const isGarbageCollector = ({ username }: User): boolean => GARBAGE_COLLECTORS.includes(username);
export const isNamespaceController = ({ username }: User): boolean =>
  NAMESPACE_CONTROLLERS.includes(username);
export const isKubernetes = ({ username }: User): boolean => KUBERNETES_USERS.includes(username);

/** The namespace of a service account's username; undefined for anyone else. */
export function serviceAccountNamespace(username: string): string | undefined {
  return /^system:serviceaccount:([a-z0-9-]{1,63}):[a-z0-9.-]{1,253}$/.exec(username)?.[1];
}
