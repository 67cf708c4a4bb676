// Protects data that someone chose to keep from being adopted by an object that would delete it.
// Reads: the adopted ID before and after, and the other buckets that hold that ID.
import { holdersOf } from '../../inventory/logical-bucket.js';
import { and, changed, field, type Cel } from '../../model/cel.js';
import type { Bucket } from '../../model/objects.js';
import type { ResourceType } from '../../model/resource-type.js';
import { NOT_BY_CONTROLLER, policyOf, SPEC_CHANGED } from '../conditions/terms.js';
import { refuse, warn, type Finding } from '../finding.js';
import { policyFor } from '../home.js';
import { line } from '../../messages/line.js';
import { causeOf, letThroughUnchecked } from '../../messages/not-checked.js';
import { protectionsOf } from '../protections.js';
import type { Context, Create, Update } from '../request.js';
import type { Rule } from '../rule.js';

function adoptsWithDelete(type: ResourceType, isUpdate: boolean): Cel {
  const path = type.role === 'bucket' ? type.adoptedIdPath : undefined;
  if (!path) return false;
  const isNew = !isUpdate || and(SPEC_CHANGED, changed(path));
  return and(
    isNew,
    `${field('object', path)} != ''`,
    `${policyOf(type, 'object')} == 'Delete'`,
    NOT_BY_CONTROLLER,
  );
}

export const createdToAdopt: Rule<Create> = {
  terms: (type) => ({ failOpen: adoptsWithDelete(type, false) }),
  judge: ({ next, byController }, context) =>
    byController || next.role !== 'bucket' ? undefined : judgeAdoption(next, '', context),
};

export const changedToAdopt: Rule<Update> = {
  terms: (type) => ({ failOpen: adoptsWithDelete(type, true) }),
  judge({ stored, next, byController }, context) {
    if (byController || stored.role !== 'bucket' || next.role !== 'bucket') return undefined;
    return judgeAdoption(next, stored.adoptedId, context);
  },
};

function keeperOf(bucket: Bucket, context: Context): Bucket | undefined {
  return holdersOf(bucket, context.view).find(
    (other) => other.policy === 'Retain' || protectionsOf(other, context).length > 0,
  );
}

function judgeAdoption(bucket: Bucket, adoptedBefore: string, context: Context): Finding[] | undefined {
  if (bucket.policy !== 'Delete' || ['', adoptedBefore].includes(bucket.adoptedId)) return undefined;
  const { view } = context;
  const { words } = bucket.type;
  const { value: keeper, stale } = view.checking(() => keeperOf(bucket, context));
  if (keeper) {
    const headline = line`${bucket} would adopt, with deletionPolicy: Delete, the ${words.bucket} that ${keeper} ${keeper.policy === 'Retain' ? 'retains' : 'protects'}.`;
    const remedy = {
      say: 'Set deletionPolicy: Retain on it, in Git too if it is managed there, and apply again.',
      run: [],
    };
    // The data is the keeper's, so the mode is too.
    return [
      {
        ...refuse(
          'PolicyLocked',
          headline,
          `Deleting it would then destroy the ${words.bucket} that someone chose to keep.`,
          [remedy],
        ),
        mode: policyFor(keeper, context).mode,
      },
    ];
  }
  const headline = line`${bucket} adopts an existing ${words.bucket} with deletionPolicy: Delete, so deleting it deletes that. To keep the data, set Retain.`;
  return [
    warn('AdoptedWithDelete', headline),
    ...(stale && !view.offline ? [letThroughUnchecked(bucket, causeOf(stale))] : []),
  ];
}
