// The rules in a GarageBucket's spec.lifecycle that delete objects. Garage applies them daily.
import type { Expiry } from '../../model/expiry.js';
import { at, isUnset, listAt, textAt, type Json } from '../../model/json.js';

// S3's own limit on a bucket's rules. Comparing more with each other could hold a verdict up.
const MOST_RULES = 1000;
const EVERYTHING: Expiry = { by: 'age', after: 0, prefix: '', largerThan: -1, smallerThan: Infinity };

export const LIFECYCLE = ['spec', 'lifecycle'];

function expiriesOf(rule: unknown): Expiry[] {
  if (textAt(rule, 'status') === 'Disabled') return [];
  const size = (key: string, otherwise: number): number => Number(at(rule, 'filter', key) ?? otherwise);
  const scope = {
    prefix: textAt(rule, 'filter', 'prefix'),
    largerThan: size('objectSizeGreaterThan', EVERYTHING.largerThan),
    smallerThan: size('objectSizeLessThan', EVERYTHING.smallerThan),
  };
  const [days, date] = [at(rule, 'expirationDays'), at(rule, 'expirationDate')];
  return [
    ...(isUnset(days) ? [] : [{ ...scope, by: 'age' as const, after: Number(days) || 0 }]),
    ...(isUnset(date)
      ? []
      : [{ ...scope, by: 'date' as const, after: Date.parse(textAt(rule, 'expirationDate')) || 0 }]),
  ];
}

/** Undefined if there are none. */
export function readExpiries(object: Json): Expiry[] | undefined {
  const rules = listAt(object, ...LIFECYCLE, 'rules');
  const expiries = rules.length > MOST_RULES ? [EVERYTHING] : rules.flatMap(expiriesOf);
  return expiries.length > 0 ? expiries : undefined;
}
