// Protects what someone marked as not to be deleted. Unlike the count, a label or a default never lags.
// Reads: the protect label, the namespace's protectByDefault, and whether the driver purges.
import { and, not, or, type Cel } from '../../model/cel.js';
import { PROTECT_LABEL, UNPROTECT_VERB } from '../../model/names.js';
import { objectKey, type Resource } from '../../model/objects.js';
import type { ResourceType } from '../../model/resource-type.js';
import {
  LIVE,
  NOT_BY_CASCADE,
  NOT_BY_CONTROLLER,
  NOT_BY_SIDECAR,
  optedOut,
  PROTECTED,
  purges,
} from '../conditions/terms.js';
import { ifSetting } from '../conditions/values.js';
import { refuse, type Finding, type Remedy } from '../finding.js';
import { policyFor } from '../home.js';
import { liftCommand } from '../../messages/commands.js';
import { line, listOf, type Line } from '../../messages/line.js';
import { purgeHeadline, purgeStake, retainFirstRemedy } from '../../messages/purge.js';
import { askToUnprotect } from '../../messages/remedies.js';
import { protectionsOf, type Protection } from '../protections.js';
import { isRootDelete, type Context, type Delete } from '../request.js';
import type { Rule } from '../rule.js';

/** A delete that the default may refuse. That is judged at the root, but the garbage collector counts as one. */
export function underDefault(type: ResourceType): Cel {
  const terms = [not(optedOut('oldObject')), LIVE, NOT_BY_CASCADE];
  return or(ifSetting('protectsByDefault', ...terms), and(purges(type, 'oldObject'), ...terms));
}

const isShadow = (type: ResourceType): Cel => type.role === 'bucket' && type.cel.isShadow;

/** A sidecar deletes these before it deletes their bucket, so their label is judged at the claim. */
const goesWithClaim = (type: ResourceType): boolean => type.role === 'access' && type.hasSidecars === true;

/** What has relatives is judged with those, as a cascade. */
export const protectedDeleted: Rule<Delete> = {
  anyDriver: true,
  terms: (type) => ({
    failClosed: or(
      // The operator deletes a shadow last, when the data has gone. Refusing that could only wedge its owner.
      and(
        type.role !== 'definition' && !goesWithClaim(type),
        PROTECTED,
        or(not(isShadow(type)), NOT_BY_CONTROLLER),
      ),
      and(goesWithClaim(type), PROTECTED, NOT_BY_CONTROLLER, NOT_BY_SIDECAR),
      and(type.role === 'bucket', underDefault(type), not(isShadow(type))),
    ),
    // Only the cluster shows whether a sidecar is the access's own.
    failOpen: and(goesWithClaim(type), PROTECTED, NOT_BY_CONTROLLER),
  }),
  judge(change, context) {
    const { stored, byController } = change;
    const shadowOf = stored.role === 'bucket' ? stored.shadowOf : undefined;
    if (byController && (shadowOf || goesWithClaim(stored.type))) return undefined;
    if (stored.protected) return deleteProtected(stored, { items: [ownLabel(stored, context)], more: false });
    if (!isRootDelete(change) || stored.role !== 'bucket' || stored.type.claimPath || shadowOf)
      return undefined;
    const items = protectionsOf(stored, context);
    return items.length > 0 ? deleteProtected(stored, { items, more: false }) : undefined;
  },
};

/** It needs nothing from the cluster, which only adds whether a driver would purge the bucket. */
function ownLabel(object: Resource, context: Context): Protection {
  const purged = object.type.hasSidecars ? protectionsOf(object, context)[0]?.purged : undefined;
  return { object, byDefault: false, local: policyFor(object, context), purged };
}

/** What else is lost when these go. */
export function credentialsNote({ role }: Resource): string {
  return role === 'namespace' || role === 'cluster' ? ' The credentials go too.' : '';
}

/** The protections are all of one mode. */
export function deleteProtected(
  root: Resource,
  { items, more }: { items: Protection[]; more: boolean },
): Finding {
  const itself = items.every(({ object }) => objectKey(object) === objectKey(root));
  const byDefault = items.some((protection) => protection.byDefault);
  const marked = byDefault
    ? 'The policy of its namespace protects it'
    : 'Someone marked it as not to be deleted';
  const stake = itself
    ? `${marked}, and Kubernetes cannot undo a deletion.`
    : `Deleting it would take down what ${byDefault ? 'is protected' : 'that label protects'}, and Kubernetes cannot undo a deletion.${credentialsNote(root)}`;
  const objects = items.map(({ object }) => object);
  const headline = headlineOf(
    root,
    itself
      ? undefined
      : listOf(
          objects.map((object) => [object]),
          more,
        ),
    byDefault,
  );
  const purged = [...new Set(items.flatMap((item) => item.purged ?? []))];
  const finding =
    purged.length > 0
      ? refuse(
          'DeleteProtected',
          purgeHeadline(root, purged, more),
          purgeStake(byDefault ? undefined : headline),
          [retainFirstRemedy(purged), ...liftRemedies(items)],
        )
      : refuse('DeleteProtected', headline, stake, liftRemedies(items));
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

function liftRemedies(protections: Protection[]): Remedy[] {
  const guarded = protections.find(({ local }) => local.unprotect === 'authorized');
  if (guarded)
    return [
      askToUnprotect(
        guarded.object,
        `If it really is to go, someone who holds the verb ${UNPROTECT_VERB} has to lift the protection first.`,
      ),
    ];
  const toFalse = protections.some(
    ({ local, byDefault, purged }) => byDefault || local.protectByDefault || purged,
  );
  const goal = protections.some(({ purged }) => purged) ? 'To destroy the data' : 'If it really is to go';
  const say = `${goal}, ${toFalse ? 'set the label to "false"' : 'remove the label'} (in Git too, if it is managed there) and delete again:`;
  return [{ say, run: protections.map(liftCommand) }];
}
