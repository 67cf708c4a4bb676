// Protects a bucket from losing its last key. Its applications are then locked out, and the same manifest gives other credentials.
import { isConfirmed } from '../../impact/confirmation.js';
import { policyFor } from '../../impact/home.js';
import type { LockOut } from '../../impact/keys.js';
import type { Resource } from '../../model/objects.js';
import { strictestPolicy } from '../../model/policy.js';
import { remedy, type Remedy } from '../../model/remedy.js';
import { line, listOf, type Line } from '../../text/line.js';
import { firstFew, strictestOf } from '../advice/first-few.js';
import { liftRemedies } from '../advice/lift.js';
import { refuse, warn } from '../finding.js';
import type { Delete } from '../request.js';
import { atTheRoot, type Rule } from '../rule.js';

export const lastKey: Rule<Delete> = {
  id: 'LastKey',
  // No request shows which other keys there are, so this comes with every other delete, to the entry that fails open.
  terms: () => undefined,
  judge: atTheRoot(({ root, lockOuts }, _change, context) => {
    const unconfirmed = lockOuts.flatMap((lockOut) => {
      const locals = lockOut.protections.map(({ local }) => local);
      return (locals.length > 0 ? lockOut.keys : [])
        .map((key) => ({
          lockOut,
          object: key,
          byDefault: true,
          local: strictestPolicy(policyFor(key, context), locals),
        }))
        .filter(({ object, local }) => !isConfirmed(object, context, local));
    });
    const refused = strictestOf(unconfirmed, ({ local }) => local.mode);
    const { items, more } = firstFew(
      refused?.items.map(({ lockOut }) => lockOut) ?? lockOuts,
      ({ bucket }) => bucket,
    );
    const [first] = items;
    if (!first) return undefined;
    const about = { items: items.map(({ bucket }) => bucket), more };
    const headline = headlineOf(root, first, listOf(about.items, more));
    if (!refused) return { ...warn('LastKey', headline), about };
    const finding = refuse(
      'LastKey',
      headline,
      "A protected bucket's applications would be locked out at once, and the same manifest gives other credentials.",
      [
        ...rotateRemedies(root),
        ...liftRemedies(firstFew(refused.items, ({ object }) => object).items, 'If the key really is to go'),
      ],
    );
    return { ...finding, mode: refused.mode, about };
  }),
};

/** A CRD would take the new key too. */
function rotateRemedies({ role }: Resource): Remedy[] {
  if (role === 'definition') return [];
  const where = role === 'access' ? '' : ` outside this ${role}`;
  const say = `To rotate the key, first create the new one${where}, with the bucket among its permissions. It counts as soon as it exists.`;
  return [remedy(say)];
}

function headlineOf(root: Resource, { protections }: LockOut, buckets: Line): Line {
  const blocked = protections.length === 0 ? ' A Blocked bucket takes a key to empty.' : '';
  return line`${root} ${root.role === 'access' ? 'is' : 'takes'} the last key that opens ${buckets}.${blocked}`;
}
