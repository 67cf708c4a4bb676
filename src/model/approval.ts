// An approval: someone's word, for a limited time, that what an object stands for may be lost.
import { at, textAt } from './json.js';
import { APPROVAL_ANNOTATIONS } from './names.js';

/** Each is '' where its annotation is missing. Only the guard writes `by` and `at`. */
export type Approval = Record<keyof typeof APPROVAL_ANNOTATIONS, string>;

export const NO_APPROVAL: Approval = { why: '', by: '', at: '' };

/** Every replica keeps these for every object, and a tenant chooses their length. */
export const LONGEST_APPROVAL_TEXT = 1024;

/** Undefined if the object has none of the three annotations. */
export function readApproval(metadata: unknown): Approval | undefined {
  const annotations = at(metadata, 'annotations');
  if (annotations === undefined) return undefined;
  // Copied, because a slice of a string keeps the whole string alive.
  const text = (key: string): string =>
    structuredClone(textAt(annotations, key).slice(0, LONGEST_APPROVAL_TEXT + 1));
  const { why, by, at: when } = APPROVAL_ANNOTATIONS;
  if ([why, by, when].every((key) => at(annotations, key) === undefined)) return undefined;
  return { why: text(why).trim(), by: text(by), at: text(when) };
}
