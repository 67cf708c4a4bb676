// What one replica adds to the Leftover that another has written. Unknown fields stay.
import { recordAt, textAt, type Json } from '../model/json.js';
import { CAUSES } from './leftover.js';

/** When `by` and `deletedBy` asked. Of two who asked for the same write, the earlier was refused. */
export const ASKED_AT = { by: 'bucket-guard/by-asked-at', deletedBy: 'bucket-guard/deleted-by-asked-at' };

const ACT = ['cause', 'by', 'why', 'stall'];

const rankOf = (record: Json): number =>
  (CAUSES as readonly string[]).indexOf(textAt(record, 'spec', 'cause'));
const askedAt = (record: Json, who: keyof typeof ASKED_AT): string =>
  textAt(record, 'metadata', 'annotations', ASKED_AT[who]);
const manifestSize = (spec: Json): number => JSON.stringify(spec.manifest ?? null).length;

export function correctedLeftover(stored: Json, ours: Json): Json {
  const [theirs, own] = [recordAt(stored, 'spec'), recordAt(ours, 'spec')];
  const [spec, annotations] = [{ ...theirs }, { ...recordAt(stored, 'metadata', 'annotations') }];
  const take = (...keys: string[]): void => {
    for (const key of keys) spec[key] = own[key];
  };
  const takeAsker = (who: keyof typeof ASKED_AT): void => {
    take(who);
    annotations[ASKED_AT[who]] = askedAt(ours, who) || undefined;
  };
  const isLater = (who: keyof typeof ASKED_AT): boolean => askedAt(ours, who) > askedAt(stored, who);

  // Who did it, and why, belong to a cause.
  const order = rankOf(ours) - rankOf(stored);
  const isOpen = (key: string): boolean => !(key in theirs) && (order === 0 || !ACT.includes(key));
  take(...Object.keys(own).filter((key) => key !== 'omitted' && isOpen(key)));
  if (order < 0 || (order === 0 && isLater('by'))) {
    take(...ACT);
    takeAsker('by');
  }
  if (isLater('deletedBy')) {
    // Where nobody is known to have retained it, `by` is whoever deleted it.
    if (order === 0 && !annotations[ASKED_AT.by] && theirs.by === theirs.deletedBy) take('by');
    takeAsker('deletedBy');
  }
  if (manifestSize(own) > manifestSize(theirs)) take('manifest', 'omitted');
  // An object that lives on can lose an ID, get it back, and lose it again.
  const status = own.cause === 'Rebound' ? ours.status : stored.status;
  const metadata = { ...recordAt(stored, 'metadata'), annotations };
  return {
    ...stored,
    metadata: Object.values(annotations).some(Boolean) ? metadata : stored.metadata,
    spec,
    status,
  };
}
