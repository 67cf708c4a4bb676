// What the cluster adds to a change: whether its driver is listed, and whether it comes from that driver's sidecar.
import { hidesDriver, isOurs, isOwnSidecar } from '../inventory/drivers.js';
import { subjectOf, type Change, type Context } from './request.js';

export function inScope(change: Change, { view, policy }: Context): Change {
  const subject = subjectOf(change);
  if (!subject.type.hasSidecars) return change;
  return {
    ...change,
    byController: change.byController || isOwnSidecar(change.user.username, subject, view, policy),
    unlisted: hidesDriver(subject) && !isOurs(subject, view, policy),
  };
}
