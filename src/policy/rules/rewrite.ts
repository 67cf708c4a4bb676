// Keeps what people set on an object that its controller writes afresh from a template. A refusal would keep it too,
// but the controller would then retry for ever.
import { policyFor } from '../../impact/home.js';
import { and, calledBy, field, or, quote, type Cel } from '../../model/cel.js';
import { recordAt, withValue } from '../../model/json.js';
import { mayBeListed, mayEnforce, policyOf } from '../conditions/terms.js';
import type { Update } from '../request.js';
import type { Repair } from '../rule.js';

const MAPS = ['labels', 'annotations'].map((map) => ['metadata', map]);

const dropsFrom = (path: string[]): Cel =>
  `${field('oldObject', path, '{}')}.exists(k, !(k in ${field('object', path, '{}')}))`;

export const undoRewrite: Repair<Update> = {
  id: 'a controller undoes an edit',
  terms(type) {
    if (type.role !== 'bucket' || !type.isRewritten) return undefined;
    const reverts = and(
      `${policyOf(type, 'oldObject')} != 'Delete'`,
      `${policyOf(type, 'object')} == 'Delete'`,
    );
    return {
      failOpen: and(
        mayBeListed(type),
        calledBy('controller'),
        mayEnforce(type),
        or(reverts, ...MAPS.map(dropsFrom)),
      ),
      unusual: and(mayBeListed(type), `request.kind.kind == ${quote(type.kind)}`),
    };
  },
  mend(sent, { stored, next, byController, unlisted }, context, before) {
    if (!byController || unlisted || stored.role !== 'bucket' || next.role !== 'bucket') return undefined;
    if (!stored.type.isRewritten || policyFor(stored, context).mode !== 'enforce') return undefined;
    let object = sent;
    for (const path of MAPS) {
      const kept = { ...recordAt(before, ...path), ...recordAt(sent, ...path) };
      if (Object.keys(kept).length > 0) object = withValue(object, path, kept);
    }
    const reverts = stored.policy === 'Retain' && next.policy === 'Delete';
    return { object: reverts ? withValue(object, stored.type.policy.path, 'Retain') : object };
  },
};
