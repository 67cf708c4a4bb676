// Whether an object that advice depends on is there to stay.
import { consult, type ClusterView } from '../../inventory/view.js';
import type { Named } from '../../model/objects.js';
import type { Setting } from '../../policy/request.js';
import { NAMESPACE } from '../../providers/kubernetes.js';

export const namespaceNamed = (name: string): Named => ({ type: NAMESPACE, namespace: '', name });

/** Undefined if it is live, or if the user may not read it. */
export function absenceOf(target: Named, view: ClusterView): 'terminating' | 'gone' | undefined {
  const { value, stale } = view.checking(() => view.get(target));
  if (stale) return undefined;
  if (!value) return 'gone';
  return value.terminating ? 'terminating' : undefined;
}

/** Whether the namespace accepts no new object. */
export function isGoing(namespace: string, { source }: Setting): Promise<boolean> {
  return consult(source, (view) => absenceOf(namespaceNamed(namespace), view) !== undefined);
}
