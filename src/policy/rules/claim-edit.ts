// Judges the edits of a claim that has its bucket: one would lose that bucket, and one only looks as if it did something.
import { and, changed, field, or } from '../../model/cel.js';
import { holderBehind, type Holder } from '../../model/holder.js';
import { bucketIdOf, type Claim } from '../../model/objects.js';
import { remedy, showCommand } from '../../model/remedy.js';
import { line } from '../../text/line.js';
import { capitalize } from '../../text/printable.js';
import { retainSetting } from '../advice/keep.js';
import { NOT_BY_CONTROLLER } from '../conditions/terms.js';
import { refuse, warn, type Finding } from '../finding.js';
import type { Update } from '../request.js';
import type { Rule } from '../rule.js';

function reclassed(claim: Claim, { primary, purges }: Holder): Finding | undefined {
  if (claim.storageClass?.name === primary.storageClass?.name) return undefined;
  const still = purges
    ? line` Deleting it still purges, until ${primary} has ${retainSetting(primary.type)}.`
    : '';
  return warn(
    'EditIgnored',
    line`${claim} keeps the class that its ${claim.type.words.bucket} was made with.${still}`,
  );
}

export const claimEdited: Rule<Update> = {
  id: 'IdentityLocked, EditIgnored',
  terms(type) {
    if (type.role !== 'claim') return undefined;
    const { wantedIdPath: id, classPath } = type;
    const renames = id !== undefined && and(changed(id), `${field('object', id)} != ''`);
    return { failOpen: and(or(renames, classPath !== undefined && changed(classPath)), NOT_BY_CONTROLLER) };
  },
  judge({ stored, next, byController }, context) {
    if (byController || stored.role !== 'claim' || next.role !== 'claim') return undefined;
    // A manifest that has its bucket's name generated leaves the name out, and may be applied again.
    const isRenamed = Boolean(next.wantedId) && next.wantedId !== stored.wantedId;
    const isReclassed = next.storageClass?.name !== stored.storageClass?.name;
    const holder = isRenamed || isReclassed ? holderBehind(stored, context) : undefined;
    if (!holder?.isBoundTo(stored)) return undefined;
    const { primary } = holder;
    const { words, wantedIdPath = [] } = stored.type;
    const { bucket, operator } = words;
    if (isRenamed && next.wantedId !== bucketIdOf(primary))
      return refuse(
        'IdentityLocked',
        line`${stored} is bound to a ${bucket}, so ${wantedIdPath.join('.')} has to stay as it is.`,
        `${capitalize(operator)} renames nothing, and deleting the claim would still act on the ${bucket} that it has.`,
        [remedy('For another bucket, create another claim. To see the stored value:', showCommand(stored))],
      );
    return isReclassed ? reclassed(next, holder) : undefined;
  },
};
