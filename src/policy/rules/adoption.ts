// Protects data that someone chose to keep from being adopted by an object that would delete it.
import { policyFor } from '../../impact/home.js';
import { asAdopter, keeperOf } from '../../impact/sharing.js';
import type { Bucket } from '../../model/objects.js';
import { policyNameOf } from '../../model/resource-type.js';
import { line } from '../../text/line.js';
import { retainSetting } from '../advice/keep.js';
import { causeOf, letThroughUnchecked } from '../advice/not-checked.js';
import { mayAdopt } from '../conditions/terms.js';
import { refuse, warn, type Finding } from '../finding.js';
import type { Context, Create, Update } from '../request.js';
import type { Rule } from '../rule.js';

export const createdToAdopt: Rule<Create> = {
  id: 'AdoptedWithDelete',
  terms: (type) => ({ failOpen: mayAdopt(type, false) }),
  judge: ({ next, byController }, context) =>
    byController || next.role !== 'bucket' ? undefined : judgeAdoption(next, '', context),
};

export const changedToAdopt: Rule<Update> = {
  id: 'AdoptedWithDelete',
  terms: (type) => ({ failOpen: mayAdopt(type, true) }),
  judge({ stored, next, byController }, context) {
    if (byController || stored.role !== 'bucket' || next.role !== 'bucket') return undefined;
    return judgeAdoption(next, stored.adoptedId, context);
  },
};

function judgeAdoption(bucket: Bucket, adoptedBefore: string, context: Context): Finding[] | undefined {
  if (bucket.policy !== 'Delete' || ['', adoptedBefore].includes(bucket.adoptedId)) return undefined;
  const { view } = context;
  const { words } = bucket.type;
  const { value: keeper, stale } = view.checking(() => keeperOf(asAdopter(bucket, context), context));
  if (keeper) {
    const headline = line`${bucket} would adopt, with ${policyNameOf(bucket.type)}: Delete, the ${words.bucket} that ${keeper} ${keeper.policy === 'Retain' ? 'retains' : 'protects'}.`;
    const remedy = {
      say: `Set ${retainSetting(bucket.type)} on it, in Git too if it is managed there, and apply again.`,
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
  const headline = line`${bucket} adopts an existing ${words.bucket} with ${policyNameOf(bucket.type)}: Delete, so deleting the object deletes the ${words.bucket} too. To keep the data, set Retain.`;
  return [
    warn('AdoptedWithDelete', headline),
    ...(stale && !view.offline ? [letThroughUnchecked(bucket, causeOf(stale))] : []),
  ];
}
