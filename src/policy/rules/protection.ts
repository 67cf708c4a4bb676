// Protects what someone marked as not to be deleted. Unlike the count, a label or a default never lags.
import { isLabelProtected } from '../../impact/confirmation.js';
import { policyFor } from '../../impact/home.js';
import { protectionsOf, type Protection } from '../../impact/protections.js';
import { and, not, or, quote, type Cel } from '../../model/cel.js';
import { LEFTOVER_CRD, PROTECT_LABEL } from '../../model/names.js';
import { objectKey, type Resource } from '../../model/objects.js';
import { questionsOf } from '../../model/relations.js';
import type { ResourceType } from '../../model/resource-type.js';
import { isGarbageCollector } from '../../model/users.js';
import { line, listOf, type Line } from '../../text/line.js';
import { firstFew, strictestOf } from '../advice/first-few.js';
import { liftRemedies } from '../advice/lift.js';
import { takesCredentials } from '../advice/notices.js';
import { purgeHeadline, purgeStake, retainFirstRemedy } from '../advice/purge.js';
import {
  ifSetting,
  isControllerRecord,
  LIVE,
  mayPurge,
  NOT_BY_CLEANUP,
  optedOut,
  PROTECTED,
  ROOT_DELETE,
} from '../conditions/terms.js';
import { refuse, type Finding } from '../finding.js';
import type { Delete } from '../request.js';
import { atTheRoot, type Rule } from '../rule.js';

/** An object's own label refuses everyone, and needs nothing from the cluster. */
export const labelledDeleted: Rule<Delete> = {
  id: 'DeleteProtected, by its label',
  anyDriver: true,
  terms: (type) => ({
    failClosed: and(type.role !== 'definition', PROTECTED, not(type.cel?.mayBeCleanup ?? false)),
  }),
  judge({ stored, byController }, context) {
    if (!isLabelProtected(stored, context) || (byController && questionsOf(stored).isCleanup?.(stored)))
      return undefined;
    const purged = context.view.lastKnown(() => protectionsOf(stored, context))[0]?.purged;
    return deleteProtected(stored, [
      { object: stored, byDefault: false, local: policyFor(stored, context), purged },
    ]);
  },
};

/** The garbage collector counts as a root here, or an owner reference would get round the default. */
function underDefault(type: ResourceType): Cel {
  const terms = [ROOT_DELETE, not(optedOut('oldObject')), not(isControllerRecord(type))];
  return or(ifSetting('protectsByDefault', ...terms), and(mayPurge(type, 'oldObject'), ...terms));
}

export const protectedReached: Rule<Delete> = {
  id: 'DeleteProtected',
  terms(type) {
    // Kubernetes sends no review for the objects that go with a CRD, so nothing later could stop it.
    if (type.role === 'definition')
      return {
        failClosedEverywhere: and(LIVE, NOT_BY_CLEANUP, `oldObject.metadata.name != ${quote(LEFTOVER_CRD)}`),
      };
    // The operator's deletes of a cluster's buckets are not refused for the default, in any namespace.
    if (type.role === 'cluster') return { failClosedEverywhere: ifSetting('anyProtects', ROOT_DELETE) };
    // Under two-person, an outage must not let through what a second person would have had to approve.
    const unapproved = ifSetting(
      'twoPerson',
      ROOT_DELETE,
      not(optedOut('oldObject')),
      not(isControllerRecord(type)),
    );
    return { failClosed: or(and(type.role !== 'access', underDefault(type)), unapproved) };
  },
  judge: atTheRoot(({ root, protections }, { user }) => {
    // A controller's record is deleted last, when nothing is left to protect.
    if (root.role === 'bucket' && root.recordOf && isGarbageCollector(user)) return undefined;
    const strictest = strictestOf(protections, ({ local }) => local.mode);
    return strictest && deleteProtected(root, strictest.items);
  }),
};

/** The protections are all of one mode. */
function deleteProtected(root: Resource, protections: Protection[]): Finding {
  const { items, more } = firstFew(protections, ({ object }) => object);
  const objects = items.map(({ object }) => object);
  const itself = objects.every((object) => objectKey(object) === objectKey(root));
  const byDefault = items.some((protection) => protection.byDefault);
  const headline = headlineOf(root, itself ? undefined : listOf(objects, more), byDefault);
  const purged = [...new Set(items.flatMap((item) => item.purged ?? []))];
  const finding =
    purged.length > 0
      ? refuse(
          'DeleteProtected',
          purgeHeadline(root, purged, more),
          purgeStake(byDefault ? undefined : headline),
          [retainFirstRemedy(purged), ...liftRemedies(items, 'To destroy the data')],
        )
      : refuse(
          'DeleteProtected',
          headline,
          stakeOf(root, itself, byDefault),
          liftRemedies(items, 'If it really is to go'),
        );
  return { ...finding, mode: items[0]?.local.mode, about: itself ? undefined : { items: objects, more } };
}

function headlineOf(root: Resource, others: Line | undefined, byDefault: boolean): Line {
  if (byDefault)
    return others
      ? line`${root} cannot go while these are protected: ${others}.`
      : line`${root} is protected by default.`;
  return others
    ? line`${root} cannot go while ${PROTECT_LABEL} is on ${others}.`
    : line`${root} is protected by the label ${PROTECT_LABEL}.`;
}

function stakeOf(root: Resource, itself: boolean, byDefault: boolean): string {
  if (itself)
    return `${byDefault ? 'The policy of its namespace protects it' : 'Someone marked it as not to be deleted'}, and Kubernetes cannot undo a deletion.`;
  const credentials = takesCredentials(root) ? ' The credentials go too.' : '';
  return `Deleting it would take down what ${byDefault ? 'is protected' : 'that label protects'}, and Kubernetes cannot undo a deletion.${credentials}`;
}
