// Protects a bucket from a second claim that reaches it. Deleting either claim would destroy it for both.
import { policyFor } from '../../impact/home.js';
import { mayDestroy } from '../../impact/impact.js';
import { and, changed, field, or } from '../../model/cel.js';
import { objectKey, type Claim } from '../../model/objects.js';
import { isCovered } from '../../model/relations.js';
import { deleteCommand, releaseCommands, remedy } from '../../model/remedy.js';
import type { Collision, ResourceType } from '../../model/resource-type.js';
import { line, show } from '../../text/line.js';
import { causeOf, letThroughUnchecked } from '../advice/not-checked.js';
import { NOT_BY_CONTROLLER } from '../conditions/terms.js';
import { refuse, type Finding } from '../finding.js';
import type { Context, Create, Delete, Update } from '../request.js';
import { atTheRoot, type Rule } from '../rule.js';

const collidingType = (type: ResourceType) => (type.role === 'claim' && type.collisionOf ? type : undefined);
const namesOne = (path: readonly string[] | undefined) =>
  path !== undefined && `${field('object', path)} != ''`;

export const createdToCollide: Rule<Create> = {
  id: 'BucketShared',
  terms(given) {
    const type = collidingType(given);
    const mayCollide = type && or(namesOne(type.wantedIdPath), type.cel?.mayCollide ?? false);
    return { failOpen: and(mayCollide ?? false, NOT_BY_CONTROLLER) };
  },
  judge: ({ next, byController }, context) =>
    byController || next.role !== 'claim' ? undefined : judgeCollision(next, true, context),
};

export const changedToCollide: Rule<Update> = {
  id: 'BucketShared',
  terms(given) {
    const type = collidingType(given);
    const edits = [type?.wantedIdPath, type?.classPath].map((path) => path !== undefined && changed(path));
    return { failOpen: and(or(...edits), namesOne(type?.wantedIdPath), NOT_BY_CONTROLLER) };
  },
  judge({ stored, next, byController }, context) {
    if (byController || stored.role !== 'claim' || next.role !== 'claim' || stored.terminating)
      return undefined;
    const isSame = stored.wantedId === next.wantedId && stored.storageClass?.name === next.storageClass?.name;
    return isSame ? undefined : judgeCollision(next, false, context);
  },
};

function judgeCollision(claim: Claim, isNew: boolean, context: Context): Finding | undefined {
  const { view } = context;
  const { value, stale } = view.checking(() => claim.type.collisionOf?.(claim, isNew, context));
  if (value && isCovered(value.other, context))
    // The data is the other's, so the mode is too.
    return { ...collided(claim, value), mode: policyFor(value.other, context).mode };
  return stale && !view.offline ? letThroughUnchecked(claim, causeOf(stale)) : undefined;
}

function collided(claim: Claim, { over, other }: Collision): Finding {
  const stake = `Deleting either claim could then destroy the ${claim.type.words.bucket} for both.`;
  if (over === 'object')
    return refuse(
      'BucketShared',
      line`${claim} would get ${claim.bucket}, which is ${other.role === 'claim' ? line`also the name for ${other}` : "another claim's"}.`,
      stake,
      [remedy('Give this claim another name.')],
    );
  return refuse(
    'BucketShared',
    line`${claim} names the ${claim.type.words.bucket} that ${other} has.`,
    stake,
    [
      remedy('For a bucket of its own, give it another bucket name, or have one generated.'),
      remedy(
        `To move the bucket, switch it to Retain, and create this claim once ${show(other)} has gone. To share it, use a class that names the bucket.`,
      ),
    ],
  );
}

/** For a collision that came about while the guard was down. */
export const strayClaimDeleted: Rule<Delete> = {
  id: 'BucketShared',
  terms: () => undefined,
  judge: atTheRoot(({ root, buckets, objects }, _change, context) => {
    for (const { holder, fate } of buckets) {
      const strays = mayDestroy(fate) ? holder.strayClaims : [];
      const owner = strays.length > 0 ? holder.claim : undefined;
      const goes = (claim: Claim): boolean =>
        objects.some(({ object }) => objectKey(object) === objectKey(claim));
      const stray =
        owner && !owner.terminating && !goes(owner) && strays.find((one) => !one.terminating && goes(one));
      if (!stray) continue;
      const finding = refuse(
        'BucketShared',
        line`${root} would destroy the ${holder.object.type.words.bucket} of ${owner}.`,
        `The names of ${show(stray)} and of that claim both lead ${stray.type.words.operator} to ${show(holder.object)}.`,
        [remedy('To remove it and leave the bucket alone:', ...releaseCommands(stray), deleteCommand(stray))],
      );
      return { ...finding, mode: policyFor(owner, context).mode };
    }
    return undefined;
  }),
};
