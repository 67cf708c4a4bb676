// Protects a bucket that one holder keeps or protects from the delete of another, such as a restored copy.
import { policyFor } from '../../impact/home.js';
import { objectKey } from '../../model/objects.js';
import { remedy, retainCommand } from '../../model/remedy.js';
import { line, show } from '../../text/line.js';
import { firstFew, strictestOf } from '../advice/first-few.js';
import { retainSetting } from '../advice/keep.js';
import { refuse } from '../finding.js';
import type { Delete } from '../request.js';
import { atTheRoot, type Rule } from '../rule.js';

export const shared: Rule<Delete> = {
  id: 'BucketShared',
  // No request shows who else holds a bucket, so this comes with every other delete, to the entry that fails open.
  terms: () => undefined,
  judge: atTheRoot(({ root, buckets }, _change, context) => {
    // The data is the keeper's, so the mode is too.
    const strictest = strictestOf(buckets, ({ keeper }) => keeper && policyFor(keeper, context).mode);
    const { items, more } = firstFew(strictest?.items ?? [], ({ holder }) => holder.object);
    const [first] = items;
    if (!first?.keeper) return undefined;
    const { holder, keeper } = first;
    const { type } = holder.primary;
    const isItself = objectKey(holder.object) === objectKey(root);
    const through = isItself ? [] : line`, through ${holder.object},`;
    const others = items.length > 1 ? ' It would destroy other shared buckets too.' : '';
    const copies = items.map((item) => item.holder.primary);
    const finding = refuse(
      'BucketShared',
      line`${root} would destroy${through} the ${type.words.bucket} that ${keeper} ${keeper.policy === 'Retain' ? 'retains' : 'protects'}.${others}`,
      `Both objects hold the same ${type.words.bucket}, as after a restore. Deleting either one with Delete deletes it for both.`,
      [
        remedy(
          `To remove the object and leave the data to ${show(keeper)}, set ${retainSetting(type)} (in Git too, if it is managed there) and delete again:`,
          ...copies.map(retainCommand),
        ),
      ],
    );
    return {
      ...finding,
      mode: strictest?.mode,
      about: { items: items.flatMap((item) => item.keeper ?? []), more },
    };
  }),
};
